//! Decides which steps are root's: those that this user lacks the access for, whatever the trace says.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::unistd::{User, geteuid};
use rustix::fs::{Access, access};

use super::Omission;
use crate::install::disk::Entry;
use crate::install::plan::{Name, Op, Owner, Plan, Step};
use crate::install::stage::access_of;

pub fn assign(plan: &mut Plan, omissions: &mut Vec<(PathBuf, Omission)>) {
    plan.steps.retain_mut(changes_something);
    let paths = |step: &Step| {
        [Some(step.path.clone()), step.source().cloned()]
            .into_iter()
            .flatten()
    };
    let tops = || plan.groups().map(|group| (&group[0], group.len()));
    // Two steps on one path have an order, which two halves would not keep.
    let roots: HashSet<Name> = tops()
        .filter(|it| needs_root(it.0))
        .flat_map(|it| paths(it.0))
        .collect();
    let halves: Vec<_> = tops()
        .map(|(top, size)| (paths(top).any(|it| roots.contains(&it)), size))
        .collect();

    let me = User::from_uid(geteuid()).ok().flatten().map(|it| it.name);
    let mut steps = plan.steps.iter_mut();
    for (root, size) in halves {
        let mut given_away = None;
        for step in steps.by_ref().take(size) {
            step.root = root;
            if let Op::Make(node) | Op::Replace(_, node) = &mut step.op
                && !root
                && let owner = std::mem::take(&mut node.owner)
                && owner.user.is_some_and(|user| Some(&user) != me.as_ref())
            {
                given_away.get_or_insert_with(|| (step.path.to_path_buf(), Omission::Owner));
            }
        }
        omissions.extend(given_away);
    }
}

/// `sudo chown "$USER"` of what is the user's already must not ask for root.
fn changes_something(step: &mut Step) -> bool {
    let Op::SetAccess { mode, owner, .. } = &mut step.op else {
        return true;
    };
    let now = Entry::at(&step.path).and_then(|it| it.must_exist());
    if now.is_ok_and(|it| access_of(it.access, it.access.mode, owner).ok() == Some(it.access)) {
        *owner = Owner::default();
    }
    mode.is_some() || !owner.is_default()
}

fn needs_root(step: &Step) -> bool {
    let is_anothers = |path: &Path| {
        path.symlink_metadata()
            .is_ok_and(|it| it.uid() != geteuid().as_raw())
    };
    let lacks = |path: &Path, wanted| access(path, wanted).is_err();
    let folder_is_closed =
        || (step.path.parent()).is_none_or(|it| lacks(it, Access::WRITE_OK | Access::EXEC_OK));
    // Run by root, the jail is another user's, whose files must be copied and never renamed.
    geteuid().is_root()
        || match &step.op {
            Op::Make(_) => folder_is_closed(),
            Op::Replace(..) | Op::Delete(_) => folder_is_closed() || is_anothers(&step.path),
            Op::Move { from, .. } | Op::Copy { from, .. } => {
                folder_is_closed() || is_anothers(from)
            }
            Op::AddLines(_) | Op::Rewrite(_) => {
                lacks(&step.path, Access::READ_OK | Access::WRITE_OK)
            }
            Op::SetAccess { owner, .. } => !owner.is_default() || is_anothers(&step.path),
        }
}
