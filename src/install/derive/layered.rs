//! What differs in a layered folder, where the jail has a link for each of the machine's entries.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use nix::unistd::{getegid, geteuid};

use super::Omission;
use super::left::TEMPORARY;
use super::owners::has_owner;
use super::walk::{Place, Walk};
use crate::install::disk::Status;
use crate::install::plan::{Kind, Op};

impl Walk<'_> {
    /// Whether the link at `place` is the jail's copy of the machine's, which may have changed since.
    pub(super) fn is_machines(&self, place: &Place, target: &Path) -> bool {
        let left = self.left;
        let is_newer = |folder: &Path| {
            (folder.metadata()).is_ok_and(|it| Status::from(it).changed >= left.started)
        };
        let is_outdated = || {
            place.real.parent().is_some_and(is_newer)
                && !place.jail.ancestors().any(|it| left.rewritten.contains(it))
        };
        !left.rewritten.contains(&place.jail)
            && !self.own.covers(&place.real)
            && (place.real.read_link().is_ok_and(|it| it == target) || is_outdated())
    }

    /// A script may have removed the machine's entry only because the jail lacked what a link at or
    /// below it leads to.
    pub(super) fn doubt_removal(&mut self, real: &Path, kind: Kind) {
        match kind {
            Kind::Link => self.doubt_link(real),
            Kind::Folder => {
                for entry in real.read_dir().into_iter().flatten().flatten() {
                    if let Ok(Some(kind)) = self.there(&entry.path()) {
                        self.doubt_removal(&entry.path(), kind);
                    }
                }
            }
            Kind::File => {}
        }
    }

    fn doubt_link(&mut self, link: &Path) {
        let left = self.left;
        let is_in_jail = |it: &Path| {
            left.is_passing(it) && !TEMPORARY.iter().any(|top| it.starts_with(top))
                || left.given.contains_key(it)
                || left.layered.iter().any(|top| it.starts_with(top))
                || self.own.covers(it)
        };
        let is_doubtful = match link.canonicalize() {
            Ok(_) if left.given.contains_key(link) => false,
            Ok(target) => !is_in_jail(&target),
            Err(error) => error.kind() == io::ErrorKind::PermissionDenied,
        };
        match left.may_repeat {
            _ if !is_doubtful => {}
            true => self.unseen.push(link.to_owned()),
            false => self
                .omissions
                .push((link.to_owned(), Omission::SeemedToDangle)),
        }
    }

    /// The step for an entry that root gave away, and that the jail did not copy.
    pub(super) fn given_away_unread(&mut self, place: &Place) -> io::Result<()> {
        let owner = self.left.owners.get(&place.jail);
        let Some(owner) = owner.filter(|it| !has_owner(&place.real, it)).cloned() else {
            return Ok(());
        };
        match self.there(&place.real)? {
            Some(kind @ Kind::File) => self.add(
                &place.real,
                Op::SetAccess {
                    kind,
                    mode: None,
                    owner,
                },
            ),
            Some(Kind::Folder) => self
                .omissions
                .push((place.real.clone(), Omission::FoldersAccess)),
            _ => {}
        }
        Ok(())
    }

    /// The jail cannot tell another account's files from root's, so moving them loses their owners.
    pub(super) fn note_lost_owners(&mut self) {
        let lost = self.left.moved.iter().filter(|it| has_other_owner(it));
        (self.omissions).extend(lost.map(|it| (it.clone(), Omission::MovedOwners)));
    }
}

fn has_other_owner(path: &Path) -> bool {
    let Ok(entry) = path.symlink_metadata() else {
        return false;
    };
    let mut inside = entry
        .is_dir()
        .then(|| path.read_dir())
        .into_iter()
        .flatten()
        .flatten()
        .flatten();
    ![(0, 0), (geteuid().as_raw(), getegid().as_raw())].contains(&(entry.uid(), entry.gid()))
        || inside.any(|it| has_other_owner(&it.path()))
}
