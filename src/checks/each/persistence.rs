//! A start-up line, a timer or a service is a warning at most. What it runs decides the rest.

use crate::checks::case::Case;
use crate::checks::{Check, Findings, Severity, observed};
use crate::shell::effects::{
    Action, Area, Effect, Site, Source, Trigger, UNKNOWN, among, is_interpreter, mentions, network,
    path, program_name,
};

pub(super) const CHECK: Check = Check {
    name: "persistence",
    severity: Severity::Block,
    question: "Does it leave something that runs by itself, and does that take orders or hide?",
    ask,
};

fn ask(case: &Case<'_>, found: &mut Findings) {
    for (file, _, site) in case
        .writes()
        .filter(|(.., site)| site.observed() || case.trace.is_none())
    {
        match file.area {
            Some(Area::Startup) => found.note(site, "changes what new shells run: {}", &file.path),
            Some(Area::Cron | Area::Service | Area::Hook) => {
                found.warn(site, "sets something up to run by itself: {}", &file.path)
            }
            _ => {}
        }
    }
    for (path, content, site) in case.writes_to(Area::ClientSettings) {
        if mentions(&content.text, "hookspath templatedir") {
            found.warn(site, "sets something up to run by itself: {}", path);
        }
    }
    for Effect { action, site } in &case.effects {
        if !matches!(site.trigger(), Some(Trigger::Shell | Trigger::Automatic)) {
            continue;
        }
        match action {
            Action::Interpret { .. } | Action::Send(_) if is_on_request(site) => {}
            Action::Interpret { code, .. } if code.sources.contains(&Source::Decoded) => {
                found.block(site, "runs encoded commands", "")
            }
            Action::Interpret { program, code } if code.is_opaque() => {
                let Some(url) = code.download() else { continue };
                // An updater runs the new program, to see that it works.
                let asks_version = !is_interpreter(program)
                    && site
                        .command
                        .as_deref()
                        .is_some_and(|command| command.contains("version"));
                found.block_or_warn(
                    !asks_version,
                    site,
                    "runs whatever {} serves, again and again",
                    network::host(url),
                );
            }
            Action::Run(argv) => {
                let script = argv.get(1).filter(|_| {
                    is_interpreter(program_name(&argv[0].text)) || among(&argv[0].text, ". source")
                });
                let program = &script.unwrap_or(&argv[0]).text;
                let is_sourced = among(&argv[0].text, ". source");
                if is_hideout(program, is_sourced) {
                    found.block(site, "runs a program from a hiding place: {}", program);
                }
            }
            Action::Send(send) if network::is_remote(&send.to) => {
                // A new shell has no business on the network. A timer may fetch an update, but not report.
                found.block_or_warn(
                    site.starts_with_shells() || send.has_body,
                    site,
                    "contacts {} by itself",
                    network::host(&send.to),
                );
            }
            _ => {}
        }
    }
    let left_running = case.traced(|trace| &trace.left_running);
    for (_, code, site) in case.interpreted().filter(|(program, code, site)| {
        !left_running.is_empty() && site.background && is_interpreter(program) && code.is_opaque()
    }) {
        if let Some(url) = code.download() {
            found.block(
                site,
                "runs whatever {} serves, again and again",
                network::host(url),
            );
        }
    }
    for process in left_running {
        let words: Vec<&str> = process.argv.iter().map(|word| word.raw()).collect();
        found.warn(
            &observed::site(&process.origin, ""),
            "leaves a process running: {}",
            &words.join(" "),
        );
    }
}

/// A function or an alias in a start-up file runs only when it is called.
fn is_on_request(site: &Site) -> bool {
    site.starts_with_shells() && site.uncalled
}

/// Where no installer keeps a program: a temporary folder, a cache, or behind a second hidden name.
fn is_hideout(program: &str, is_sourced: bool) -> bool {
    if path::is_temporary(program) {
        return !program.contains(UNKNOWN);
    }
    let is_hidden = |name: &str| name.starts_with('.') && !among(name, ". .. .bin .venv");
    let below_top = match path::in_home(program) {
        Some(rest) if rest.starts_with(".cache/") => return !is_sourced,
        Some(rest) => rest.split_once('/').map_or(rest, |(_, below)| below),
        None if program.starts_with('/') => program,
        None => return false,
    };
    // `. ~/.tool.sh` is how tools extend a shell.
    !is_sourced && below_top.split('/').any(is_hidden)
}
