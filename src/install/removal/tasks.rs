//! Takes back what a receipt's tasks did. One that fails is named, and stays for another try.

use std::cell::LazyCell;
use std::io;
use std::path::{Path, PathBuf};

use nix::unistd::Group;

use crate::install::plan::{Cache, Name, Op, Plan, Step, Task, Unit};
use crate::install::receipt::{Others, Own, Receipt};
use crate::install::remark::{Remark, Why};
use crate::install::system::{
    Done, Link, forget_failure, has_no_file, instances, owns_any, settings_files,
};
use crate::install::transaction::Transaction;

pub struct Tasks {
    done: Vec<Done>,
    pub others: Others,
    to_earlier: bool,
    /// The paths that stay, and that an account or a group of the install may own.
    pub staying: Vec<Name>,
    pub left: Vec<Done>,
    pub remarks: Vec<Remark>,
}

impl Tasks {
    pub fn new(done: Vec<Done>, others: Others, to_earlier: bool) -> Self {
        let remarks = done.iter().filter_map(Remark::on_packages).collect();
        Self {
            done,
            others,
            to_earlier,
            staying: Vec::new(),
            left: Vec::new(),
            remarks,
        }
    }

    /// Notes what the install's removed versions had to leave. Returns the names of the accounts and
    /// groups that any version made.
    pub fn note_versions(&mut self, versions: impl Iterator<Item = Receipt>) -> Vec<String> {
        let mut names = Vec::new();
        for version in versions {
            names.extend(version.done.into_iter().filter_map(|it| match it.task {
                Task::Account { name, .. } | Task::Group(name) => Some(name),
                _ => None,
            }));
            if version.about.removed {
                (self.staying).extend(version.plan.steps.into_iter().map(|it| it.path));
            }
        }
        names
    }

    /// Ends what needs its files to end: an earlier version's unit runs from the latest files.
    pub fn wind_down(&self, all: &Own, transaction: &mut Transaction) {
        for done in all.done.iter().rev() {
            if matches!(
                done.task,
                Task::Enable(_) | Task::Start(_) | Task::Alternative { .. }
            ) && self.others.have_done(&done.task).is_none()
            {
                // Its own receipt tries again, and says what fails.
                let _ = transaction.unmake(done, &[]);
            }
        }
    }

    /// A unit whose file has gone may still run: started by a boot, by hand, by its socket or
    /// timer, or for another install.
    pub fn stop_orphans(&mut self, made: Vec<Unit>, transaction: &mut Transaction) {
        let named = self.done.iter().filter_map(|it| unit_set_going(&it.task));
        let named = Vec::from_iter(named.cloned());
        let others = made.into_iter().flat_map(instances);
        let others = Vec::from_iter(others.filter(|it| !named.contains(it)));
        for unit in named.into_iter().chain(others).filter(has_no_file) {
            let start = Done::of(&Task::Start(unit.clone()));
            // Whoever made them, they enable nothing now.
            let enable = Task::Enable(unit.clone());
            let mut links = Link::of(&unit);
            links.retain(|it| it.dangles() && self.done.iter().any(|done| done.task == enable));
            let ended = [start.clone(), Done::with_links(&enable, links)]
                .iter()
                .try_for_each(|it| transaction.unmake(it, &[]).map(drop));
            if let Err(error) = ended.and_then(|()| forget_failure(&unit)) {
                let why = Why::NotTakenBack(error.to_string());
                self.remarks.push(Remark::on_task(&start.task, why));
            }
        }
    }

    pub fn take_back(&mut self, early: bool, transaction: &mut Transaction) {
        let is_due = |it: &&Done| it.task.is_early() == early && !it.task.is_echo();
        let is_account = |it: &Done| it.task.is_account();
        for done in self.done.iter().rev().filter(is_due) {
            let why = match self.others.have_done(&done.task) {
                Some(_) if matches!(done.task, Task::Packages { .. }) => continue,
                Some((_, name)) => {
                    let own = done.apart_from(&Vec::from_iter(self.others.about_same(&done.task)));
                    match transaction.unmake(&own, &[]) {
                        Ok(_) => Why::Needed(name.clone()),
                        Err(error) => Why::NotTakenBack(error.to_string()),
                    }
                }
                None if has_members(&done.task) => Why::HasMembers,
                // An account that stays needs its group.
                None if owns_any(&done.task, &self.staying)
                    || is_account(done) && self.left.iter().any(is_account) =>
                {
                    Why::OwnsFiles
                }
                None => match self.invert(done, transaction) {
                    Ok(false) => continue,
                    Ok(true) => Why::LinesEdited,
                    Err(error) => Why::NotTakenBack(error.to_string()),
                },
            };
            if !matches!(why, Why::Needed(_) | Why::LinesEdited) {
                self.left.insert(0, done.clone());
            }
            self.remarks.push(Remark::on_task(&done.task, why));
        }
    }

    /// Returns whether edited cron lines are left.
    fn invert(&self, done: &Done, transaction: &mut Transaction) -> io::Result<bool> {
        match &done.task {
            Task::Retire(old) if self.to_earlier => {
                transaction.make_way_for(old, self.others.cron_lines(old))?;
                (transaction.make_again(&done.clone().for_task((**old).clone()))).map(|()| false)
            }
            Task::Retire(_) => Ok(false),
            // A rollback is about to bring the former shell back. Else nobody could log in without it.
            Task::Shell { .. } if !self.to_earlier => {
                let mut done = done.clone();
                done.before.retain(|it| Path::new(it).exists());
                done.before.push("/bin/sh".to_owned());
                transaction.unmake(&done, &[])
            }
            task => transaction.unmake(done, &self.others.cron_lines(task)),
        }
    }

    pub fn echo(&mut self, transaction: &mut Transaction, can_wait: impl Fn(&Task) -> bool) {
        for Done { task, .. } in self
            .done
            .iter()
            .filter(|it| it.task.is_echo() && !can_wait(&it.task))
        {
            // It ran before this version came.
            let failed = match self.to_earlier.then(|| transaction.revive(task)) {
                None | Some(Ok(None)) => transaction.make(task).err(),
                Some(revived) => revived.err(),
            };
            let why = failed.map(|error| Why::NotTakenBack(error.to_string()));
            self.remarks
                .extend(why.map(|why| Remark::on_task(task, why)));
        }
    }
}

/// The units of one half whose files the plan made. Unless it has that half call systemctl, nothing
/// has vouched for that program.
pub fn units_made(plan: &Plan, is_roots: bool) -> Vec<Unit> {
    let of_user = !is_roots;
    if !plan
        .tasks
        .contains(&Task::Refresh(Cache::Units { of_user }))
    {
        return Vec::new();
    }
    let made = plan.steps.iter().filter(|it| it.node().is_some());
    made.filter_map(|it| Unit::of_file(&it.path, of_user))
        .collect()
}

/// Those of the receipt's files that have become a package's settings, and that no original replaces.
pub fn needed_by_packages(receipt: &Receipt, to_earlier: bool) -> Vec<(PathBuf, String)> {
    let undo = receipt.undo_by_path();
    let goes = |step: &&Step| {
        step.path.starts_with("/etc")
            && match step.op {
                Op::Make(_) => true,
                Op::Replace(..) => {
                    !to_earlier && undo.get(&step.path).is_some_and(|it| it.is_earlier)
                }
                _ => false,
            }
    };
    let settings = LazyCell::new(|| settings_files(&receipt.plan.tasks));
    let needed = receipt.plan.steps.iter().filter(goes).filter_map(|step| {
        let name = settings.get(&*step.path)?;
        Some((step.path.to_path_buf(), format!("the package {name}")))
    });
    needed.collect()
}

fn unit_set_going(task: &Task) -> Option<&Unit> {
    match task {
        Task::Enable(unit) | Task::Start(unit) => Some(unit),
        _ => None,
    }
}

/// Its own install's members have left by then.
fn has_members(task: &Task) -> bool {
    let Task::Group(name) = task else {
        return false;
    };
    Group::from_name(name).is_ok_and(|it| it.is_some_and(|it| !it.mem.is_empty()))
}
