//! Keeps a plan from locking the user out of what its own steps change.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::Omission;
use crate::install::plan::{Op, Plan, Step};

/// A new mode spares those of the owner's permissions that clearing up and uninstalling need.
pub fn leave_open(plan: &mut Plan, omissions: &mut Vec<(PathBuf, Omission)>) {
    let mut needed: HashMap<PathBuf, u32> = HashMap::new();
    let tops = plan.groups().map(|group| &group[0]);
    for (path, bits) in tops.filter(|step| !step.root).flat_map(needs) {
        *needed.entry(path.to_owned()).or_default() |= bits;
    }
    plan.steps.retain_mut(|step| {
        if let Op::SetAccess { mode, owner, .. } = &mut step.op
            && let (Some(new), Some(needed)) = (*mode, needed.get(&*step.path))
            && let Ok(now) = step.path.symlink_metadata().map(|it| it.mode() & 0o7777)
            && let spared @ 1.. = needed & now & !new
        {
            omissions.push((step.path.to_path_buf(), Omission::Lock));
            *mode = Some(new | spared).filter(|mode| *mode != now);
            return mode.is_some() || !owner.is_default();
        }
        true
    });
}

/// The permissions that undoing a step takes, on its path and on each folder above.
fn needs(step: &Step) -> impl Iterator<Item = (&Path, u32)> {
    const ENTER: u32 = 0o500;
    let nearest = match step.op {
        Op::AddLines(_) | Op::Rewrite(_) => [0o600, ENTER],
        Op::SetAccess { .. } => [0, ENTER],
        _ => [0, 0o700],
    };
    (step.path.ancestors()).zip(nearest.into_iter().chain(std::iter::repeat(ENTER)))
}
