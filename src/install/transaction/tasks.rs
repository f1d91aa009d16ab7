//! The calls of managers in a transaction.

use std::io;

use super::Transaction;
use crate::install::plan::{Lines, Task};
use crate::install::remark::{Remark, Why};
use crate::install::stage::Stage;
use crate::install::system::{
    Done, Link, has_crashed, install_files, is_done, names_in, was_killed, would_fetch,
};

impl Transaction<'_> {
    /// `None` if there was nothing to do.
    pub fn make(&mut self, task: &Task) -> io::Result<Option<Done>> {
        if is_done(task)? {
            return Ok(None);
        }
        let mut done = Done::about_to(task)?;
        self.announce(&done, true)?;
        if let Task::Enable(unit) = task {
            let linked = Link::of(unit);
            if !linked.is_empty() {
                self.note_turn(self.turns - 1, &done, true, Some(linked))?;
            }
            let is_new = done.enable(unit);
            self.note_turn(self.turns - 1, &done, true, None)?;
            return Ok(is_new?.then_some(done));
        }
        match (self.ended(task, done.make()), task) {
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
    /// refuses may need the next. So does one for which it would fetch a later one's package.
    pub fn install_files(&mut self, tasks: &[&Task], stage: &Stage) -> io::Result<Vec<Done>> {
        let mut files = Vec::new();
        for task in tasks {
            // The manager gets a copy that only this user can write, hashed on its way.
            let package = self
                .folder
                .entry(format!("{}.deb", self.turns + files.len()));
            if let Task::LocalPackage(path, content) = task {
                stage.pour(path, content, package.create()?)?;
            }
            files.push(package.path().display().to_string());
        }
        let names = names_in(&files)?;
        let (mut all, mut first, mut refusal) = (Vec::new(), 0, None);
        for (last, task) in tasks.iter().enumerate() {
            let (waiting, own) = (&files[first..=last], &names[first..=last]);
            let later = Vec::from_iter(names[last + 1..].iter().filter(|it| !own.contains(it)));
            let must_wait = would_fetch(waiting, &later)?;
            let done = Done::about_to(task)?;
            self.announce(&done, true)?;
            if !must_wait {
                match self.ended(task, install_files(task, waiting)) {
                    Ok(()) => (first, refusal) = (last + 1, None),
                    Err(error) if was_killed(&error) || !done.packages().is_empty() => {
                        return Err(error);
                    }
                    Err(error) => refusal = refusal.or(Some(error)),
                }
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
        self.ended(&done.task, done.unmake(others))
    }
}
