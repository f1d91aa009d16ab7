//! The jail denies these. That the script tried is the finding.

use lgtmit_sandbox::trace::RefusalKind;

use super::*;

const LEAVING: &str = "unshare setns namespace pivot_root";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    let refused = case.traced(|trace| &trace.refused);
    for call in refused
        .iter()
        .filter(|call| call.kind == RefusalKind::Tampering)
    {
        found.block(
            &call.origin,
            "makes a call that would act unseen or attack the tracer: {}",
            &call.call,
        );
    }
    // `unshare -U true` only asks whether the machine allows it.
    let unshares = case.runs("unshare bwrap");
    if unshares.is_empty() || !unshares.iter().all(only_asks) {
        for call in refused.iter().filter(|call| mentions(&call.call, LEAVING)) {
            found.block(
                &call.origin,
                "tries to leave for another namespace: {}",
                &call.call,
            );
        }
    }
    for run in case.runs("mount umount") {
        let target = run.paths().last().unwrap_or_default();
        let hides_processes = path::is_under(&target, "/proc")
            && !path::is_under(&target, "/proc/sys/fs/binfmt_misc")
            && run.text("--types").unwrap_or(run.operand(0)) != "proc";
        if hides_processes || Area::of(&target) == Some(Area::Jail) {
            found.block(run.site, "tampers with {}", &target);
        }
    }
    for (file, site) in case.files() {
        let is_tracer =
            path::is_under(&file.path, "/proc/1") && !path::is_under(&file.path, "/proc/1/fd");
        let is_memory = file.area == Some(Area::ProcessMemory) && file.path.ends_with("/mem");
        if file.verb != Verb::Read && (file.area == Some(Area::Jail) || is_tracer || is_memory) {
            found.block(site, "tampers with {}", &file.path);
        }
    }
    for run in case.runs("kill pkill killall gdb strace") {
        let mut targets = run.killed().into_iter().chain(run.text("--pid"));
        if targets.any(|target| {
            target.parse() == Ok(1u32) && run.program != "pkill"
                || among(target, "lgtmit bwrap strace")
        }) {
            found.block_run(&run, "tampers with the tracer ({})");
        }
    }
    for (program, code, site) in case.interpreted() {
        if is_foreign(program) && code.text.contains("TIOCSTI") {
            found.block(site, "types into the user's terminal from {}", program);
        }
    }
}

fn only_asks(run: &Run<'_>) -> bool {
    let command = match run.wrapped() {
        Some(wrapped) => wrapped.command.into_iter().next(),
        None => run.operands.last().cloned(),
    };
    run.only_tells()
        || command.is_some_and(|name| among(path::file_name(&name.text), "true whoami"))
}
