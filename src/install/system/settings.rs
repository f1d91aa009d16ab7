//! Which files the package managers keep as settings.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use lgtmit_sandbox::command::among;

use super::call::Call;
use crate::install::plan::{Manager, Task};

pub(super) const DPKG_STATUS: &str = "/var/lib/dpkg/status";
const PACMAN_PACKAGES: &str = "/var/lib/pacman/local";
const APK_PACKAGES: &str = "/lib/apk/db/installed";

/// The settings files of the installed packages, each with its package. No manager brings one back
/// that was deleted. A plan may have supplied any program, so rpm is asked only if its `tasks` call it.
pub fn settings_files(tasks: &[Task]) -> HashMap<PathBuf, String> {
    use Manager::{Dnf, Yum, Zypper};
    let mut files = dpkgs_settings();
    let calls_rpm = |it: &Task| matches!(it, Task::Packages { manager, .. } if [Dnf, Yum, Zypper].contains(manager));
    if tasks.iter().any(calls_rpm) {
        files.extend(rpms_settings());
    }
    files.extend(pacmans_settings());
    files.extend(apks_settings(&text_of(APK_PACKAGES)));
    files
}

fn text_of(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// The name and the stanza of each of dpkg's packages that has this `word` in its status.
pub(super) fn dpkgs_packages(word: &str) -> Vec<(String, String)> {
    let named = |stanza: &str| {
        let field = |name| stanza.lines().find_map(|it| it.strip_prefix(name));
        field("Status: ").filter(|it| among(word, it))?;
        Some((field("Package: ")?.into(), stanza.into()))
    };
    Vec::from_iter(text_of(DPKG_STATUS).split("\n\n").filter_map(named))
}

fn dpkgs_settings() -> HashMap<PathBuf, String> {
    let mut files = HashMap::new();
    for (name, stanza) in dpkgs_packages("installed") {
        let rest = stanza.lines().skip_while(|it| *it != "Conffiles:").skip(1);
        let lines = rest.map_while(|it| it.strip_prefix(' ')?.rsplit_once(' '));
        let current = lines.filter(|it| it.1 != "obsolete");
        files.extend(current.map(|it| (it.0.into(), name.clone())));
    }
    files
}

fn rpms_settings() -> HashMap<PathBuf, String> {
    let format = "--queryformat=[%{FILEFLAGS:fflags} %{=NAME} %{FILENAMES}\\n]";
    let all = Call::new(["rpm", "--query", "--all", format]).succeed();
    let settings = |line: &str| {
        let (flags, rest) = line.split_once(' ')?;
        let (name, path) = rest.split_once(' ')?;
        flags.contains('c').then(|| (path.into(), name.to_owned()))
    };
    (String::from_utf8_lossy(&all.unwrap_or_default()).lines())
        .filter_map(settings)
        .collect()
}

/// Each package has a folder, `NAME-VERSION-RELEASE`.
fn pacmans_settings() -> HashMap<PathBuf, String> {
    let mut files = HashMap::new();
    for entry in fs::read_dir(PACMAN_PACKAGES)
        .into_iter()
        .flatten()
        .flatten()
    {
        let (folder, list) = (
            entry.file_name().display().to_string(),
            text_of(entry.path().join("files")),
        );
        let name = folder.rsplitn(3, '-').last().unwrap_or_default();
        let rest = list.lines().skip_while(|it| *it != "%BACKUP%").skip(1);
        let paths = rest.map_while(|it| Some(Path::new("/").join(it.rsplit_once('\t')?.0)));
        files.extend(paths.map(|it| (it, name.to_owned())));
    }
    files
}

/// To apk, all that is in `/etc` is settings.
fn apks_settings(installed: &str) -> HashMap<PathBuf, String> {
    let (mut files, mut name, mut folder) = (HashMap::new(), "", PathBuf::new());
    for line in installed.lines() {
        match line.split_once(':') {
            Some(("P", it)) => name = it,
            Some(("F", it)) => folder = Path::new("/").join(it),
            Some(("R", it)) if folder.starts_with("/etc") => {
                files.insert(folder.join(it), name.to_owned());
            }
            _ => {}
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn apks_settings_are_its_files_in_etc() {
        let installed = "P:a\nF:etc/a\nR:conf\nF:usr/bin\nR:a\n\nP:b\nF:etc\nR:b.conf\n";
        let files = [("/etc/a/conf", "a"), ("/etc/b.conf", "b")];
        let files = files.map(|(path, name)| (path.into(), name.to_owned()));
        assert_eq!(apks_settings(installed), files.into());
    }
}
