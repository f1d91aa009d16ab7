//! The command line of each task, and of its inverse.

use std::path::PathBuf;

use super::{Done, call};
use crate::install::plan::{Cache, Manager, Task, Unit};

/// It asks nothing, removes nothing, and keeps the settings files that are there.
const APT_INSTALL: &str = "apt-get install --yes --no-remove -o Dpkg::Options::=--force-confold";

/// `fixed` is split at its spaces, and no other word is.
fn words<'a>(fixed: &'a str, rest: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    fixed.split(' ').chain(rest).map(str::to_owned).collect()
}

pub fn systemctl(verb: &str, unit: &Unit) -> Vec<String> {
    let scope = if unit.of_user { "--user" } else { "--system" };
    words("systemctl --no-ask-password", [scope, verb, &unit.name])
}

pub fn crontab(user: &Option<String>, action: &str) -> Vec<String> {
    words(
        "crontab",
        user.iter().flat_map(|it| ["-u", it]).chain([action]),
    )
}

/// The first succeeds if the package is installed, and a later one if what the name stands for is.
/// dpkg also knows some that are not, and prints that.
pub fn queries(manager: Manager, package: &str) -> impl Iterator<Item = Vec<String>> {
    let all: &[&str] = match manager {
        Manager::Apt => &["dpkg-query --show --showformat=${db:Status-Status}/${Version}"],
        Manager::Dnf | Manager::Yum | Manager::Zypper => {
            &["rpm --query", "rpm --query --whatprovides"]
        }
        Manager::Pacman => &["pacman --query", "pacman --query --groups"],
        Manager::Apk => &["apk info --installed --verbose"],
    };
    all.iter().map(move |fixed| words(fixed, [package]))
}

/// The options with which a manager only prints what it would do. `None` if it refuses by itself to
/// remove a package.
pub fn rehearsing(manager: Manager) -> Option<&'static [&'static str]> {
    match manager {
        Manager::Apt | Manager::Pacman => None,
        // `--assumeno` would always fail, and skip a source whose key is new. A lower level hides the table.
        Manager::Dnf | Manager::Yum => Some(&["--downloadonly", "--setopt=debuglevel=2"]),
        Manager::Zypper => Some(&["--dry-run"]),
        // `quiet` in apk 3's settings hides the list.
        Manager::Apk => Some(&["--simulate", "--verbose"]),
    }
}

/// `package` is where the file of a local package is.
pub fn making(task: &Task, package: &str) -> Vec<String> {
    match task {
        Task::Group(name) => words("groupadd --system", [&**name]),
        Task::Account {
            name,
            uid,
            group,
            home,
            shell,
        } => {
            let uid = uid.map(|it| it.to_string());
            let group = group
                .as_ref()
                .map_or(vec!["--user-group"], |it| vec!["--gid", it]);
            let uid = uid.iter().flat_map(|it| ["--uid", it]);
            let rest = ["--home-dir", home, "--shell", shell, name];
            words(
                "useradd --system --no-create-home",
                uid.chain(group).chain(rest),
            )
        }
        Task::Join { user, group } => words("gpasswd --add", [&**user, group]),
        Task::Shell { user, shell } => words("usermod --shell", [&**shell, user]),
        Task::Packages {
            manager,
            names,
            lean,
        } => {
            let (fixed, if_lean) = match manager {
                Manager::Apt => (APT_INSTALL, Some("--no-install-recommends")),
                Manager::Dnf => ("dnf install --assumeyes", None),
                Manager::Yum => ("yum install --assumeyes", None),
                Manager::Pacman => ("pacman --sync --needed --noconfirm", None),
                Manager::Zypper => ("zypper --non-interactive install", Some("--no-recommends")),
                Manager::Apk => ("apk add", None),
            };
            words(
                fixed,
                if_lean
                    .filter(|_| *lean)
                    .into_iter()
                    .chain(names.iter().map(String::as_str)),
            )
        }
        Task::LocalPackage(..) => words(APT_INSTALL, [package]),
        Task::Enable(unit) => systemctl("enable", unit),
        Task::Start(unit) => systemctl("start", unit),
        Task::Restart(unit) => systemctl("restart", unit),
        Task::Reload(unit) => systemctl("try-reload-or-restart", unit),
        Task::Cron { user, .. } => crontab(user, "-"),
        Task::Retire(task) => unmaking(&Done::of(task)).unwrap_or_else(|| making(task, "")),
        Task::Alternative {
            link,
            name,
            path,
            priority,
        } => words(
            "update-alternatives --install",
            [&**link, name, path, &priority.to_string()],
        ),
        Task::Refresh(cache) => words(refreshing(*cache), []),
    }
}

fn refreshing(cache: Cache) -> &'static str {
    match cache {
        Cache::Index(Manager::Apt) => "apt-get update",
        Cache::Index(Manager::Dnf) => "dnf makecache --assumeyes",
        Cache::Index(Manager::Yum) => "yum makecache --assumeyes",
        Cache::Index(Manager::Pacman) => "pacman --sync --refresh --noconfirm",
        Cache::Index(Manager::Zypper) => "zypper --non-interactive refresh",
        Cache::Index(Manager::Apk) => "apk update",
        Cache::Units { of_user: false } => "systemctl --system daemon-reload",
        Cache::Units { of_user: true } => "systemctl --user daemon-reload",
        Cache::Libraries => "ldconfig",
        Cache::Manuals => "mandb --quiet",
        Cache::Certificates => "update-ca-certificates",
        Cache::DeviceRules => "udevadm control --reload",
    }
}

pub fn unmaking(done: &Done) -> Option<Vec<String>> {
    Some(match &done.task {
        Task::Group(name) => words("groupdel", [&**name]),
        Task::Account { name, .. } => words("userdel", [&**name]),
        Task::Join { user, group } => words("gpasswd --delete", [&**user, group]),
        Task::Shell { user, .. } => words("usermod --shell", [&**done.before.first()?, user]),
        Task::Enable(unit) => systemctl("disable", unit),
        Task::Start(unit) => systemctl("stop", unit),
        Task::Alternative {
            link, name, path, ..
        } => match done.before.first() {
            Some(priority) => words(
                "update-alternatives --install",
                [&**link, name, path, priority],
            ),
            None => words("update-alternatives --remove", [&**name, path]),
        },
        _ => return None,
    })
}

/// Brings back what the machine had before, and [`unmaking`] has taken along.
pub fn restoring(done: &Done) -> Option<Vec<String>> {
    let before = done.before.first()?;
    match &done.task {
        Task::Account { name, .. } => Some(words("groupadd --force --gid", [&**before, name])),
        Task::Enable(unit) => {
            let (name, of_user) = (before.clone(), unit.of_user);
            Some(systemctl("link", &Unit { name, of_user }))
        }
        _ => None,
    }
}

/// Where a step could put a program of its own in place of one that these tasks run.
pub fn programs(tasks: &[Task]) -> Vec<PathBuf> {
    let mut names = Vec::new();
    for task in tasks {
        let done = Done {
            before: vec![String::new()],
            ..Done::of(task)
        };
        let calls = [Some(making(task, "")), unmaking(&done), restoring(&done)];
        names.extend(
            calls
                .into_iter()
                .flatten()
                .map(|mut argv| argv.swap_remove(0)),
        );
        if let Task::Packages { manager, .. } = task {
            names.extend(queries(*manager, "").map(|mut argv| argv.swap_remove(0)));
            names.extend(["apt-cache".into(), "dpkg".into()]);
        }
        names.extend(matches!(task, Task::LocalPackage(..)).then(|| "dpkg-deb".into()));
    }
    let places = names.iter().flat_map(|name| call::places(name));
    places
        .flat_map(|it| crate::install::disk::spellings(&it))
        .collect()
}
