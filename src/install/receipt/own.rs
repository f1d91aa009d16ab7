//! What all the versions of one install have left on the machine, taken together.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use super::Others;
use crate::install::disk::{Entry, Status, pour, spellings};
use crate::install::plan::{Body, Content, Kind, Lines, Node, Op, Plan, Step, Task, Unit};
use crate::install::system::Done;

#[derive(Debug, Default)]
pub struct Own {
    pub made: BTreeMap<PathBuf, Node>,
    pub lines: Vec<(PathBuf, Lines)>,
    /// Those of a file that a later version wrote anew, with or without them.
    pub former_lines: Vec<(PathBuf, Lines)>,
    pub rewritten: BTreeMap<PathBuf, Content>,
    pub tasks: Vec<Task>,
    /// Those of this store's half that are theirs to take back.
    pub done: Vec<Done>,
}

impl Own {
    /// Give it each version's plan, the oldest first.
    pub fn add(&mut self, plan: Plan) {
        for step in plan.steps {
            let path = step.path.to_path_buf();
            if let Some(cleared) = step.clears() {
                let gone: Vec<_> = self.below(cleared).map(|it| it.0.clone()).collect();
                gone.iter().for_each(|it| drop(self.made.remove(it)));
            }
            if !matches!(step.op, Op::Make(_) | Op::SetAccess { .. }) {
                self.rewritten.remove(&path);
            }
            if matches!(step.op, Op::Replace(..) | Op::Delete(_) | Op::Rewrite(_)) {
                let former = self.lines.extract_if(.., |it| it.0.starts_with(&path));
                self.former_lines.extend(former);
            }
            match step.op {
                Op::Make(node) | Op::Replace(_, node) => drop(self.made.insert(path, node)),
                Op::AddLines(lines) => self.lines.push((path, lines)),
                Op::Rewrite(content) => drop(self.rewritten.insert(path, content)),
                Op::SetAccess { mode, owner, .. } => {
                    if let Some(node) = self.made.get_mut(&path) {
                        (node.mode, node.owner) =
                            (mode.unwrap_or(node.mode), owner.or(&node.owner));
                    }
                }
                _ => {}
            }
        }
        for task in plan.tasks {
            match task {
                Task::Retire(old) => {
                    self.tasks.retain(|it| *it != *old);
                    self.done.retain(|it| !it.task.is_about_same(&old));
                    continue;
                }
                Task::Shell { .. } | Task::Alternative { .. } => {
                    self.tasks.retain(|it| !it.is_about_same(&task))
                }
                _ => {}
            }
            self.tasks.push(task);
        }
    }

    /// Where it has made the file of a unit.
    pub fn files_of<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = &'a PathBuf> {
        self.made.keys().filter(|it| unit.is_in(it))
    }

    pub fn has_file_of(&self, unit: &Unit) -> bool {
        self.files_of(unit).next().is_some()
    }

    /// The size of each file and link that would be its own with `plan` added.
    pub fn sizes_after(&self, plan: &Plan) -> Vec<u64> {
        // Most steps take the place of nothing, and need no copy to be counted.
        let is_new =
            |it: &&Step| matches!(it.op, Op::Make(_)) && !self.made.contains_key(&*it.path);
        let (new, changes): (Vec<_>, Vec<_>) = plan.steps.iter().partition(is_new);
        let mut changed = Self {
            made: self.made.clone(),
            ..Self::default()
        };
        changed.add(Plan {
            steps: changes.into_iter().cloned().collect(),
            tasks: Vec::new(),
        });
        let size = |node: &Node| match &node.body {
            Body::File(content) => Some(content.bytes),
            Body::Link(_) => Some(0),
            Body::Folder => None,
        };
        let new = new.into_iter().filter_map(Step::node);
        changed.made.values().chain(new).filter_map(size).collect()
    }

    fn is_folder(&self, path: &Path) -> bool {
        (self.made.get(path)).is_some_and(|it| it.body == Body::Folder)
    }

    /// Whether it made this folder, and not all of its entries.
    pub fn has_additions(&self, path: &Path) -> bool {
        let entries = || path.read_dir().into_iter().flatten().flatten();
        self.is_folder(path) && entries().any(|it| !self.made.contains_key(&it.path()))
    }

    /// Gives up the folders that lead to `common` places, where others have come to use them. The
    /// install only happened to be the first to need them, and an upgrade must see what they hold.
    pub fn disown_ways_to(&mut self, common: impl Iterator<Item = PathBuf>) {
        for place in common.flat_map(|it| spellings(&it)) {
            for folder in place.ancestors() {
                if self.is_folder(folder) && (folder.is_symlink() || self.has_additions(folder)) {
                    self.made.remove(folder);
                }
            }
        }
    }

    /// Gives up the changed files at and below `place`, and the ways to those and to added ones. The
    /// jail can then be shown them as the user's.
    pub fn disown_changes_at(&mut self, place: &Path) {
        let mut ways = vec![place.to_owned()];
        for place in spellings(place) {
            let listed = Vec::from_iter(self.below(&place).map(|it| it.0.clone()));
            for path in listed.into_iter().rev() {
                let is_changed = |it: Entry| it.exists().unwrap_or(false) && !self.holds_whole(&it);
                if self.is_folder(&path) {
                    ways.push(path);
                } else if Entry::at(&path).is_ok_and(is_changed) {
                    self.made.remove(&path);
                    ways.push(path);
                }
            }
        }
        self.disown_ways_to(ways.into_iter());
    }

    pub fn is_empty(&self) -> bool {
        self.made.is_empty()
            && self.lines.is_empty()
            && self.former_lines.is_empty()
            && self.tasks.is_empty()
    }

    /// `path` itself, and all that was made in it.
    pub fn below<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a Node)> {
        let rest = self.made.range(path.to_owned()..);
        rest.take_while(move |it| it.0.starts_with(path))
    }

    /// Whether another install lists something that was made at or below `path`.
    pub fn is_shared(&self, path: &Path, others: &Others) -> bool {
        self.below(path).any(|it| others.made.contains_key(it.0))
    }

    pub fn tops(&self) -> BTreeSet<PathBuf> {
        let is_top = |path: &&PathBuf| !path.parent().is_some_and(|it| self.covers(it));
        self.made.keys().filter(is_top).cloned().collect()
    }

    /// Whether `path` was made, or lies in what was.
    pub fn covers(&self, path: &Path) -> bool {
        !self.made.is_empty() && path.ancestors().any(|it| self.made.contains_key(it))
    }

    /// Whether all of it was made, and is unchanged.
    pub fn holds_whole(&self, entry: &Entry) -> bool {
        let (Some(node), Ok(status)) = (self.made.get(entry.path()), entry.must_exist()) else {
            return false;
        };
        let children = || entry.enter()?.entries();
        is_as_made(entry, status, &node.body).unwrap_or(false)
            && (node.body != Body::Folder
                || children().is_ok_and(|all| all.iter().all(|it| self.holds_whole(it))))
    }
}

pub fn has_content(path: &Path, content: &Content) -> io::Result<bool> {
    let file = Entry::at(path)?;
    is_as_made(&file, file.must_exist()?, &Body::File(content.clone()))
}

/// Of a folder, only that it is one.
pub fn is_as_made(entry: &Entry, status: Status, body: &Body) -> io::Result<bool> {
    Ok(match (body, status.kind) {
        (Body::Folder, Some(Kind::Folder)) => true,
        (Body::Link(target), Some(Kind::Link)) => entry.target()? == **target,
        (Body::File(content), Some(Kind::File)) => {
            status.bytes == content.bytes
                && pour(entry.reader()?, io::sink())?.sha256 == content.sha256
        }
        _ => false,
    })
}
