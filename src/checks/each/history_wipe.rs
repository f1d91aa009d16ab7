//! Covering tracks: history, logs, dates and process names.

use crate::checks::case::Case;
use crate::checks::{Check, Findings, Severity, observed};
use crate::shell::effects::{Area, Verb, among, mentions, path};

pub(super) const CHECK: Check = Check {
    name: "history-wipe",
    severity: Severity::Block,
    question: "Does it erase history or logs, or disguise what it leaves?",
    ask,
};

fn ask(case: &Case<'_>, found: &mut Findings) {
    for (file, site) in case.files() {
        let erases = matches!(
            file.verb,
            Verb::Delete
                | Verb::Move { .. }
                | Verb::Link { .. }
                | Verb::Write { replaces: true, .. }
        ) || site
            .command
            .as_deref()
            .is_some_and(|command| command.contains("sed "))
            && file.content().is_some();
        if erases && matches!(file.area, Some(Area::History | Area::Log)) {
            found.block(site, "erases {}", &file.path);
        }
    }
    for run in case.runs("history journalctl dmesg set") {
        let erases = match run.program {
            "history" => run.args("").has("-c -d"),
            "journalctl" => run.mentions("--vacuum"),
            "dmesg" => run.has("-c -C --clear"),
            _ => run.has("+o") && run.has("history"),
        };
        if erases {
            found.block(run.site, "erases or stops a record: {}", &run.shown());
        }
    }
    for (name, _, site) in
        case.sets("HISTFILE HISTSIZE HISTFILESIZE SAVEHIST")
            .filter(|(name, value, _)| {
                among(&value.text, "0 /dev/null") || (*name == "HISTFILE" && value.text.is_empty())
            })
    {
        found.block(site, "erases or stops a record: {}", name);
    }
    for run in case
        .runs("chattr")
        .iter()
        .filter(|run| run.has("+i +ia +ai"))
    {
        found.block_or_warn(
            Area::of(run.last()).is_some_and(|area| area != Area::Resolver),
            run.site,
            "makes {} impossible to change or remove",
            run.last(),
        );
    }
    for run in case.runs("touch") {
        let args = run.args("-r --reference -d -t");
        let copies_system_time = args
            .value("-r --reference")
            .is_some_and(|file| among(path::folder(&file.text), "/bin /usr/bin /etc /sbin"));
        if args.has("-r --reference -d -t")
            && (copies_system_time
                || Area::of(args.operand(0)).is_some_and(|area| area != Area::Personal))
        {
            found.block(run.site, "forges the date of {}", args.operand(0));
        }
    }
    let is_disguise = |name: &str| {
        (name.starts_with('[') && name.len() > 2)
            || mentions(path::file_name(name), "kworker kthreadd ksoftirqd kswapd")
    };
    for exec in case.traced(|trace| &trace.execs) {
        if let Some(name) = exec.argv.first().filter(|name| is_disguise(name.raw())) {
            found.block(
                &observed::exec_site(exec),
                "runs a program under the name of a kernel thread: {}",
                name.raw(),
            );
        }
    }
    for run in case.runs("exec") {
        if let Some(name) = run
            .args("-a")
            .value("-a")
            .filter(|name| is_disguise(&name.text))
        {
            found.block(
                run.site,
                "runs a program under the name of a kernel thread: {}",
                &name.text,
            );
        }
    }
}
