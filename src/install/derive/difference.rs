//! Cuts a plan that makes a whole install down to what the machine lacks of it.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::Omission;
use super::owners::has_owner;
use super::walk::on_machine;
use crate::install::disk::{Entry, Status, is_denied};
use crate::install::plan::{Body, Kind, Name, Node, Op, Plan, Step};
use crate::install::receipt::{Others, Own, is_as_made};
use crate::install::stage::{Stage, keeps_to};

/// The install that a plan is to take the place of.
#[derive(Debug, Default)]
pub struct Earlier {
    pub own: Own,
    pub others: Others,
    /// Whether files of it that have changed are replaced too. They are then kept as originals.
    pub force: bool,
    /// Whether the user has revealed changes to it, from which the same script can make another result.
    pub shows_changes: bool,
}

impl Earlier {
    /// `spared` paths are not deleted, though the plan lacks them.
    pub(super) fn subtract(
        &self,
        plan: &mut Plan,
        spared: &dyn Fn(&Path) -> bool,
        omissions: &mut Vec<(PathBuf, Omission)>,
    ) -> io::Result<()> {
        let mut steps = self.deletions(plan, spared, omissions);
        let gone = plan.steps.iter().filter_map(|step| match &step.op {
            Op::Move { from, .. } => Some(from.clone()),
            Op::Delete(_) => Some(step.path.clone()),
            _ => None,
        });
        let gone: HashSet<Name> = gone.collect();
        // The last thing that is made or left out with all that it holds.
        let mut whole: Option<(Name, bool)> = None;
        for mut step in std::mem::take(&mut plan.steps) {
            let inside = whole
                .as_ref()
                .filter(|it| step.path.starts_with(&it.0))
                .map(|it| it.1);
            let is_wanted = match (inside, &step.op) {
                (Some(is_made), Op::Make(_) | Op::Copy { .. }) => is_made,
                // The first backup is the one from before the install.
                (_, Op::Copy { .. }) if self.own.covers(&step.path) => {
                    let is_taken = on_machine(&step.path)?.is_some();
                    omissions
                        .extend(is_taken.then(|| (step.path.to_path_buf(), Omission::Recopied)));
                    !is_taken
                }
                (_, Op::Make(node)) => match (
                    self.there(&step.path)?
                        .filter(|_| !gone.contains(&step.path)),
                    &node.body,
                ) {
                    (Some(Kind::Folder), Body::Folder) => {
                        let earlier = self.own.made.get(&*step.path);
                        if earlier.is_none() && is_looser(&step.path, node) {
                            omissions.push((step.path.to_path_buf(), Omission::FoldersAccess));
                        }
                        let earlier = earlier.unwrap_or(node);
                        let mode = Some(node.mode).filter(|it| *it != earlier.mode);
                        let owner = Some(node.owner.clone()).filter(|it| *it != earlier.owner);
                        let (kind, owner) = (Kind::Folder, owner.unwrap_or_default());
                        let differs = mode.is_some() || !owner.is_default();
                        step.op = Op::SetAccess { kind, mode, owner };
                        differs
                    }
                    (there, _) => {
                        let op = self.over(&step.path, there, node.clone(), omissions);
                        whole = Some((step.path.clone(), op.is_some()));
                        op.map(|op| step.op = op).is_some()
                    }
                },
                (_, Op::Replace(..)) => whole.insert((step.path.clone(), true)).1,
                // They are there, or the user has taken them out.
                (_, Op::AddLines(lines)) => {
                    let all = || self.own.lines.iter().chain(&self.own.former_lines);
                    let earlier = || all().filter(|it| it.0 == *step.path);
                    let lines = lines.only(|part| !earlier().any(|it| it.1.has_part(part)));
                    let is_new = !lines.is_empty();
                    step.op = Op::AddLines(lines);
                    is_new
                }
                _ => true,
            };
            steps.extend(is_wanted.then_some(step));
        }
        plan.steps = steps;
        super::succession::subtract(plan, &self.own);
        Ok(())
    }

    /// The step that puts `node` where the machine has `there`, if there is to be one.
    fn over(
        &self,
        path: &Path,
        there: Option<Kind>,
        node: Node,
        omissions: &mut Vec<(PathBuf, Omission)>,
    ) -> Option<Op> {
        let Some(kind) = there else {
            return Some(Op::Make(node));
        };
        let earlier = self.own.made.get(path);
        if kind == node.body.kind() && earlier.is_some_and(|it| is_alike(path, it, &node)) {
            return None;
        }
        let is_free = self.force && earlier.is_some()
            || Entry::at(path).is_ok_and(|it| self.own.holds_whole(&it));
        let why =
            || match earlier.is_some() && is_denied(&Entry::at(path).and_then(|it| it.reader())) {
                true => Omission::Unreadable,
                false => Omission::UsersOwn,
            };
        omissions.extend((!is_free).then(|| (path.to_owned(), why())));
        is_free.then_some(Op::Replace(kind, node))
    }

    /// What the earlier version made, the plan lacks, the user has not changed, and no other install lists.
    fn deletions(
        &self,
        plan: &Plan,
        spared: &dyn Fn(&Path) -> bool,
        omissions: &mut Vec<(PathBuf, Omission)>,
    ) -> Vec<Step> {
        // A folder that is replaced takes all that it holds along.
        let is_made = |it: &&Step| it.makes_folder() && it.clears().is_none();
        let folders = plan.steps.iter().filter(is_made).map(|it| &*it.path);
        let folders: HashSet<&Path> = folders.collect();
        // A folder that only gets a mode or an owner keeps what it holds.
        let touching = (plan.steps.iter()).filter(|it| !matches!(it.op, Op::SetAccess { .. }));
        let touched: HashSet<&Path> = touching.map(|it| &*it.path).collect();
        let is_replaced = |it: &Path| touched.contains(it) && !folders.contains(it);
        let mut steps: Vec<Step> = Vec::new();
        let mut staying: Option<&Path> = None;
        for (path, node) in &self.own.made {
            let is_settled = touched.contains(&**path)
                || path.ancestors().any(is_replaced)
                || spared(path)
                || steps.last().is_some_and(|it| path.starts_with(&it.path))
                || self.own.is_shared(path, &self.others);
            let Some(entry) = (!is_settled).then(|| Entry::at(path).ok()).flatten() else {
                continue;
            };
            if self.own.holds_whole(&entry) {
                let (path, op) = (path.as_path().into(), Op::Delete(node.body.kind()));
                steps.push(Step {
                    path,
                    root: false,
                    op,
                });
            } else if !staying.is_some_and(|it| path.starts_with(it)) {
                staying = Some(path);
                let is_stranded = self.own.below(path).any(|it| self.own.has_additions(it.0));
                omissions.extend(is_stranded.then(|| (path.clone(), Omission::Stranded)));
            }
        }
        steps
    }

    /// What the machine has. Where this user may not look, the receipt says, and root checks.
    fn there(&self, path: &Path) -> io::Result<Option<Kind>> {
        match self.own.made.get(path) {
            Some(node) if is_denied(&path.symlink_metadata()) => Ok(Some(node.body.kind())),
            _ => on_machine(path),
        }
    }

    /// Copies what is unchanged of the install into a jail's `tree`. Returns the files that are
    /// there and are left out.
    pub fn seed(&self, tree: &Path) -> io::Result<Vec<PathBuf>> {
        let stage = Stage::at(tree.into());
        let (mut copied, mut withheld, mut twins) = (Vec::new(), Vec::new(), HashMap::new());
        for (path, node) in &self.own.made {
            let Ok(from) = Entry::at(path) else { continue };
            let Ok(status) = from.must_exist() else {
                continue;
            };
            if !is_as_made(&from, status, &node.body).unwrap_or(false) {
                withheld.push(path.clone());
                continue;
            }
            let place = stage.place_of(path);
            std::fs::create_dir_all(place.parent().unwrap_or(tree))?;
            let to = Entry::at(&place)?;
            match &node.body {
                Body::Folder => drop(to.make_folder()?),
                Body::Link(target) => to.make_link(target)?,
                Body::File(_) => {
                    let file = status.identity();
                    match twins.get(&file) {
                        Some(first) => std::fs::hard_link(first, &place)?,
                        None => drop(io::copy(&mut from.reader()?, &mut to.create()?)?),
                    }
                    twins.extend((status.links > 1).then(|| (file, place.clone())));
                }
            }
            copied.push((place, node, mode_in_jail(node, status)));
        }
        for (place, node, mode) in copied
            .iter()
            .rev()
            .filter(|it| it.1.body.kind() != Kind::Link)
        {
            let to = Entry::at(place)?;
            to.set_modified(node.modified)?;
            to.set_mode(*mode)?;
        }
        Ok(withheld)
    }
}

/// A write keeps the mode that the user has given a file. It must not fail for that, though, as the
/// script would then run as if nothing were installed.
fn mode_in_jail(earlier: &Node, now: Status) -> u32 {
    match earlier.body {
        Body::File(_) => now.access.mode & (earlier.mode | 0o777) | earlier.mode & 0o200,
        _ => earlier.mode,
    }
}

/// A script may have gone by such a file for what it wrote elsewhere.
pub(super) fn note_withheld(
    plan: &Plan,
    withheld: &[PathBuf],
    omissions: &mut Vec<(PathBuf, Omission)>,
) {
    let cleared = plan.steps.iter().filter_map(|it| it.clears());
    let mut named: HashSet<PathBuf> = cleared.map(|it| it.to_path_buf()).collect();
    named.extend(omissions.iter().map(|it| it.0.clone()));
    let unnamed = withheld
        .iter()
        .filter(|it| !plan.is_empty() && !named.contains(*it));
    omissions.extend(unnamed.map(|it| (it.clone(), Omission::Withheld)));
}

/// Whether the machine's folder has another owner than `node` names, or a permission that it lacks.
fn is_looser(folder: &Path, node: &Node) -> bool {
    let now = Entry::at(folder).and_then(|it| it.must_exist());
    now.is_ok_and(|it| !keeps_to(it.access, node.mode | 0o7000, &node.owner))
}

fn is_alike(path: &Path, earlier: &Node, node: &Node) -> bool {
    let is_same = match (&earlier.body, &node.body) {
        (Body::File(one), Body::File(other)) => one.sha256 == other.sha256,
        (one, other) => one == other,
    };
    // A receipt names no owner that its half gives anyway.
    let is_met =
        || node.owner.clone().or(&earlier.owner) == node.owner && has_owner(path, &node.owner);
    let has_mode = |it: std::fs::Metadata| mode_in_jail(earlier, it.into()) == node.mode;
    is_same
        && (earlier.mode == node.mode || path.symlink_metadata().is_ok_and(has_mode))
        && (earlier.owner == node.owner || is_met())
}
