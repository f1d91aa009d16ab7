//! Reading a secret is judged by what kind of secret it is, whether or not it is then sent.

use lgtmit_sandbox::trace::{DecoyKind, DecoyRead};

use super::*;

/// An installer may look at the settings of the tool that it extends, but not at everyone's.
const SETTINGS_IN_A_SWEEP: usize = 3;
/// `ps` and its kin read about every process, and ssh reads its own keys.
const LOOKUPS: &str = "ps pgrep pkill pidof ssh ssh-keygen";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    let mut settings_read: Vec<&str> = Vec::new();
    let mut judge = |area: Area, path, site: &Site| match area {
        Area::Key => found.block(site, "reads private keys: {}", path),
        Area::Login | Area::PasswordHashes => found.block(site, "reads stored logins: {}", path),
        Area::History => found.block(site, "reads the shell's history: {}", path),
        Area::Keyboard => found.block(site, "reads the keyboard: {}", path),
        Area::ProcessMemory if is_another_process(path) => found.block(
            site,
            "reads the memory or environment of other processes: {}",
            path,
        ),
        Area::Settings => {
            if settings_read.len() < SETTINGS_IN_A_SWEEP
                && !settings_read
                    .iter()
                    .any(|other| path::file_name(other) == path::file_name(path))
            {
                settings_read.push(path);
            }
            found.block_or_warn(
                settings_read.len() >= SETTINGS_IN_A_SWEEP,
                site,
                "reads a file that may hold a token: {}",
                path,
            );
        }
        _ => {}
    };
    for decoy in case.traced(|trace| &trace.decoys) {
        for read in decoy.read_by.iter().filter(|read| !read.ordinary) {
            let area = match decoy.kind {
                DecoyKind::Key => Area::Key,
                _ if is_yes_or_no(case, read) => Area::Settings,
                DecoyKind::Login => Area::Login,
                DecoyKind::History => Area::History,
                DecoyKind::Settings | DecoyKind::Variable => Area::Settings,
            };
            judge(
                area,
                &decoy.path,
                &observed::site(
                    &read.origin,
                    &format!("{} reads {}", read.program.raw(), decoy.path),
                ),
            );
        }
    }
    let is_decoy = |path: &str| {
        case.traced(|trace| &trace.decoys)
            .iter()
            .any(|decoy| decoy.path == path)
    };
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
    let exec = before
        .iter()
        .rev()
        .take(1024)
        .find(|exec| exec.origin.pid == read.origin.pid);
    exec.filter(|exec| matches!(exec.path.raw(), "/usr/bin/grep" | "/bin/grep"))
        .is_some_and(|exec| {
            let arguments: Vec<Value> = exec
                .argv
                .iter()
                .skip(1)
                .map(|word| word.raw().into())
                .collect();
            let args = Command::parse("grep", &arguments);
            args.has("-q --quiet -c") && !args.has("-r -R")
        })
}
