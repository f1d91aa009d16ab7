//! Holds what an install has left against the machine.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::disk::{Entry, Finder, read_all, resolved};
use super::plan::{Body, Node, Task};
use super::receipt::{Own, has_content, is_as_made};
use super::system::{holds, is_indirect};
use super::transaction::LARGEST_EDIT;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Difference {
    Missing,
    Changed,
    Mode,
    /// The lines that were added to it.
    LinesMissing,
    /// What a task brought about no longer holds.
    Undone,
    /// It is not known whether it differs.
    Unreadable,
}

/// For a task, the path is what that did.
pub fn verify(own: &Own) -> Vec<(PathBuf, Difference)> {
    let differences = read_all(&mut Vec::from_iter(&own.made), |(path, node), finder| {
        judge(compare(path, node, finder)).map(|it| (path.to_path_buf(), it))
    });
    let mut found: Vec<_> = differences.into_iter().flatten().collect();

    let mut note = |path: &Path, is_same: io::Result<bool>, difference| {
        found.extend(
            judge(is_same.map(|it| (!it).then_some(difference))).map(|it| (path.to_owned(), it)),
        );
    };
    for (path, lines) in &own.lines {
        let text = Entry::at(&resolved(path)).and_then(|it| it.read(LARGEST_EDIT));
        note(
            path,
            text.map(|it| lines.add_to(&it).1.is_empty()),
            Difference::LinesMissing,
        );
    }
    for (path, content) in &own.rewritten {
        note(path, has_content(path, content), Difference::Changed);
    }
    // Whether a unit runs just now is no part of an install.
    let is_lasting =
        |it: &&Task| !it.is_echo() && !it.is_package() && !matches!(it, Task::Start(_));
    for task in own.tasks.iter().filter(is_lasting) {
        let is_untold = || matches!(task, Task::Enable(unit) if is_indirect(unit));
        note(
            task.in_words().as_ref(),
            holds(task).map(|it| it || is_untold()),
            Difference::Undone,
        );
    }
    found
}

fn compare(path: &Path, node: &Node, finder: &mut Finder) -> io::Result<Option<Difference>> {
    let entry = finder.entry(path)?;
    let status = entry.must_exist()?;
    let has_mode = matches!(node.body, Body::Link(_)) || status.access.mode == node.mode;
    Ok(match is_as_made(&entry, status, &node.body)? {
        false => Some(Difference::Changed),
        true => (!has_mode).then_some(Difference::Mode),
    })
}

fn judge(found: io::Result<Option<Difference>>) -> Option<Difference> {
    found.unwrap_or_else(|error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Some(Difference::Missing),
        _ => Some(Difference::Unreadable),
    })
}
