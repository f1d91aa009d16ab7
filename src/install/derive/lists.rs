//! Keeps a plan's modes from granting what the machine's access lists deny. The jail has no such
//! lists, so its modes can be wider than a real run's.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::Omission;
use crate::install::disk::{ACCESS_LIST, DEFAULT_LIST};
use crate::install::plan::{Body, Kind, Op, Plan};
use crate::install::stage::Stage;

/// The tags of a list's entries.
const GROUP: u8 = 0x04;
const MASK: u8 = 0x10;
const OTHERS: u8 = 0x20;

/// The kernel's form: a version, and then eight bytes for each entry.
struct List(Vec<u8>);

impl List {
    fn of(path: &Path, name: &str) -> Option<Self> {
        let mut bytes = vec![0; rustix::fs::lgetxattr_query(path, name).ok()?];
        let length = rustix::fs::lgetxattr(path, name, &mut bytes[..]).ok()?;
        Some(Self(bytes.get(4..length)?.to_vec()))
    }

    fn grants(&self, tag: u8) -> Option<u32> {
        let entry = self.0.as_chunks::<8>().0.iter().find(|it| it[0] == tag);
        entry.map(|it| u32::from(it[2] & 0o7))
    }
}

/// What is made below a folder with a default list gets no permission that the list withholds.
pub fn obey_defaults(plan: &mut Plan, omissions: &mut Vec<(PathBuf, Omission)>) {
    let allowed = |folder: &Path| {
        let list = List::of(folder, DEFAULT_LIST)?;
        Some(0o7700 | list.grants(MASK).or(list.grants(GROUP))? << 3 | list.grants(OTHERS)?)
    };
    for group in plan.groups_mut() {
        let Some(allowed) = group[0].path.parent().and_then(allowed) else {
            continue;
        };
        let mut narrowed = None;
        for step in group {
            if let Op::Make(node) | Op::Replace(_, node) = &mut step.op
                && !matches!(node.body, Body::Link(_))
                && node.mode & !allowed != 0
            {
                node.mode &= allowed;
                narrowed.get_or_insert_with(|| (step.path.to_path_buf(), Omission::DefaultList));
            }
        }
        omissions.extend(narrowed);
    }
}

/// A file that the script only wrote into is replaced all the same. Its mode's group bits were its
/// list's mask, which may grant more than the group had.
pub fn part_from_originals(
    plan: &mut Plan,
    stage: &mut Stage,
    written_in_place: &HashSet<PathBuf>,
    omissions: &mut Vec<(PathBuf, Omission)>,
) {
    for step in &mut plan.steps {
        if let Op::Replace(Kind::File, node) = &mut step.op
            && written_in_place.contains(&*step.path)
        {
            let group = List::of(&step.path, ACCESS_LIST).and_then(|it| it.grants(GROUP));
            if let Some(group) = group {
                node.mode &= 0o7707 | group << 3;
                stage.unseal(&step.path);
            }
            let has_twins = step.path.symlink_metadata().is_ok_and(|it| it.nlink() > 1);
            if group.is_some() || has_twins {
                omissions.push((step.path.to_path_buf(), Omission::NewFile));
            }
        }
    }
}
