//! The calls of managers in a transaction. Each is in the journal before it is made.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{SWITCHING, Transaction};
use crate::install::disk::{Entry, Folder, about};
use crate::install::plan::{Lines, Name, Task};
use crate::install::receipt::LARGEST_RECORD;
use crate::install::remark::{Remark, Why};
use crate::install::stage::Stage;
use crate::install::system::{Done, Link, has_crashed, install_files, is_done, owns_any};

#[derive(Serialize, Deserialize)]
pub struct Turn {
    done: Done,
    /// Whether it is made, or taken back.
    on: bool,
    follows_files: bool,
    /// While `enable` runs for a unit that has links already, those links.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    linked: Option<Vec<Link>>,
}

impl Turn {
    /// With the links of an `enable` that was cut short.
    fn done(&self) -> Done {
        match (&self.linked, self.done.task.unit()) {
            (Some(before), Some(unit)) => {
                let new = Link::of(unit).into_iter().filter(|it| !before.contains(it));
                Done::with_links(&self.done.task, new.collect())
            }
            _ => self.done.clone(),
        }
    }
}

impl Transaction<'_> {
    fn turn_at(&self, index: usize) -> Entry {
        self.folder.entry(format!("task-{index}"))
    }

    fn announce(&mut self, done: &Done, on: bool) -> io::Result<()> {
        self.note_turn(self.turns, done, on, None)?;
        self.turns += 1;
        Ok(())
    }

    fn note_turn(
        &self,
        index: usize,
        done: &Done,
        on: bool,
        linked: Option<Vec<Link>>,
    ) -> io::Result<()> {
        // A unit can start again only once its file is back.
        let is_stop = !on && matches!(done.task, Task::Start(_));
        let follows_files = !is_stop && self.folder.entry(SWITCHING).exists()?;
        let turn = Turn {
            done: done.clone(),
            on,
            follows_files,
            linked,
        };
        self.write(&self.turn_at(index), &turn)
    }

    /// `None` if there was nothing to do.
    pub fn make(&mut self, task: &Task) -> io::Result<Option<Done>> {
        if is_done(task)? {
            return Ok(None);
        }
        let mut done = Done::about_to(task)?;
        self.announce(&done, true)?;
        if let Task::Enable(unit) = task {
            if let linked = Link::of(unit)
                && !linked.is_empty()
            {
                self.note_turn(self.turns - 1, &done, true, Some(linked))?;
            }
            let is_new = done.enable(unit);
            self.note_turn(self.turns - 1, &done, true, None)?;
            return Ok(is_new?.then_some(done));
        }
        match (done.make(), task) {
            // What is stale is no reason to give up an install.
            (Err(error), Task::Refresh(_)) => {
                (self.notes).push(Remark::on_task(task, Why::Failed(error.to_string())))
            }
            (made, _) => made?,
        }
        done.forget_unchanged_packages();
        Ok(Some(done))
    }

    /// As [`Self::make`], but of an enabling, just the links that were taken back.
    pub fn make_again(&mut self, done: &Done) -> io::Result<()> {
        if !done.has_links() {
            return self.make(&done.task).map(drop);
        }
        self.announce(done, true)?;
        done.make()
    }

    /// For tasks that are all package files. They go one by one, in their order, but one that apt
    /// refuses may need the next.
    pub fn install_files(&mut self, tasks: &[&Task], stage: &Stage) -> io::Result<Vec<Done>> {
        let (mut all, mut waiting, mut refusal) = (Vec::new(), Vec::new(), None);
        for task in tasks {
            // The manager gets a copy that only this user can write, hashed on its way.
            let package = self.folder.entry(format!("{}.deb", self.turns));
            if let Task::LocalPackage(path, content) = task {
                stage.pour(path, content, package.create()?)?;
            }
            waiting.push(package.path().display().to_string());
            let done = Done::about_to(task)?;
            self.announce(&done, true)?;
            match install_files(task, &waiting) {
                Ok(()) => (waiting, refusal) = (Vec::new(), None),
                Err(error) if done.packages().is_empty() => refusal = refusal.or(Some(error)),
                Err(error) => return Err(error),
            }
            all.push(done);
        }
        refusal.map_or(Ok(all), Err)
    }

    /// Restarts the task's unit if that has crashed, as one has that a bad version brought down.
    pub fn revive(&mut self, task: &Task) -> io::Result<Option<Done>> {
        let Some(unit) = task.unit_to_run().filter(|it| has_crashed(it)) else {
            return Ok(None);
        };
        let done = Done::of(&Task::Restart(unit.clone()));
        self.announce(&done, true)?;
        done.make().map(|()| Some(done))
    }

    /// Takes out those cron lines of the `others` that `task` is about to add within a block, where
    /// they would run a second time.
    pub fn make_way_for(&mut self, task: &Task, others: Vec<&Lines>) -> io::Result<()> {
        if !others.is_empty()
            && let Task::Cron { user, lines } = Done::about_to(task)?.task
        {
            let is_shared = |it: &&Lines| it.parts().all(|it| it.is_empty() || lines.holds(it));
            let (mut shared, rest): (Vec<_>, Vec<_>) = others.into_iter().partition(is_shared);
            // Several installs share one copy. A second one is the user's.
            shared.sort_by_key(|it| it.text());
            shared.dedup_by_key(|it| it.text());
            for lines in shared {
                let (user, lines) = (user.clone(), lines.clone());
                self.unmake(&Done::of(&Task::Cron { user, lines }), &rest)?;
            }
        }
        Ok(())
    }

    /// As [`Done::unmake`].
    pub fn unmake(&mut self, done: &Done, others: &[&Lines]) -> io::Result<bool> {
        if !done.has_traces()? {
            return Ok(false);
        }
        self.announce(&done.as_far_as_it_holds()?, false)?;
        done.unmake(others)
    }

    pub fn turns(&self) -> io::Result<Vec<Turn>> {
        let mut turns = Vec::new();
        while let entry = self.turn_at(turns.len())
            && entry.exists()?
        {
            let bytes = entry.read(LARGEST_RECORD)?;
            turns.push(serde_json::from_slice(&bytes).map_err(about(entry.path()))?);
        }
        Ok(turns)
    }
}

/// Takes back the turns on one side of the files. A manager that fails would fail at every later
/// try too, so that is said and left. An account stays with what it owns in the trees that stay.
pub(super) fn turn_back(turns: &[Turn], follows_files: bool, kept: &[Remark]) -> Vec<Remark> {
    let mut remarks = Vec::new();
    let mut keeps_account = false;
    let mut staying = Vec::new();
    if turns.iter().any(|it| it.on && it.done.task.is_account()) {
        kept.iter().for_each(|it| list_tree(&it.path, &mut staying));
    }
    let (echoes, others): (Vec<&Turn>, _) = turns.iter().partition(|it| it.done.task.is_echo());
    let others = others
        .into_iter()
        .rev()
        .filter(|it| it.follows_files == follows_files);
    for turn in others.chain(echoes.into_iter().filter(|_| !follows_files)) {
        let (done, on) = (&turn.done(), &turn.on);
        // One that stays needs its group.
        if *on
            && done.task.is_account()
            && !staying.is_empty()
            && (keeps_account || owns_any(&done.task, &staying))
        {
            keeps_account = true;
            remarks.push(Remark::on_task(&done.task, Why::OwnsFiles));
            continue;
        }
        let turn = || match on {
            _ if matches!(done.task, Task::Refresh(_)) => done.make().or(Ok(())),
            _ if done.task.is_echo() => done.make(),
            _ if done.task.is_package() => Ok(()),
            true if done.has_traces()? => done.unmake(&[]).map(drop),
            false if !is_done(&done.task)? => done.make(),
            _ => Ok(()),
        };
        let failed = turn().err().map(|it| Why::NotTakenBack(it.to_string()));
        remarks.extend(failed.map(|why| Remark::on_task(&done.task, why)));
        remarks.extend(Remark::on_packages(done));
    }
    remarks
}

fn list_tree(top: &Path, all: &mut Vec<Name>) {
    all.push(top.into());
    let inside = Folder::open(top).and_then(|it| it.entries());
    for entry in inside.unwrap_or_default() {
        list_tree(entry.path(), all);
    }
}
