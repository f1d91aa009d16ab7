//! The four changes that every install and removal is made of, each with its inverse.
//!
//! An inverse looks at what is there, so it can run again after a kill of its own, and days later.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Transaction;
use crate::install::disk::{Access, Entry, Fingerprint, fault};
use crate::install::plan::{Kind, Name};
use crate::install::remark::{Remark, Why};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Moves the old thing aside, and the new one in.
    Switch {
        path: Name,
        new: New,
        old: Old,
    },
    Rename {
        from: Name,
        to: Name,
        inode: u64,
    },
    /// Changes a file's content in place, so that all else about it stays.
    Edit {
        path: Name,
        keep: bool,
    },
    SetAccess {
        path: Name,
        /// A file's mode would lock a folder that took its place. A journal may lack this.
        #[serde(default)]
        kind: Option<Kind>,
        before: Access,
        after: Access,
    },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum New {
    Nothing,
    /// By the caller, at [`Transaction::spare`].
    Built,
    /// A user's original, from where it was kept.
    Restored(Name),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Old {
    Nothing,
    /// In the receipt's folder, under the action's number.
    Keep,
    /// Only if it is still the very thing that was judged to be ours.
    Discard(Fingerprint),
}

impl Action {
    pub fn path(&self) -> &Path {
        match self {
            Self::Rename { to: path, .. }
            | Self::Switch { path, .. }
            | Self::Edit { path, .. }
            | Self::SetAccess { path, .. } => path,
        }
    }
}

/// Where an old thing waits for the commit. It stays there if it cannot be stowed.
pub fn aside(place: &Entry, id: &str, number: usize) -> Entry {
    place.beside(format!(".lgtmit-{id}-{number}.old"))
}

pub(super) fn changed(path: &Path) -> io::Error {
    fault(path, "it changed while lgtmit was at work")
}

/// Within one folder, only an overlay file system takes that for a move between disks.
fn rename_beside(from: &Entry, to: &Entry) -> io::Result<()> {
    from.rename(to).map_err(|error| match error.kind() {
        io::ErrorKind::CrossesDevices => fault(
            from.path(),
            "it lies in a lower layer of a container's image, where no folder can be renamed. \
             `mv` it to another name and back, which copies it",
        ),
        _ => error,
    })
}

impl Transaction<'_> {
    /// Returns what the action will put in place.
    pub(super) fn prepare(&self, index: usize) -> io::Result<Option<Fingerprint>> {
        match &self.journal.actions[index] {
            Action::Switch { new, .. } if *new != New::Nothing => {
                let spare = self.spare(index)?;
                if let New::Restored(kept) = new {
                    let kept = Entry::at(kept)?;
                    kept.rename(&spare).or_else(|_| kept.copy(&spare))?;
                }
                spare.must_exist()?;
                match self.known.get(&index) {
                    Some(print) => Ok(Some(*print)),
                    None => Fingerprint::of(&spare),
                }
            }
            _ => Ok(None),
        }
    }

    pub(super) fn perform(&self, index: usize) -> io::Result<()> {
        let action = &self.journal.actions[index];
        let place = Entry::at(action.path())?;
        match action {
            Action::Switch { new, old, .. } => {
                let spare = self.spare_beside(&place, index);
                let aside = self.aside(&place, index);
                let is_file =
                    |it: &Entry| matches!(it.status(), Ok(Some(it)) if it.kind == Some(Kind::File));
                // A program is never missing, not even for a moment: a second name keeps the old.
                let is_linked = *old != Old::Nothing
                    && is_file(&place)
                    && is_file(&spare)
                    && aside.make_twin_of(&place).is_ok();
                if *old != Old::Nothing && !is_linked {
                    rename_beside(&place, &aside)?;
                }
                if let Old::Discard(judged) = old
                    && Fingerprint::of(&aside)? != Some(*judged)
                {
                    return Err(changed(place.path()));
                }
                match new {
                    New::Nothing => Ok(()),
                    _ if is_linked => spare.rename_over(&place),
                    _ => spare.rename(&place),
                }
            }
            Action::Rename { from, .. } => rename_beside(&Entry::at(from)?, &place),
            Action::Edit { .. } => self.edit(index, &place),
            Action::SetAccess { after, .. } => place.set_access(*after),
        }
    }

    /// Takes the action back, as far as it was done. Where its result has changed since, both stay.
    pub(super) fn revert(&self, index: usize) -> io::Result<Option<Remark>> {
        let action = &self.journal.actions[index];
        let Some(place) = Entry::find(action.path())? else {
            return Ok(Some(match action {
                Action::Switch { old, .. } if *old != Old::Nothing => self.astray(index),
                _ => Remark::new(action.path(), Why::FolderGone),
            }));
        };
        let now = place.status()?;
        let stays = |why| Ok(Some(Remark::new(place.path(), why)));
        match action {
            Action::Switch { new, old, .. } => {
                let spare = self.spare_beside(&place, index);
                let aside = self.aside(&place, index);
                let was_placed = *new != New::Nothing && !spare.exists()?;
                if was_placed && now.is_some() {
                    match Fingerprint::of(&place)? == self.journal.results[index] {
                        true => place.rename(&spare)?,
                        false if aside.exists()? => return stays(self.set_beside(&aside, &place)?),
                        false => return stays(Why::Changed),
                    }
                }
                match (aside.status()?, place.status()?) {
                    (None, None) if *old != Old::Nothing => return Ok(Some(self.astray(index))),
                    (None, _) => {}
                    (Some(_), None) => aside.rename(&place)?,
                    (Some(old), Some(now)) if old.identity() == now.identity() => aside.remove()?,
                    (Some(_), Some(_)) => return stays(self.set_beside(&aside, &place)?),
                }
            }
            Action::Rename { from, inode, .. } if now.is_some_and(|it| it.inode == *inode) => {
                let from = Entry::at(from)?;
                if from.exists()? {
                    return stays(Why::NotMovedBack(from.path().into()));
                }
                place.rename(&from)?;
            }
            Action::Edit { .. } => return self.revert_edit(index, &place),
            // The owner and the mode are set one after the other.
            Action::SetAccess {
                kind,
                before,
                after,
                ..
            } => match now
                .filter(|it| kind.is_none() || it.kind == *kind)
                .map(|it| it.access)
            {
                Some(now) if now == *before => {}
                Some(now)
                    if [before.mode, after.mode]
                        .iter()
                        .any(|it| it & 0o777 == now.mode & 0o777) =>
                {
                    let back = before.after(now, *kind);
                    place.set_access(back)?;
                    if back != *before {
                        return stays(Why::NoSetId);
                    }
                }
                _ => return stays(Why::Changed),
            },
            // An editor has put a new file in its place.
            Action::Rename { from, inode, .. } if now.is_some() => {
                match Entry::at(from)?.status()? {
                    None => return stays(Why::Changed),
                    // Or its disk was mounted again, and numbers its inodes anew.
                    Some(it) if it.inode != *inode => {
                        return stays(Why::NotMovedBack(from.clone()));
                    }
                    Some(_) => {}
                }
            }
            Action::Rename { .. } => {}
        }
        Ok(None)
    }

    /// For an original that is under neither of its hidden names, nor in its place.
    pub(super) fn astray(&self, index: usize) -> Remark {
        let names = format!(".lgtmit-{}-{}.*", self.journal.id, self.number(index));
        Remark::new(self.journal.actions[index].path(), Why::Astray(names))
    }

    /// Gives an original that cannot go back to its place a name that the user will see.
    fn set_beside(&self, original: &Entry, place: &Entry) -> io::Result<Why> {
        let beside = self.visible_beside(place);
        original.rename(&beside)?;
        Ok(Why::BothKept(beside.path().into()))
    }

    pub(super) fn visible_beside(&self, place: &Entry) -> Entry {
        let name = place.name().to_string_lossy();
        // A tilde at the end keeps cron, sudo and apt from reading it.
        let name = format!(
            "{}.lgtmit-{}~",
            &name[..name.floor_char_boundary(200)],
            self.journal.id
        );
        place.beside(OsString::from(name))
    }
}
