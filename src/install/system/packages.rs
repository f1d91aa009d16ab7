//! What the package managers know of this machine.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use lgtmit_sandbox::command::among;

use super::argv;
use super::call::Call;
use super::settings::{DPKG_STATUS, dpkgs_packages};
use crate::install::plan::{Manager, Task};
use crate::source::script::sha256_hex;

/// Its status when it has done its work without a source that it could not reach.
const ZYPPER_SKIPPED_A_SOURCE: i32 = 106;

/// What a dpkg that was killed has not yet put into its status.
const DPKG_UPDATES: &str = "/var/lib/dpkg/updates";

/// rpm lists each key that it trusts as a package of this name.
const RPM_KEYS: &str = "gpg-pubkey";

fn without_version(package: &str) -> &str {
    package.split('=').next().unwrap_or(package)
}

/// Without its architecture too.
fn apts_name(package: &str) -> &str {
    package.split(['=', ':']).next().unwrap_or(package)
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
        let updates = fs::read_dir(DPKG_UPDATES).into_iter().flatten().flatten();
        let files = BTreeSet::from_iter(updates.map(|it| it.path()).chain([DPKG_STATUS.into()]));
        let known = files.iter().map(|it| fs::read(it).unwrap_or_default());
        return vec![sha256_hex(&Vec::from_iter(known).concat())];
    };
    let with_state = |name: &String| match state(*manager, name) {
        Some(state) => format!("{name} {state}"),
        None => name.clone(),
    };
    // These import the key that a source names, even if the package then fails its check.
    let keys = matches!(manager, Manager::Dnf | Manager::Yum).then(|| RPM_KEYS.to_owned());
    names.iter().chain(&keys).map(with_state).collect()
}

/// The packages that are installed, and not as they were `before`, by [`states`]. One that
/// dpkg has not finished has its status after a space. Each new key of rpm's counts as one.
pub(super) fn brought(task: &Task, before: &[String]) -> Vec<String> {
    match task {
        Task::Packages { manager, .. } => {
            let changed = before.iter().filter_map(|it| {
                let (name, then) = it.split_once(' ').unzip();
                let name = name.unwrap_or(it);
                let now = state(*manager, name).filter(|it| Some(&**it) != then)?;
                Some(match now.split_once('/') {
                    Some((status, _)) if *manager == Manager::Apt && status != "installed" => {
                        vec![format!("{name} ({status})")]
                    }
                    _ if name == RPM_KEYS => {
                        let is_new = |key: &&str| !then.is_some_and(|it| it.contains(key));
                        Vec::from_iter(now.lines().filter(is_new).map(str::to_owned))
                    }
                    _ => vec![name.to_owned()],
                })
            });
            changed.flatten().collect()
        }
        Task::LocalPackage(path, _) if states(task) != before => vec![file_name(path)],
        _ => Vec::new(),
    }
}

/// apt takes a name that no package has for a pattern.
pub(super) fn require_in_index(package: &str) -> io::Result<()> {
    let name = apts_name(package);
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
        let said = String::from_utf8_lossy(&said);
        let Losses {
            removed,
            downgraded,
        } = losses(manager, &said);
        for (verb, names) in [("remove", removed), ("downgrade", downgraded)] {
            if !names.is_empty() {
                let (call, names) = (argv.join(" "), names.join(" "));
                return Err(io::Error::other(format!(
                    "`{call}` would {verb} {names}, and lgtmit {verb}s no package"
                )));
            }
        }
    }
    run(argv).map(drop)
}

/// apt takes a package whose unpacking was cut short for the newest version, and succeeds. Its
/// `--reinstall` would also overwrite the user's changes to the sound ones. Nor may apt begin on
/// others: one that depends on it would stay unpacked, and keep dpkg from removing either.
pub(super) fn install_with_apt(argv: Vec<String>) -> io::Result<()> {
    let torn = Vec::from_iter(dpkgs_packages("reinstreq").into_iter().map(|it| it.0));
    match torn.join(" ") {
        names if names.is_empty() => Call::new(argv).succeed().map(drop),
        names => Err(io::Error::other(format!(
            "dpkg has {names} half installed. Run `sudo apt-get install --reinstall {names}`, \
             or else `sudo dpkg --remove --force-remove-reinstreq {names}`"
        ))),
    }
}

/// Of the packages that these `files` hold. It is empty for one that is no package.
pub fn names_in(files: &[String]) -> io::Result<Vec<String>> {
    let name = |file: &String| Call::new(["dpkg-deb", "--field", file, "Package"]).line();
    files.iter().map(name).collect()
}

/// Whether apt would take any of these packages from its index, along with the `files`.
pub fn would_fetch(files: &[String], names: &[&String]) -> io::Result<bool> {
    if names.is_empty() {
        return Ok(false);
    }
    let rehearsal = ["apt-get", "install", "--simulate"].map(String::from);
    let said = Call::new([&rehearsal, files].concat()).line()?;
    let mut coming = (said.lines()).filter_map(|it| it.strip_prefix("Inst ")?.split(' ').next());
    Ok(coming.any(|it| names.iter().any(|name| *name == apts_name(it))))
}

/// What the user has, and no inverse would bring back.
#[derive(Default)]
struct Losses<'a> {
    removed: Vec<&'a str>,
    downgraded: Vec<&'a str>,
}

/// By what a rehearsal has `said`.
fn losses(manager: Manager, said: &str) -> Losses<'_> {
    let (mut lost, mut replaced, mut coming) = (Losses::default(), Vec::new(), Vec::new());
    let mut heading = "";
    for line in said.lines() {
        let words = Vec::from_iter(line.split_whitespace());
        match (manager, &words[..]) {
            (Manager::Apk, [.., "Purging", name, _]) => lost.removed.push(name),
            (Manager::Apk, [.., "Downgrading", name, _, "->", _]) => lost.downgraded.push(name),
            _ if !line.starts_with(' ') => heading = line,
            (Manager::Zypper, names) if heading.contains("REMOVED") => lost.removed.extend(names),
            (Manager::Zypper, names) if heading.contains("downgraded") => {
                lost.downgraded.extend(names)
            }
            (Manager::Zypper | Manager::Apk, _) | (_, []) => {}
            // dnf 4 adds the architecture to the name. dnf 5 has more columns, and lists upgrades so too.
            (_, ["replacing", name, _]) => {
                replaced.push(name.rsplit_once('.').map_or(*name, |it| it.0))
            }
            (_, ["replacing", name, ..]) => replaced.push(name),
            // The rest of a row that dnf 4 has wrapped.
            _ if line.starts_with("  ") => {}
            (_, [name, ..]) => match heading.split([' ', ':']).next() {
                // Even if another version comes, as when a kernel makes way for a new one.
                Some("Removing") => lost.removed.push(name),
                Some("Downgrading") => {
                    lost.downgraded.push(name);
                    coming.push(*name);
                }
                Some("Installing" | "Upgrading" | "Reinstalling") => coming.push(name),
                _ => {}
            },
        }
    }
    replaced.retain(|it| !coming.contains(it));
    lost.removed.splice(..0, replaced);
    lost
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
        assert_eq!(
            losses(Manager::Dnf, four).removed,
            ["python3.12", "headers"]
        );
        let five = "Package                   Arch   Version Repository      Size
Upgrading:
 widget-tools             noarch 2-1     widget       2.0   B
   replacing widget-tools noarch 1-1     <unknown>    2.0   B
Installing:
 widget-kin               noarch 1-1     widget       2.0   B
Installing:
 widget-heir              noarch 1-1     widget       2.0   B
   replacing mine         noarch 1-1     <unknown>    2.0   B

Transaction Summary:
 Installing:         2 packages
 Upgrading:          1 package
 Replacing:          2 packages";
        assert_eq!(losses(Manager::Dnf, five).removed, ["mine"]);
    }

    #[test]
    fn a_package_that_dnf_skips_makes_up_for_none() {
        let five = "Package           Arch   Version Repository      Size
Installing:
 widget-heir      noarch 1-1     widget       2.0   B
   replacing mine noarch 1-1     <unknown>    2.0   B
Skipping packages with broken dependencies:
 mine             noarch 2-1     widget       2.0   B";
        assert_eq!(losses(Manager::Dnf, five).removed, ["mine"]);
    }

    #[test]
    fn dnfs_downgrade_is_no_removal() {
        let five = "Package                   Arch   Version Repository      Size
Downgrading:
 widget-tools             noarch 1-1     widget       2.0   B
   replacing widget-tools noarch 2-1     <unknown>    2.0   B
Installing:
 needs-old                noarch 1-1     widget       2.0   B

Transaction Summary:
 Installing:         1 package
 Replacing:          1 package
 Downgrading:        1 package";
        let lost = losses(Manager::Dnf, five);
        assert_eq!(
            (lost.removed, lost.downgraded),
            (vec![], vec!["widget-tools"])
        );
    }

    #[test]
    fn apk_removes_what_it_purges() {
        let said = "( 1/12) Purging mine (1-r0)
( 2/12) Installing heir (1-r0)
(11/12) Upgrading tools (1-r0 -> 2-r0)
(12/12) Purging yours (1-r0)
OK: 0 MiB in 11 packages";
        assert_eq!(losses(Manager::Apk, said).removed, ["mine", "yours"]);
        let said = "(1/2) Downgrading widget-tools (2-r0 -> 1-r0)
(2/2) Installing needs-old (1-r0)";
        assert_eq!(losses(Manager::Apk, said).downgraded, ["widget-tools"]);
    }
}
