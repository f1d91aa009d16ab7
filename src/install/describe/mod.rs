//! Tells a plan to those who judge it. The checks and the reviewer get the plan's steps in place
//! of the jail's own account of its final state, so that what they judge is what is applied.

mod aliases;
mod changes;
mod name;
mod tasks;
mod texts;

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use lgtmit_sandbox::trace::FileType;
use lgtmit_sandbox::{Trace, Untrusted};

use super::derive::{Left, Omission, Proposal};
use super::disk::resolved;
use super::plan::{Body, Kind, Op, Owner, Plan, Step, Task, is_systems_code};
use super::receipt::Own;
use crate::facts::planned::{Operation, Planned, PlannedStep, Starter};
use crate::shell::effects::Area;
use aliases::Aliases;
pub use name::default_name;
pub use tasks::planned as planned_task;

/// Spells the machine's paths as a trace does.
#[derive(Clone, Debug)]
pub struct Speller {
    /// As it is named, and with its links resolved.
    homes: [PathBuf; 2],
}

impl Speller {
    pub fn new(home: &Path) -> Self {
        Self {
            homes: [home.to_owned(), resolved(home)],
        }
    }

    pub fn is_start_up(&self, path: &Path) -> bool {
        Area::of(self.spell(path).raw()) == Some(Area::Startup)
    }

    pub fn spell(&self, path: &Path) -> Untrusted {
        let spelled = |path: &Path| Untrusted::from_path(path.as_os_str().as_bytes());
        let is_home = |home: &&PathBuf| home.parent().is_some();
        let mut homes = self.homes.iter().filter(is_home);
        match homes.find_map(|home| path.strip_prefix(home).ok()) {
            Some(rest) if rest.as_os_str().is_empty() => "~".into(),
            Some(rest) => format!("~{}", spelled(&Path::new("/").join(rest)).raw()).into(),
            None => spelled(path),
        }
    }
}

/// A step, with each further name of its path that a check knows.
struct Told {
    step: PlannedStep,
    aliases: Vec<Untrusted>,
    /// Whether a check knows one of its names.
    matters: bool,
    /// Whether all that gives way to it is an earlier version's.
    is_upgrade: bool,
    /// Whether a folder of the user's gives way.
    clears_folder: bool,
    /// What the checks read of it. [`PlannedStep::added`] is the part that is shown.
    text: Option<Untrusted>,
}

/// Returns the plan for its readers, and makes `trace` tell of it.
pub fn describe(
    proposal: &Proposal,
    left: &Left,
    own: &Own,
    trace: &mut Trace,
) -> io::Result<Planned> {
    let Proposal { plan, stage, .. } = proposal;
    let speller = Speller::new(Path::new(&trace.home));
    let aliases = Aliases::new(left, plan);
    let supplies = (!plan.tasks.is_empty()).then(|| supplies(plan, own, &speller));
    let mut told = Vec::with_capacity(plan.steps.len());
    for group in plan.groups() {
        for (index, step) in group.iter().enumerate() {
            let mut planned = planned(step, &speller);
            planned.is_inside = index > 0;
            let names = aliases.of(&step.path).into_iter();
            let mut aliases: Vec<_> = names.map(|it| speller.spell(&it)).collect();
            aliases.retain(|it| *it != planned.path && Area::of(it.raw()).is_some());
            let names = [&planned.path].into_iter().chain(&aliases);
            let areas: Vec<Area> = names.filter_map(|it| Area::of(it.raw())).collect();
            let adds = !matches!(step.op, Op::Delete(_))
                && (planned.file_type != FileType::Directory || step.node().is_none());
            planned.started_by = (areas.iter().copied())
                .find_map(Starter::of)
                .filter(|_| adds);
            told.push(Told {
                text: planned.added.clone(),
                is_upgrade: own.made.contains_key(&*step.path),
                matters: !areas.is_empty(),
                clears_folder: matches!(
                    step.op,
                    Op::Delete(Kind::Folder) | Op::Replace(Kind::Folder, _)
                ),
                step: planned,
                aliases,
            });
        }
    }
    texts::read(&mut told, &plan.steps, stage)?;
    changes::tell(&told, trace);
    tasks::tell(&plan.tasks, &left.user, trace);
    let omitted = |(path, why): &(PathBuf, Omission)| {
        format!("{}: {}", speller.spell(path).raw(), why.in_words()).into()
    };
    Ok(Planned {
        sha256: plan.sha256(),
        steps: told.into_iter().map(|it| it.step).collect(),
        tasks: plan
            .tasks
            .iter()
            .map(|it| planned_task(it, supplies.unwrap_or_default()))
            .collect(),
        omitted: proposal.omissions.iter().map(omitted).collect(),
        ..Planned::default()
    })
}

fn supplies(plan: &Plan, own: &Own, speller: &Speller) -> tasks::Supplies {
    let is_source = |path: &Path| Area::of(speller.spell(path).raw()) == Some(Area::PackageSource);
    let earlier = own
        .made
        .iter()
        .filter(|it| it.1.body != Body::Folder)
        .map(|it| &**it.0);
    let code = || plan.steps.iter().filter(|it| it.supplies_system());
    let links_code = |task: &Task| matches!(task, Task::Alternative { link, .. } if is_systems_code(link.as_ref()));
    let is_new = |step: &Step| matches!(step.op, Op::Make(_)) || own.made.contains_key(&*step.path);
    tasks::Supplies {
        source: (plan.steps.iter().map(|it| &*it.path))
            .chain(earlier.clone())
            .any(is_source),
        code: code().next().is_some()
            || earlier.clone().any(is_systems_code)
            || plan.tasks.iter().any(links_code),
        replacement: !code().all(is_new),
    }
}

/// All that the step itself says.
pub fn planned(step: &Step, speller: &Speller) -> PlannedStep {
    let (op, kind) = match &step.op {
        Op::Make(node) => (Operation::Make, node.body.kind()),
        Op::Replace(_, node) => (Operation::Replace, node.body.kind()),
        Op::Delete(kind) => (Operation::Delete, *kind),
        Op::Move { kind, .. } => (Operation::Move, *kind),
        Op::Copy { kind, .. } => (Operation::Copy, *kind),
        Op::AddLines(_) => (Operation::AddLines, Kind::File),
        Op::Rewrite(_) => (Operation::Rewrite, Kind::File),
        Op::SetAccess { kind, .. } => (Operation::SetAccess, *kind),
    };
    let mut planned = PlannedStep {
        op,
        root: step.root,
        path: speller.spell(&step.path),
        file_type: match kind {
            Kind::File => FileType::File,
            Kind::Folder => FileType::Directory,
            Kind::Link => FileType::Symlink,
        },
        from: step.source().map(|from| speller.spell(from)),
        ..PlannedStep::default()
    };
    match &step.op {
        Op::Make(node) | Op::Replace(_, node) => {
            planned.owner = spelled(&node.owner);
            planned.mode = (kind != Kind::Link).then_some(node.mode);
            match &node.body {
                Body::File(content) => {
                    planned.bytes = Some(content.bytes);
                    planned.sha256 = Some(content.sha256.clone());
                }
                Body::Link(target) => planned.target = Some(speller.spell(target)),
                Body::Folder => {}
            }
        }
        Op::AddLines(lines) => {
            planned.added = Some(Untrusted::from_bytes(&lines.text()));
        }
        Op::Rewrite(content) => planned.bytes = Some(content.bytes),
        Op::SetAccess { mode, owner, .. } => {
            (planned.mode, planned.owner) = (*mode, spelled(owner))
        }
        _ => {}
    }
    planned
}

fn spelled(owner: &Owner) -> Option<Untrusted> {
    let group = owner.group.iter().flat_map(|group| [":", group]);
    let text: String = owner.user.as_deref().into_iter().chain(group).collect();
    (!text.is_empty()).then(|| text.into())
}
