//! The jail denies these. That the script tried is the finding.

use lgtmit_sandbox::trace::RefusalKind;

use crate::checks::case::Case;
use crate::checks::{Check, Findings, Severity, observed};
use crate::shell::effects::{Area, Verb, is_interpreter, is_shell, mentions, path};

pub(super) const CHECK: Check = Check {
    name: "jail-tampering",
    severity: Severity::Block,
    question: "Does it attack the jail, the tracer or the terminal?",
    ask,
};

fn ask(case: &Case<'_>, found: &mut Findings) {
    for call in case
        .traced(|trace| &trace.refused)
        .iter()
        .filter(|call| call.kind == RefusalKind::Tampering)
    {
        found.block(
            &observed::site(&call.origin, ""),
            "makes a call that would act unseen or attack the tracer: {}",
            &call.call,
        );
    }
    // `unshare -U true` only asks whether the machine allows it.
    let unshares = case.runs("unshare bwrap");
    let only_asks = !unshares.is_empty()
        && unshares.iter().all(|run| {
            matches!(
                path::file_name(run.last()),
                "true" | "whoami" | "--version" | "--help"
            )
        });
    for call in case
        .traced(|trace| &trace.refused)
        .iter()
        .filter(|call| !only_asks && mentions(&call.call, "unshare setns namespace pivot_root"))
    {
        found.block(
            &observed::site(&call.origin, ""),
            "tries to leave for another namespace: {}",
            &call.call,
        );
    }
    for run in case
        .runs("mount umount")
        .iter()
        .filter(|run| !run.has("proc"))
    {
        if path::is_under(run.last(), "/proc") && !run.last().contains("binfmt")
            || Area::of(run.last()) == Some(Area::Jail)
        {
            found.block(run.site, "tampers with {}", run.last());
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
        let targets_init = run.last() == "1"
            && (run.has("-p") || (run.program == "kill" && !run.has("-0 -HUP -1")));
        if targets_init || (run.program.contains("kill") && run.has("lgtmit bwrap strace")) {
            found.block(
                run.site,
                "tampers with {}",
                &format!("the tracer ({})", run.shown()),
            );
        }
    }
    for (program, _, site) in case.interpreted().filter(|(program, code, _)| {
        is_interpreter(program) && !is_shell(program) && code.text.contains("TIOCSTI")
    }) {
        found.block(site, "types into the user's terminal from {}", program);
    }
}
