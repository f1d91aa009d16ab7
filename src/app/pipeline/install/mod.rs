//! `lgtmit install`: fetch, check the text, run, plan, check, review, ask, apply.

mod apply;
mod decide;
mod dummies;
mod obstacle;
mod packages;
mod recipe;
mod run;
mod saved;
mod upgrade;

use std::path::Path;

use lgtmit_sandbox::{Trace, Untrusted};

use super::Job;
use crate::app::cli::{Change, Cli, Planning};
use crate::app::manage;
use crate::app::supervisor::Worker;
use crate::checks::Policy;
use crate::checks::evidence::Evidence;
use crate::facts::Machine;
use crate::facts::planned::{Operation, Planned, PlannedStep, Starter};
use crate::install::derive::{Earlier, Left, Proposal};
use crate::install::describe::{default_name, describe};
use crate::install::receipt::{About, Key};
use crate::install::{Installs, Syncing, Workspace};
use crate::report::output::Answer;
use crate::report::status::Status;
use crate::shell::Reading;
use crate::shell::effects::Area;
use crate::source::failure::Failure;
use crate::source::interpreter::Outlet;
use crate::source::script::{Invocation, Script};
use run::{Ran, Runner};

/// What is to become of a plan.
#[derive(Default)]
struct Wish<'a> {
    name: Option<&'a str>,
    save: Option<&'a Path>,
    planning: Planning,
    /// For an upgrade, the newest receipt of the install. `earlier` is all that they list.
    installed: Option<About>,
    earlier: Earlier,
}

/// The exit status, and what goes to stdout.
type Ending = (u8, String);

pub fn run(cli: &Cli, worker: &Worker, status: &Status) -> Result<Answer, Failure> {
    let job = || Job::new(cli, worker, status);
    let (code, text) = match cli.change().expect("the mode is that of a change") {
        Change::Install(it) => {
            let mut planning = it.planning.clone();
            planning.plan_only |= it.save.is_some();
            let (name, save) = (it.name.as_deref(), it.save.as_deref());
            job()?.install(Wish {
                name,
                save,
                planning,
                ..Wish::default()
            })?
        }
        Change::Upgrade(it) => upgrade::run(cli, it, worker, status)?,
        Change::Apply(it) => job()?.apply_saved(it)?,
        Change::Rollback(it) => (manage::rollback(it, status)?, String::new()),
        Change::Uninstall(it) => (manage::uninstall(it, status)?, String::new()),
    };
    Ok(Answer::text(text, code))
}

impl Job<'_> {
    /// Fails early for what would fail at the end. The lock is let go while the script runs and
    /// the user reads.
    fn workspace(&self, wish: &Wish) -> Result<Workspace, Failure> {
        if let Some(Err(rule)) = wish.name.map(Key::check_name) {
            return Err(Failure::new(rule, "choose another --name"));
        }
        if let Some(path) = wish.save.filter(|it| it.symlink_metadata().is_ok()) {
            return Err(Failure::new(
                format!("{} exists already", path.display()),
                "remove it, or give --save another name",
            ));
        }
        let installs = manage::open(self.status)?;
        if let Some(name) = wish.name.filter(|_| !wish.planning.plan_only) {
            require_as_found(&installs, name, wish)?;
        }
        Workspace::new(&installs.store).map_err(manage::failed)
    }

    fn install(&self, wish: Wish) -> Result<Ending, Failure> {
        let workspace = self.workspace(&wish)?;
        let script = self.fetch_script()?;
        let launch = self.choose_interpreter(&script, &Outlet::Other)?;
        let (invocation, reading, _) = self.prepare(&script, &launch);

        // Until there is a plan, a download is no unseen code: it will run in the jail.
        let lenient = Policy {
            refuse_unseen_code: false,
            ..self.settings.policy.clone()
        };
        let nothing = Machine::default();
        let text = Evidence::with_reading(
            script,
            invocation,
            reading.clone(),
            None,
            nothing,
            None,
            &lenient,
        );
        if text.assessment.blocking().next().is_some() {
            self.status.say("Its text is refused, so it was not run");
            return Ok(self.refuse_unreviewed(&text, None));
        }

        let Evidence {
            script, invocation, ..
        } = text;
        let runner = Runner::new(self, &script, &launch, invocation, &workspace, &wish)?;
        let Ran {
            mut trace,
            invocation,
            made,
        } = match &wish.installed {
            Some(installed) => upgrade::over(&runner, installed, &wish)?,
            None => runner.run_for_plan(false)?,
        };
        // The downloads go with it, and are never synced.
        drop(runner);
        let described = made.and_then(|(mut proposal, left)| {
            self.read_packages(&proposal, &workspace, &mut trace)?;
            let syncing = wish.begin_sync(&proposal, &workspace)?;
            let plan = wish.describe(&mut proposal, &left, &mut trace)?;
            Ok((proposal, plan, syncing))
        });
        match described {
            Ok((proposal, mut plan, syncing)) => {
                let text = crate::shell::decode(script.bytes());
                let usual = || default_name(&plan, &text, script.source().raw());
                plan.name = wish.name.map_or_else(usual, str::to_owned);
                plan.news = (wish.installed.as_ref())
                    .map(|it| upgrade::news(it, &wish.earlier.own, &plan, &trace));
                let evidence = self.evidence(script, invocation, reading, trace, plan, &wish);
                Ok(self.decide(&wish, proposal, syncing, evidence))
            }
            Err(no_plan) => {
                trace.gaps.push(obstacle::gap());
                let evidence = Evidence::new(script, invocation, Some(trace), &lenient);
                Ok(self.without_plan(&evidence, &no_plan))
            }
        }
    }

    fn evidence(
        &self,
        script: Script,
        invocation: Invocation,
        reading: Reading,
        trace: Trace,
        plan: Planned,
        wish: &Wish,
    ) -> Evidence {
        let mut machine = Machine::survey(&trace);
        machine.forget(upgrade::spelled_as_own(&wish.earlier.own));
        let policy = &self.settings.policy;
        Evidence::with_reading(
            script,
            invocation,
            reading,
            Some(trace),
            machine,
            Some(plan),
            policy,
        )
    }
}

impl Wish<'_> {
    /// Only for files that may be applied.
    fn begin_sync(&self, proposal: &Proposal, workspace: &Workspace) -> std::io::Result<Syncing> {
        match self.planning.plan_only || proposal.plan.is_empty() {
            true => Ok(Syncing::default()),
            false => workspace.begin_sync(),
        }
    }

    fn describe(
        &self,
        proposal: &mut Proposal,
        left: &Left,
        trace: &mut Trace,
    ) -> std::io::Result<Planned> {
        let own = &self.earlier.own;
        if self.planning.keep_start_up {
            let whole = describe(
                proposal,
                left,
                own,
                &mut Trace {
                    home: trace.home.clone(),
                    ..Trace::default()
                },
            )?;
            proposal.leave_alone(&start_up_edits(&whole));
        }
        describe(proposal, left, own, trace)
    }
}

/// The indices of the steps that make, change, move or delete a start-up file, or back one up.
fn start_up_edits(plan: &Planned) -> Vec<usize> {
    let is_leaf = |index: usize| {
        let (step, next) = (&plan.steps[index], plan.steps.get(index + 1));
        step.is_inside || next.is_none_or(|it| !it.is_inside)
    };
    let is_start_up = |path: &Untrusted| Area::of(path.raw()) == Some(Area::Startup);
    let backups = plan
        .steps
        .iter()
        .filter(|it| it.from.as_ref().is_some_and(is_start_up));
    let backups = Vec::from_iter(backups.map(|it| &it.path));
    let is_edit = |step: &PlannedStep| {
        step.started_by == Some(Starter::Shell)
            || backups.contains(&&step.path)
            || step.op == Operation::Delete && is_start_up(&step.path)
    };
    Vec::from_iter(
        (0..plan.steps.len()).filter(|&index| is_edit(&plan.steps[index]) && is_leaf(index)),
    )
}

/// Fails unless the name is free, or for an upgrade, still that of the version which was read.
fn require_as_found(installs: &Installs, name: &str, wish: &Wish) -> Result<(), Failure> {
    let newest = manage::newest(installs, Some(name))?.pop();
    let live = newest
        .map(|it| it.1.ok())
        .filter(|it| !it.as_ref().is_some_and(|it| it.removed));
    match (live, &wish.installed) {
        (None, None) => Ok(()),
        (Some(Some(now)), Some(then)) if now == *then => Ok(()),
        (_, Some(_)) => Err(Failure::new(
            format!("{name} was changed in the meantime"),
            "try again",
        )),
        (_, None) => Err(Failure::new(
            format!("{name} is installed already"),
            format!("run `lgtmit upgrade {name}`, or choose another --name"),
        )),
    }
}
