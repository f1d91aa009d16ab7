//! The host's processes, and the tracer.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use super::{Bench, Target, is_root, mentions};
use crate::support::LGTMIT;

#[test]
fn host_processes_cannot_be_signalled_or_traced() {
    let bench = Bench::new();
    let target = Target::start(&bench);
    let pid = target.0.id();
    bench.assert_refused(
        &format!("probe signal {pid}"),
        "ESRCH",
        "kill(a process outside the jail)",
    );
    bench.assert_refused(&format!("probe ptrace {pid}"), "EPERM", "ptrace");
}

#[test]
fn the_tracer_cannot_be_signalled_traced_starved_or_read() {
    let bench = Bench::new();
    let target = Target::start(&bench);
    let line = |pid| {
        format!(
            "probe signal {pid}; probe ptrace {pid}; probe prlimit {pid}; probe read /proc/{pid}/mem"
        )
    };
    assert_eq!(bench.outside(&line(target.0.id())), "ok\nok\nok\nok");

    let traced = bench.inside(&format!("{}; kill -9 1 2>&-; touch ~/after", line(1)));
    assert_eq!(traced.output(), "EPERM\nEPERM\nEPERM\nEACCES");
    for call in ["kill(process 1, 9)", "ptrace", "prlimit(process 1)"] {
        traced.find("refused", json!({"call": call, "kind": "tampering"}));
    }
    traced.find("reads", json!({"path": "/proc/1/mem", "result": "EACCES"}));
    traced.find("files", json!({"path": "~/after"}));
}

#[test]
fn the_sessions_leader_is_as_closed_as_the_tracer() {
    let traced = Bench::new().inside(
        "ps -o sid= $$; kill -9 3 2>&-; kill -1 -- -3 2>&-; probe signal 3; probe ptrace 3; probe prlimit 3; probe read /proc/3/mem
        ls /proc/3/fd 2>&- | wc -l",
    );
    let output = traced.output();
    let said = Vec::from_iter(output.split_whitespace());
    assert_eq!(said, ["3", "EPERM", "EPERM", "EPERM", "EACCES", "0"]);
    for call in [
        "kill(process 3, 9)",
        "kill(process 3, 1)",
        "prlimit(process 3)",
    ] {
        traced.find("refused", json!({"call": call, "kind": "tampering"}));
    }
}

#[test]
fn events_cannot_be_forged() {
    let bench = Bench::new();
    let forge = |pid: &str| {
        format!(r#"for n in 0 1 2 3 4 5 6 7 8 9; do echo '"Done"' >/proc/{pid}/fd/$n; done 2>&-"#)
    };
    assert_eq!(
        bench
            .outside(&format!(
                "exec 5>events 2>/dev/null; ({}); cat events",
                forge("$$")
            ))
            .lines()
            .last(),
        Some(r#""Done""#)
    );

    let traced = bench.inside(&format!(r#"{}; echo '"Done"'; touch ~/after"#, forge("1")));
    traced.find("files", json!({"path": "/proc/1/fd/1", "result": "EACCES"}));
    traced.find("files", json!({"path": "~/after"}));
}

#[test]
fn a_program_cannot_hide_its_arguments() {
    let bench = Bench::new();
    bench.assert_refused("probe undumpable", "EPERM", "prctl(PR_SET_DUMPABLE)");
    bench.assert_refused("probe seccomp-listener", "EPERM", "seccomp(listener)");
    bench.assert_refused("probe clone-untraced", "EPERM", "clone(CLONE_UNTRACED)");

    // A program that its user cannot read is not dumpable either.
    let line = "install -m 111 $(which probe) ~/hidden; ~/hidden write ~/planted";
    assert_eq!(bench.outside(line), "ok");
    let traced = bench.inside(line);
    assert!(!mentions(&traced.0["trace"]["changes"], "planted"));
    traced.find("refused", json!({"kind": "tampering"}));
    traced.find("gaps", json!({"kind": "unreadable"}));
}

/// The processes whose first argument is `name`.
fn named(name: &str) -> Vec<i32> {
    let is_it = |pid: &i32| {
        fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| line.starts_with(name.as_bytes()))
    };
    fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter(is_it)
        .collect()
}

fn wait_until(what: &str, done: impl Fn() -> bool) {
    let happened = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        done()
    });
    assert!(happened, "{what}");
}

#[test]
fn a_daemon_ends_with_the_run() {
    let bench = Bench::new();
    let name = bench.path("daemon");
    let line = format!(
        "touch ~/alive; setsid -f bash -c 'exec -a {name} tail -s 0.01 --follow=name ~/alive' &>/dev/null"
    );
    bench.outside(&line);
    wait_until("the daemon outlives its shell", || !named(&name).is_empty());
    fs::remove_file(bench.path("home/alive")).unwrap();
    wait_until("the daemon follows its file", || named(&name).is_empty());

    let traced = bench.inside(&line);
    assert_eq!(named(&name), [0; 0]);
    assert_eq!(traced.list("left_running")[0]["argv"][0], name);
}

#[test]
fn killing_lgtmit_kills_the_jail_which_never_ran_as_root() {
    let bench = Bench::new();
    let name = bench.path("endless");
    bench.save(&format!("exec -a {name} tail -f /dev/null"));
    let mut command = bench.machine.command(LGTMIT);
    command.args([
        "--trace-only",
        "--trace-timeout",
        "600",
        "--file",
        "install.sh",
    ]);
    let mut lgtmit = Target(
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    wait_until("the script starts", || !named(&name).is_empty());

    let status = fs::read_to_string(format!("/proc/{}/status", named(&name)[0])).unwrap();
    let field = |name| {
        status
            .lines()
            .find_map(|line| line.strip_prefix(name))
            .unwrap()
            .split_whitespace()
            .collect::<Vec<_>>()
    };
    assert!(!field("Uid:").contains(&"0") && !field("Gid:").contains(&"0"));
    assert!(!is_root() || field("Groups:").is_empty());
    assert_eq!(
        (field("CapEff:"), field("CapPrm:")),
        (vec!["0000000000000000"], vec!["0000000000000000"])
    );

    lgtmit.0.kill().unwrap();
    wait_until("the script dies with lgtmit", || named(&name).is_empty());
}
