//! What this machine has, and would no longer have after the run.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use lgtmit_sandbox::Untrusted;
use lgtmit_sandbox::command::Command;
use lgtmit_sandbox::trace::{ChangeKind, Exec, FileEvent, FileOp, FileType};
use schemars::JsonSchema;
use serde::Serialize;

use super::deeds::{Deeds, ancestors, stands_for};
use super::loss::{Loss, Lost};
use super::machine::{Contents, Entry, Machine};
use super::whose::{Owners, Whose};
use crate::shell::effects::{among, path};

/// How many of a run's `cp` and `mv` are searched for a backup of what the jail lacked.
const MOST_COPIES: usize = 256;

/// A file, a folder or a cron table of this machine that is deleted or replaced.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Loss")]
pub struct Casualty {
    /// Its last part may be a pattern, such as `*.log`.
    pub path: Untrusted,
    pub fate: Fate,
    #[serde(flatten)]
    pub size: Size,
    /// Where it was moved or copied to, untouched.
    pub backup: Option<Untrusted>,
    pub whose: Whose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Deleted,
    Replaced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Size {
    File {
        bytes: u64,
    },
    Folder {
        files: usize,
        bytes: u64,
        /// Whether counting stopped early.
        at_least: bool,
    },
    Crontab {
        /// The jobs that are lost.
        jobs: usize,
    },
}

type Losses = BTreeMap<Untrusted, Loss>;

/// `losses` is what the jail's own files lost.
pub(super) fn list(deeds: &Deeds<'_>, losses: &Losses, machine: &Machine) -> Vec<Casualty> {
    let mut found = Vec::new();
    for (table, jobs) in machine.lost_jobs().filter(|(_, jobs)| *jobs > 0) {
        let is_gone = deeds
            .change(table)
            .is_some_and(|change| change.kind == ChangeKind::Deleted);
        found.push(Casualty {
            path: table.into(),
            fate: if is_gone {
                Fate::Deleted
            } else {
                Fate::Replaced
            },
            size: Size::Crontab { jobs },
            backup: None,
            whose: Whose::User,
        });
    }
    let owners = LazyCell::new(|| Owners::new(deeds, machine));
    let copies = LazyCell::new(|| copies(deeds));
    let unshown_backup = |path: &str| {
        let (from, to) = copies.iter().find(|(from, _)| path::is_under(path, from))?;
        Some(format!("{to}{}", &path[from.len()..]).into())
    };
    let emptied = LazyCell::new(|| emptied(deeds, losses));
    let mut gone = HashSet::new();
    for (path, entry) in machine.entries().filter(|it| it.1 != Entry::Absent) {
        if ancestors(path).any(|folder| gone.contains(folder)) {
            continue;
        }
        let (fate, size, backup, whose) = if let Entry::Folder(Some(contents)) = entry {
            let backup = match emptied.get(path) {
                Some(None) => continue,
                Some(Some(loss)) => {
                    (loss.backup.as_ref()).map(|kept| path::folder(kept.raw()).into())
                }
                None if deeds.events(path).any(|event| removes_tree(deeds, event)) => {
                    unshown_backup(path)
                }
                None => continue,
            };
            if contents.files == 0 && !contents.has_more {
                continue;
            }
            gone.insert(path);
            let whose = owners.of_folder(path, &contents);
            (Fate::Deleted, contents.into(), backup, whose)
        } else {
            let Some(file) = machine.file(path) else {
                continue;
            };
            // What a link led to is still there.
            let is_spared = matches!(entry, Entry::Link(_)) && deeds.is_unlinked(path);
            let (fate, backup) = match losses.get(&Untrusted::from(path)) {
                _ if is_spared || machine.loses_nothing(path) => continue,
                Some(loss) => (fate(loss.lost), loss.backup.clone()),
                None => (unshown_fate(deeds, path), unshown_backup(path)),
            };
            let Some(fate) = fate else { continue };
            let size = Size::File { bytes: file.bytes };
            (fate, size, backup, owners.of_file(path, fate))
        };
        found.push(Casualty {
            path: path.into(),
            fate,
            size,
            backup,
            whose,
        });
    }
    found.sort_by_key(|casualty| (casualty.backup.is_some(), casualty.whose));
    found
}

fn fate(lost: Lost) -> Option<Fate> {
    match lost {
        Lost::File => Some(Fate::Deleted),
        Lost::Content | Lost::Unknown => Some(Fate::Replaced),
        Lost::Lines => None,
    }
}

/// The folders whose placeholder was touched, each with what that lost in the end.
fn emptied<'a>(deeds: &Deeds<'a>, losses: &'a Losses) -> BTreeMap<&'a str, Option<&'a Loss>> {
    let touched = deeds.trace.files.iter().map(|event| &event.path);
    let loss = |entry: &'a Untrusted| {
        let loss = losses.get(entry).filter(|loss| loss.lost == Lost::File);
        Some((stands_for(entry.raw())?, loss))
    };
    touched.chain(losses.keys()).filter_map(loss).collect()
}

/// What the run would do to a file that the jail lacked.
fn unshown_fate(deeds: &Deeds<'_>, path: &str) -> Option<Fate> {
    match deeds.change(path) {
        Some(change) => (change.kind == ChangeKind::Created
            && change.file_type != FileType::Directory
            && !deeds.is_only_added_to(path))
        .then_some(Fate::Replaced),
        None => {
            let last = deeds.events(path).next_back()?;
            let is_rmdir = deeds.by(&last.origin, |command| command.program == "rmdir");
            (last.op == FileOp::Delete && is_rmdir != Some(true)).then_some(Fate::Deleted)
        }
    }
}

/// Whether the deletion would go on if it met a folder with something in it.
fn removes_tree(deeds: &Deeds<'_>, event: &FileEvent) -> bool {
    let is_pattern = path::is_pattern(event.path.raw());
    let goes_on = |command: &Command<'_, String>| match command.program {
        "rm" => is_pattern || command.has("-r -R --recursive"),
        "rmdir" | "unlink" | "find" => false,
        _ => event.result.is_ok(),
    };
    event.op == FileOp::Delete && (deeds.by(&event.origin, goes_on)).unwrap_or(event.result.is_ok())
}

/// The source and the lasting target of each `cp` and `mv` that found no source in the jail.
fn copies(deeds: &Deeds<'_>) -> Vec<(String, String)> {
    let execs = deeds.trace.execs.iter();
    let copying = execs.filter(|exec| among(path::file_name(exec.path.raw()), "cp mv"));
    let ends = |exec: &Exec| {
        let [from, to] = deeds.parsed(exec, |command| {
            <[String; 2]>::try_from(command.operands.clone()).ok()
        })?;
        let [from, to] = [from, to].map(|name| path::resolve(exec.cwd.raw(), &name));
        let is_before = |event: &FileEvent| event.origin.seq < exec.origin.seq;
        let is_original = !ancestors(&from).chain([&*from]).any(|place| {
            (deeds.events(place)).any(|event| is_before(event) && event.op != FileOp::Mkdir)
        });
        let is_left = deeds.events(&to).next().is_none() && !path::is_temporary(&to);
        (is_original && is_left).then_some((from, to))
    };
    copying.take(MOST_COPIES).filter_map(ends).collect()
}

impl From<Contents> for Size {
    fn from(contents: Contents) -> Self {
        Self::Folder {
            files: contents.files,
            bytes: contents.bytes,
            at_least: contents.has_more,
        }
    }
}

impl Casualty {
    /// `~/.zprofile`, or `crontab`.
    pub fn name(&self) -> &str {
        match self.size {
            Size::Crontab { .. } => "crontab",
            _ => self.path.raw(),
        }
    }

    /// `~/.zprofile (1.2 KB)`, or `~/.widget (340 files)`.
    pub fn described(&self) -> String {
        let plural = |count| if count == 1 { "" } else { "s" };
        let size = match self.size {
            Size::File {
                bytes: bytes @ ..1000,
            } => format!("{bytes} byte{}", plural(bytes as usize)),
            Size::File {
                bytes: bytes @ ..999_950,
            } => format!("{:.1} KB", bytes as f64 / 1e3),
            Size::File { bytes } => format!("{:.1} MB", bytes as f64 / 1e6),
            Size::Folder {
                files, at_least, ..
            } => {
                let floor = if at_least { "at least " } else { "" };
                format!("{floor}{files} file{}", plural(files))
            }
            Size::Crontab { jobs } => format!("{jobs} job{} lost", plural(jobs)),
        };
        format!("{} ({size})", self.name())
    }
}
