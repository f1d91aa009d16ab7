//! This user's installs. Each change joins the user's half and root's into one.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::Approved;
use super::apply::Half;
use super::derive::Proposal;
use super::disk::{is_denied, spellings};
use super::receipt::{About, Key, Receipt, Store, new_id};
use super::remark::{Remark, Why};
use super::removal::{Removal, Rest, Spared, Superseded};
use super::root::{self, Elevator, Job, Request, Root};
use super::transaction::{Settled, Transaction};

pub struct Installs {
    pub store: Store,
    pub(super) elevator: Elevator,
    pub(super) guarded: Vec<PathBuf>,
}

/// A change that was not made.
#[derive(Debug)]
pub struct Stopped {
    pub cause: io::Error,
    /// What could not be put back as it was.
    pub remains: Vec<Remark>,
    /// Why the undoing is not finished. The next command tries again.
    pub unsettled: Option<io::Error>,
}

fn unchanged(cause: io::Error) -> Stopped {
    Stopped {
        cause,
        remains: Vec::new(),
        unsettled: None,
    }
}

/// Root's half tells what it had to leave, and writes it down too.
fn joined(first: Vec<Remark>, mut second: Vec<Remark>) -> Vec<Remark> {
    second.retain(|it| !first.contains(it));
    [first, second].concat()
}

/// The user's half is finished only when root's is in place too, as a unit of the user's may run a
/// program of root's.
type Finished = (Receipt, Vec<Remark>);

/// What no step may touch: `own`, root's store, and the programs that start root's half.
pub fn guarded(own: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    let programs = Elevator::of_this_machine()?.programs;
    let all = (own.iter().chain(&programs).map(PathBuf::as_path)).chain([Path::new(root::FOLDER)]);
    Ok(all.flat_map(spellings).collect())
}

impl Installs {
    /// Calls `waiting` if another lgtmit is at work. Call [`Self::settle`] next.
    pub fn open(store: &Path, guarded: Vec<PathBuf>, waiting: &dyn Fn()) -> io::Result<Self> {
        Ok(Self {
            store: Store::open(store, false, waiting)?,
            elevator: Elevator::of_this_machine()?,
            guarded,
        })
    }

    /// Finishes or undoes what was cut short, if anything was.
    pub fn settle(&self) -> io::Result<Option<Settled>> {
        let Some(transaction) = Transaction::pending(&self.store)? else {
            return Ok(None);
        };
        let mut remarks = Vec::new();
        if transaction.waits_for_root()? {
            if Store::is_busy(&self.elevator.store)? {
                remarks = self.try_root()?;
            }
            if Store::has_committed(&self.elevator.store, transaction.id())? {
                transaction.commit()?;
            }
            remarks = joined(
                remarks,
                Store::remains(&self.elevator.store, transaction.id()),
            );
        }
        let mut settled = transaction.settle()?;
        settled.remarks.extend(remarks);
        Ok(Some(settled))
    }

    /// `progress` is told how many steps are done.
    pub fn install(
        &self,
        key: &Key,
        about: About,
        approved: &Approved,
        progress: &dyn Fn(usize),
    ) -> Result<Vec<Remark>, Stopped> {
        let proposal = approved.proposal();
        let Proposal { plan, stage, .. } = proposal;
        let about = About {
            has_root_half: plan.needs_root(),
            ..about
        };
        let job = plan.needs_root().then(|| Job::Install {
            about: About {
                recipe: Default::default(),
                ..about.clone()
            }
            .into(),
            plan: plan.half(true),
            stage: stage.clone(),
            guarded: self.guarded.iter().map(|it| it.as_path().into()).collect(),
        });
        let own = plan.half(false);
        let half = Half {
            key,
            about: &about,
            plan: &own,
            stage,
            guarded: &self.guarded,
            follows_root: job.is_some(),
            progress,
            go_on: &|| Ok(()),
        };
        let switch = || {
            proposal.is_current(&self.guarded)?;
            let (transaction, mut receipt) = half.apply(&self.store)?;
            let roots = plan.half(true);
            receipt.plan.steps.extend(roots.steps);
            receipt.plan.tasks.extend(roots.tasks);
            Ok((transaction, receipt))
        };
        let finish = |transaction: &mut Transaction, mut receipt, _: Option<&Root>| {
            half.finish(&self.store, transaction, &mut receipt)?;
            Ok((receipt, Vec::new()))
        };
        self.change(key.id(), key, job, switch, finish, &|done| {
            progress(own.steps.len() + done)
        })
    }

    /// Fails unless root's half can be started.
    fn try_root(&self) -> io::Result<Vec<Remark>> {
        Root::start(&self.elevator, None).map(Root::end)
    }

    /// Takes back these receipts of one name, the latest first. The caller has found each whole.
    /// Returns what had to stay.
    pub fn uninstall_all(&self, keys: &[Key], how: Removal) -> Result<Vec<Remark>, Stopped> {
        let mut versions = Vec::new();
        for key in keys {
            versions.push((key, self.store.about(key).map_err(unchanged)?));
        }
        // What a rollback had to leave lies over the version that is installed.
        versions.sort_by_key(|it| std::cmp::Reverse(it.1.order()));
        let mut remarks = Vec::new();
        // Each version goes by itself, so a refusal by sudo must come before the first.
        if let Some(1..) = versions.iter().position(|it| it.1.has_root_half) {
            remarks = self.try_root().map_err(unchanged)?;
        }
        let mut by_family = HashMap::new();
        for (index, (key, about)) in versions.iter().enumerate() {
            let superseded = by_family.entry(&about.family).or_default();
            remarks.extend(self.remove(key, how, superseded).map_err(|mut stop| {
                let gone = Why::NotTakenBack("they were removed before this failed".into());
                let gone = Remark::new("its later versions".as_ref(), gone);
                stop.remains.extend((index > 0).then_some(gone));
                stop
            })?);
        }
        // What one version had to leave, an older one may have listed and removed.
        let mut seen = HashSet::new();
        let is_gone = |it: &Remark| {
            let entry = it.path.symlink_metadata();
            matches!(it.why, Why::Added | Why::Changed) && entry.is_err() && !is_denied(&entry)
        };
        remarks.retain(|it| {
            !is_gone(it) && seen.insert((it.path.clone(), std::mem::discriminant(&it.why)))
        });
        Ok(remarks)
    }

    /// Takes back one receipt. Returns what had to stay.
    pub fn uninstall(&self, key: &Key, how: Removal) -> Result<Vec<Remark>, Stopped> {
        self.remove(key, how, &mut Superseded::default())
    }

    fn remove(
        &self,
        key: &Key,
        how: Removal,
        superseded: &mut Superseded,
    ) -> Result<Vec<Remark>, Stopped> {
        // Root's half must not start on the word of a damaged receipt.
        let receipt = self.store.read(key).map_err(unchanged)?;
        let so_far = superseded.clone();
        *superseded = so_far.clone().without_originals_of(&receipt.plan);
        superseded.add(Superseded::by(&receipt));
        let about = receipt.about;
        let mut spared = Spared {
            relied_on: self.store.relied_on(key, &about).map_err(unchanged)?,
            superseded: so_far,
        };
        let job = (about.has_root_half).then(|| Job::Remove(how, spared.clone()));
        // The user's half knows the other installs, but not what a later version had to leave.
        spared.relied_on.retain(|(_, name)| name == key.name());
        let id = new_id();
        let switch = || {
            how.apply(&self.store, &id, key, about.has_root_half, &spared, &|| {
                Ok(())
            })
        };
        let finish = |transaction: &mut Transaction, rest: Rest, root: Option<&Root>| {
            superseded.add(root.map(|it| it.superseded.clone()).unwrap_or_default());
            Ok(rest.finish(transaction))
        };
        let mut remarks = self.change(&id, key, job, switch, finish, &|_| {})?;
        // What a later version had to leave. An uninstall has just said why.
        remarks.retain_mut(|it| match &it.why {
            Why::Needed(name) if name == key.name() => {
                it.why = Why::Changed;
                how.to_earlier
            }
            _ => true,
        });
        Ok(remarks)
    }

    fn change<'a, T>(
        &'a self,
        id: &str,
        key: &Key,
        job: Option<Job>,
        switch: impl FnOnce() -> io::Result<(Transaction<'a>, T)>,
        finish: impl FnOnce(&mut Transaction, T, Option<&Root>) -> io::Result<Finished>,
        progress: &dyn Fn(usize),
    ) -> Result<Vec<Remark>, Stopped> {
        let (mut root, mut remarks) = (None, Vec::new());
        let work = || -> io::Result<()> {
            // First, so that sudo's question, however long it stands, comes before any check.
            if let Some(job) = job {
                let (id, key) = (id.to_owned(), key.clone());
                root = Some(Root::start(
                    &self.elevator,
                    Some(&Request { id, key, job }),
                )?);
            }
            let (mut transaction, rest) = switch()?;
            let has_root_half = root.as_mut().map(|it| it.switch(progress)).transpose()?;
            let mut receipt;
            (receipt, remarks) = finish(&mut transaction, rest, root.as_ref())?;
            remarks.append(&mut transaction.notes);
            receipt.about.has_root_half = has_root_half.unwrap_or(false);
            let About {
                removed,
                has_root_half,
                ..
            } = receipt.about;
            let is_spent = removed && !has_root_half && receipt.plan.is_empty();
            transaction.seal((!is_spent).then_some(&receipt))?;
            root.iter_mut().try_for_each(Root::commit)?;
            transaction.commit()?;
            root.iter_mut().for_each(Root::forget);
            Ok(())
        };
        let worked = work();
        let of_root = root.map(Root::end).unwrap_or_default();
        let stopped = |cause, remains: Vec<Remark>, unsettled| Stopped {
            cause,
            remains: remains.into_iter().filter(|it| !it.why.is_note()).collect(),
            unsettled,
        };
        match (worked, self.settle()) {
            (_, Ok(Some(settled))) if settled.committed => {
                Ok([remarks, of_root, settled.remarks].concat())
            }
            (Err(cause), Ok(settled)) => {
                let own = settled.map(|it| it.remarks).unwrap_or_default();
                Err(stopped(cause, joined(own, of_root), None))
            }
            (Err(cause), Err(error)) => Err(stopped(cause, of_root, Some(error))),
            (Ok(()), settled) => {
                let cause = io::Error::other("the change was made, but not cleared up after");
                Err(stopped(cause, of_root, settled.err()))
            }
        }
    }
}
