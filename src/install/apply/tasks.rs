//! Does a plan's tasks, and says what of each the install must one day take back.

use std::cell::LazyCell;
use std::io;

use crate::install::disk::Entry;
use crate::install::plan::{Body, Op, Plan, Task};
use crate::install::receipt::{Others, Own, is_as_made};
use crate::install::remark::{Remark, Why};
use crate::install::system::{Done, settings_files, table};
use crate::install::transaction::Transaction;

/// The group that the task uses, if another install made it. It goes with the last of the two.
pub fn shared_group(task: &Task, others: &Others) -> Option<Done> {
    let group = Task::Group(match task {
        Task::Account { name, group, .. } => group.as_ref().unwrap_or(name).clone(),
        Task::Join { group, .. } => group.clone(),
        _ => return None,
    });
    others.about_same(&group).next().cloned()
}

/// What held already is not ours to take back, unless another install made it so.
pub fn make(
    task: &Task,
    transaction: &mut Transaction,
    own: &Own,
    others: &Others,
) -> io::Result<Option<Done>> {
    if let Task::Cron { user, lines } = task {
        let lines = lines.add_among(&table(user)?, others.cron_lines(task)).1;
        transaction.make_way_for(task, others.cron_lines(task))?;
        transaction.make(task)?;
        let user = user.clone();
        return Ok((!lines.is_empty()).then(|| Done::of(&Task::Cron { user, lines })));
    }
    // The version that first started it stays the one to stop it.
    if (task.unit_to_run()).is_some_and(|it| own.tasks.contains(&Task::Start(it.clone())))
        && let Some(done) = transaction.revive(task)?
    {
        return Ok(Some(done));
    }
    // What the user has disabled of an earlier version stays so.
    if matches!(task, Task::Enable(_))
        && own.tasks.contains(task)
        && (own.done.iter()).any(|it| it.task == *task && !it.has_all_its_links())
    {
        return Ok(None);
    }
    let mut made = transaction.make(task)?;
    if let Some(done) = &mut made {
        others.about_same(task).for_each(|it| done.share_links(it));
    }
    // The former shell may go with the install that set it.
    if let (Task::Shell { .. }, Some(Done { before, .. })) = (task, &mut made) {
        let set_it = |it: &&Done| matches!(&it.task, Task::Shell { shell, .. } if before.first() == Some(shell));
        let own = own
            .done
            .iter()
            .rev()
            .filter(|it| it.task.is_about_same(task));
        let setter = own.chain(others.about_same(task)).find(set_it);
        before.extend(setter.into_iter().flat_map(|it| it.before.clone()));
    }
    Ok(made.or_else(|| others.have_done(task).map(|it| it.0.clone())))
}

/// Only what this store's receipts of the install have done, and no other install needs.
pub fn retire(
    old: &Task,
    transaction: &mut Transaction,
    own: &Own,
    others: &Others,
) -> io::Result<Vec<Done>> {
    let mut all = Vec::new();
    for done in own
        .done
        .iter()
        .rev()
        .filter(|it| it.task.is_about_same(old))
    {
        // A rollback starts no unit that had been stopped.
        if done.has_traces()? {
            let held = done.as_far_as_it_holds()?;
            let task = Task::Retire(held.task.clone().into());
            all.push(held.for_task(task));
            if others.have_done(&done.task).is_none() {
                transaction.unmake(done, &others.cron_lines(old))?;
            }
        }
    }
    Ok(all)
}

/// The plan's files that its packages, which came after them, have too.
pub fn met_by_packages(plan: &Plan) -> Vec<Remark> {
    let settings = LazyCell::new(|| settings_files(&plan.tasks));
    let met = plan.steps.iter().filter_map(|step| {
        let body = &step.node().filter(|it| it.body != Body::Folder)?.body;
        let is_same = Entry::at(&step.path).and_then(|it| is_as_made(&it, it.must_exist()?, body));
        let why = match (is_same, &step.op) {
            (Ok(true), Op::Make(_)) => Why::Shadows(settings.get(&*step.path)?.clone()),
            (Ok(true), _) => return None,
            _ => Why::Overwritten,
        };
        Some(Remark::new(&step.path, why))
    });
    met.collect()
}
