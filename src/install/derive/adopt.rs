//! Fits a saved plan to this machine.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use super::{Earlier, Omission, Proposal};
use crate::install::describe::Speller;
use crate::install::disk::{fault, resolved};
use crate::install::plan::Plan;
use crate::install::stage::Stage;

/// For a plan that was made on another machine, which may have lacked folders that this one has.
pub fn adopt(mut plan: Plan, stage: Stage, guarded: &[PathBuf]) -> io::Result<Proposal> {
    let home = std::env::home_dir().unwrap_or_default();
    let speller = Speller::new(&home);
    for step in &plan.steps {
        let beside = step.path.parent().unwrap_or(&step.path);
        let is_backup = |from: &Path| {
            let is_start_up = speller.is_start_up(from)
                || links_to(from, &home).any(|it| speller.is_start_up(&it));
            is_start_up && speller.spell(&step.path).raw().starts_with("~/.")
                || links_to(from, beside).next().is_some()
        };
        if let Some(from) = step
            .source()
            .filter(|it| it.parent() != step.path.parent() && !is_backup(it))
        {
            return Err(fault(from, "it would be copied out of its folder"));
        }
    }
    // Their owners were decided when the plan was made.
    let roots = plan
        .steps
        .iter()
        .filter(|it| it.root && it.node().is_some());
    let roots: HashSet<PathBuf> = roots.map(|it| it.path.to_path_buf()).collect();
    let mut omissions = Vec::new();
    Earlier::default().subtract(&mut plan, &|_| true, &mut omissions)?;
    match omissions.iter().find(|it| it.1 != Omission::FoldersAccess) {
        Some((path, _)) => Err(fault(path, "the plan makes it, and it is there already")),
        None => Proposal::of_this_user(plan, stage, &|it| roots.contains(it), omissions, guarded),
    }
}

fn links_to(file: &Path, folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let leads_there = move |it: &PathBuf| it.is_symlink() && resolved(it) == file;
    entries.map(|it| it.path()).filter(leads_there)
}
