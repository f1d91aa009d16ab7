//! The steps that a manager of the system carries out. lgtmit builds each call from these fields,
//! so no option or variable of the script's reaches one.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Content, Lines, Name};

/// Most are a state that holds or does not, so the inverse of each is to end that state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    Group(String),
    /// It has no password. Its home, if it gets one, is a step of its own.
    Account {
        name: String,
        uid: Option<u32>,
        group: Option<String>,
        home: String,
        shell: String,
    },
    Join {
        user: String,
        group: String,
    },
    Shell {
        user: String,
        shell: String,
    },
    Packages {
        manager: Manager,
        names: Vec<String>,
        /// Whether to leave out what they only recommend.
        lean: bool,
    },
    /// A `.deb`. Its path is the jail's.
    LocalPackage(Name, Content),
    Enable(Unit),
    Start(Unit),
    /// If it runs.
    Restart(Unit),
    /// If it runs. One that cannot reload is restarted.
    Reload(Unit),
    Cron {
        /// `None` for the user's own table.
        user: Option<String>,
        lines: Lines,
    },
    Alternative {
        link: String,
        name: String,
        path: String,
        priority: i32,
    },
    Refresh(Cache),
    /// Takes back what an earlier version of the same install did, and nothing else.
    Retire(Box<Task>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Manager {
    Apt,
    Dnf,
    Yum,
    Pacman,
    Zypper,
    Apk,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit {
    /// With its suffix.
    pub name: String,
    pub of_user: bool,
}

impl Unit {
    /// The unit or the template whose file `path` is.
    pub fn of_file(path: &Path, of_user: bool) -> Option<Self> {
        let name = path.file_name()?.to_str()?.to_owned();
        let unit = Self { name, of_user };
        (unit.is_in(path) && Task::Start(unit.clone()).is_plain()).then_some(unit)
    }

    /// Whether `path` is its file, or its template's, in one of systemd's folders.
    pub fn is_in(&self, path: &Path) -> bool {
        let folder = if self.of_user {
            "systemd/user"
        } else {
            "systemd/system"
        };
        let template = self.name.split_once('@').zip(self.name.rsplit_once('.'));
        path.parent().is_some_and(|it| it.ends_with(folder))
            && (path.ends_with(&self.name)
                || template.is_some_and(|((stem, _), (_, kind))| {
                    path.ends_with(format!("{stem}@.{kind}"))
                }))
    }
}

/// What a program has gathered from files, and can gather again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cache {
    Index(Manager),
    Units { of_user: bool },
    Libraries,
    Manuals,
    Certificates,
    DeviceRules,
}

/// Where an alternative may be linked. Anywhere else, it could be a cron file or a hook.
const COMMAND_FOLDERS: [&str; 3] = ["/usr/bin", "/usr/sbin", "/usr/local/bin"];

/// Whether `word` starts with a letter, a digit or `_`, and has no other sign than `signs`.
fn is_word(word: &str, signs: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    word.len() <= 255
        && word.starts_with(is_plain)
        && word.chars().all(|c| is_plain(c) || signs.contains(c))
}

impl Task {
    pub fn is_roots(&self) -> bool {
        match self {
            Self::Enable(unit) | Self::Start(unit) | Self::Restart(unit) | Self::Reload(unit) => {
                !unit.of_user
            }
            Self::Retire(task) => task.is_roots(),
            Self::Refresh(Cache::Units { of_user }) => !of_user,
            Self::Cron { user, .. } => user.is_some(),
            _ => true,
        }
    }

    /// Whether it comes before the files, which may need their owner, or be what it needs.
    pub fn is_early(&self) -> bool {
        matches!(
            self,
            Self::Group(_) | Self::Account { .. } | Self::Retire(_)
        )
    }

    /// Whether it sets the same thing as `other`, be it to another value.
    pub fn is_about_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Shell { user, .. }, Self::Shell { user: other, .. }) => user == other,
            (Self::Cron { user, .. }, Self::Cron { user: other, .. }) => user == other,
            (
                Self::Alternative { name, path, .. },
                Self::Alternative {
                    name: n, path: p, ..
                },
            ) => (name, path) == (n, p),
            _ => self == other,
        }
    }

    /// Whether it only has a program read its files again. Its inverse is then to do the same,
    /// once those are as they were.
    pub fn is_echo(&self) -> bool {
        matches!(self, Self::Refresh(_) | Self::Restart(_) | Self::Reload(_))
    }

    /// Whether it makes an account or a group.
    pub fn is_account(&self) -> bool {
        matches!(self, Self::Account { .. } | Self::Group(_))
    }

    pub fn is_package(&self) -> bool {
        matches!(self, Self::Packages { .. } | Self::LocalPackage(..))
    }

    pub fn unit(&self) -> Option<&Unit> {
        match self {
            Self::Enable(unit) => Some(unit),
            Self::Retire(task) => task.unit(),
            _ => self.unit_to_run(),
        }
    }

    /// The unit that it starts, restarts or reloads.
    pub fn unit_to_run(&self) -> Option<&Unit> {
        match self {
            Self::Start(unit) | Self::Restart(unit) | Self::Reload(unit) => Some(unit),
            _ => None,
        }
    }

    /// Whether each word can only be taken for what it is: for no option, pattern or file.
    pub fn is_plain(&self) -> bool {
        let is_name = |name: &String| is_word(name, ".-") && name.parse::<u32>().is_err();
        let is_path = |path: &String| path.starts_with('/') && !path.contains([':', '\n', '\0']);
        let has_suffix = |name: &str, all: &str| all.split(' ').any(|it| name.ends_with(it));
        match self {
            Self::Group(name) => is_name(name),
            Self::Account {
                name,
                uid,
                group,
                home,
                shell,
            } => {
                is_name(name)
                    && *uid != Some(0)
                    && group.iter().all(is_name)
                    && is_path(home)
                    && is_path(shell)
            }
            Self::Join { user, group } => is_name(user) && is_name(group),
            Self::Shell { user, shell } => is_name(user) && is_path(shell),
            // To apt, a dash at the end asks for a removal.
            Self::Packages { names, .. } => {
                !names.is_empty()
                    && names.iter().all(|name| {
                        is_word(name, "+.-:=~") && !has_suffix(name, "- .deb .rpm .apk .zst .xz")
                    })
            }
            Self::LocalPackage(path, content) => {
                content.twin.is_none()
                    && path.extension().is_some_and(|it| it == "deb")
                    && path.parent() == Some(lgtmit_sandbox::PACKAGES.as_ref())
            }
            Self::Enable(unit) | Self::Start(unit) | Self::Restart(unit) | Self::Reload(unit) => {
                is_word(&unit.name, ".-@:")
                    && has_suffix(&unit.name, ".service .socket .timer .path")
            }
            Self::Cron { user, lines } => user.iter().all(is_name) && !lines.is_empty(),
            Self::Alternative {
                link, name, path, ..
            } => {
                let (folder, file) = link.rsplit_once('/').unwrap_or_default();
                let is_for_commands = COMMAND_FOLDERS.contains(&folder);
                is_for_commands && is_word(file, "+.-") && is_word(name, "+.-") && is_path(path)
            }
            Self::Refresh(_) => true,
            Self::Retire(task) => {
                let is_state = matches!(
                    **task,
                    Self::Enable(_) | Self::Start(_) | Self::Cron { .. } | Self::Alternative { .. }
                );
                is_state && task.is_plain()
            }
        }
    }

    /// What it brings about.
    pub fn in_words(&self) -> String {
        let unit = |verb, Unit { name, of_user }: &Unit| match of_user {
            true => format!("{verb} your unit {name}"),
            false => format!("{verb} the unit {name}"),
        };
        match self {
            Self::Group(name) => format!("add the group {name}"),
            Self::Account {
                name, home, shell, ..
            } => {
                format!("add the service account {name}, with home {home} and shell {shell}")
            }
            Self::Join { user, group } => format!("add {user} to the group {group}"),
            Self::Shell { user, shell } => format!("make {shell} the login shell of {user}"),
            Self::Packages { names, .. } => format!("install the packages {}", names.join(" ")),
            Self::LocalPackage(path, _) => {
                format!(
                    "install the package file {}",
                    path.file_name().unwrap_or_default().display()
                )
            }
            Self::Enable(it) => unit("enable", it),
            Self::Start(it) => unit("start", it),
            Self::Restart(it) => unit("restart", it) + ", if it runs",
            Self::Reload(it) => unit("reload", it) + ", if it runs",
            Self::Retire(task) => {
                let mut words = format!("take back the earlier step to {}", task.in_words());
                if let Self::Cron { lines, .. } = &**task {
                    let text = lines.text();
                    words += &format!(
                        ": {}",
                        String::from_utf8_lossy(&text).trim().replace('\n', "; ")
                    );
                }
                words
            }
            Self::Cron { user: None, .. } => "add lines to your crontab".to_owned(),
            Self::Cron {
                user: Some(user), ..
            } => format!("add lines to the crontab of {user}"),
            Self::Alternative { link, path, .. } => format!("offer {path} as {link}"),
            Self::Refresh(cache) => {
                "refresh ".to_owned()
                    + match cache {
                        Cache::Index(_) => "the index of packages",
                        Cache::Units { .. } => "systemd's units",
                        Cache::Libraries => "the list of libraries",
                        Cache::Manuals => "the index of manuals",
                        Cache::Certificates => "the trusted certificates",
                        Cache::DeviceRules => "udev's rules",
                    }
            }
        }
    }
}
