//! The tasks of an upgrade: those that are new, those that are due again, and the earlier
//! version's that have to go. The jail has no units, cron lines or alternatives of that version.

use std::path::Path;

use crate::install::plan::{Op, Plan, Task};
use crate::install::receipt::Own;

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
    // One that the script merely lacks stays: it may have skipped that for a file that it found.
    let is_outdated = |old: &&Task| match old {
        _ if wanted.contains(old) => false,
        Task::Cron { .. } => wanted.iter().any(|it| it.is_about_same(old)),
        Task::Enable(unit) | Task::Start(unit) => own.files_of(unit).any(|it| goes(it)),
        Task::Alternative { path, .. } => goes(path.as_ref()),
        _ => false,
    };
    let outdated = own.tasks.iter().rev().filter(is_outdated);
    let mut tasks = Vec::new();
    for task in outdated.map(|old| Task::Retire(old.clone().into())) {
        if !wanted.contains(&task) && !tasks.contains(&task) {
            tasks.push(task);
        }
    }
    for task in &wanted {
        match task {
            // `is-active && stop` found nothing to stop, and the old program would run on.
            Task::Start(unit) if !is_new(task) && !plan.steps.is_empty() => {
                let restart = Task::Restart(unit.clone());
                tasks.extend(Some(restart).filter(|it| !wanted.contains(it)));
            }
            Task::Packages { .. } => {}
            _ if is_new(task) || task.is_echo() => {}
            _ => continue,
        }
        tasks.push(task.clone());
    }
    plan.tasks = tasks;
}
