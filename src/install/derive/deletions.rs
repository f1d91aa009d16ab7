//! Deletions that would have met more on the machine than they did in the jail.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use lgtmit_sandbox::trace::{Exec, FileEvent, FileOp};
use lgtmit_sandbox::{Trace, Untrusted};

use super::walk::Walk;
use super::{Obstacle, Omission};
use crate::facts::stands_for;
use crate::shell::effects::path;

#[derive(Debug, Default)]
pub struct Deletions {
    /// The names of what stood for a folder's entries, and was taken out of a folder that stayed.
    picked: HashSet<String>,
    /// What the script deleted or tried to, apart from what that held. It may be a pattern.
    pub(super) tops: BTreeSet<PathBuf>,
}

impl Deletions {
    pub fn of(trace: &Trace, place: impl Fn(&Untrusted) -> PathBuf) -> Self {
        let sparing = trace.execs.iter().filter(|it| may_spare(it));
        let sparing: HashSet<u32> = sparing.map(|it| it.origin.pid).collect();
        let all = || trace.files.iter().filter(|it| it.op == FileOp::Delete);
        // Another process may remove the folder only because the jail's is empty.
        let done = all().filter(|it| it.result.is_ok() && !sparing.contains(&it.origin.pid));
        let removed: HashSet<_> = done.map(|it| (it.path.raw(), it.origin.pid)).collect();
        let goes_with_folder =
            |entry: &str, it: &FileEvent| removed.contains(&(path::folder(entry), it.origin.pid));

        let picked = (trace.files.iter().filter(|it| it.result.is_ok())).filter_map(|it| {
            let entry = match it.op {
                FileOp::Delete => it.path.raw(),
                FileOp::Rename => it.from.as_ref()?.raw(),
                _ => return None,
            };
            stands_for(entry)?;
            let is_picked = it.op == FileOp::Rename || !goes_with_folder(entry, it);
            is_picked.then(|| path::file_name(entry).to_owned())
        });
        let tops = all().filter(|it| !goes_with_folder(it.path.raw(), it));
        let tops = tops.filter(|it| matches!(it.result.as_str(), "ok" | "ENOENT"));
        Self {
            picked: picked.collect(),
            tops: tops.map(|it| place(&it.path)).collect(),
        }
    }

    /// One entry stood for all, so nothing tells which of them the script would have spared.
    fn has_picked(&self, stand_in: &Path) -> bool {
        let name = stand_in.file_name().and_then(|it| it.to_str());
        name.is_some_and(|it| self.picked.contains(it))
    }
}

impl Walk<'_> {
    /// Whether the script removed the folder's unseen entries, for which `stand_in` stood.
    pub(super) fn is_emptied(&self, stand_in: &Path) -> bool {
        self.left.has_lost(stand_in) && !self.left.deletions.has_picked(stand_in)
    }

    /// Fails for a folder that was picked over, unless it is a cache, which may as well stay full.
    pub(super) fn require_none_picked_over(&mut self) -> Result<(), Obstacle> {
        let left = self.left;
        for entry in left.given.keys().filter(|it| left.deletions.has_picked(it)) {
            let folder = entry.parent().unwrap_or(entry).to_owned();
            if left.is_passing(entry) || !left.has_lost(entry) {
                continue;
            } else if !is_cache(&folder) || left.has_lost(&folder) {
                return Err(Obstacle::PickedOver(folder));
            }
            self.omissions.push((folder, Omission::Undeleted));
        }
        Ok(())
    }
}

pub(super) fn is_cache(path: &Path) -> bool {
    path.iter().any(|it| it == "cache" || it == ".cache") || path.starts_with("/var/lib/apt/lists")
}

/// Whether it removes a folder only if it has found no entry to leave there.
fn may_spare(exec: &Exec) -> bool {
    let command = exec.command();
    let is_test = |word: &str| word.starts_with('-') && !matches!(word, "-delete" | "-depth");
    match command.program {
        "find" => command.words().any(is_test),
        "rm" => !command.has("-r -R --recursive"),
        _ => false,
    }
}
