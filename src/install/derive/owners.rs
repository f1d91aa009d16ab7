//! Decides whose each thing is that a plan makes. The jail has one user, so its tree does not say.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::unistd::{Group, User, geteuid};
use rustix::fs::{Access, access};

use super::Omission;
use super::walk::{Place, Walk};
use crate::install::plan::{Op, Owner, Plan, Step};

/// Whose it is on the machine. What the user owns and cannot write counts as root's.
fn owner_of(path: &Path) -> Owner {
    let is_locked =
        |it: &Metadata| it.uid() == geteuid().as_raw() && access(path, Access::WRITE_OK).is_err();
    let names = |it: Metadata| Owner {
        user: (User::from_uid(it.uid().into()).ok().flatten()).map(|it| it.name),
        group: (Group::from_gid(it.gid().into()).ok().flatten()).map(|it| it.name),
    };
    let entry = path.symlink_metadata().ok().filter(|it| !is_locked(it));
    entry.map(names).unwrap_or_default()
}

impl Walk<'_> {
    /// For what is made at `place`, in a new folder that is `above`'s.
    pub(super) fn owner(&self, place: &Place, above: &Owner) -> Owner {
        let left = self.left;
        let is_remade = || (place.jail.ancestors()).any(|it| left.remade.contains(it));
        let former = match self.own.made.get(&place.real) {
            Some(earlier) => (!is_remade()).then(|| earlier.owner.clone()),
            None if self.own.covers(&place.real) => None,
            None => (left.written_in_place.contains(&place.jail)).then(|| owner_of(&place.real)),
        };
        match left.owners.get(&place.jail) {
            Some(named) => named.clone().or(&former.unwrap_or_default()),
            None => former.unwrap_or_else(|| above.clone()),
        }
    }

    /// Whom the script gave the nearest new folder above `place`.
    pub(super) fn owner_above(&self, place: &Place) -> Owner {
        let above = place.jail.ancestors().skip(1);
        let mut new = above.take_while(|it| !self.left.given.contains_key(*it));
        let nearest = new.find_map(|it| self.left.owners.get(it));
        nearest.cloned().unwrap_or_default()
    }
}

pub fn my_name() -> Option<String> {
    User::from_uid(geteuid()).ok().flatten().map(|it| it.name)
}

/// All that the user's half makes is the user's, and so is what root makes in a folder of theirs.
pub fn assign(plan: &mut Plan, omissions: &mut Vec<(PathBuf, Omission)>) {
    let me = my_name().filter(|_| !geteuid().is_root());
    let given = plan.steps.iter().filter_map(|step| match &step.op {
        Op::SetAccess { owner, .. } => Some((&*step.path, owner)),
        _ => None,
    });
    let given: HashMap<&Path, &Owner> = given.collect();
    let users_folder = |top: &Step| {
        let folder = top.path.parent().filter(|_| top.root)?;
        let new = given.get(folder).copied().cloned().unwrap_or_default();
        Some(new.or(&owner_of(folder))).filter(|it| me.is_some() && it.user == me)
    };
    let groups = Vec::from_iter(plan.groups().map(|it| (users_folder(&it[0]), it.len())));

    let mut steps = plan.steps.iter_mut();
    for (folder, size) in groups {
        let mut given_away = None;
        for step in steps.by_ref().take(size) {
            let (Op::Make(node) | Op::Replace(_, node)) = &mut step.op else {
                continue;
            };
            let owner = std::mem::take(&mut node.owner);
            match &folder {
                Some(folder) if owner.user.is_none() => node.owner = owner.or(folder),
                _ if step.root => node.owner = owner,
                _ if owner.user.is_none() || owner.user == me => {}
                _ => given_away = given_away.or(Some((step.path.to_path_buf(), Omission::Owner))),
            }
        }
        omissions.extend(given_away);
    }
}
