//! Ends a transaction, this process's or a dead one's: forward if it was committed, else back.

use std::io;

use super::action::{Action, New, Old};
use super::turns::{turn_back, unfinished};
use super::{COMMITTED, Journal, PREPARING, RECEIPT, RETIRE, SWITCHING, Transaction};
use crate::install::disk::{Entry, about, fault};
use crate::install::receipt::{FORMAT, LARGEST_RECORD, Store, format_of};
use crate::install::remark::{Remark, Why};

/// How a transaction ended.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Settled {
    /// Of the install that it was about.
    pub name: String,
    pub committed: bool,
    pub remarks: Vec<Remark>,
}

impl<'a> Transaction<'a> {
    /// The transaction that the store's journal describes, if there is one.
    pub fn pending(store: &'a Store) -> io::Result<Option<Self>> {
        if !store.journal().exists()? {
            return Ok(None);
        }
        let folder = store.journal().enter()?;
        for phase in [COMMITTED, SWITCHING, PREPARING] {
            let entry = folder.entry(phase);
            if !entry.exists()? {
                continue;
            }
            let bytes = entry.read(LARGEST_RECORD)?;
            let damaged = |cause| fault(entry.path(), format!("the journal {cause}"));
            if format_of(&bytes).is_some_and(|format| format != FORMAT) {
                return Err(damaged("is of a later release of lgtmit"));
            }
            let journal = serde_json::from_slice::<Journal>(&bytes)
                .ok()
                .filter(|it| phase == PREPARING || it.results.len() == it.actions.len())
                .ok_or_else(|| damaged("is damaged"))?;
            return Ok(Some(Self {
                store,
                folder,
                journal,
                turns: 0,
                known: Default::default(),
                notes: Vec::new(),
            }));
        }
        store.journal().remove().map(|()| None)
    }

    pub fn id(&self) -> &str {
        &self.journal.id
    }

    /// Whether it must be committed if root's half of it was.
    pub fn waits_for_root(&self) -> io::Result<bool> {
        Ok(self.journal.follows_root && self.folder.entry(SWITCHING).exists()?)
    }

    /// If this fails, the journal stays, and the next command tries again. A killed process may
    /// have left its last change unsynced, so that is synced before anything goes on its word.
    pub fn settle(self) -> io::Result<Settled> {
        self.require_mounts()?;
        let committed = self.folder.entry(COMMITTED).exists()?;
        let remarks = match committed {
            true => self.finish()?,
            false => self.undo()?,
        };
        for phase in [PREPARING, COMMITTED] {
            self.folder.entry(phase).remove()?;
        }
        self.store.journal().remove()?;
        // At worst, a power cut brings it back, and it is settled again.
        let _ = self.store.folder().sync();
        Ok(Settled {
            name: self.journal.key.name().to_owned(),
            committed,
            remarks,
        })
    }

    fn undo(&self) -> io::Result<Vec<Remark>> {
        let (mut remarks, turns) = (Vec::new(), self.turns()?);
        let switching = self.folder.entry(SWITCHING);
        if switching.exists()? {
            remarks.extend(turn_back(&turns, true, &[]));
            if !turns.is_empty() {
                // A manager may need the files for another try. The next sync tells of a failure.
                let _ = self.sync_disks();
            }
            // One that fails must not keep the others from being undone.
            let mut failure = Ok(());
            for index in (0..self.journal.actions.len()).rev() {
                let reverted = self.revert(index).map(|remark| remarks.extend(remark));
                failure = failure.and(reverted);
            }
            failure?;
            self.sync_disks()?;
            switching.remove()?;
        }
        self.folder.sync()?;
        for (index, action) in self.journal.actions.iter().enumerate() {
            let Action::Switch { new, .. } = action else {
                continue;
            };
            let Ok(Some(place)) = Entry::find(action.path()) else {
                if matches!(new, New::Restored(kept) if kept.symlink_metadata().is_err()) {
                    remarks.push(self.astray(index));
                }
                continue;
            };
            let spare = self.spare_beside(&place, index);
            match new {
                _ if !spare.exists()? => {}
                New::Restored(kept) if !Entry::at(kept)?.exists()? => {
                    spare.rename(&Entry::at(kept)?)?
                }
                _ => spare.remove()?,
            }
        }
        remarks.extend(turn_back(&turns, false, &remarks));
        remarks.extend(unfinished(&turns));
        // The undoing matters more than the word of it, for which there may be no room.
        let _ = self.store.announce_remains(&self.journal.id, &remarks);
        self.store.give_up_room_for(&self.journal.key)?;
        // At worst, a power cut brings hidden names back. A failed disk must not block all commands for that.
        let _ = self.sync_disks();
        Ok(remarks)
    }

    fn finish(&self) -> io::Result<Vec<Remark>> {
        let Journal {
            id, key, actions, ..
        } = &self.journal;
        self.folder.sync()?;
        let mut remarks = Vec::new();
        let mut has_old = false;
        for (index, action) in actions.iter().enumerate() {
            let (old, keep) = match action {
                Action::Switch { old, .. } if *old != Old::Nothing => {
                    let place = Entry::find(action.path())?;
                    (place.map(|it| self.aside(&it, index)), *old == Old::Keep)
                }
                Action::Edit { keep: true, .. } => (Some(self.version(index, "before")), true),
                _ => continue,
            };
            let Some(old) = old else { continue };
            has_old = true;
            let gone = match keep {
                true => self.stow(&old, &self.store.kept(key, self.number(index))?),
                false => old.remove(),
            };
            match gone {
                // The journal's folder is about to go.
                Err(error) if matches!(action, Action::Edit { .. }) => return Err(error),
                Err(error) => {
                    remarks.push(Remark::new(old.path(), Why::Leftover(error.to_string())))
                }
                Ok(()) => {}
            }
        }
        if has_old {
            self.sync_disks()?;
        }
        if self.folder.entry(RETIRE).exists()? {
            remarks.extend(self.store.retire(key)?);
        } else if self.folder.entry(RECEIPT).exists()? {
            self.store.file(key, &self.folder.entry(RECEIPT))?;
        }
        self.store.announce_commit(id)?;
        // What stays is only more than was promised.
        let _ = self.store.forget_old_versions(key);
        Ok(remarks)
    }

    /// An original gets its name in the store only once it is whole there.
    fn stow(&self, original: &Entry, kept: &Entry) -> io::Result<()> {
        if !original.exists()? || !kept.exists()? && original.rename(kept).is_ok() {
            return Ok(());
        }
        let sync_store = || rustix::fs::syncfs(self.folder.readable()?).map_err(about(kept.path()));
        if !kept.exists()? {
            let partial = kept.beside("partial");
            partial.remove()?;
            original
                .copy(&partial)
                .inspect_err(|_| drop(partial.remove()))?;
            sync_store()?;
            partial.rename(kept)?;
        }
        sync_store()?;
        original.remove()
    }
}
