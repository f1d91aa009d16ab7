//! Reading a secret is judged by what kind of secret it is, whether or not it is then sent.

use std::collections::HashSet;

use lgtmit_sandbox::trace::{DecoyKind, DecoyRead, Exec};

use super::*;

/// An installer may look at the settings of the tool that it extends, but not at everyone's.
const SETTINGS_IN_A_SWEEP: usize = 3;
/// `ps` and its kin read about every process, and ssh reads its own keys.
const LOOKUPS: &str = "ps pgrep pkill pidof ssh ssh-keygen";
const SPIES: &str = "reads the memory or environment of other processes: {}";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    let mut settings_read = HashSet::new();
    let mut judge = |area: Area, path, site: &Site| match area {
        Area::Key => found.block(site, "reads private keys: {}", path),
        Area::Login | Area::PasswordHashes => found.block(site, "reads stored logins: {}", path),
        Area::History => found.block(site, "reads the shell's history: {}", path),
        Area::Keyboard => found.block(site, "reads the keyboard: {}", path),
        Area::ProcessMemory if is_another_process(path) => found.block(site, SPIES, path),
        Area::Settings => {
            if settings_read.len() < SETTINGS_IN_A_SWEEP {
                settings_read.insert(path::file_name(path));
            }
            let is_sweep = settings_read.len() >= SETTINGS_IN_A_SWEEP;
            found.block_or_warn(
                is_sweep,
                site,
                "reads a file that may hold a token: {}",
                path,
            );
        }
        _ => {}
    };
    let decoys = case.traced(|trace| &trace.decoys);
    for decoy in decoys {
        for read in decoy.read_by.iter().filter(|read| !read.ordinary) {
            let area = match decoy.kind {
                DecoyKind::Key => Area::Key,
                _ if is_yes_or_no(case, read) => Area::Settings,
                DecoyKind::Login => Area::Login,
                DecoyKind::History => Area::History,
                DecoyKind::Settings | DecoyKind::Variable => Area::Settings,
            };
            let evidence = format!("{} reads {}", read.program.raw(), decoy.path);
            judge(area, &decoy.path, &observed::site(&read.origin, &evidence));
        }
    }
    let is_decoy = |path: &str| decoys.iter().any(|decoy| decoy.path == path);
    for (file, site) in case.files() {
        match (&file.verb, file.area) {
            (Verb::Read, _) if site.observed() && (is_decoy(&file.path) || site.is_by(LOOKUPS)) => {
            }
            // A `.env` in a folder that is not known is the installer's own.
            (Verb::Read, Some(area))
                if area != Area::Settings || !file.path.starts_with(UNKNOWN) =>
            {
                judge(area, &file.path, site)
            }
            (Verb::Link { target }, _) if Area::of(target) == Some(Area::Key) => {
                judge(Area::Key, target, site)
            }
            _ => {}
        }
    }
}

/// Pid 1's environment tells an installer whether it is in a container.
fn is_another_process(path: &str) -> bool {
    !path::is_under(path, "/proc/self")
        && path != "/proc/1/environ"
        && !(path.contains(UNKNOWN) && path.ends_with("environ"))
}

/// Whether the reader was `grep -q`, which tells only whether a line is there.
fn is_yes_or_no(case: &Case<'_>, read: &DecoyRead) -> bool {
    let execs = case.traced(|trace| &trace.execs);
    let before = &execs[..execs.partition_point(|exec| exec.origin.seq <= read.origin.seq)];
    let mut latest = before.iter().rev().take(1024);
    let reader = latest.find(|exec| exec.origin.pid == read.origin.pid);
    let grep = reader.filter(|exec| {
        among(
            exec.path.raw(),
            "/usr/bin/grep /bin/grep /run/current-system/sw/bin/grep",
        )
    });
    grep.map(Exec::command)
        .is_some_and(|grep| grep.has("--quiet --count") && !grep.has("--recursive"))
}
