//! Changes many paths so that, whatever stops the work, all end up changed or none does.
//!
//! A journal's name says how far the work has come, and so what the next command must do:
//!
//! | Name | The machine has | To settle it |
//! |---|---|---|
//! | `preparing` | new things under hidden names, beside their places | remove them |
//! | `switching` | some of them in their places, and the old ones under hidden names | switch back |
//! | `committed` | all of them in their places | stow the old ones, and file the receipt |
//!
//! Switching is a rename within one folder, so neither it nor its undoing needs room on the disk.
//! A failure is settled by the same code as a kill.

mod action;
mod edit;
mod mounts;
mod settle;
mod tasks;
mod turns;

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::disk::{Entry, Fingerprint, Folder, Status, about};
use super::receipt::{FORMAT, Key, LARGEST_RECORD, Receipt, Store};
use super::remark::Remark;
pub use action::{Action, New, Old, aside};
pub use edit::LARGEST_EDIT;
pub use settle::Settled;
use turns::managers_folders;

const PREPARING: &str = "preparing";
const SWITCHING: &str = "switching";
const COMMITTED: &str = "committed";
/// What becomes of the receipt: this file replaces it.
const RECEIPT: &str = "receipt";
/// Or this one says that it goes.
const RETIRE: &str = "retire";
/// The two halves share an id and may share a folder, so root numbers its actions from beyond
/// what the user's journal can hold.
const ROOTS_FIRST: usize = LARGEST_RECORD as usize;

#[derive(Debug, Serialize, Deserialize)]
struct Journal {
    format: u32,
    id: String,
    key: Key,
    /// Whether root's half decides if the work counts.
    follows_root: bool,
    /// The number of the first action. A journal may lack this.
    #[serde(default)]
    first: usize,
    actions: Vec<Action>,
    /// What each action is about to put in place. Empty while preparing.
    results: Vec<Option<Fingerprint>>,
}

/// Whoever drops it without a commit leaves it for [`Transaction::pending`].
pub struct Transaction<'a> {
    store: &'a Store,
    folder: Folder,
    journal: Journal,
    /// How many calls of managers this process has begun.
    turns: usize,
    /// By action: the fingerprint of what was built, where the builder has it already.
    pub known: HashMap<usize, Fingerprint>,
    /// What went wrong, and stops nothing.
    pub notes: Vec<Remark>,
}

impl<'a> Transaction<'a> {
    /// `id` is shared by the user's half and root's. `key` is the receipt that it is about.
    pub fn begin(store: &'a Store, id: &str, key: &Key, follows_root: bool) -> io::Result<Self> {
        let transaction = Self {
            store,
            folder: store.journal().make_folder()?,
            journal: Journal {
                format: FORMAT,
                id: id.to_owned(),
                key: key.clone(),
                follows_root,
                first: if store.is_roots() { ROOTS_FIRST } else { 0 },
                actions: Vec::new(),
                results: Vec::new(),
            },
            turns: 0,
            known: HashMap::new(),
            notes: Vec::new(),
        };
        transaction.record(PREPARING)?;
        store.folder().sync()?;
        // Now, so that nothing after the commit needs room.
        store.make_room_for(key)?;
        Ok(transaction)
    }

    /// Call it once, before anything is built.
    pub fn intend(&mut self, actions: Vec<Action>) -> io::Result<()> {
        self.journal.actions = actions;
        self.record_mounts()?;
        self.record(PREPARING)
    }

    fn record(&self, phase: &str) -> io::Result<()> {
        self.write(&self.folder.entry(phase), &self.journal)
    }

    fn write(&self, to: &Entry, record: &impl Serialize) -> io::Result<()> {
        let draft = self.folder.entry("draft");
        let file = draft.create_with(&serde_json::to_vec(record)?)?;
        file.sync_all().map_err(about(draft.path()))?;
        draft.rename_over(to)?;
        self.folder.sync()
    }

    /// Where the new thing of an [`Action::Switch`] is to be built.
    pub fn spare(&self, index: usize) -> io::Result<Entry> {
        let place = Entry::at(self.journal.actions[index].path())?;
        Ok(self.spare_beside(&place, index))
    }

    /// What an action's hidden names, and the original that it keeps, are known by.
    pub fn number(&self, index: usize) -> usize {
        self.journal.first + index
    }

    fn spare_beside(&self, place: &Entry, index: usize) -> Entry {
        let number = self.number(index);
        place.beside(format!(".lgtmit-{}-{number}.new", self.journal.id))
    }

    fn aside(&self, place: &Entry, index: usize) -> Entry {
        aside(place, &self.journal.id, self.number(index))
    }

    /// Puts everything in its place.
    pub fn switch(&mut self) -> io::Result<()> {
        let indices = 0..self.journal.actions.len();
        let results = indices.clone().map(|index| self.prepare(index));
        self.journal.results = results.collect::<io::Result<_>>()?;
        self.sync_disks()?;
        self.record(SWITCHING)?;
        indices
            .into_iter()
            .try_for_each(|index| self.perform(index))
    }

    /// Notes what the receipt becomes. After this, a commit cannot fail for want of room.
    pub fn seal(&self, receipt: Option<&Receipt>) -> io::Result<()> {
        match receipt {
            Some(receipt) => self
                .folder
                .entry(RECEIPT)
                .create_with(&receipt.to_bytes())?,
            None => self.folder.entry(RETIRE).create()?,
        };
        self.sync_disks()
    }

    /// The point of no return. [`Self::settle`] does the rest.
    pub fn commit(&self) -> io::Result<()> {
        (self.folder.entry(SWITCHING)).rename(&self.folder.entry(COMMITTED))?;
        self.folder.sync()
    }

    /// One call for each disk costs far less than one for each file.
    /// One that fails does not keep the others from being synced.
    pub fn sync_disks(&self) -> io::Result<()> {
        let mut disks = HashSet::new();
        let mut sync = |path: &Path| -> io::Result<()> {
            // One that is gone holds nothing to sync, and one that is closed shares a parent's disk.
            let readable = |path| {
                let folder = Folder::open(path).and_then(|it| it.readable());
                folder.or_else(|_| Entry::at(path)?.reader()).ok()
            };
            if let Some(site) = path.ancestors().find_map(readable)
                && disks.insert(Status::from(site.metadata()?).device)
            {
                rustix::fs::syncfs(&site).map_err(about(path))?;
            }
            Ok(())
        };
        let actions = self.journal.actions.iter();
        let mut sites: HashSet<&Path> = actions.filter_map(Action::site).collect();
        sites.insert(self.folder.path());
        let synced = sites
            .into_iter()
            .map(&mut sync)
            .fold(Ok(()), io::Result::and);
        if self.turn_at(0).exists()? {
            for folder in managers_folders(self.store.is_roots()) {
                // It may be a failed disk that no manager has touched, which must not block settling.
                let _ = sync(&folder);
            }
        }
        synced
    }
}
