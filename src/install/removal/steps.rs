//! Which of a receipt's steps are to be undone, and as what.

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Work;
use crate::facts::whose::is_drop_in;
use crate::install::describe::Speller;
use crate::install::disk::Entry;
use crate::install::plan::{
    Body, Bytes, Kind, Lines, Name, Node, Op, Plan, Step, Task, line_starts,
};
use crate::install::receipt::Receipt;
use crate::source::script::sha256_hex;

/// Each line's start in a start-up file costs a hash.
const LARGEST_SEARCH: u64 = 256 << 10;

/// Where the versions that are gone had taken an earlier one's files away, and which of its tasks
/// they had taken back. What is there now is not the install's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Superseded {
    paths: HashSet<Name>,
    tasks: Vec<Task>,
}

impl Superseded {
    /// By one half of a receipt.
    pub fn by(receipt: &Receipt) -> Self {
        // What is left of a receipt still has the notes of the steps that it has undone.
        let undo = receipt.undo_by_path();
        let paths = receipt.plan.steps.iter().map(|it| &it.path);
        let earlier = paths.filter(|path| undo.get(path).is_some_and(|it| it.is_earlier));
        Self {
            paths: earlier.cloned().collect(),
            tasks: receipt.plan.retired().cloned().collect(),
        }
    }

    pub fn has_retired(&self, task: &Task) -> bool {
        self.tasks.iter().any(|it| it.is_about_same(task))
    }

    /// Leaves out where undoing `plan` brings older things back.
    pub fn without_originals_of(mut self, plan: &Plan) -> Self {
        let back =
            HashSet::<&Path>::from_iter(plan.steps.iter().filter_map(Step::clears).map(|it| &**it));
        self.paths
            .retain(|path| !path.ancestors().any(|it| back.contains(it)));
        self
    }

    pub fn add(&mut self, more: Self) {
        self.paths.extend(more.paths);
        self.tasks.extend(more.tasks);
    }
}

/// The user takes it for theirs, whoever made it. A file in a folder such as `profile.d` is its
/// maker's alone.
pub fn is_users_start_up(path: &Path, speller: &Speller) -> bool {
    speller.is_start_up(path) && !is_drop_in(speller.spell(path).raw())
}

impl Work<'_> {
    pub(super) fn steps_to_undo(&self, receipt: &Receipt, superseded: &Superseded) -> Vec<Step> {
        let superseded: HashSet<&Path> = superseded.paths.iter().map(|it| &**it).collect();
        let mut steps = Vec::new();
        for step in &receipt.plan.steps {
            let wants_original = self.how.to_earlier || !self.undo_of(step).is_earlier;
            let wants_removal =
                superseded.is_empty() || !step.path.ancestors().any(|it| superseded.contains(it));
            let op = match (&step.op, wants_removal, wants_original) {
                (Op::Replace(_, node), true, false) => Op::Make(node.clone()),
                (Op::Replace(kind, _), false, true) => Op::Delete(*kind),
                (Op::Replace(..) | Op::Delete(_), _, false) => continue,
                (Op::Make(_) | Op::Copy { .. }, false, _) => continue,
                (op, ..) => op.clone(),
            };
            let path = step.path.clone();
            let op = self.as_lines(&path, &op).unwrap_or(op);
            steps.push(Step { op, path, ..*step });
        }
        steps
    }

    /// A start-up file that was made, as the lines of it, where the user has written around those.
    fn as_lines(&self, path: &Path, op: &Op) -> Option<Op> {
        let Op::Make(Node {
            body: Body::File(made),
            ..
        }) = op
        else {
            return None;
        };
        // A later install's lines are not the user's.
        (is_users_start_up(path, self.speller) && self.others.need(path).is_none()).then_some(())?;
        let file = Entry::at(path).ok()?;
        let status = file.must_exist().ok()?;
        (status.kind == Some(Kind::File) && status.bytes > made.bytes).then_some(())?;
        let text = file.read(LARGEST_SEARCH).ok()?;
        let mut parts =
            line_starts(&text).map_while(|start| text[start..].get(..made.bytes as usize));
        let part = parts.find(|it| sha256_hex(it) == made.sha256)?;
        Some(Op::AddLines(Lines {
            before: Bytes(part.to_vec()),
            ..Lines::default()
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shells_own_file_is_the_users_and_a_drop_in_is_not() {
        let speller = Speller::new("/home/ada".as_ref());
        for (path, is_users) in [
            ("/home/ada/.zshrc", true),
            ("/etc/zsh/zshrc", true),
            ("/etc/fish/config.fish", true),
            ("/etc/profile.d/widget.sh", false),
            ("/home/ada/.config/fish/functions/widget.fish", false),
            ("/home/ada/.widget/env", false),
        ] {
            assert_eq!(
                is_users_start_up(path.as_ref(), &speller),
                is_users,
                "{path}"
            );
        }
    }
}
