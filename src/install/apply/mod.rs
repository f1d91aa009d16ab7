//! Applies one half of a plan: the user's steps, or root's.

mod tasks;

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use lgtmit_sandbox::command::mode::set_id;

use super::disk::{Entry, fault, is_mounted, is_within, mount_points};
use super::plan::{Kind, Name, Op, Plan, Step, Task};
use super::receipt::{About, Key, Others, Own, Receipt, Store, Undo};
use super::remark::{Remark, Why};
use super::stage::{Builder, Stage, access_of};
use super::system::{self, Done};
use super::transaction::{Action, LARGEST_EDIT, New, Old, Transaction};

pub struct Half<'a> {
    pub key: &'a Key,
    pub about: &'a About,
    pub plan: &'a Plan,
    pub stage: &'a Stage,
    /// What no step may touch.
    pub guarded: &'a [PathBuf],
    pub follows_root: bool,
    /// Told how many steps have been prepared.
    pub progress: &'a dyn Fn(usize),
    pub go_on: GoOn<'a>,
}

/// Fails once the user's half has gone, which root's outlives. That half waits only for a journal
/// that it can see, so this is asked as soon as there is one. And before each task, as a package
/// cannot be taken back.
pub type GoOn<'a> = &'a dyn Fn() -> io::Result<()>;

impl Half<'_> {
    /// Returns with every file in place, and nothing committed. [`Self::finish`] comes next.
    pub fn apply<'s>(&self, store: &'s Store) -> io::Result<(Transaction<'s>, Receipt)> {
        if store.has(self.key)? {
            return Err(io::Error::other(format!("{} is there already", self.key)));
        }
        self.plan.fits_machine(self.guarded)?;
        system::require_manager(&self.plan.tasks)?;
        let others = store.others(&self.about.family)?;
        let turn = store.next_turn()?;
        let own = store.own(self.key.name(), &self.about.family)?;
        let mut transaction =
            Transaction::begin(store, self.key.id(), self.key, self.follows_root)?;
        (self.go_on)()?;
        let done = self.tasks(true, &mut transaction, &own, &others)?;

        let groups: Vec<&[Step]> = self.plan.groups().collect();
        let actions = groups.iter().map(|group| action(&group[0]));
        let (actions, mut undo): (_, Vec<Undo>) = actions.collect::<io::Result<_>>()?;
        transaction.intend(actions)?;

        let mut builder = Builder::new(self.stage, self.progress);
        let mut added = HashMap::new();
        for index in building_order(&groups) {
            let (group, undo) = (groups[index], &mut undo[index]);
            let Step { path, op, .. } = &group[0];
            match op {
                Op::Make(_) | Op::Replace(..) | Op::Copy { .. } => {
                    let print = builder.build(group, &transaction.spare(index)?)?;
                    transaction.known.extend(print.map(|it| (index, it)));
                }
                Op::AddLines(lines) => {
                    let before = Entry::at(path)?.read(LARGEST_EDIT)?;
                    let (after, ours) = others.lines.add(path, lines, &before);
                    transaction.stage_edit(index, &before, &after)?;
                    added.insert(path, ours);
                }
                Op::Rewrite(content) => {
                    let before = Entry::at(path)?.read(LARGEST_EDIT)?;
                    transaction.stage_edit(index, &before, &self.stage.read(path, content)?)?;
                }
                Op::Delete(_) | Op::Move { .. } | Op::SetAccess { .. } => {}
            }
            undo.kept = matches!(op, Op::Replace(..) | Op::Delete(_) | Op::Rewrite(_))
                .then_some(transaction.number(index));
            undo.is_earlier = matches!(op, Op::Replace(..) | Op::Delete(_))
                && !own.is_shared(path, &others)
                && own.holds_whole(&Entry::at(path)?);
        }
        transaction.switch()?;

        let mut plan = self.plan.clone();
        for step in &mut plan.steps {
            if let (Op::AddLines(lines), Some(ours)) = (&mut step.op, added.get(&step.path)) {
                *lines = ours.clone();
            }
        }
        let paths = groups.iter().map(|group| group[0].path.clone());
        let receipt = Receipt {
            plan,
            undo: paths
                .zip(undo)
                .filter(|(_, undo)| *undo != Undo::default())
                .chain(builder.copies.into_iter().map(|(path, copy)| {
                    (
                        path,
                        Undo {
                            copy,
                            ..Undo::default()
                        },
                    )
                }))
                .collect(),
            shared_folders: shared_folders(&groups, &others),
            about: About {
                turn,
                ..self.about.clone()
            },
            done,
        };
        Ok((transaction, receipt))
    }

    /// Does the tasks that follow the files.
    pub fn finish(
        &self,
        store: &Store,
        transaction: &mut Transaction,
        receipt: &mut Receipt,
    ) -> io::Result<()> {
        if !self.plan.tasks.is_empty() {
            // What a manager notes of a file must not outlast that file in a power cut.
            transaction.sync_disks()?;
            let others = store.others(&self.about.family)?;
            // Of the late tasks, only these ask what the earlier versions did.
            let asks = |it: &Task| matches!(it, Task::Shell { .. }) || it.unit().is_some();
            let own = match self.plan.tasks.iter().any(asks) {
                true => store.own(self.key.name(), &self.about.family)?,
                false => Own::default(),
            };
            let done = self.tasks(false, transaction, &own, &others);
            // An index that could not be fetched is why a package is not found.
            receipt
                .done
                .extend(done.map_err(|error| match transaction.notes.last() {
                    Some(Remark {
                        why: Why::Failed(cause),
                        ..
                    }) => io::Error::other(format!("{error}. Before that, {cause}")),
                    _ => error,
                })?);
        }
        if self.plan.tasks.iter().any(Task::is_package) {
            transaction.notes.extend(tasks::met_by_packages(self.plan));
        }
        Ok(())
    }

    fn tasks(
        &self,
        early: bool,
        transaction: &mut Transaction,
        own: &Own,
        others: &Others,
    ) -> io::Result<Vec<Done>> {
        let mut all = Vec::new();
        let due = Vec::from_iter(self.plan.tasks.iter().filter(|it| it.is_early() == early));
        let is_file = |it: &Task| matches!(it, Task::LocalPackage(..));
        for together in due.chunk_by(|a, b| is_file(a) && is_file(b)) {
            let task = together[0];
            (self.go_on)()?;
            all.extend(tasks::shared_group(task, others).filter(|it| !all.contains(it)));
            all.extend(match task {
                Task::Retire(old) => tasks::retire(old, transaction, own, others)?,
                Task::LocalPackage(..) => transaction.install_files(together, self.stage)?,
                _ => Vec::from_iter(tasks::make(task, transaction, own, others)?),
            });
        }
        Ok(all)
    }
}

impl Plan {
    /// Whether the plan is sound, and the machine has what each step expects. What this user may
    /// not look at is left for root's half to check.
    pub fn fits_machine(&self, guarded: &[PathBuf]) -> io::Result<()> {
        for (path, expected) in
            self.expectations(&[guarded, &system::programs(&self.tasks)].concat())?
        {
            let found = match Entry::at(path).and_then(|entry| entry.status()) {
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => continue,
                status => status?.map(|status| status.kind),
            };
            if found != expected.map(Some) {
                let (found, expected) = (in_words(found), in_words(expected.map(Some)));
                return Err(fault(
                    path,
                    format!("the plan expects {expected}, and finds {found}"),
                ));
            }
        }
        self.spares_mounts()
    }

    /// A mount would move into the store with its folder, or be copied there whole.
    fn spares_mounts(&self) -> io::Result<()> {
        let mounts = mount_points()?;
        for step in &self.steps {
            let Some(cleared) = step.clears() else {
                continue;
            };
            // A folder that is only renamed takes those inside along, as it would for real.
            let is_renamed = matches!(step.op, Op::Move { .. });
            let is_hit =
                |it: &&PathBuf| is_within(it, cleared) && (!is_renamed || **it == **cleared);
            if let Some(mount) = mounts.iter().filter(is_hit).find(|it| is_mounted(it)) {
                return Err(fault(
                    mount,
                    "a step would take away what is mounted there, so it must be unmounted first",
                ));
            }
        }
        Ok(())
    }
}

fn in_words(kind: Option<Option<Kind>>) -> &'static str {
    match kind {
        None => "nothing",
        Some(None) => "a special file",
        Some(Some(Kind::File)) => "a file",
        Some(Some(Kind::Folder)) => "a folder",
        Some(Some(Kind::Link)) => "a link",
    }
}

/// A folder is copied before anything is built in it, or its copy would hold the hidden names.
fn building_order(groups: &[&[Step]]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..groups.len());
    order.sort_by_key(|&index| match &groups[index][0].op {
        Op::Copy { from, .. } => from.components().count(),
        _ => usize::MAX,
    });
    order
}

fn action(step: &Step) -> io::Result<(Action, Undo)> {
    let (path, mut undo) = (step.path.clone(), Undo::default());
    let switch = |path, new, old| Action::Switch { path, new, old };
    let action = match &step.op {
        Op::Make(_) | Op::Copy { .. } => switch(path, New::Built, Old::Nothing),
        Op::Replace(..) => switch(path, New::Built, Old::Keep),
        Op::Delete(_) => switch(path, New::Nothing, Old::Keep),
        Op::Move { from, .. } => Action::Rename {
            inode: Entry::at(from)?.must_exist()?.inode,
            from: from.clone(),
            to: path,
        },
        Op::AddLines(_) => Action::Edit { path, keep: false },
        Op::Rewrite(_) => Action::Edit { path, keep: true },
        Op::SetAccess { kind, mode, owner } => {
            let before = Entry::at(&path)?.must_exist()?.access;
            // A program must not come to run as its new owner unless the plan says so.
            let kept = if *kind == Kind::File {
                !set_id(before.mode)
            } else {
                !0
            };
            let after = access_of(before, mode.unwrap_or(before.mode & kept), owner)?;
            undo.access = Some((before, after));
            Action::SetAccess {
                path,
                kind: Some(*kind),
                before,
                after,
            }
        }
    };
    Ok((action, undo))
}

/// Whichever of two installs is removed last removes the folder that they share.
fn shared_folders(groups: &[&[Step]], others: &Others) -> Vec<Name> {
    let above = groups.iter().flat_map(|group| {
        let is_used = matches!(
            group[0].op,
            Op::SetAccess {
                kind: Kind::Folder,
                ..
            }
        );
        group[0].path.ancestors().skip(usize::from(!is_used))
    });
    let shared: BTreeSet<&Path> = above.filter(|it| others.made.contains_key(*it)).collect();
    shared.into_iter().map(Name::from).collect()
}
