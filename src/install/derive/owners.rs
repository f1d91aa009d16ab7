//! Decides whose each thing is that a plan makes. The jail has one user, so its tree does not say.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::unistd::{Gid, Group, User, getegid, geteuid, getgroups};
use rustix::fs::{Access, access};

use super::Omission;
use super::walk::{Place, Walk};
use crate::install::disk::Entry;
use crate::install::plan::{Op, Owner, Plan, Step};
use crate::install::stage::{Stage, keeps_to};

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

/// Whether the machine's entry has all that `owner` names.
pub fn has_owner(path: &Path, owner: &Owner) -> bool {
    let now = Entry::at(path).and_then(|it| it.must_exist());
    now.is_ok_and(|it| keeps_to(it.access, it.access.mode, owner))
}

impl Walk<'_> {
    /// For what is made at `place`. `above` made its folder.
    pub(super) fn owner(&self, place: &Place, above: &Owner) -> Owner {
        let maker = || self.left.makers.get(&place.jail).unwrap_or(above).clone();
        let owner = self.former_owner(place).unwrap_or_else(maker);
        match self.left.owners.get(&place.jail) {
            Some(named) => named.clone().or(&owner),
            None => owner,
        }
    }

    /// Whose it was before the run, if it is still the same entry.
    fn former_owner(&self, place: &Place) -> Option<Owner> {
        let left = self.left;
        let is_edited = left.edited.contains(&place.jail);
        let is_remade = || (place.jail.ancestors()).any(|it| left.remade.contains(it));
        let is_kept = is_edited || left.written_in_place.contains(&place.jail);
        match self.own.made.get(&place.real) {
            Some(_) if !is_edited && is_remade() => None,
            // Its half may have given it the owner that the receipt does not name.
            Some(earlier) if is_kept => Some(earlier.owner.clone().or(&owner_of(&place.real))),
            Some(earlier) => Some(earlier.owner.clone()),
            None if self.own.covers(&place.real) => None,
            None => (is_kept && place.real.exists()).then(|| owner_of(&place.real)),
        }
    }

    /// Who made what the folder at `place` holds, where the tracer names nobody.
    pub(super) fn maker_inside(&self, place: &Place, mode: u32, above: &Owner) -> Owner {
        let me = || Owner {
            user: Some(self.left.user.clone()),
            group: Some(self.left.group.clone()),
        };
        match (self.left.makers.get(&place.jail), self.former_owner(place)) {
            (Some(maker), _) => maker.clone(),
            (None, None) => above.clone(),
            (None, Some(former)) if former.user != me().user => Owner::default(),
            (None, Some(former)) if mode & 0o2000 != 0 => former,
            (None, Some(_)) => me(),
        }
    }

    /// Who made the nearest new folder above `place`.
    pub(super) fn maker_above(&self, place: &Place) -> Owner {
        let mut above = place.jail.ancestors().skip(1);
        let nearest = above.find_map(|it| self.left.makers.get(it));
        nearest.cloned().unwrap_or_default()
    }
}

pub fn my_name() -> Option<String> {
    User::from_uid(geteuid()).ok().flatten().map(|it| it.name)
}

/// Of a group that is named for something which the user's half makes.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// It gets that group anyway.
    Usual,
    Set,
    /// The user is no member.
    Dropped,
}

/// Of what the user makes at `top`.
fn usual_group(top: &Path) -> Gid {
    let folder = top.parent().and_then(|it| it.metadata().ok());
    let setgid = folder.filter(|it| it.mode() & 0o2000 != 0);
    setgid.map_or(getegid(), |it| it.gid().into())
}

fn fate(group: &str, top: &Path) -> Fate {
    let is_mine = |id| id == getegid() || getgroups().is_ok_and(|all| all.contains(&id));
    match Group::from_name(group).ok().flatten().map(|it| it.gid) {
        Some(id) if id == usual_group(top) => Fate::Usual,
        Some(id) if is_mine(id) => Fate::Set,
        _ => Fate::Dropped,
    }
}

/// All that the user's half makes is the user's. In root's half, so is what they made in a folder of
/// theirs, for which the tracer need name no maker.
pub fn assign(
    plan: &mut Plan,
    stage: &mut Stage,
    has_maker: &dyn Fn(&Path) -> bool,
    omissions: &mut Vec<(PathBuf, Omission)>,
) {
    let me = my_name().filter(|_| !geteuid().is_root());
    let users_folder = |top: &Step| {
        let folder = top.path.parent().filter(|_| top.root)?;
        (me.is_some() && owner_of(folder).user == me).then(|| Owner {
            user: me.clone(),
            group: (Group::from_gid(usual_group(&top.path)).ok().flatten()).map(|it| it.name),
        })
    };
    let is_told = |path: &Path| path.ancestors().any(has_maker);

    for group in plan.groups_mut() {
        let (top, folder) = (group[0].path.clone(), users_folder(&group[0]));
        let mut fates = HashMap::new();
        let mut given_away = None;
        for step in group {
            let (Op::Make(node) | Op::Replace(_, node)) = &mut step.op else {
                continue;
            };
            let owner = std::mem::take(&mut node.owner);
            match &folder {
                Some(users) if owner.user.is_none() && !is_told(&step.path) => {
                    node.owner = owner.or(users)
                }
                _ if step.root => node.owner = owner,
                _ => {
                    let fate = (owner.group.clone())
                        .map(|name| *fates.entry(name).or_insert_with_key(|it| fate(it, &top)));
                    node.owner.group = owner.group.filter(|_| fate == Some(Fate::Set));
                    if owner.user.is_some() && owner.user != me || fate == Some(Fate::Dropped) {
                        given_away
                            .get_or_insert_with(|| (step.path.to_path_buf(), Omission::Owner));
                    }
                }
            }
        }
        // The staged tree has the jail's group.
        if fates.values().any(|it| *it == Fate::Set) {
            stage.unseal(&top);
        }
        omissions.extend(given_away);
    }
}
