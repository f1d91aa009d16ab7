//! The digest's account of processes.

use lgtmit_sandbox::trace::{CallResult, Exec, Stream};
use lgtmit_sandbox::{Trace, Untrusted};

use super::{Digest, event, value, words};

pub fn describe(trace: &Trace, digest: &mut Digest) {
    let row = |exec: &Exec| event(&exec.origin, &exec.result, &command(exec));
    let (privileged, others): (Vec<_>, Vec<_>) = (trace.execs.iter())
        .partition(|exec| exec.simulated || exec.origin.sudo && !trace.started_as_root);
    digest.section(
        "Commands run through sudo, or simulated",
        1200,
        privileged.into_iter().map(row),
    );
    digest.section("Commands run", 1600, others.into_iter().map(row));
    digest.roll(
        "Programs",
        1500,
        trace.execs.iter().map(|exec| value(&program(exec), 100)),
    );

    let ok = CallResult::ok();
    let running =
        (trace.left_running.iter()).map(|left| event(&left.origin, &ok, &words(&left.argv)));
    digest.section("Still running at the end", 600, running);
    let refused = (trace.refused.iter()).map(|call| event(&call.origin, &call.result, &call.call));
    digest.section("System calls that the jail refused", 400, refused);
    let sleeps = (trace.sleeps.iter()).map(|sleep| {
        event(
            &sleep.origin,
            &ok,
            &format!("{} s", sleep.millis as f64 / 1000.0),
        )
    });
    digest.section("Sleeps", 200, sleeps);
}

/// The file that ran, whatever `argv[0]` claims. The system's own go by their bare names.
fn program(exec: &Exec) -> Untrusted {
    let path = exec.path.raw();
    let bare = ["/usr/bin/", "/bin/", "/usr/sbin/", "/sbin/"]
        .iter()
        .find_map(|f| path.strip_prefix(f));
    match (bare, &exec.resolved) {
        (Some(name), _) => name.into(),
        (None, Some(resolved)) => format!("{path}->{}", resolved.raw()).into(),
        (None, None) => path.into(),
    }
}

fn command(exec: &Exec) -> String {
    let arguments = exec.argv.iter().skip(1).cloned();
    let argv: Vec<Untrusted> = [program(exec)].into_iter().chain(arguments).collect();
    let marks = [
        (exec.stand_in, "[stand-in] "),
        (exec.stdin == Stream::Socket, "[stdin is a socket] "),
    ];
    let marks = marks
        .into_iter()
        .filter_map(|(holds, mark)| holds.then_some(mark));
    marks.collect::<String>() + &words(&argv)
}
