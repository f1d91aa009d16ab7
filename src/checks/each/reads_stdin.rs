//! Such a command swallows the lines after it, so what runs differs from what a reader sees.

use lgtmit_sandbox::Untrusted;
use lgtmit_sandbox::command::{Command, PackageAction};
use lgtmit_sandbox::trace::Stream;

use super::*;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for site in &case.stdin_readers {
        found.warn(
            site,
            "reads its standard input, which in a pipe is the rest of the script",
            "",
        );
    }
    // The jail's managers ask nothing, so the lines that the real ones would eat ran there.
    let execs = case.traced(|trace| &trace.execs).iter();
    for exec in execs.filter(|exec| exec.simulated && exec.stdin == Stream::Script) {
        let command = exec.command();
        if may_ask(&command) {
            found.warn(
                exec,
                "lets {} ask a question, which takes its answer from the rest of the piped script",
                command.program,
            );
        }
    }
}

fn may_ask(command: &Command<'_, Untrusted>) -> bool {
    use PackageAction::{Install, Remove, Upgrade};
    let changes =
        (command.packages()).is_some_and(|call| matches!(call.action, Install | Remove | Upgrade));
    let says = |words| {
        command
            .arguments
            .iter()
            .any(|word| mentions(word.raw(), words))
    };
    match command.program {
        "apt" | "apt-get" => {
            changes && !command.has("-y -s --yes --simulate") && !says("assume-yes -qq -q=2")
        }
        "dnf" | "yum" | "flatpak" => {
            changes && !command.has("-y") && !says("assume noninteractive")
        }
        "zypper" => changes && !command.has("-y -n --non-interactive --no-confirm"),
        "pacman" => changes && !command.has("--noconfirm"),
        "add-apt-repository" => !command.has("-y --yes"),
        "ufw" => command.names("enable reset") && !command.has("--force -f"),
        _ => false,
    }
}
