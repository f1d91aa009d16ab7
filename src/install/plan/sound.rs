//! What must hold of any plan, wherever it comes from, before a step of it is applied.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{Body, Kind, Op, Plan, Step, Task};
use crate::install::disk::{fault, is_within};

/// The most parts of a path. A walk holds a descriptor for each.
pub const DEEPEST: usize = 128;

/// What a path has before the first step on it, and after the last.
type States<'a> = BTreeMap<&'a Path, (Option<Kind>, Option<Kind>)>;

impl Plan {
    /// What the machine must have at each path, once it is known that the steps fit together,
    /// that none goes through a link which another makes, and that none touches `guarded`.
    pub fn expectations(&self, guarded: &[PathBuf]) -> io::Result<Vec<(&Path, Option<Kind>)>> {
        for group in self.groups() {
            // What a group makes lies in its first path, so it can touch only these.
            let mut near = guarded.to_vec();
            near.retain(|own| own.starts_with(&group[0].path) || group[0].path.starts_with(own));
            for step in group {
                step.is_plain()?;
                step.spares(step.source().map_or(&near, |_| guarded))?;
            }
        }
        let is_guarded = |task: &Task| matches!(task, Task::Alternative { link, .. } if guarded.iter().any(|it| it == Path::new(link)));
        if let Some(task) = self
            .tasks
            .iter()
            .find(|task| !task.is_plain() || is_guarded(task))
        {
            return Err(io::Error::other(format!("no step may {}", task.in_words())));
        }
        self.twins_are_alike()?;
        self.copies_come_first()?;
        let mut states = States::new();
        let mut unsettled = HashSet::new();
        for group in self.groups() {
            is_one_tree(group)?;
            let top = &group[0];
            for (path, before, after) in top.transitions() {
                let state = states.entry(path).or_insert((before, before));
                // A copy is made before any step has had its effect.
                let is_read = matches!(&top.op, Op::Copy { from, .. } if **from == *path);
                if before != if is_read { state.0 } else { state.1 } {
                    return Err(fault(path, "two steps disagree about it"));
                }
                if !is_read {
                    state.1 = after;
                }
                // So is an edit, which therefore cannot follow another step on its file.
                let is_first =
                    is_read || matches!(top.op, Op::SetAccess { .. }) || unsettled.insert(path);
                if !is_first && before.is_some() {
                    return Err(fault(path, "two steps change it"));
                }
            }
        }
        for path in states.keys() {
            if let Some(above) = path.ancestors().skip(1).find(|it| unsettled.contains(it)) {
                return Err(fault(
                    above,
                    "one step changes it, and another goes through it",
                ));
            }
        }
        Ok(states
            .into_iter()
            .map(|(path, state)| (path, state.0))
            .collect())
    }

    /// The user's half is in place before root's begins, too late for root to copy what it changes.
    fn copies_come_first(&self) -> io::Result<()> {
        let copies = (self.steps.iter()).filter(|it| it.root && matches!(it.op, Op::Copy { .. }));
        for from in copies.filter_map(Step::source) {
            if (self.steps.iter()).any(|it| !it.root && is_within(&it.path, from)) {
                let cause = "root would copy it only after a step of yours has changed it";
                return Err(fault(from, cause));
            }
        }
        Ok(())
    }

    /// Or a hard link could give a path other bytes than the plan shows for it.
    fn twins_are_alike(&self) -> io::Result<()> {
        let named: HashSet<_> = self.contents().flat_map(|it| &it.1.twin).collect();
        let mut files = HashMap::new();
        for (step, node) in self
            .steps
            .iter()
            .filter_map(|step| Some((step, step.node()?)))
        {
            let Body::File(content) = &node.body else {
                continue;
            };
            let traits = (&content.sha256, node.mode, &node.owner, step.root);
            if (content.twin.as_ref()).is_some_and(|twin| files.get(twin) != Some(&traits)) {
                return Err(fault(&step.path, "it is a hard link of no file like it"));
            }
            if named.contains(&step.path) {
                files.insert(&step.path, traits);
            }
        }
        Ok(())
    }
}

/// Whether each step after the first makes something new, in a folder that one before it made.
fn is_one_tree(group: &[Step]) -> io::Result<()> {
    for pair in group.windows(2) {
        let [previous, step] = pair else { continue };
        let folder = step.path.parent().unwrap_or(&step.path);
        let is_made = match previous.path.as_os_str() == folder.as_os_str() {
            true => previous.makes_folder(),
            false => is_within(&previous.path, folder),
        };
        let is_new = matches!(
            step.op,
            Op::Make(_)
                | Op::Copy {
                    kind: Kind::File,
                    ..
                }
        ) && previous.path < step.path;
        if !(is_made && is_new && step.root == previous.root) {
            return Err(fault(&step.path, "it is out of place in its folder"));
        }
    }
    Ok(())
}

impl Step {
    /// The paths that it uses, with what is there before and after it.
    fn transitions(&self) -> Vec<(&Path, Option<Kind>, Option<Kind>)> {
        let here = |before, after| (&*self.path, before, after);
        match &self.op {
            Op::Make(node) => vec![here(None, Some(node.body.kind()))],
            Op::Replace(kind, node) => vec![here(Some(*kind), Some(node.body.kind()))],
            Op::Delete(kind) => vec![here(Some(*kind), None)],
            Op::Move { from, kind } | Op::Copy { from, kind, .. } => {
                vec![(&**from, Some(*kind), None), here(None, Some(*kind))]
            }
            Op::AddLines(_) | Op::Rewrite(_) => vec![here(Some(Kind::File), Some(Kind::File))],
            Op::SetAccess { kind, .. } => vec![here(Some(*kind), Some(*kind))],
        }
    }

    fn is_plain(&self) -> io::Result<()> {
        for path in [Some(&self.path), self.source()].into_iter().flatten() {
            let bytes = path.as_os_str().as_bytes();
            let mut parts = bytes.split(|&byte| byte == b'/').skip(1);
            if !bytes.starts_with(b"/")
                || bytes.contains(&0)
                || parts.clone().count() > DEEPEST
                || parts.any(|part| matches!(part, b"" | b"." | b".."))
            {
                return Err(fault(path, "it is no plain absolute path, or is too deep"));
            }
        }
        match &self.op {
            Op::Move { from, .. } if from.parent() != self.path.parent() => {
                Err(fault(from, "it would be moved out of its folder"))
            }
            _ => Ok(()),
        }
    }

    fn spares(&self, guarded: &[PathBuf]) -> io::Result<()> {
        // A new folder on the way to them is harmless, but a new link would take them elsewhere.
        let is_new_folder = matches!(self.op, Op::Make(_)) && self.makes_folder();
        for path in [Some(&self.path), self.source()].into_iter().flatten() {
            let touches =
                |own: &PathBuf| path.starts_with(own) || !is_new_folder && own.starts_with(path);
            if guarded.iter().any(touches) {
                return Err(fault(
                    path,
                    "no step may touch lgtmit's own files, or a program that it runs",
                ));
            }
        }
        Ok(())
    }
}
