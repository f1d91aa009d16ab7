//! Undoes one half of an install, from its receipt alone. It removes only what the receipt lists,
//! and puts nothing back over what the user has changed.

mod survey;
mod tasks;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::disk::{Entry, Fingerprint, resolved};
use super::plan::{Body, Content, Kind, Lines, Name, Op, Plan, Step};
use super::receipt::{Key, Others, Receipt, Store, Undo, is_as_made};
use super::remark::{Remark, Why};
use super::transaction::{Action, LARGEST_EDIT, New, Old, Transaction, aside};
use survey::{Listed, Survey};
use tasks::Tasks;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Removal {
    /// Remove listed files that have changed, too.
    pub force: bool,
    /// Forget what has to stay, and delete the originals that cannot go back.
    pub purge: bool,
    /// Put the earlier version's files back. Else they go too.
    pub to_earlier: bool,
}

impl Removal {
    /// Returns with everything undone that can be, and nothing committed. The receipt has the
    /// steps that are left for another try.
    pub fn apply<'s>(
        self,
        store: &'s Store,
        id: &str,
        key: &Key,
        follows_root: bool,
        relied_on: &[(Name, String)],
    ) -> io::Result<(Transaction<'s>, Receipt, Vec<Remark>)> {
        let mut receipt = store.read(key)?;
        receipt.plan = receipt.plan.half(store.is_roots());
        let mut others = store.others(&receipt.about.family)?;
        others.later = store.later_than(key, &receipt.about)?;
        // Of two names for a path, another install's is the one to tell.
        let (own, rest): (Vec<_>, Vec<_>) = relied_on.iter().partition(|it| it.1 == key.name());
        let named = own.into_iter().chain(rest);
        (others.relied_on).extend(named.map(|(path, name)| (path.to_path_buf(), name.clone())));
        let mut transaction = Transaction::begin(store, id, key, follows_root)?;
        let mut tasks = Tasks::new(std::mem::take(&mut receipt.done), &others);
        // A service goes before its files are judged, as it may be writing them.
        tasks.take_back(false, &mut transaction);
        let mut work = Work {
            how: self,
            store,
            key,
            others: &others,
            undo: receipt.undo_by_path(),
            going: BTreeMap::new(),
            vacated: HashSet::new(),
            taken: HashSet::new(),
            actions: Vec::new(),
            edits: Vec::new(),
            remarks: Vec::new(),
        };
        let left = work.plan(&receipt)?;
        let Work {
            actions,
            edits,
            remarks,
            ..
        } = work;

        transaction.intend(actions)?;
        for (index, before, after) in edits {
            transaction.stage_edit(index, &before, &after)?;
        }
        transaction.switch()?;
        tasks.take_back(true, &mut transaction);
        // What an earlier version does too can wait for that to go, which stops its units first.
        let all = (!self.to_earlier && tasks.has_echoes())
            .then(|| store.own(key.name(), &receipt.about.family));
        let all = all.transpose()?.unwrap_or_default().tasks;
        tasks.echo(&mut transaction, |task| {
            receipt.about.version > 0 && all.iter().filter(|it| *it == task).count() > 1
        });
        receipt.plan = Plan::default();
        if !self.purge {
            receipt.plan.steps = left;
            receipt.plan.tasks = tasks.left.iter().map(|it| it.task.clone()).collect();
            receipt.done = tasks.left;
        }
        receipt.about.removed = true;
        Ok((transaction, receipt, [remarks, tasks.remarks].concat()))
    }
}

struct Work<'a> {
    how: Removal,
    store: &'a Store,
    key: &'a Key,
    others: &'a Others,
    undo: BTreeMap<&'a Name, Undo>,
    /// What can go, and has no action yet.
    going: BTreeMap<PathBuf, Fingerprint>,
    /// The paths that the actions so far leave empty, and those that they fill.
    vacated: HashSet<PathBuf>,
    taken: HashSet<PathBuf>,
    actions: Vec<Action>,
    edits: Vec<(usize, Vec<u8>, Vec<u8>)>,
    remarks: Vec<Remark>,
}

impl Work<'_> {
    /// Returns the steps that stay.
    fn plan(&mut self, receipt: &Receipt) -> io::Result<Vec<Step>> {
        let steps = receipt.plan.steps.iter().filter_map(|step| match &step.op {
            _ if self.how.to_earlier || !self.undo_of(step).is_earlier => Some(step.clone()),
            Op::Replace(_, node) => Some(Step {
                op: Op::Make(node.clone()),
                ..step.clone()
            }),
            Op::Delete(_) => None,
            _ => Some(step.clone()),
        });
        let steps = &Vec::from_iter(steps);
        let mut survey = Survey {
            name: self.key.name(),
            listed: BTreeMap::new(),
            pinned: HashSet::new(),
            force: self.how.force,
            others: self.others,
            going: BTreeMap::new(),
            remarks: Vec::new(),
        };
        let shared = receipt.shared_folders.iter();
        survey
            .listed
            .extend(shared.map(|it| (&**it, Listed::SharedFolder)));
        let later = &self.others.later;
        for step in steps {
            if let Some((cleared, _)) = later.cleared(&step.path) {
                survey.pinned.extend(cleared.parent());
                continue;
            }
            let listed = match &step.op {
                Op::Make(node) => Some(Listed::Made(&node.body)),
                // With the original gone from the store, what is in its place may well be it.
                Op::Replace(_, node) => self.original(step)?.map(|_| Listed::Made(&node.body)),
                Op::Copy { .. } => Some(Listed::Copied(self.undo_of(step).copy)),
                _ => None,
            };
            survey.listed.extend(listed.map(|it| (&*step.path, it)));
            if !matches!(
                step.op,
                Op::Make(_) | Op::Copy { .. } | Op::SetAccess { .. }
            ) {
                survey.pinned.extend(step.path.parent());
            }
        }
        survey.run()?;
        (self.going, self.remarks) = (survey.going, survey.remarks);

        let mut unfinished = BTreeSet::new();
        for (index, step) in steps.iter().enumerate().rev() {
            if let Some((cleared, name)) = later.cleared(&step.path) {
                let remark = Remark::new(cleared, Why::Needed(name.clone()));
                if self.remarks.last() != Some(&remark) {
                    self.remarks.push(remark);
                }
                unfinished.insert(index);
            } else if !self.reverse(step)? {
                unfinished.insert(index);
            }
        }
        // Shared folders, which no step names.
        while let Some(path) = self.going.keys().next().cloned() {
            self.switch(&path, New::Nothing);
        }

        // A later try needs the listed things that stay, the folders that lead to them, and all
        // in a folder that is out of reach.
        let is_listed = |it: &&Remark| it.why != Why::Added;
        let staying = self.remarks.iter().filter(is_listed);
        let staying: HashSet<&Path> = staying.flat_map(|it| it.path.ancestors()).collect();
        let closed = self.remarks.iter().filter(|it| it.why == Why::OutOfReach);
        let closed: HashSet<&Path> = closed.map(|it| &*it.path).collect();
        let is_needed =
            |path: &Path| staying.contains(path) || path.ancestors().any(|it| closed.contains(it));
        let stays = |(index, step): &(usize, &Step)| {
            let is_new = matches!(step.op, Op::Make(_) | Op::Copy { .. });
            unfinished.contains(index) || is_new && is_needed(&step.path)
        };
        let left = steps.iter().enumerate().filter(stays);
        Ok(left.map(|(_, step)| step.clone()).collect())
    }

    fn undo_of(&self, step: &Step) -> Undo {
        self.undo.get(&step.path).copied().unwrap_or_default()
    }

    /// Where what the step replaced or deleted is now.
    fn original(&self, step: &Step) -> io::Result<Option<Entry>> {
        let Some(number) = self.undo_of(step).kept else {
            return Ok(None);
        };
        let unstowed = Entry::find(&step.path)?.map(|it| aside(&it, self.key.id(), number));
        let places = [Some(self.store.kept(self.key, number)?), unstowed];
        Ok(places
            .into_iter()
            .flatten()
            .find(|it| matches!(it.exists(), Ok(true))))
    }

    /// Returns `false`, for a step that has to stay.
    fn stays(&mut self, step: &Step, why: Why) -> io::Result<bool> {
        self.remarks.push(Remark::new(&step.path, why));
        Ok(false)
    }

    /// Removes what is at `path` if it is going, and puts `new` there.
    fn switch(&mut self, path: &Path, new: New) {
        let old = self.going.remove(path).map_or(Old::Nothing, Old::Discard);
        match (&new, &old) {
            (New::Nothing, Old::Nothing) => return,
            (New::Nothing, _) => self.vacated.insert(path.to_owned()),
            _ => self.taken.insert(path.to_owned()),
        };
        let path = path.into();
        self.actions.push(Action::Switch { path, new, old });
    }

    /// Whether something can be put at `path`, after the actions so far.
    fn is_free(&self, path: &Path) -> io::Result<bool> {
        let Some(entry) = Entry::find(path)? else {
            return Ok(false);
        };
        let is_empty =
            self.going.contains_key(path) || self.vacated.contains(path) || !entry.exists()?;
        // A later receipt would take what is put back for its own, changed.
        let is_taken = self.taken.contains(path) || self.others.later.listed.contains_key(path);
        Ok(is_empty && !is_taken && entry.is_within_reach())
    }

    /// Adds the step's inverse. Returns whether nothing of it is left to do.
    fn reverse(&mut self, step: &Step) -> io::Result<bool> {
        let path = &step.path;
        match &step.op {
            Op::Make(_) | Op::Copy { .. } => self.switch(path, New::Nothing),
            Op::Replace(..) | Op::Delete(_) | Op::Rewrite(_) => {
                let Some(original) = self.original(step)? else {
                    return self.stays(step, Why::OriginalMissing).map(|_| true);
                };
                let is_back = match &step.op {
                    Op::Rewrite(content) => self.write_back(path, content, &original)?,
                    _ if self.is_free(path)? => {
                        self.switch(path, New::Restored(original.path().into()));
                        true
                    }
                    _ => false,
                };
                if !is_back && !self.how.purge {
                    return self.stays(step, Why::OriginalKept(original.path().into()));
                }
            }
            Op::Move { from, .. } => {
                if let Some(name) = self.others.later.within(path) {
                    return self.stays(step, Why::Needed(name.clone()));
                }
                let moved = Entry::find(path)?.map(|it| it.status()).transpose()?;
                let Some(moved) = moved.flatten() else {
                    return Ok(true);
                };
                if !self.is_free(from)? {
                    return self.stays(step, Why::NotMovedBack(from.clone()));
                }
                self.vacated.insert(path.to_path_buf());
                self.taken.insert(from.to_path_buf());
                self.actions.push(Action::Rename {
                    from: path.clone(),
                    to: from.clone(),
                    inode: moved.inode,
                });
            }
            Op::AddLines(lines) => return self.take_out(step, lines),
            // A shared folder that goes needs no mode.
            Op::SetAccess { .. } if path.ancestors().any(|it| self.going.contains_key(it)) => {}
            Op::SetAccess { kind, .. } => {
                if let Some(name) = self.others.need(path) {
                    return self.stays(step, Why::Needed(name.clone()));
                }
                let now = Entry::find(path)?.map(|it| it.status()).transpose()?;
                match (now.flatten(), self.undo_of(step).access) {
                    (Some(now), Some((before, after)))
                        if (now.kind, now.access) == (Some(*kind), after) =>
                    {
                        self.actions.push(Action::SetAccess {
                            path: path.clone(),
                            kind: Some(*kind),
                            before: after,
                            after: before,
                        });
                    }
                    (Some(now), Some((before, _))) if now.access != before => {
                        return self.stays(step, Why::Changed).map(|_| true);
                    }
                    _ => {}
                }
            }
        }
        Ok(true)
    }

    fn edit(&mut self, path: &Path, before: Vec<u8>, after: Vec<u8>) {
        self.edits.push((self.actions.len(), before, after));
        let path = path.into();
        self.actions.push(Action::Edit { path, keep: false });
    }

    /// Not even force puts an old copy back over the user's edits.
    fn write_back(&mut self, path: &Path, content: &Content, original: &Entry) -> io::Result<bool> {
        let Some(file) = Entry::find(path)? else {
            return Ok(false);
        };
        let is_same = file
            .status()?
            .is_some_and(|it| is_as_made(&file, it, &Body::File(content.clone())).unwrap_or(false));
        if is_same {
            self.edit(path, file.read(LARGEST_EDIT)?, original.read(LARGEST_EDIT)?);
        }
        Ok(is_same)
    }

    fn take_out(&mut self, step: &Step, lines: &Lines) -> io::Result<bool> {
        // The user may have moved it into a repository since. Root follows no link of theirs.
        let path = match self.store.is_roots() {
            true => step.path.to_path_buf(),
            false => resolved(&step.path),
        };
        let Some(file) = Entry::find(&path)? else {
            return Ok(true);
        };
        match file.status()? {
            None => return Ok(true),
            Some(it) if it.kind == Some(Kind::File) && it.bytes <= LARGEST_EDIT => {}
            Some(_) => return self.stays(step, Why::Changed),
        }
        if self.going.contains_key(&path) || self.edits_already(&path) {
            return self.stays(step, Why::Changed);
        }
        let before = match file.editor().and_then(|_| file.read(LARGEST_EDIT)) {
            Err(error) if matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem) => {
                return self.stays(step, Why::OutOfReach);
            }
            before => before?,
        };
        let ours = lines.only(|part| !self.others.have_lines(&step.path, part));
        let (after, is_edited) = ours.take_from(&before);
        if after != before {
            self.edit(&path, before, after);
        }
        match is_edited {
            true => self.stays(step, Why::LinesEdited).map(|_| true),
            false => Ok(true),
        }
    }

    /// As when two start-up files have become links to one.
    fn edits_already(&self, path: &Path) -> bool {
        (self.edits.iter()).any(|(index, ..)| self.actions[*index].path() == path)
    }
}
