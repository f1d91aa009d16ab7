//! Decides which steps are root's: those that this user lacks the access for, before or after the
//! plan, whatever the trace says.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use nix::unistd::geteuid;
use rustix::fs::{Access, access};

use super::owners::{has_owner, my_name};
use crate::install::disk::is_denied;
use crate::install::plan::{Kind, Name, Op, Owner, Plan, Step};

pub fn assign(plan: &mut Plan) {
    plan.steps.retain_mut(changes_something);
    let tops = Vec::from_iter(plan.groups().map(|group| &group[0]));
    // The user's half clears up, and is uninstalled, while root's steps are in force.
    let anothers = anothers_folders(plan);
    let is_shut_in = |step: &Step| {
        let mut above = step.path.ancestors().enumerate().skip(1);
        above.any(|(steps, it)| anothers.get(it).is_some_and(|&open| steps == 1 || !open))
    };
    let needed = tops.iter().filter(|it| needs_root(it) || is_shut_in(it));
    let roots = with_linked(needed.map(|it| &it.path).collect(), &tops);
    for group in plan.groups_mut() {
        let root = roots.contains(&group[0].path);
        group.iter_mut().for_each(|step| step.root = root);
    }
}

/// Adds each path that moves and copies link to one of `paths`. Steps on linked paths have an
/// order, which two halves would not keep.
fn with_linked<'a>(mut paths: Vec<&'a Name>, steps: &[&'a Step]) -> HashSet<Name> {
    let mut links = HashMap::<_, Vec<_>>::new();
    for (from, to) in steps.iter().filter_map(|it| Some((it.source()?, &it.path))) {
        links.entry(from).or_default().push(to);
        links.entry(to).or_default().push(from);
    }
    let mut all = HashSet::new();
    while let Some(path) = paths.pop() {
        paths.extend(links.remove(path).unwrap_or_default());
        all.insert(path.clone());
    }
    all
}

/// The folders whose access changes and that are another's after that, each with whether all may
/// still pass through it.
fn anothers_folders(plan: &Plan) -> HashMap<&Path, bool> {
    let me = my_name();
    let folders = plan.steps.iter().filter_map(|step| {
        let Op::SetAccess {
            kind: Kind::Folder,
            mode,
            owner,
        } = &step.op
        else {
            return None;
        };
        let now = step.path.symlink_metadata().ok()?;
        let is_anothers = match owner.user {
            Some(_) => owner.user != me,
            None => now.uid() != geteuid().as_raw(),
        };
        is_anothers.then(|| (&*step.path, mode.unwrap_or(now.mode()) & 0o011 == 0o011))
    });
    folders.collect()
}

/// `sudo chown "$USER"` of what is the user's already must not ask for root.
fn changes_something(step: &mut Step) -> bool {
    let Op::SetAccess { mode, owner, .. } = &mut step.op else {
        return true;
    };
    if has_owner(&step.path, owner) {
        *owner = Owner::default();
    }
    mode.is_some() || !owner.is_default()
}

fn needs_root(step: &Step) -> bool {
    let lacks = |path: &Path, wanted| access(path, wanted).is_err();
    let folder_is_closed =
        || (step.path.parent()).is_none_or(|it| lacks(it, Access::WRITE_OK | Access::EXEC_OK));
    // Run by root, the jail is another user's, whose files must be copied and never renamed.
    geteuid().is_root()
        || match &step.op {
            Op::Make(_) => folder_is_closed(),
            Op::Replace(..) | Op::Delete(_) => {
                folder_is_closed() || is_anothers(&step.path) || holds_anothers(&step.path, true)
            }
            Op::Move { from, .. } => folder_is_closed() || is_anothers(from),
            Op::Copy { from, .. } => {
                folder_is_closed() || is_anothers(from) || holds_anothers(from, false)
            }
            Op::AddLines(_) | Op::Rewrite(_) => {
                lacks(&step.path, Access::READ_OK | Access::WRITE_OK)
            }
            Op::SetAccess { owner, .. } => !owner.is_default() || is_anothers(&step.path),
        }
}

fn is_anothers(path: &Path) -> bool {
    match path.symlink_metadata() {
        Ok(entry) => entry.uid() != geteuid().as_raw(),
        error => is_denied(&error),
    }
}

/// The user cannot empty another's folder, nor copy anything with another's name on it.
fn holds_anothers(top: &Path, folders_only: bool) -> bool {
    let mut folders = Vec::from_iter((!top.is_symlink()).then(|| top.to_owned()));
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let is_folder = entry.file_type().is_ok_and(|it| it.is_dir());
            if (is_folder || !folders_only) && is_anothers(&entry.path()) {
                return true;
            }
            folders.extend(is_folder.then(|| entry.path()));
        }
    }
    false
}
