//! Each call of a manager is in the journal before it is made, and is taken back from there.

use std::io;
use std::ops::Not;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{SWITCHING, Transaction};
use crate::install::disk::{Entry, Folder, about, resolved};
use crate::install::plan::{Manager, Name, Task};
use crate::install::receipt::LARGEST_RECORD;
use crate::install::remark::{Remark, Why};
use crate::install::system::{Done, Identity, Link, is_done, owns_any, was_killed};

#[derive(Serialize, Deserialize)]
pub struct Turn {
    done: Done,
    /// Whether it is made, or taken back.
    on: bool,
    follows_files: bool,
    /// While `enable` runs for a unit that has links already, those links.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    linked: Option<Vec<Link>>,
    /// Of the account or the group that is taken back. A journal may lack this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    identity: Option<Identity>,
    /// Whether no cut can have torn its work: the call ended by itself, and no undoing will follow it up.
    #[serde(default, alias = "failed", skip_serializing_if = "Not::not")]
    is_over: bool,
}

impl Turn {
    fn read(entry: &Entry) -> io::Result<Self> {
        serde_json::from_slice(&entry.read(LARGEST_RECORD)?).map_err(about(entry.path()))
    }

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

    /// The tools for accounts and alternatives write several files, one by one. After a cut between
    /// two, only the same call again brings them into step.
    fn take_back(&self, done: &Done) -> io::Result<()> {
        let task = &done.task;
        // One that was refused wrote nothing, and a repeat would tidy up what the user has set by hand.
        let may_be_torn = !self.is_over;
        let is_alternative = may_be_torn && matches!(task, Task::Alternative { .. });
        let has_parts = is_alternative || may_be_torn && matches!(task, Task::Join { .. });
        if let Some(identity) = &self.identity {
            return identity.restore();
        }
        match self.on {
            _ if matches!(task, Task::Refresh(_)) => done.make().or(Ok(())),
            _ if task.is_echo() => done.make(),
            _ if task.is_package() => Ok(()),
            true => {
                if has_parts || may_be_torn && task.is_account() && !is_done(task)? {
                    // It may have been about to fail.
                    let _ = Done::about_to(task).and_then(|_| done.make());
                }
                // One whose program has gone is on record, and yet not listed.
                match is_alternative || done.has_traces()? {
                    true => done.unmake(&[]).map(drop),
                    false => Ok(()),
                }
            }
            false if has_parts || !is_done(task)? => done.make(),
            false => Ok(()),
        }
    }
}

/// Where managers write. Not all of them sync what they did.
pub(super) fn managers_folders(is_roots: bool) -> Vec<PathBuf> {
    let mut all = vec![PathBuf::from("/var/spool/cron")];
    match is_roots {
        true => {
            all.extend(["/etc", "/opt", "/usr", "/usr/local/bin", "/var/lib"].map(PathBuf::from))
        }
        false => all.extend(std::env::home_dir().map(|it| it.join(".config/systemd/user"))),
    }
    all.iter().map(|it| resolved(it)).collect()
}

impl Transaction<'_> {
    pub(super) fn turn_at(&self, index: usize) -> Entry {
        self.folder.entry(format!("task-{index}"))
    }

    pub(super) fn announce(&mut self, done: &Done, on: bool) -> io::Result<()> {
        self.note_turn(self.turns, done, on, None)?;
        self.turns += 1;
        Ok(())
    }

    /// Passes on the `result` of the call for `task`, which was announced last. Any other success than
    /// a package's stays open, as its undoing may be cut short too.
    pub(super) fn ended<T>(&self, task: &Task, result: io::Result<T>) -> io::Result<T> {
        let entry = self.turn_at(self.turns - 1);
        // The call's own result is the one to tell.
        if (result.as_ref()).map_or_else(|it| !was_killed(it), |_| task.is_package())
            && let Ok(mut turn) = Turn::read(&entry)
        {
            turn.is_over = true;
            let _ = self.write(&entry, &turn);
        }
        result
    }

    pub(super) fn note_turn(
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
            identity: match on {
                true => None,
                false => Identity::of(&done.task)?,
            },
            is_over: false,
        };
        self.write(&self.turn_at(index), &turn)
    }

    pub fn turns(&self) -> io::Result<Vec<Turn>> {
        let mut turns = Vec::new();
        while let entry = self.turn_at(turns.len())
            && entry.exists()?
        {
            turns.push(Turn::read(&entry)?);
        }
        Ok(turns)
    }
}

/// Whether a package manager was cut short cannot be told from its records, as another may be at work.
pub(super) fn unfinished(turns: &[Turn]) -> Option<Remark> {
    let is_cut_short = |it: &&Turn| !it.is_over && it.done.task.is_package();
    let task = &turns.last().filter(is_cut_short)?.done.task;
    let fix = match task {
        Task::Packages { manager, .. } if *manager != Manager::Apt => "Have it check them",
        _ => "Run `sudo dpkg --configure -a`",
    };
    let cause = format!(
        "the package manager was cut short, and may have left packages half installed. \
         {fix}, and even if that fails, repeat the install or the upgrade"
    );
    Some(Remark::on_task(task, Why::NotTakenBack(cause)))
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
        let done = &turn.done();
        // One that stays needs its group.
        if turn.on
            && done.task.is_account()
            && !staying.is_empty()
            && (keeps_account || owns_any(&done.task, &staying))
        {
            keeps_account = true;
            remarks.push(Remark::on_task(&done.task, Why::OwnsFiles));
            continue;
        }
        let failed = turn
            .take_back(done)
            .err()
            .map(|it| Why::NotTakenBack(it.to_string()));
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
