//! The tasks of an upgrade: those that are new, those that are due again, and the earlier
//! version's that have to go. The jail has no units, cron lines or alternatives of that version.

use std::path::Path;

use crate::install::plan::{Op, Plan, Task, Unit};
use crate::install::receipt::Own;
use crate::install::system::holds;

/// The steps are those that differ already.
pub fn subtract(plan: &mut Plan, own: &Own) {
    let wanted = std::mem::take(&mut plan.tasks);
    let is_new = |task: &Task| !own.tasks.contains(task);
    if plan.steps.is_empty() && !wanted.iter().any(|it| is_new(it) && !it.is_echo()) {
        return;
    }
    let deletions = plan
        .steps
        .iter()
        .filter(|it| matches!(it.op, Op::Delete(_)));
    let deleted = Vec::from_iter(deletions.map(|it| &*it.path));
    let goes = |path: &Path| deleted.iter().any(|it| path.starts_with(it));
    let is_made =
        |unit: &Unit| (plan.steps.iter()).any(|it| it.node().is_some() && unit.is_in(&it.path));
    let ends = |unit: &Unit| {
        own.has_file_of(unit) && own.files_of(unit).all(|it| goes(it)) && !is_made(unit)
    };
    // What the script merely lacks stays: it may have skipped that for a file that it found.
    let outdated = own.tasks.iter().rev().flat_map(|old| match old {
        _ if wanted.contains(old) => Vec::new(),
        Task::Cron { lines: had, .. } => {
            let replaces = |it: &Task| {
                matches!(it, Task::Cron { lines, .. }
                    if it.is_about_same(old) && !lines.parts().all(|part| part.is_empty() || had.holds(part)))
            };
            Vec::from_iter(wanted.iter().any(replaces).then(|| old.clone()))
        }
        Task::Start(unit) if ends(unit) => vec![old.clone()],
        Task::Enable(unit) if ends(unit) => vec![Task::Start(unit.clone()), old.clone()],
        Task::Alternative { path, .. } if goes(path.as_ref()) => vec![old.clone()],
        _ => Vec::new(),
    });
    let mut tasks = Vec::new();
    for task in outdated.map(|old| Task::Retire(old.into())) {
        if !wanted.contains(&task) && !tasks.contains(&task) {
            tasks.push(task);
        }
    }
    let is_due = |task: &Task| match task {
        // As a unit that does its work and ends.
        Task::Start(_) if !holds(task).unwrap_or(true) => true,
        Task::Packages { .. } => true,
        _ => {
            let is_retired = |it: &Task| matches!(it, Task::Retire(old) if old.is_about_same(task));
            is_new(task) || task.is_echo() || tasks.iter().any(is_retired)
        }
    };
    let due = Vec::from_iter(wanted.iter().filter(|it| is_due(it)).cloned());
    plan.tasks = [tasks, due].concat();
}
