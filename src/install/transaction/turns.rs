//! Each call of a manager is in the journal before it is made, and is taken back from there.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{SWITCHING, Transaction};
use crate::install::disk::{Entry, Folder, about, resolved};
use crate::install::plan::{Name, Task};
use crate::install::receipt::LARGEST_RECORD;
use crate::install::remark::{Remark, Why};
use crate::install::system::{Done, Link, is_done, owns_any};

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

/// Where managers write. Not all of them sync what they did.
pub(super) fn managers_folders(is_roots: bool) -> Vec<PathBuf> {
    let mut all = vec![PathBuf::from("/var/spool/cron")];
    match is_roots {
        true => all.extend(["/etc", "/opt", "/usr", "/var/lib"].map(PathBuf::from)),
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
        };
        self.write(&self.turn_at(index), &turn)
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
