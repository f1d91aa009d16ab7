//! Deletions that would have met more on the machine than they did in the jail.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use lgtmit_sandbox::trace::{FileEvent, FileOp};
use lgtmit_sandbox::{Trace, Untrusted};

use super::walk::Walk;
use super::{Obstacle, Omission};
use crate::facts::stands_for;
use crate::shell::effects::path::glob;

#[derive(Debug, Default)]
pub struct Deletions {
    /// The folders that lost what stood for their entries, but not to one who removed them whole.
    picked_over: BTreeSet<PathBuf>,
    /// What was to be deleted, and was not in the jail. It may be a pattern.
    missed: BTreeSet<PathBuf>,
}

impl Deletions {
    pub fn of(trace: &Trace, place: impl Fn(&Untrusted) -> PathBuf) -> Self {
        let all = || trace.files.iter().filter(|it| it.op == FileOp::Delete);
        let done = || all().filter(|it| it.result.is_ok());
        let by = |it: &FileEvent| it.origin.pid;
        let removed: HashSet<_> = done().map(|it| (it.path.raw(), by(it))).collect();
        let picked = done().filter(|it| {
            stands_for(it.path.raw()).is_some_and(|folder| !removed.contains(&(folder, by(it))))
        });
        let missed = all().filter(|it| it.result.as_str() == "ENOENT");
        Self {
            picked_over: (picked.filter_map(|it| Some(place(&it.path).parent()?.into()))).collect(),
            missed: missed.map(|it| place(&it.path)).collect(),
        }
    }

    /// One entry stood for all, so nothing tells which of them the script would have spared.
    pub fn require_whole(&self, is_passing: impl Fn(&Path) -> bool) -> Result<(), Obstacle> {
        let folder = self.picked_over.iter().find(|it| !is_passing(it));
        folder.map_or(Ok(()), |it| Err(Obstacle::PickedOver(it.clone())))
    }
}

impl Walk<'_> {
    /// Call it once the steps are found.
    pub(super) fn note_missed_deletions(&mut self) {
        let left = self.left;
        let cleared = self.steps.iter().filter_map(|it| it.clears());
        let cleared: HashSet<PathBuf> = cleared.map(|it| it.to_path_buf()).collect();
        let stays = |path: &Path| {
            !left.is_passing(path)
                && !self.own.covers(path)
                && !path.ancestors().any(|it| cleared.contains(it))
                && path.symlink_metadata().is_ok()
        };
        for path in &left.deletions.missed {
            let is_there = stays(path);
            if is_there && left.may_repeat {
                self.unseen.push(path.clone());
            } else if is_there || first_matches(path).any(|it| stays(&it)) {
                self.omissions.push((path.clone(), Omission::Undeleted));
            }
        }
    }
}

/// What the machine has for the path up to its first wildcard.
fn first_matches(path: &Path) -> impl Iterator<Item = PathBuf> {
    let name = |it: &Path| it.file_name().unwrap_or_default().display().to_string();
    let is_open = move |it: &&Path| name(it).contains(['*', '?', '[']) && !it.exists();
    let open = path.ancestors().filter(is_open).last();
    open.into_iter().flat_map(move |open| {
        let pattern = name(open);
        let (glob, is_hidden) = (glob(&pattern), pattern.starts_with('.'));
        let entries = open.parent().into_iter().flat_map(Path::read_dir).flatten();
        (entries.flatten().map(|it| it.path()))
            .filter(move |it| glob.matches(&name(it)) && name(it).starts_with('.') == is_hidden)
    })
}
