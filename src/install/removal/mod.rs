//! Undoes one half of an install, from its receipt alone. It removes only what the receipt lists,
//! and puts nothing back over what the user has changed.

mod steps;
mod survey;
mod tasks;
mod text;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::apply::GoOn;
use super::describe::Speller;
use super::disk::{Entry, Fingerprint};
use super::plan::{Kind, Name, Op, Plan, Step, Task, Unit};
use super::receipt::{About, Key, Others, Own, Receipt, Store, Undo};
use super::remark::{Remark, Why};
use super::system::require_manager;
use super::transaction::{Action, New, Old, Transaction, aside};
pub use steps::Superseded;
use survey::{Listed, Survey, is_behind_link};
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

/// What the user's receipts tell of the one that is to go. It can only make more stay, so root's
/// half may believe it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Spared {
    /// [`Store::relied_on`].
    pub relied_on: Vec<(Name, String)>,
    pub superseded: Superseded,
}

/// What is still to do when the files are back.
pub struct Rest {
    how: Removal,
    receipt: Receipt,
    tasks: Tasks,
    /// The units whose files the receipt made, in either half.
    units: Vec<Unit>,
    /// The tasks of all versions, if they are to go too.
    going: Vec<Task>,
    left: Vec<Step>,
    remarks: Vec<Remark>,
}

impl Removal {
    /// Returns with every file back that can be, and nothing committed. [`Rest::finish`] comes next.
    pub fn apply<'s>(
        self,
        store: &'s Store,
        id: &str,
        key: &Key,
        follows_root: bool,
        spared: &Spared,
        go_on: GoOn,
    ) -> io::Result<(Transaction<'s>, Rest)> {
        let mut receipt = store.read(key)?;
        let units = tasks::units_made(&receipt.plan, store.is_roots());
        receipt.plan = receipt.plan.half(store.is_roots());
        let mut others = store.others(&receipt.about.family)?;
        others.later = store.later_than(key, &receipt.about)?;
        // Of two names for a path, another install's is the one to tell.
        let (own, rest): (Vec<_>, Vec<_>) =
            (spared.relied_on.iter()).partition(|it| it.1 == key.name());
        let named = own.into_iter().chain(rest);
        (others.relied_on).extend(named.map(|(path, name)| (path.to_path_buf(), name.clone())));
        (others.relied_on).extend(tasks::needed_by_packages(&receipt, self.to_earlier));
        receipt
            .done
            .retain(|it| !spared.superseded.has_retired(&it.task));
        let going = match !self.to_earlier && receipt.about.version > 0 && !receipt.about.removed {
            true => store.own(key.name(), &receipt.about.family)?,
            false => Own::default(),
        };
        if !self.purge {
            require_manager(receipt.done.iter().chain(&going.done).map(|it| &it.task))?;
        }
        let mut transaction = Transaction::begin(store, id, key, follows_root)?;
        go_on()?;
        let mut tasks = Tasks::new(std::mem::take(&mut receipt.done), others, self.to_earlier);
        let accounts = match store.is_roots() {
            true => tasks.note_versions(store.all_of(key.name())?),
            false => Vec::new(),
        };
        // A service goes before its files are judged, as it may be writing them.
        tasks.wind_down(&going, &mut transaction);
        tasks.take_back(false, &mut transaction);
        let mut work = Work {
            how: self,
            store,
            key,
            about: &receipt.about,
            speller: &Speller::new(&std::env::home_dir().unwrap_or_default()),
            others: &tasks.others,
            undo: receipt.undo_by_path(),
            going: BTreeMap::new(),
            vacated: HashSet::new(),
            taken: HashSet::new(),
            actions: Vec::new(),
            edits: Vec::new(),
            remarks: Vec::new(),
        };
        let steps = work.steps_to_undo(&receipt, &spared.superseded);
        let left = work.plan(&steps, &receipt.shared_folders, &accounts)?;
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
        let rest = Rest {
            how: self,
            receipt,
            tasks,
            units,
            going: going.tasks,
            left,
            remarks,
        };
        Ok((transaction, rest))
    }
}

impl Rest {
    /// The receipt has the steps that are left for another try.
    pub fn finish(self, transaction: &mut Transaction) -> (Receipt, Vec<Remark>) {
        let Self {
            how,
            mut receipt,
            mut tasks,
            units,
            going,
            left,
            remarks,
        } = self;
        tasks.stop_orphans(units, transaction);
        (tasks.staying).extend(remarks.iter().map(|it| it.path.clone()));
        (tasks.staying).extend(left.iter().map(|it| it.path.clone()));
        tasks.take_back(true, transaction);
        // What an earlier version does too can wait for that to go, which stops its units first.
        tasks.echo(transaction, |task| {
            going.iter().filter(|it| *it == task).count() > 1
        });
        receipt.plan = Plan::default();
        if !how.purge {
            receipt.plan.steps = left;
            receipt.plan.tasks = tasks.left.iter().map(|it| it.task.clone()).collect();
            receipt.done = tasks.left;
        }
        receipt.about.removed = true;
        (receipt, [remarks, tasks.remarks].concat())
    }
}

struct Work<'a> {
    how: Removal,
    store: &'a Store,
    key: &'a Key,
    about: &'a About,
    speller: &'a Speller,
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
    /// Returns the steps that stay. `accounts` has the names of the install's accounts and groups.
    fn plan(
        &mut self,
        steps: &[Step],
        shared: &[Name],
        accounts: &[String],
    ) -> io::Result<Vec<Step>> {
        let mut survey = Survey {
            name: self.key.name(),
            listed: BTreeMap::new(),
            pinned: HashSet::new(),
            force: self.how.force,
            speller: self.speller,
            others: self.others,
            going: BTreeMap::new(),
            remarks: Vec::new(),
        };
        let shared = shared.iter();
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
        // An account's folder stays listed for what was added too, as the account waits for it.
        let is_ours = |name: &Option<String>| name.as_ref().is_some_and(|it| accounts.contains(it));
        let is_given = |it: &&Step| {
            it.node()
                .is_some_and(|it| is_ours(&it.owner.user) || is_ours(&it.owner.group))
        };
        let given: HashSet<&Path> = steps.iter().filter(is_given).map(|it| &*it.path).collect();
        let is_listed = |it: &&Remark| match it.why {
            Why::Added => it.path.ancestors().any(|it| given.contains(it)),
            _ => it.why != Why::NoSetId,
        };
        let staying = self.remarks.iter().filter(is_listed);
        let in_the_way = self.remarks.iter().filter_map(|it| match &it.why {
            Why::NotMovedBack(from) => Some(from),
            _ => None,
        });
        let staying = staying.map(|it| &it.path).chain(in_the_way);
        let staying: HashSet<&Path> = staying.flat_map(|it| it.ancestors()).collect();
        let is_closed = |it: &&Remark| matches!(it.why, Why::OutOfReach | Why::FolderGone);
        let closed = self.remarks.iter().filter(is_closed);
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

    /// Does nothing unless all of it can go back.
    fn put_back(&mut self, path: &Path, original: &Entry, may_join: bool) -> io::Result<bool> {
        let mut parts = vec![(path.to_owned(), original.clone())];
        let mut free = Vec::new();
        let is_folder = |it: &Entry| {
            it.must_exist()
                .is_ok_and(|it| it.kind == Some(Kind::Folder))
        };
        while let Some((path, part)) = parts.pop() {
            if self.is_free(&path)? {
                free.push((path, part));
            // An earlier version's folder, which something else has made again.
            } else if may_join
                && is_folder(&part)
                && Entry::at(&path).is_ok_and(|it| is_folder(&it))
            {
                let inside = part.enter()?.entries()?.into_iter();
                parts.extend(inside.map(|it| (path.join(it.name()), it)));
            } else {
                return Ok(false);
            }
        }
        for (path, part) in free {
            self.switch(&path, New::Restored(part.path().into()));
        }
        Ok(true)
    }

    /// One that is in the store goes with its receipt.
    fn discard(&mut self, original: &Entry) -> io::Result<()> {
        let path = original.path();
        if !path.starts_with(self.store.folder().path()) {
            let print = Fingerprint::of(original)?;
            self.going.extend(print.map(|it| (path.to_owned(), it)));
            self.switch(path, New::Nothing);
        }
        Ok(())
    }

    /// Adds the step's inverse. Returns whether nothing of it is left to do.
    fn reverse(&mut self, step: &Step) -> io::Result<bool> {
        let path = &step.path;
        match &step.op {
            Op::Move { .. } | Op::SetAccess { .. } if is_behind_link(path)? => {
                return self.stays(step, Why::FolderGone);
            }
            Op::Make(_) | Op::Copy { .. } => self.switch(path, New::Nothing),
            Op::Replace(..) | Op::Delete(_) | Op::Rewrite(_) => {
                let Some(original) = self.original(step)? else {
                    return self.stays(step, Why::OriginalMissing).map(|_| true);
                };
                let is_back = match &step.op {
                    Op::Rewrite(content) => self.write_back(path, content, &original)?,
                    _ => self.put_back(path, &original, self.undo_of(step).is_earlier)?,
                };
                match (is_back, self.how.purge) {
                    (true, _) => {}
                    (false, true) => self.discard(&original)?,
                    _ => return self.stays(step, Why::OriginalKept(original.path().into())),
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
                        let back = before.after(after, now.kind);
                        let withheld = (back != before).then(|| Remark::new(path, Why::NoSetId));
                        self.remarks.extend(withheld);
                        self.actions.push(Action::SetAccess {
                            path: path.clone(),
                            kind: Some(*kind),
                            before: after,
                            after: back,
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
}
