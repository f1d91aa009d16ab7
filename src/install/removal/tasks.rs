//! Takes back what a receipt's tasks did. One that fails is named, and stays for another try.

use std::os::unix::fs::MetadataExt;

use nix::unistd::User;

use crate::install::plan::Task;
use crate::install::receipt::Others;
use crate::install::remark::{Remark, Why};
use crate::install::system::Done;
use crate::install::transaction::Transaction;

pub struct Tasks<'a> {
    done: Vec<Done>,
    others: &'a Others,
    pub left: Vec<Done>,
    pub remarks: Vec<Remark>,
}

impl<'a> Tasks<'a> {
    pub fn new(done: Vec<Done>, others: &'a Others) -> Self {
        let remarks = done.iter().filter_map(Remark::on_packages).collect();
        Self {
            done,
            others,
            left: Vec::new(),
            remarks,
        }
    }

    pub fn take_back(&mut self, early: bool, transaction: &mut Transaction) {
        let is_due = |it: &&Done| it.task.is_early() == early && !it.task.is_echo();
        for done in self.done.iter().rev().filter(is_due) {
            let why = match self.others.have_done(&done.task) {
                Some(_) if matches!(done.task, Task::Packages { .. }) => continue,
                Some((_, name)) => Why::Needed(name.clone()),
                // An account that stays needs its group.
                None if has_a_home(&done.task) || self.left.iter().any(|it| it.task.is_early()) => {
                    Why::OwnsFiles
                }
                None => match transaction.unmake(done) {
                    Ok(()) => continue,
                    Err(error) => Why::NotTakenBack(error.to_string()),
                },
            };
            if !matches!(why, Why::Needed(_)) {
                self.left.insert(0, done.clone());
            }
            self.remarks.push(Remark::on_task(&done.task, why));
        }
    }

    pub fn has_echoes(&self) -> bool {
        self.done.iter().any(|it| it.task.is_echo())
    }

    pub fn echo(&mut self, transaction: &mut Transaction, can_wait: impl Fn(&Task) -> bool) {
        for Done { task, .. } in self
            .done
            .iter()
            .filter(|it| it.task.is_echo() && !can_wait(&it.task))
        {
            let failed = transaction.make(task, None).err();
            let why = failed.map(|error| Why::NotTakenBack(error.to_string()));
            self.remarks
                .extend(why.map(|why| Remark::on_task(task, why)));
        }
    }
}

/// The next new account would get its number, and with that its files.
fn has_a_home(task: &Task) -> bool {
    let Task::Account { name, .. } = task else {
        return false;
    };
    let user = User::from_name(name).ok().flatten();
    user.is_some_and(|user| {
        user.dir
            .symlink_metadata()
            .is_ok_and(|it| it.uid() == user.uid.as_raw())
    })
}
