//! A start-up line, a timer or a service is a warning at most. What it runs decides the rest.

use super::*;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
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
    let mut asks_version = false;
    for effect @ Effect { action, site } in &case.effects {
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
                found.block_or_warn(
                    is_interpreter(program) || !asks_version,
                    site,
                    "runs whatever {} serves, again and again",
                    network::host(url),
                );
            }
            Action::Run(argv) => {
                let Some(run) = Run::of(effect) else { continue };
                asks_version = run.only_tells();
                let is_sourced = among(run.program, ". source");
                let has_script = is_sourced || (is_interpreter(run.program) && !run.has("-c"));
                let script = run.operands.first().filter(|_| has_script);
                let programs = script
                    .into_iter()
                    .chain(argv.first().filter(|name| name.text.contains('/')));
                for program in programs.map(|name| run.resolve(&name.text)) {
                    if is_hideout(&program, is_sourced) {
                        found.block(site, "runs a program from a hiding place: {}", &program);
                    }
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
            &process.origin,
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
        return !path::is_from_mktemp(program);
    }
    let is_hidden = |name: &str| name.starts_with('.') && !among(name, ".bin .venv");
    let below_top = match path::in_home(program) {
        Some(rest) if rest.starts_with(".cache/") => return !is_sourced,
        Some(rest) => rest.split_once('/').map_or(rest, |(_, below)| below),
        None if program.starts_with('/') => program,
        None => return false,
    };
    // `. ~/.tool.sh` is how tools extend a shell.
    !is_sourced && below_top.split('/').any(is_hidden)
}
