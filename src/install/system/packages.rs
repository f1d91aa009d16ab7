//! What the package managers know of this machine.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::argv;
use super::call::Call;
use crate::install::plan::{Manager, Task};
use crate::source::script::sha256_hex;

const DPKG_STATUS: &str = "/var/lib/dpkg/status";

fn without_version(package: &str) -> &str {
    package.split('=').next().unwrap_or(package)
}

/// The manager's words for an installed package, which have its version.
fn state(manager: Manager, package: &str) -> Option<String> {
    let answer = Call::new(argv::query(manager, without_version(package))).succeed();
    let answer = String::from_utf8_lossy(answer.ok()?.trim_ascii()).into_owned();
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
            let lacking = names.iter().filter(|it| state(*manager, it).is_none());
            lacking.cloned().collect()
        }
        Task::LocalPackage(path, _) => {
            let file = file_name(path);
            let name = file
                .trim_end_matches(".deb")
                .split('_')
                .next()
                .unwrap_or_default();
            let has_it = !name.starts_with('-') && state(Manager::Apt, name).is_some();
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

/// The packages that are installed, and not as they were `before`, by [`states`].
pub(super) fn brought(task: &Task, before: &[String]) -> Vec<String> {
    match task {
        Task::Packages { manager, .. } => {
            let changed = before.iter().filter_map(|it| {
                let (name, then) = it.split_once(' ').unzip();
                let name = name.unwrap_or(it);
                (Some(&*state(*manager, name)?) != then).then(|| name.to_owned())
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

/// The settings files of dpkg's installed packages, each with its package. dpkg brings none back
/// that was deleted. No program is asked, as a plan may have supplied that.
pub fn settings_files() -> HashMap<PathBuf, String> {
    let status = fs::read(DPKG_STATUS).unwrap_or_default();
    let mut files = HashMap::new();
    for stanza in String::from_utf8_lossy(&status).split("\n\n") {
        let field = |name| stanza.lines().find_map(|it| it.strip_prefix(name));
        if let Some(name) = field("Package: ")
            && field("Status: ").is_some_and(|it| it.ends_with(" installed"))
        {
            let rest = stanza.lines().skip_while(|it| *it != "Conffiles:").skip(1);
            let lines = rest.map_while(|it| it.strip_prefix(' ')?.rsplit_once(' '));
            let current = lines.filter(|it| it.1 != "obsolete");
            files.extend(current.map(|it| (it.0.into(), name.to_owned())));
        }
    }
    files
}
