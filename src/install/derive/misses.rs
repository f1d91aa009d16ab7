//! Changes that came to nothing, as the jail lacked a path that the machine has.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use lgtmit_sandbox::trace::{Exec, FileEvent, FileOp};
use lgtmit_sandbox::{Trace, Untrusted};

use super::walk::Walk;
use super::{Left, Obstacle, Omission};
use crate::install::disk::resolved;
use crate::install::plan::Op;
use crate::install::receipt::Own;
use crate::shell::Copies;
use crate::shell::effects::{among, path};

#[derive(Debug, Default)]
pub struct Sought {
    /// What had to be there for the script's changes, but for its deletions. It may be a pattern.
    needed: BTreeSet<PathBuf>,
    /// The patterns by which it copies files, before it deletes their folder.
    saved: Vec<PathBuf>,
    /// Those that its text has. The trace lacks one that was not reached, or that found files.
    pub spelled: Vec<PathBuf>,
    /// What it copied or moved by name.
    pub(super) copied: Vec<PathBuf>,
}

impl Sought {
    pub fn of(trace: &Trace, place: impl Fn(&Untrusted) -> PathBuf) -> Self {
        let of_call = |event: &FileEvent| {
            let path = place(&event.path);
            let folder = path.parent().map(Path::to_owned);
            match event.op {
                FileOp::Delete => [None, None],
                FileOp::Write | FileOp::Chmod | FileOp::Chown => [Some(path), None],
                FileOp::Create | FileOp::Mkdir | FileOp::Link => [folder, None],
                FileOp::Rename => [folder, event.from.as_ref().map(&place)],
            }
        };
        let of_command = |exec: &Exec| looked_for(exec, &place(&exec.cwd));
        let failed = (trace.files.iter()).filter(|it| it.result.as_str() == "ENOENT");
        let by_calls = failed.flat_map(of_call).flatten();
        let mut needed =
            BTreeSet::from_iter(by_calls.chain(trace.execs.iter().flat_map(of_command)));

        let text = |it: &Path| path::resolve("/", &it.to_string_lossy());
        let mut copies = Copies::default();
        for exec in &trace.execs {
            copies.note(&exec.command(), |it| text(&place(&exec.cwd).join(it)));
        }
        for path in Vec::from_iter(needed.iter().map(|it| text(it))) {
            needed.extend(copies.originals(&path).map(PathBuf::from));
        }
        let copied = (copies.sources().into_iter()).filter(|it| !path::is_pattern(it));
        Self {
            needed,
            saved: copies.saved().into_iter().map(PathBuf::from).collect(),
            spelled: Vec::new(),
            copied: copied.map(PathBuf::from).collect(),
        }
    }
}

/// These programs look before they act, and so make no call for what is missing.
pub(super) fn looked_for(exec: &Exec, folder: &Path) -> Vec<PathBuf> {
    let command = exec.command();
    let looks_first = among(command.program, "cp mv install chmod chown chgrp")
        || command.program == "sed" && command.has("-i");
    let operands = command.operands().filter(|_| looks_first);
    operands.map(|it| folder.join(it)).collect()
}

impl Left {
    /// The paths that a run which failed may have failed for.
    pub fn missed(&self, own: &Own) -> Vec<PathBuf> {
        let deleted = self.deletions.tops.iter().filter(|it| self.lacked(it, own));
        let needed = self.sought.needed.iter().filter(|it| self.hid(it, own));
        deleted.chain(needed).cloned().collect()
    }

    /// Whether the run copied a file of its own that fits `pattern`, which was then meant for such.
    fn copied_its_own(&self, pattern: &Path) -> bool {
        let glob = path::glob(&pattern.to_string_lossy());
        let mut fitting =
            (self.sought.copied.iter()).filter(|it| glob.matches(&it.to_string_lossy()));
        fitting.any(|it| !self.given.contains_key(&resolved(it)))
    }

    /// Whether the machine has `path`, which has no link on its way, and the jail started without it.
    fn lacked(&self, path: &Path, own: &Own) -> bool {
        !self.is_passing(path)
            && !self.given.contains_key(path)
            && !path.parent().is_some_and(|it| self.is_layered(it))
            && !own.covers(path)
            && path.symlink_metadata().is_ok()
    }

    /// Whether the machine has `path`, and the jail never had it, or the way to it.
    fn hid(&self, path: &Path, own: &Own) -> bool {
        let place = |it: &Path| Some(resolved(it.parent()?).join(it.file_name()?));
        let mut way = path.ancestors().filter_map(place);
        path.symlink_metadata().is_ok() && way.any(|it| self.lacked(&it, own) && self.has_lost(&it))
    }
}

impl Walk<'_> {
    /// Call it once the steps are found. Fails if they clear what the script may have meant to save.
    pub(super) fn note_misses(&mut self) -> Result<(), Obstacle> {
        let (left, own) = (self.left, self.own);
        let is_cleared = self.is_cleared();
        let images = self
            .steps
            .iter()
            .filter_map(|it| Some((&*it.path, it.source()?)));
        let images = HashMap::<&Path, _>::from_iter(images);
        // A folder that is moved or copied takes along what the jail lacked.
        let is_in_image = |path: &Path| {
            let original = |top| Some(images.get(top)?.join(path.strip_prefix(top).ok()?));
            let mut originals = path.ancestors().skip(1).filter_map(original);
            originals.any(|it| matches(&it).iter().any(|it| left.hid(it, own)))
        };
        for path in &left.deletions.tops {
            let stays = |it: &Path| left.lacked(it, own) && !is_cleared(it);
            if left.may_repeat && stays(path) {
                self.unseen.push(path.clone());
            } else if matches(path).iter().any(|it| stays(it)) || is_in_image(path) {
                self.omissions.push((path.clone(), Omission::Undeleted));
            }
        }
        let set_aside = Vec::from_iter(self.steps.iter().filter_map(|it| match &it.op {
            Op::Move { from, .. } => Some(from),
            _ => None,
        }));
        let is_deleted =
            |path: &Path| is_cleared(path) && !set_aside.iter().any(|it| path.starts_with(it));
        for path in &left.sought.needed {
            // A pattern that saves nothing was meant for what takes the place of a deleted folder.
            let is_missed =
                |it: &PathBuf| left.hid(it, own) && (it == path || !is_deleted(&resolved(it)));
            if left.may_repeat && left.hid(path, own) {
                self.unseen.push(path.clone());
            } else if matches(path).iter().any(is_missed) {
                self.omissions.push((path.clone(), Omission::Unfound));
            }
        }
        let spelled = (left.sought.spelled.iter()).filter(|it| !left.copied_its_own(it));
        let saved = (left.sought.saved.iter().chain(spelled)).filter(|_| self.unseen.is_empty());
        for path in saved.flat_map(|it| matches(it)) {
            if left.hid(&path, own)
                && let folder = resolved(path.parent().unwrap_or(&path))
                && is_deleted(&folder)
            {
                return Err(Obstacle::PickedOver(folder));
            }
        }
        Ok(())
    }
}

/// The paths on the machine that a shell would try for `pattern`.
fn matches(pattern: &Path) -> Vec<PathBuf> {
    pattern.iter().fold(vec![PathBuf::new()], |folders, part| {
        let (text, mut found) = (part.to_string_lossy(), Vec::new());
        let glob = path::is_pattern(&text).then(|| path::glob(&text));
        for folder in folders {
            found.push(folder.join(part));
            let Some(glob) = &glob else { continue };
            let fits =
                |name: &str| glob.matches(name) && name.starts_with('.') == text.starts_with('.');
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let entries = entries.filter(|it| fits(&it.file_name().to_string_lossy()));
            found.extend(entries.map(|it| it.path()));
        }
        found
    })
}
