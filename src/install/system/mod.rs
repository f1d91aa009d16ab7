//! Has the system's managers carry out a plan's tasks, and take them back.

mod alternatives;
mod argv;
mod call;

use std::io;
use std::path::Path;

use nix::unistd::{Group, User};
use serde::{Deserialize, Serialize};

use super::plan::{Lines, Manager, Task, Unit};
use alternatives::Offers;
pub use argv::{making, programs};
use call::Call;

/// A task, with what its inverse needs to know of the machine before it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Done {
    pub task: Task,
    /// The login shells, the latest first; the packages that were not installed; the number of the
    /// group with the account's name; the file of a linked unit; or the alternative's priority.
    pub before: Vec<String>,
}

impl Done {
    pub fn of(task: &Task) -> Self {
        Self {
            task: task.clone(),
            before: Vec::new(),
        }
    }

    /// Fails where the task would destroy something that its inverse cannot bring back.
    pub fn about_to(task: &Task) -> io::Result<Self> {
        let before = match task {
            // The parts that are there already are the user's.
            Task::Cron { user, lines } => {
                let (user, lines) = (user.clone(), lines.add_to(&table(user)?).1);
                return Ok(Self::of(&Task::Cron { user, lines }));
            }
            Task::Account { name, .. } => {
                Vec::from_iter(Group::from_name(name)?.map(|it| it.gid.to_string()))
            }
            Task::Enable(unit) => Vec::from_iter(linked_file(unit)?),
            Task::Alternative {
                link, name, path, ..
            } => {
                let offers = Offers::of(name)?;
                offers.require_free(link, path)?;
                Vec::from_iter(offers.priority(path).map(str::to_owned))
            }
            Task::Shell { user, .. } => shell_of(user)?.into_iter().collect(),
            Task::Packages { manager, names, .. } => {
                let lacking = names.iter().filter(|it| !is_installed(*manager, it));
                lacking.cloned().collect()
            }
            _ => Vec::new(),
        };
        Ok(Self {
            task: task.clone(),
            before,
        })
    }

    /// Whether its inverse has anything to do.
    pub fn has_traces(&self) -> io::Result<bool> {
        match &self.task {
            // Some of the lines may be left.
            Task::Cron { .. } => Ok(true),
            // One whose program has gone is no longer listed.
            Task::Alternative { link, .. }
                if Path::new(link).is_symlink() && !Path::new(link).exists() =>
            {
                Ok(true)
            }
            task => holds(task),
        }
    }

    /// `package` is where the file of a local package is.
    pub fn make(&self, package: &str) -> io::Result<()> {
        match &self.task {
            Task::Cron { user, lines } => return set_table(user, &lines.add_to(&table(user)?).0),
            // useradd would refuse to make a group that is there.
            Task::Account {
                name, group: None, ..
            } if Group::from_name(name)?.is_some() => {
                let mut task = self.task.clone();
                if let Task::Account { group, .. } = &mut task {
                    *group = Some(name.clone());
                }
                return Self::of(&task).make(package);
            }
            Task::Packages {
                manager: Manager::Apt,
                names,
                ..
            } => names.iter().try_for_each(|it| require_in_index(it))?,
            // systemd refuses to start what has just failed too often.
            Task::Start(unit) | Task::Restart(unit) if has_failed(unit) => {
                Call::new(argv::systemctl("reset-failed", unit)).succeed()?;
            }
            Task::Shell { shell, .. }
                if !std::fs::read_to_string("/etc/shells")?
                    .lines()
                    .any(|it| it == shell) =>
            {
                return Err(io::Error::other(format!(
                    "/etc/shells does not list {shell}"
                )));
            }
            _ => {}
        }
        let ran = Call::new(making(&self.task, package)).succeed();
        // What is stale is no reason to give up an install.
        ran.map(drop).or_else(|error| {
            matches!(self.task, Task::Refresh(_))
                .then_some(())
                .ok_or(error)
        })
    }

    /// Without the cron lines that the table has lost.
    pub fn as_far_as_it_holds(&self) -> io::Result<Self> {
        let Task::Cron { user, lines } = &self.task else {
            return Ok(self.clone());
        };
        let lost = lines.add_to(&table(user)?).1;
        let (user, lines) = (user.clone(), lines.only(|part| !lost.has_part(part)));
        Ok(Self::of(&Task::Cron { user, lines }))
    }

    /// Cuts into no cron lines of the `others`. Returns whether edited lines of its own are left.
    pub fn unmake(&self, others: &[&Lines]) -> io::Result<bool> {
        if let Task::Cron { user, lines } = &self.task {
            let before = table(user)?;
            let (after, is_edited) = lines.take_from(&before, others, &[]);
            if after != before {
                set_table(user, &after)?;
            }
            return Ok(is_edited);
        }
        for argv in [argv::unmaking(self), argv::restoring(self)]
            .into_iter()
            .flatten()
        {
            Call::new(argv).succeed()?;
        }
        Ok(false)
    }

    /// The packages that it brought. Other things may need them by now, so they always stay.
    pub fn packages(&self) -> Vec<String> {
        match &self.task {
            Task::Packages { manager, .. } => {
                let brought = self.before.iter().filter(|it| is_installed(*manager, it));
                brought.cloned().collect()
            }
            Task::LocalPackage(path, _) => {
                vec![path.file_name().unwrap_or_default().display().to_string()]
            }
            _ => Vec::new(),
        }
    }
}

/// Whether there is nothing for the task to do. A package may always have a newer version.
pub fn holds(task: &Task) -> io::Result<bool> {
    let is_active = |unit| {
        io::Result::Ok(["active", "activating", "reloading"].contains(&&*state("is-active", unit)?))
    };
    Ok(match task {
        Task::Group(name) => Group::from_name(name)?.is_some(),
        Task::Account { name, .. } => User::from_name(name)?.is_some(),
        Task::Join { user, group } => {
            Group::from_name(group)?.is_some_and(|it| it.mem.contains(user))
        }
        Task::Shell { user, shell } => shell_of(user)?.as_ref() == Some(shell),
        Task::Enable(unit) => {
            ["enabled", "static", "alias"].contains(&&*state("is-enabled", unit)?)
        }
        Task::Start(unit) => is_active(unit)?,
        Task::Restart(unit) | Task::Reload(unit) => !is_active(unit)?,
        Task::Cron { user, lines } => lines.add_to(&table(user)?).1.is_empty(),
        Task::Alternative { name, path, .. } => Offers::of(name)?.priority(path).is_some(),
        Task::Retire(task) => !holds(task)?,
        Task::Packages { .. } | Task::LocalPackage(..) | Task::Refresh(_) => false,
    })
}

/// As [`holds`], and with the very values of the task.
pub fn is_done(task: &Task) -> io::Result<bool> {
    match task {
        Task::Alternative {
            name,
            path,
            priority,
            ..
        } => Ok(Offers::of(name)?.priority(path) == Some(&priority.to_string())),
        _ => holds(task),
    }
}

fn state(question: &str, unit: &Unit) -> io::Result<String> {
    Call::new(argv::systemctl(question, unit)).line()
}

fn has_failed(unit: &Unit) -> bool {
    state("is-active", unit).is_ok_and(|it| it == "failed")
}

/// Whether it has failed, and nothing shows that the user turned it off.
pub fn has_crashed(unit: &Unit) -> bool {
    // A JVM or a shell that is stopped ends with 128 + SIGTERM, which systemd takes for a failure.
    has_failed(unit)
        && holds(&Task::Enable(unit.clone())).unwrap_or(false)
        && property("ExecMainStatus", unit).is_ok_and(|it| it != "143")
}

fn property(name: &str, unit: &Unit) -> io::Result<String> {
    let options = ["--value".to_owned(), format!("--property={name}")];
    Call::new(argv::systemctl("show", unit).into_iter().chain(options)).line()
}

pub fn is_masked(unit: &Unit) -> bool {
    state("is-enabled", unit).is_ok_and(|it| it.starts_with("masked"))
}

/// By the disk, and not by what systemd has loaded.
pub fn has_no_file(unit: &Unit) -> bool {
    state("is-enabled", unit).is_ok_and(|it| it.is_empty() || it == "not-found")
}

/// `disable` also removes the link by which systemd knows a unit from another folder.
fn linked_file(unit: &Unit) -> io::Result<Option<String>> {
    if state("is-enabled", unit)? != "linked" {
        return Ok(None);
    }
    let file = property("FragmentPath", unit)?;
    let target = std::fs::read_link(&file).ok().filter(|it| it.is_absolute());
    let target = target.map_or_else(|| std::fs::canonicalize(&file), Ok)?;
    Ok(Some(target.display().to_string()))
}

fn shell_of(user: &str) -> io::Result<Option<String>> {
    Ok(User::from_name(user)?.map(|it| it.shell.display().to_string()))
}

fn without_version(package: &str) -> &str {
    package.split('=').next().unwrap_or(package)
}

fn is_installed(manager: Manager, package: &str) -> bool {
    let answer = Call::new(argv::query(manager, without_version(package))).succeed();
    answer.is_ok_and(|it| {
        manager != Manager::Apt || !it.starts_with(b"not-") && !it.starts_with(b"config-")
    })
}

/// apt takes a name that no package has for a pattern.
fn require_in_index(package: &str) -> io::Result<()> {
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

/// A table that cannot be read is an error, so that it is never replaced.
pub fn table(user: &Option<String>) -> io::Result<Vec<u8>> {
    match Call::new(argv::crontab(user, "-l")).succeed() {
        Err(error) if error.to_string().contains("no crontab for") => Ok(Vec::new()),
        table => table,
    }
}

fn set_table(user: &Option<String>, text: &[u8]) -> io::Result<()> {
    let call = match text {
        [] => Call::new(argv::crontab(user, "-r")),
        _ => Call::new(argv::crontab(user, "-")).fed(text),
    };
    call.succeed().map(drop)
}
