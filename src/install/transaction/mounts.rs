//! After a power cut, a command may come before a disk is mounted again. The empty folder in its
//! place would look like work that was never begun.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use super::{Action, Transaction};
use crate::install::disk::{fault, is_mounted};
use crate::install::plan::Name;
use crate::install::receipt::LARGEST_RECORD;

/// A file of its own, so that the user can give up on a disk and still have the rest settled.
const MOUNTS: &str = "mounts";

impl Action {
    /// A path on the disk that it changes.
    pub(super) fn site(&self) -> Option<&Path> {
        match self {
            Self::Edit { path, .. } | Self::SetAccess { path, .. } if is_mounted(path) => {
                Some(path)
            }
            _ => self.path().parent(),
        }
    }
}

impl Transaction<'_> {
    /// Those that the actions need, and the journal itself does not.
    pub(super) fn record_mounts(&self) -> io::Result<()> {
        let sites = self.journal.actions.iter().filter_map(Action::site);
        let folders = BTreeSet::from_iter(sites.flat_map(Path::ancestors));
        let is_other = |it: &&Path| !self.folder.path().starts_with(it) && is_mounted(it);
        let mounts = Vec::from_iter(folders.into_iter().filter(is_other).map(Name::from));
        match mounts.is_empty() {
            true => Ok(()),
            false => self.write(&self.folder.entry(MOUNTS), &mounts),
        }
    }

    pub(super) fn require_mounts(&self) -> io::Result<()> {
        let list = self.folder.entry(MOUNTS);
        if !list.exists()? {
            return Ok(());
        }
        let mounts: Vec<Name> = serde_json::from_slice(&list.read(LARGEST_RECORD)?)
            .map_err(|cause| fault(list.path(), cause))?;
        let Some(absent) = mounts.iter().find(|it| !is_mounted(it)) else {
            return Ok(());
        };
        let list = list.path().display();
        let cause = format!("it is not mounted. If its disk is gone for good, delete {list}");
        Err(fault(absent, cause))
    }
}
