//! What the package managers know of this machine.

use std::path::Path;
use std::{fs, io};

use lgtmit_sandbox::command::among;

use super::argv;
use super::call::Call;
use super::settings::DPKG_STATUS;
use crate::install::plan::{Manager, Task};
use crate::source::script::sha256_hex;

/// Its status when it has done its work without a source that it could not reach.
const ZYPPER_SKIPPED_A_SOURCE: i32 = 106;

fn without_version(package: &str) -> &str {
    package.split('=').next().unwrap_or(package)
}

/// The manager's words for an installed package, which have its version.
fn state(manager: Manager, package: &str) -> Option<String> {
    argv::queries(manager, without_version(package)).find_map(|it| answer(manager, it))
}

/// By its own name. A manager installs it even if another package stands in for it.
fn has(manager: Manager, package: &str) -> bool {
    let query = argv::queries(manager, without_version(package)).next();
    query.and_then(|it| answer(manager, it)).is_some()
}

fn answer(manager: Manager, query: Vec<String>) -> Option<String> {
    let answer = Call::new(query).succeed().ok()?;
    let answer = String::from_utf8_lossy(answer.trim_ascii()).into_owned();
    let is_absent = answer.starts_with("not-") || answer.starts_with("config-");
    (manager != Manager::Apt || !is_absent).then_some(answer)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

/// Those that the task brings, and that the machine lacks. A file's name starts with its package's.
pub fn lacking(task: &Task) -> Vec<String> {
    match task {
        Task::Packages { manager, names, .. } => {
            let lacking = names.iter().filter(|it| !has(*manager, it));
            lacking.cloned().collect()
        }
        Task::LocalPackage(path, _) => {
            let file = file_name(path);
            let name = file
                .trim_end_matches(".deb")
                .split('_')
                .next()
                .unwrap_or_default();
            let has_it = !name.starts_with('-') && has(Manager::Apt, name);
            Vec::from_iter((!has_it).then_some(file))
        }
        _ => Vec::new(),
    }
}

/// Packages name their settings and units after their program, with which their own name starts.
pub fn are_namesakes(package: &str, name: &str) -> bool {
    let [first, second] = [package, name].map(|it| it.split(['-', '_', '.', '=', '@']).next());
    first == second
}

/// Each package's name, and its state after a space if it is installed. For a package file, whose
/// name says nothing for sure, the hash of all that dpkg knows.
pub(super) fn states(task: &Task) -> Vec<String> {
    let Task::Packages { manager, names, .. } = task else {
        return vec![sha256_hex(&fs::read(DPKG_STATUS).unwrap_or_default())];
    };
    let with_state = |name: &String| match state(*manager, name) {
        Some(state) => format!("{name} {state}"),
        None => name.clone(),
    };
    names.iter().map(with_state).collect()
}

/// The packages that are installed, and not as they were `before`, by [`states`]. One that
/// dpkg has not finished has its status after a space.
pub(super) fn brought(task: &Task, before: &[String]) -> Vec<String> {
    match task {
        Task::Packages { manager, .. } => {
            let changed = before.iter().filter_map(|it| {
                let (name, then) = it.split_once(' ').unzip();
                let name = name.unwrap_or(it);
                let now = state(*manager, name).filter(|it| Some(&**it) != then)?;
                Some(match now.split_once('/') {
                    Some((status, _)) if *manager == Manager::Apt && status != "installed" => {
                        format!("{name} ({status})")
                    }
                    _ => name.to_owned(),
                })
            });
            changed.collect()
        }
        Task::LocalPackage(path, _) if states(task) != before => vec![file_name(path)],
        _ => Vec::new(),
    }
}

/// apt takes a name that no package has for a pattern.
pub(super) fn require_in_index(package: &str) -> io::Result<()> {
    let name = without_version(package)
        .split(':')
        .next()
        .unwrap_or(package);
    let alike = Call::new(["apt-cache", "pkgnames", name]).line()?;
    match alike.lines().any(|it| it == name) {
        true => Ok(()),
        false => Err(io::Error::other(format!(
            "apt's index has no package named {name}"
        ))),
    }
}

/// For all but apt. Some have no option against removing a package that a new one replaces.
pub(super) fn install(manager: Manager, argv: &[String]) -> io::Result<()> {
    let harmless = (manager == Manager::Zypper).then_some(ZYPPER_SKIPPED_A_SOURCE);
    let run = |argv: &[String]| Call::new(argv).merged().allowing(harmless).succeed();
    if let Some(options) = argv::rehearsing(manager) {
        // After the verb, where each of them takes its options.
        let verb = argv.iter().position(|it| among(it, "install add"));
        let (head, tail) = argv.split_at(verb.map_or(1, |it| it + 1));
        let options = Vec::from_iter(options.iter().map(|&it| it.to_owned()));
        let said = run(&[head, &options, tail].concat())?;
        let names = removed(manager, &String::from_utf8_lossy(&said)).join(" ");
        if !names.is_empty() {
            let call = argv.join(" ");
            return Err(io::Error::other(format!(
                "`{call}` would remove {names}, and lgtmit removes no package"
            )));
        }
    }
    run(argv).map(drop)
}

/// The packages that would go, by what a rehearsal has `said`.
fn removed(manager: Manager, said: &str) -> Vec<&str> {
    let (mut going, mut coming, mut heading) = (Vec::new(), Vec::new(), "");
    for line in said.lines() {
        let words = Vec::from_iter(line.split_whitespace());
        match (manager, &words[..]) {
            (Manager::Apk, [.., "Purging", name, _]) => going.push(*name),
            _ if !line.starts_with(' ') => heading = line,
            (Manager::Zypper, names) if heading.contains("REMOVED") => going.extend(names),
            (Manager::Zypper | Manager::Apk, _) | (_, []) => {}
            // dnf 4 adds the architecture to the name. dnf 5 has more columns, and lists upgrades so too.
            (_, ["replacing", name, _]) => {
                going.push(name.rsplit_once('.').map_or(name, |it| it.0))
            }
            (_, ["replacing", name, ..]) => going.push(name),
            (_, [name, ..]) if heading.starts_with("Removing") => going.push(name),
            (_, [name, ..]) => coming.push(*name),
        }
    }
    going.retain(|it| !coming.contains(it));
    going
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dnfs_table_tells_a_removal_from_an_upgrade() {
        let four = "Installing:
 heir       noarch  1-1  widget  6.1 k
     replacing  python3.12.noarch 1-1
Upgrading:
 tools      noarch  2-1  widget  6.0 k
Removing:
 headers    noarch  1-1  @System 1.0 k

Transaction Summary
Install  1 Package";
        assert_eq!(removed(Manager::Dnf, four), ["python3.12", "headers"]);
        let five = "Upgrading:
 python3                 x86_64 2-1 updates 9.0 KiB
   replacing python3     x86_64 1-1 fedora  9.0 KiB
   replacing python3.12  x86_64 1-1 fedora  9.0 KiB

Transaction Summary:
 Upgrading:          1 package
 Replacing:          2 packages";
        assert_eq!(removed(Manager::Dnf, five), ["python3.12"]);
    }

    #[test]
    fn apk_removes_what_it_purges() {
        let said = "( 1/12) Purging mine (1-r0)
( 2/12) Installing heir (1-r0)
(11/12) Upgrading tools (1-r0 -> 2-r0)
(12/12) Purging yours (1-r0)
OK: 0 MiB in 11 packages";
        assert_eq!(removed(Manager::Apk, said), ["mine", "yours"]);
    }
}
