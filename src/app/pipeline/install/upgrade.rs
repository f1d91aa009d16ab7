//! `lgtmit upgrade`: an install whose plan has only what differs from the installed version.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use lgtmit_sandbox::{Trace, Untrusted};

use super::obstacle::NoPlan;
use super::run::{Ran, Runner};
use super::{Ending, Job, Wish, recipe};
use crate::app::cli::{Change, Cli, Tool, Upgrade};
use crate::app::config::expand_home;
use crate::app::manage::{self, NOT_DONE};
use crate::app::supervisor::Worker;
use crate::facts::planned::{Operation, Planned, TaskKind};
use crate::install::derive::{Earlier, only_deletes};
use crate::install::plan::Plan;
use crate::install::receipt::{About, Own};
use crate::report::status::Status;
use crate::shell::effects::path::is_under;
use crate::source::failure::Failure;
use crate::source::script::{Invocation, Script, sha256_hex};

/// With `--all`, the gravest status counts, and each report is a line of its own.
pub fn run(cli: &Cli, wish: &Upgrade, worker: &Worker, status: &Status) -> Result<Ending, Failure> {
    if let Some(name) = &wish.name {
        return one(cli, wish, name, worker, status);
    }
    let all = manage::newest(&manage::open(status)?, None)?;
    let (mut gravest, mut reports) = (0, String::new());
    let start = std::env::current_dir().map_err(manage::failed)?;
    for (key, _) in all
        .iter()
        .filter(|it| !it.1.as_ref().is_ok_and(|it| it.removed))
    {
        status.say(&format!("Upgrading {}", key.name()));
        let ending =
            one(cli, wish, key.name(), worker, status).inspect_err(|it| status.failure(it));
        let (code, report) = ending.unwrap_or((NOT_DONE, String::new()));
        (gravest, reports) = (gravest.max(code), reports + &report);
        // An upgrade may have removed it.
        std::env::set_current_dir(&start)
            .or_else(|_| std::env::set_current_dir(std::env::home_dir().unwrap_or_default()))
            .map_err(manage::failed)?;
    }
    if all.is_empty() {
        status.say("Nothing is installed");
    }
    Ok((gravest, reports))
}

fn one(
    cli: &Cli,
    wish: &Upgrade,
    name: &str,
    worker: &Worker,
    status: &Status,
) -> Result<Ending, Failure> {
    let (about, mut own, others) = {
        let installs = manage::open(status)?;
        let (_, about) = manage::installed(&installs, name)?;
        let own = installs
            .store
            .own(name, &about.family)
            .map_err(manage::damaged)?;
        let others = installs.store.others(&about.family);
        (about, own, others.map_err(manage::failed)?)
    };
    let mut common = recipe::complete(cli.common.clone(), about.recipe.clone()).ok_or_else(|| {
        Failure::new(
            format!("the receipt of {name} keeps no source: that held a secret, or was a pipe or a saved plan"),
            format!("give it again, with its options: lgtmit upgrade {name} URL"),
        )
    })?;
    let absolute = common.file.iter().map(|it| {
        if it.as_os_str() == "-" {
            Ok(it.clone())
        } else {
            std::path::absolute(it)
        }
    });
    common.file = absolute
        .collect::<io::Result<Vec<PathBuf>>>()
        .map_err(manage::failed)?;
    let tool = Some(Tool::Change(Change::Upgrade(wish.clone().into())));
    let cli = Cli {
        common,
        tool,
        ..Cli::default()
    };
    let job = Job::new(&cli, worker, status)?;
    // A script may install into its working folder. If that is gone, this one will do.
    let _ = about.recipe.folder.as_ref().map(std::env::set_current_dir);

    let mut planning = wish.planning.clone();
    planning.keep_start_up |= about.recipe.keep_start_up;
    own.disown_ways_to((job.settings.machine.usual.iter()).map(|it| expand_home(it.as_ref())));
    let listed = own.made.len();
    (job.settings.reveal.iter()).for_each(|it| own.disown_changes_at(&expand_home(it)));
    let earlier = Earlier {
        shows_changes: own.made.len() < listed,
        own,
        others,
        force: wish.force,
    };
    job.install(Wish {
        name: Some(name),
        save: None,
        planning,
        installed: Some(about),
        earlier,
    })
}

/// All that decides what a script leaves, beside the machine and the clock.
pub fn inputs(script: &Script, invocation: &Invocation, trace: &Trace) -> String {
    let fetched = trace
        .downloads
        .iter()
        .filter(|it| !it.url.raw().starts_with("file:"));
    let downloads: BTreeSet<&str> = fetched.map(|it| &*it.sha256).collect();
    let all = serde_json::json!([script.sha256(), invocation.argv, invocation.env, downloads]);
    sha256_hex(all.to_string().as_bytes())
}

/// Runs the script over the installed files. Some refuse that, with or without an error, and are
/// then run as if those were absent.
pub fn over(runner: &Runner, installed: &About, wish: &Wish) -> Result<Ran, Failure> {
    let (earlier, name) = (&wish.earlier, wish.name.unwrap_or_default());
    // Times and random names would make each run differ from the last.
    let is_repeat = |ran: &Ran| {
        !earlier.force
            && ran.made.is_ok()
            && inputs(runner.script, &ran.invocation, &ran.trace) == installed.inputs
    };
    let is_own = spelled_as_own(&earlier.own);
    let has_written = |trace: &Trace| {
        trace
            .files
            .iter()
            .any(|it| it.alters_content() && is_own(it.path.raw()))
    };
    let mut ran = runner.run_for_plan(true)?;
    let has_refused = match &ran.made {
        Ok((proposal, _)) => {
            proposal.plan.is_empty() && !is_repeat(&ran) && !has_written(&ran.trace)
        }
        Err(no_plan) => matches!(no_plan, NoPlan::Failed(_)),
    };
    if has_refused {
        runner
            .job
            .status
            .say("It does nothing over the installed version. Running it as if that were absent");
        let anew = runner.run_for_plan(false)?;
        // It may go by a package or a program that the jail cannot hide.
        if !has_written(&anew.trace)
            && let Ok((proposal, _)) = &anew.made
            && only_deletes(&proposal.plan, &earlier.own, name)
        {
            runner.job.status.say("It does nothing then either");
        } else {
            ran = anew;
        }
    }
    // As if absent, it has not carried a revealed change over.
    if is_repeat(&ran)
        && (has_refused || !earlier.shows_changes)
        && !runner.has_passed_on_answers()
        && let Ok((proposal, _)) = &mut ran.made
    {
        proposal.plan = Plan::default();
        proposal.omissions.clear();
    }
    Ok(ran)
}

/// Tells whether a path, as a trace spells it, lies in what the install made.
pub fn spelled_as_own(own: &Own) -> impl Fn(&str) -> bool {
    let speller = manage::speller();
    let tops = Vec::from_iter(own.tops().iter().map(|it| speller.spell(it)));
    move |path| tops.iter().any(|top| is_under(path, top.raw()))
}

pub fn hosts(trace: &Trace) -> BTreeSet<String> {
    trace
        .connections
        .iter()
        .map(|it| it.host.raw().to_owned())
        .collect()
}

/// What this version does that the installed one did not.
pub fn news(installed: &About, own: &Own, plan: &Planned, trace: &Trace) -> Vec<Untrusted> {
    let is_own = spelled_as_own(own);
    let known = Vec::from_iter(own.tasks.iter().map(|it| it.in_words()));
    let tasks = plan.tasks.iter().filter(|it| {
        it.op != TaskKind::Refresh && !known.iter().any(|known| known == it.summary.raw())
    });
    let files = plan.steps.iter().filter(|it| match it.started_by {
        Some(_) => it.op != Operation::Replace || !is_own(it.path.raw()),
        None => !it.is_inside && !is_own(it.path.raw()),
    });
    let hosts = hosts(trace)
        .into_iter()
        .filter(|it| !installed.hosts.contains(it));
    let root = (plan.needs_root() && !installed.needed_root).then(|| "needs root".to_owned());
    let news = root
        .into_iter()
        .chain(tasks.map(|it| it.summary.raw().to_owned()));
    let news = news
        .chain(hosts.map(|it| format!("contacts {it}")))
        .chain(files.map(|it| it.sentence()));
    news.map(Untrusted::from).collect()
}
