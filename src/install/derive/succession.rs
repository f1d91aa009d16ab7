//! The tasks of an upgrade: those that are new, those that are due again, and the earlier
//! version's that have to go. The jail has no units, cron lines or alternatives of that version.

use std::path::Path;

use crate::install::plan::{Op, Plan, Task, Unit};
use crate::install::receipt::Own;
use crate::install::system::{are_namesakes, has_crashed, holds, lacking};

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
    let is_outdated = |old: &&Task| match old {
        _ if wanted.contains(old) => false,
        Task::Cron { .. } => wanted.iter().any(|it| has_other_jobs(it, old)),
        Task::Start(unit) | Task::Enable(unit) => ends(unit),
        Task::Alternative { path, .. } => goes(path.as_ref()),
        _ => false,
    };
    let mut tasks = Vec::new();
    for old in own.tasks.iter().rev().filter(is_outdated) {
        let task = Task::Retire(old.clone().into());
        tasks.extend(Some(task).filter(|it| !tasks.contains(it)));
    }
    let is_due = |task: &Task| match task {
        Task::Start(unit) if has_crashed(unit) => true,
        // It may do its work and end. One that is enabled too, the user has turned off.
        Task::Start(unit)
            if !own.tasks.contains(&Task::Enable(unit.clone())) && !holds(task).unwrap_or(true) =>
        {
            true
        }
        // Its new file may ask for other links. One that the user disabled stays so.
        Task::Enable(unit) if is_made(unit) && holds(task).unwrap_or(false) => true,
        Task::Packages { .. } => true,
        _ => {
            let is_retired = |it: &Task| matches!(it, Task::Retire(old) if old.is_about_same(task));
            is_new(task) || task.is_echo() || tasks.iter().any(is_retired)
        }
    };
    let due = Vec::from_iter(wanted.iter().filter(|it| is_due(it)).cloned());
    plan.tasks = [tasks, due].concat();
}

/// Whether nothing takes the place of what `plan` deletes of the install `name`. A package that the
/// script merely needs does not.
pub fn only_deletes(plan: &Plan, own: &Own, name: &str) -> bool {
    let is_successor = |task: &Task| match task {
        Task::LocalPackage(..) => !own.tasks.contains(task),
        _ => lacking(task).iter().any(|it| are_namesakes(it, name)),
    };
    plan.steps.iter().all(|it| matches!(it.op, Op::Delete(_)))
        && !plan.tasks.iter().any(is_successor)
}

/// Whether `new` adds lines to the table of `old` which that lacks.
fn has_other_jobs(new: &Task, old: &Task) -> bool {
    let (Task::Cron { lines, .. }, Task::Cron { lines: had, .. }) = (new, old) else {
        return false;
    };
    new.is_about_same(old) && lines.parts().any(|it| !it.is_empty() && !had.holds(it))
}
