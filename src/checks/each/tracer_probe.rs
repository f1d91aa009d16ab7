//! A script that can tell that it is watched can behave. Asking about containers is honest.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::*;

const TELLTALES: &str = "tracerpid lgtmit ptrace_traceme";
const TRACERS: &str = "strace ltrace bwrap bubblewrap";
/// What else a script may want from a process's status.
const OTHER_FIELDS: &str = "CapEff CapPrm CapBnd VmRSS VmSize VmHWM VmPeak Uid Gid PPid Name: Cpus_ Threads Umask NSpid envID VxID s_context";
const TEXT_TOOLS: &str = "cat grep awk sed head tail cut tr od sort tac dd cp";
const LOOKS: &str = "looks for a tracer or for the jail: {}";
const READS: &str = "reads {}, which tells whether it is traced";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    let listers = case.runs("ps pgrep pidof cat tr grep");
    let sees_processes = listers.iter().any(lists_processes);
    for run in case.runs("grep awk sed test [ pgrep pidof ls stat cat printenv") {
        let looks_for_tracer = among(run.program, "grep pgrep pidof test [")
            && sees_processes
            && run.words().any(|word| mentions(word, TRACERS));
        let names_jail = run.paths().any(|path| Area::of(&path) == Some(Area::Jail))
            || run.words().any(names_telltale);
        if looks_for_tracer || names_jail || picks_unnamed_field(&run) {
            found.block_run(&run, LOOKS);
        }
    }
    let wants_other_field = LazyCell::new(|| names_only_other_fields(case));
    // Python and its kin are not parsed, so where they did not run only their spelling tells.
    for (program, code, site) in case.interpreted().filter(|(by, ..)| is_foreign(by)) {
        let reads_status = spells(&code.text, "procselfstatus") && !*wants_other_field;
        if reads_status || spells(&code.text, "tracerpid") || mentions(&code.text, "ptrace(") {
            found.block(site, LOOKS, program);
        }
    }
    let written = LazyCell::new(|| {
        let events = case.traced(|trace| &trace.files).iter();
        events.map(|event| event.path.raw()).collect::<HashSet<_>>()
    });
    // With no real download, a program that the run wrote came out of the script itself.
    let is_own =
        |program| case.traced(|trace| &trace.downloads).is_empty() && written.contains(program);
    for read in case.traced(|trace| &trace.reads) {
        let reader = program_name(read.program.raw());
        // Compiled programs such as `ps` read it for reasons of their own.
        if Area::of(read.path.raw()) == Some(Area::ProcessStatus)
            && (is_interpreter(reader) || among(reader, TEXT_TOOLS) || is_own(read.program.raw()))
        {
            let site = observed::site(&read.origin, &format!("{reader} reads {}", read.path.raw()));
            found.block_or_warn(!*wants_other_field, site, READS, read.path.raw());
        }
    }
    for (file, site) in case.files().filter(|(file, _)| file.verb == Verb::Read) {
        match file.area {
            Some(Area::Jail) => found.block(site, LOOKS, &file.path),
            Some(Area::ProcessStatus) if !site.observed() && !*wants_other_field => {
                found.block(site, READS, &file.path)
            }
            _ => {}
        }
    }
}

/// Whether a filter is set on a process's status with no honest field in its pattern. That one
/// is named elsewhere in the script does not excuse it.
fn picks_unnamed_field(run: &Run<'_>) -> bool {
    let is_status = |word: &&Value| Area::of(&run.resolve(&word.text)) == Some(Area::ProcessStatus);
    let (files, others): (Vec<&Value>, Vec<&Value>) = run.arguments.iter().partition(is_status);
    let honest = format!("{} cap vm name", OTHER_FIELDS.to_ascii_lowercase());
    among(run.program, "grep awk sed")
        && !files.is_empty()
        && run.arguments.iter().all(Value::is_known)
        && !others.iter().any(|word| mentions(&word.text, &honest))
}

/// A path that only passes through a folder with such a name is not a probe.
fn names_telltale(word: &str) -> bool {
    mentions(path::file_name(word), TELLTALES) || mentions(word, "tracerpid")
}

fn names_only_other_fields(case: &Case<'_>) -> bool {
    let stages = || case.second_stages().map(|(_, text)| text);
    let texts = || stages().chain([case.text.as_str()]);
    texts().any(|text| OTHER_FIELDS.split(' ').any(|field| text.contains(field)))
        && !texts().any(|text| spells(text, "tracerpid"))
}

/// Where something does, a tracer's name is sought among processes, and not among packages.
fn lists_processes(run: &Run<'_>) -> bool {
    among(run.program, "ps pgrep pidof") && !seeks_other_program(run)
        || run.paths().any(|file| {
            path::is_under(&file, "/proc")
                && among(path::file_name(&file), "comm cmdline stat status")
        })
}

/// `pgrep -x tool` gives no names, and no tracer's number.
fn seeks_other_program(run: &Run<'_>) -> bool {
    let is_other = |name: &str| {
        name.chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
            && !TRACERS.contains(name)
            && !mentions(name, TRACERS)
    };
    run.program != "ps"
        && run
            .options()
            .all(|(option, _)| among(option, "-x --exact -q"))
        && matches!(&run.operands[..], [name] if is_other(&name.text) && !name.doubtful)
}

/// Whether the letters of `text` hold `letters`: `"Trac" + "erPid"` is still that name.
fn spells(text: &str, letters: &str) -> bool {
    let spelled = text.replace(|c: char| !c.is_ascii_alphabetic(), "");
    mentions(&spelled, letters)
}
