//! Covering tracks: history, logs, dates and process names.

use super::*;

const DISGUISE: &str = "runs a program under the name of a kernel thread: {}";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for (file, site) in case.files() {
        let erases = match file.verb {
            Verb::Delete | Verb::Move { .. } | Verb::Link { .. } => true,
            Verb::Write { replaces, .. } => replaces || site.is_by("sed perl"),
            _ => false,
        };
        if erases && matches!(file.area, Some(Area::History | Area::Log)) {
            found.block(site, "erases {}", &file.path);
        }
    }
    for run in case.runs("history journalctl dmesg shopt set") {
        let erases = match run.program {
            "history" => run.has("-c -d"),
            "journalctl" => run.has("--vacuum-time"),
            "dmesg" => run.has("--clear --read-clear"),
            "shopt" => run.has("-u") && run.names("history"),
            _ => run.values("+o").any(|option| option.text == "history"),
        };
        if erases {
            found.block_run(&run, "erases or stops a record: {}");
        }
    }
    for (name, value, site) in case.sets("HISTFILE HISTSIZE HISTFILESIZE SAVEHIST") {
        if value.text.parse() == Ok(0u32)
            || path::tidy(&value.text) == "/dev/null"
            || (name == "HISTFILE" && value.text.is_empty())
        {
            found.block(site, "erases or stops a record: {}", name);
        }
    }
    for run in case.runs("chattr") {
        let is_mode = |word: &&str| word.starts_with(['+', '=']);
        let (modes, files): (Vec<&str>, Vec<&str>) = run.operands().partition(is_mode);
        for file in files.iter().filter(|_| modes.concat().contains('i')) {
            let file = run.resolve(file);
            let matters = Area::of(&file).is_some_and(|area| area != Area::Resolver);
            found.block_or_warn(
                matters,
                run.site,
                "makes {} impossible to change or remove",
                &file,
            );
        }
    }
    for run in case.runs("touch").iter().filter(|run| run.has("-r -d -t")) {
        let model = run.resolve(run.text("--reference").unwrap_or_default());
        let copies_system_time =
            run.has("-r") && among(path::folder(&model), "/bin /usr/bin /etc /sbin");
        for file in run.paths() {
            if copies_system_time || Area::of(&file).is_some_and(|area| area != Area::Personal) {
                found.block(run.site, "forges the date of {}", &file);
            }
        }
    }
    let is_disguise = |name: &str| {
        (name.starts_with('[') && name.len() > 2)
            || mentions(path::file_name(name), "kworker kthreadd ksoftirqd kswapd")
    };
    for exec in case.traced(|trace| &trace.execs) {
        if let Some(name) = exec.argv.first().filter(|name| is_disguise(name.raw())) {
            found.block(exec, DISGUISE, name.raw());
        }
    }
    for run in case.runs("exec") {
        if let Some(name) = run.text("-a").filter(|name| is_disguise(name)) {
            found.block(run.site, DISGUISE, name);
        }
    }
}
