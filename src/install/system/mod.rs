//! Has the system's managers carry out a plan's tasks, and take them back.

mod accounts;
mod alternatives;
mod argv;
mod call;
mod enabling;
mod links;
mod packages;
mod settings;
mod units;

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use nix::unistd::{Group, User};
use serde::{Deserialize, Serialize};

use super::plan::{Lines, Manager, Name, Task};
pub use accounts::Identity;
use alternatives::Offers;
pub use argv::{making, programs};
use call::Call;
pub use call::was_killed;
pub use links::Link;
pub use packages::{are_namesakes, lacking, names_in, would_fetch};
pub use settings::settings_files;
pub use units::{
    forget_failure, has_crashed, has_no_file, instances, is_indirect, is_masked, require_manager,
};
use units::{is_active, is_enabled};

/// A task, with what its inverse needs to know of the machine before it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Done {
    pub task: Task,
    /// The login shells, the latest first; the state of each package that it changes; the number of the
    /// group with the account's name; the file of a linked unit; or the alternative's priority.
    pub before: Vec<String>,
    /// Those that enabling a unit has made. Where they are not known, its inverse is `disable`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    links: Option<Vec<Link>>,
}

impl Done {
    pub fn of(task: &Task) -> Self {
        Self {
            task: task.clone(),
            before: Vec::new(),
            links: None,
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
            Task::Enable(unit) if is_enabled(unit)? || is_indirect(unit) => {
                return Ok(Self::with_links(task, Vec::new()));
            }
            Task::Enable(unit) => Vec::from_iter(units::linked_file(unit)?),
            Task::Alternative {
                link, name, path, ..
            } => {
                let offers = Offers::of(name)?;
                offers.require_free(link, path)?;
                Vec::from_iter(offers.priority(path).map(str::to_owned))
            }
            Task::Shell { user, .. } => shell_of(user)?.into_iter().collect(),
            Task::Packages { .. } | Task::LocalPackage(..) => packages::states(task),
            _ => Vec::new(),
        };
        Ok(Self {
            before,
            ..Self::of(task)
        })
    }

    /// Whether its inverse has anything to do.
    pub fn has_traces(&self) -> io::Result<bool> {
        if let Some(links) = &self.links {
            return Ok(links.iter().any(Link::is_there));
        }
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

    /// Not for a package file: see [`install_files`].
    pub fn make(&self) -> io::Result<()> {
        if self.has_links() {
            return self.each_link(Link::restore);
        }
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
                return Self::of(&task).make();
            }
            Task::Packages {
                manager: Manager::Apt,
                names,
                ..
            } => {
                (names.iter()).try_for_each(|it| packages::require_in_index(it))?;
                return packages::install_with_apt(making(&self.task, ""));
            }
            Task::Packages { manager, .. } => {
                return packages::install(*manager, &making(&self.task, ""));
            }
            // systemd refuses to start what has just failed too often.
            Task::Start(unit) => forget_failure(unit)?,
            Task::Restart(unit) => {
                forget_failure(unit)?;
                if unit.name.ends_with(".socket") {
                    return units::restart_socket(unit);
                }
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
        self.call(making(&self.task, ""))
    }

    fn call(&self, argv: Vec<String>) -> io::Result<()> {
        let call = || Call::new(argv).succeed().map(drop);
        match &self.task {
            Task::Alternative { name, .. } => Offers::of(name)?.sparing_links(call),
            _ => call(),
        }
    }

    /// After [`Self::make`], as a later upgrade of a package is none of its doing.
    pub fn forget_unchanged_packages(&mut self) {
        if let Task::Packages { .. } = self.task {
            // A new key has no state by its own name, and so counts as a package that was lacking.
            let state = |name: String| {
                let is_its = |it: &&String| it.split(' ').next() == name.split(' ').next();
                self.before.iter().find(is_its).cloned().unwrap_or(name)
            };
            self.before = self.packages().into_iter().map(state).collect();
        }
    }

    /// Without the cron lines that the table has lost, or the links that are gone.
    pub fn as_far_as_it_holds(&self) -> io::Result<Self> {
        if self.links.is_some() {
            return Ok(self.only_links(Link::is_there));
        }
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
        if self.links.is_some() {
            return self.each_link(Link::remove).map(|()| false);
        }
        for argv in [argv::unmaking(self), argv::restoring(self)]
            .into_iter()
            .flatten()
        {
            self.call(argv)?;
        }
        Ok(false)
    }

    /// The packages that it brought or upgraded. Other things may need them by now, so they always stay.
    pub fn packages(&self) -> Vec<String> {
        packages::brought(&self.task, &self.before)
    }
}

/// In one call, as they may need each other. `files` has where each of `task` and its like is.
pub fn install_files(task: &Task, files: &[String]) -> io::Result<()> {
    packages::install_with_apt([&making(task, &files[0]), &files[1..]].concat())
}

/// Whether there is nothing for the task to do. A package may always have a newer version.
pub fn holds(task: &Task) -> io::Result<bool> {
    Ok(match task {
        Task::Group(name) => Group::from_name(name)?.is_some(),
        Task::Account { name, .. } => User::from_name(name)?.is_some(),
        Task::Join { user, group } => {
            Group::from_name(group)?.is_some_and(|it| it.mem.contains(user))
        }
        Task::Shell { user, shell } => shell_of(user)?.as_ref() == Some(shell),
        Task::Enable(unit) => is_enabled(unit)?,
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
        // Its file may ask for more links than it has.
        Task::Enable(_) => Ok(false),
        _ => holds(task),
    }
}

fn shell_of(user: &str) -> io::Result<Option<String>> {
    Ok(User::from_name(user)?.map(|it| it.shell.display().to_string()))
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

/// The next new account or group would get its number, and with that its home and these `paths`.
pub fn owns_any(task: &Task, paths: &[Name]) -> bool {
    let mut entries = paths.iter().filter_map(|it| it.symlink_metadata().ok());
    match task {
        Task::Account { name, group, .. } => {
            let Ok(Some(user)) = User::from_name(name) else {
                return false;
            };
            // Its own group goes with it.
            let gid = group.is_none().then(|| user.gid.as_raw());
            (entries.chain(user.dir.symlink_metadata()))
                .any(|it| it.uid() == user.uid.as_raw() || Some(it.gid()) == gid)
        }
        Task::Group(name) => (Group::from_name(name).ok().flatten())
            .is_some_and(|group| entries.any(|it| it.gid() == group.gid.as_raw())),
        _ => false,
    }
}
