//! What the other receipts of a store need. A receipt rests on those before it, so a path that
//! several list is undone by the latest first.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use super::lines::SharedLines;
use super::{About, Key, Receipt, Store, has_content};
use crate::install::plan::{Lines, Name, Op, Task};
use crate::install::system::Done;

/// What the other installs list, and so need.
#[derive(Debug, Default)]
pub struct Others {
    /// What they made or share, and the name of one of them.
    pub made: HashMap<PathBuf, String>,
    pub later: Later,
    /// [`Store::relied_on`] of the user's store. It can only make more stay.
    pub relied_on: HashMap<PathBuf, String>,
    pub lines: SharedLines,
    done: Vec<(Done, String)>,
}

/// The paths of the receipts after the one that is being undone, each with its install's name.
#[derive(Debug, Default)]
pub struct Later {
    pub listed: HashMap<PathBuf, String>,
    /// The folders that their steps begin in.
    pub holding: HashMap<PathBuf, String>,
    /// Where they took something away, which their removal brings back.
    cleared: HashMap<PathBuf, String>,
}

impl Later {
    /// The name of one that has a step at or below `path`.
    pub fn within(&self, path: &Path) -> Option<&String> {
        (self.listed.iter()).find_map(|(it, name)| it.starts_with(path).then_some(name))
    }

    /// The cleared path at or above `path`.
    pub fn cleared(&self, path: &Path) -> Option<(&PathBuf, &String)> {
        (!self.cleared.is_empty()).then_some(())?;
        path.ancestors()
            .find_map(|it| self.cleared.get_key_value(it))
    }
}

impl Others {
    /// The name of a later install that has a step at `path`, or relies on it.
    pub fn need(&self, path: &Path) -> Option<&String> {
        self.later.listed.get(path).or(self.relied_on.get(path))
    }

    /// How another install did the task, and that one's name.
    pub fn have_done(&self, task: &Task) -> Option<&(Done, String)> {
        let is_alike = |it: &&(Done, String)| match (&it.0.task, task) {
            (Task::Account { name, .. }, Task::Account { name: other, .. }) => name == other,
            // Such an account has a group of its name.
            (Task::Account { name, group, .. }, Task::Group(other)) => {
                group.is_none() && name == other
            }
            _ => false,
        };
        let same = self.done.iter().find(|(done, _)| done.task == *task);
        same.or_else(|| self.done.iter().find(is_alike))
    }

    /// How they have set what the task sets.
    pub fn about_same<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Done> {
        let all = self.done.iter().map(|it| &it.0);
        all.filter(|it| it.task.is_about_same(task))
    }

    /// Their lines in the table that the task adds to.
    pub fn cron_lines<'a>(&'a self, task: &'a Task) -> Vec<&'a Lines> {
        let lines = self.about_same(task).filter_map(|it| match &it.task {
            Task::Cron { lines, .. } => Some(lines),
            _ => None,
        });
        lines.collect()
    }
}

impl Store {
    /// A damaged receipt cannot say what it needs, and must not stand in the way of the others.
    pub fn others(&self, family: &str) -> io::Result<Others> {
        let mut others = Others::default();
        let version_of_other = |key: Key| {
            let about = self.about(&key).ok()?;
            (!about.removed && about.family != family).then_some((about.version, key))
        };
        let mut keys = Vec::from_iter(self.keys()?.into_iter().filter_map(version_of_other));
        keys.sort_by_key(|it| it.0);
        let mut by_family = BTreeMap::<_, Vec<(Done, String)>>::new();
        for (_, other) in &keys {
            let Ok(receipt) = self.read(other) else {
                continue;
            };
            let done = by_family.entry(receipt.about.family.clone()).or_default();
            for old in receipt.plan.retired() {
                done.retain(|it| !it.0.task.is_about_same(old));
            }
            let lasting =
                (receipt.done.into_iter()).filter(|it| !matches!(it.task, Task::Retire(_)));
            done.extend(lasting.map(|it| (it, other.name().to_owned())));
            let mut made = receipt.shared_folders;
            for step in receipt.plan.steps {
                match step.op {
                    Op::Make(_) | Op::Replace(..) => made.push(step.path),
                    Op::AddLines(lines) => others.lines.note(&step.path, &receipt.about, lines),
                    _ => {}
                }
            }
            let named = made
                .iter()
                .map(|it| (it.to_path_buf(), other.name().to_owned()));
            others.made.extend(named);
        }
        others.done = by_family.into_values().flatten().collect();
        Ok(others)
    }

    /// For the next receipt.
    pub fn next_turn(&self) -> io::Result<u64> {
        let all = self.keys()?.into_iter().flat_map(|key| self.about(&key));
        Ok(all.map(|it| it.turn).max().unwrap_or(0).saturating_add(1))
    }

    /// Those that came after `of` and outlast it, be it only with what they had to leave. Two
    /// receipts of one second that lack their turns each count as the later.
    fn after(&self, of: &Key, about: &About) -> io::Result<impl Iterator<Item = (Key, Receipt)>> {
        let outlasts =
            |it: About| it.order() >= about.order() && (it.removed || it.family != about.family);
        let mut keys = self.keys()?;
        keys.retain(|key| key != of && self.about(key).is_ok_and(outlasts));
        Ok((keys.into_iter()).filter_map(|key| self.read(&key).ok().map(|it| (key, it))))
    }

    pub fn later_than(&self, of: &Key, about: &About) -> io::Result<Later> {
        let mut later = Later::default();
        for (key, receipt) in self.after(of, about)? {
            // In root's store, two users may have chosen one name.
            let name = match key.name() == of.name() && !receipt.about.removed {
                true => format!("another install named {}", key.name()),
                false => key.name().to_owned(),
            };
            let named = |path: &Name| (path.to_path_buf(), name.clone());
            let steps = &receipt.plan.steps;
            let is_used = |folder: &&Name| steps.iter().any(|it| it.path.starts_with(folder));
            let shared = receipt.shared_folders.iter().filter(is_used);
            (later.listed).extend(steps.iter().map(|it| &it.path).chain(shared).map(named));
            let folders = receipt.plan.groups().filter_map(|it| it[0].path.parent());
            (later.holding).extend(folders.map(|it| (it.to_owned(), name.clone())));
            let cleared = steps.iter().filter_map(|step| match &step.op {
                // One that has been edited since is never undone.
                Op::Rewrite(content) if has_content(&step.path, content).unwrap_or(false) => {
                    Some(&step.path)
                }
                _ => step.clears(),
            });
            later.cleared.extend(cleared.map(named));
        }
        Ok(later)
    }

    /// The paths of the user's steps in the later receipts, and the folders above them, each with
    /// its install's name. Root's half cannot read these receipts for itself.
    pub fn relied_on(&self, of: &Key, about: &About) -> io::Result<Vec<(Name, String)>> {
        let mut paths = BTreeSet::new();
        for (key, receipt) in self.after(of, about)? {
            let tops = receipt.plan.groups().map(|group| &group[0]);
            let used = tops
                .filter(|it| !it.root)
                .flat_map(|it| it.path.ancestors());
            paths.extend(used.map(|it| (Name::from(it), key.name().to_owned())));
        }
        Ok(paths.into_iter().collect())
    }
}
