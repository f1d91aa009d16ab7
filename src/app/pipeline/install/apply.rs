//! From an approved plan to a receipt.

use std::time::{SystemTime, UNIX_EPOCH};

use lgtmit_sandbox::Trace;

use super::{Job, Wish, recipe, require_as_found, start_up_edits, upgrade};
use crate::app::manage::{self, REFUSED};
use crate::app::pipeline::judge::Judgement;
use crate::checks::evidence::Evidence;
use crate::history::Deed;
use crate::install::receipt::{About, Key, new_id};
use crate::install::{Approved, Syncing};
use crate::report::interactive::Consent;
use crate::report::progress::Meter;
use crate::source::failure::Failure;

/// Of what a script printed.
const LAST_LINES: usize = 12;

impl Job<'_> {
    /// Returns the exit status.
    pub(super) fn carry_out(
        &self,
        wish: &Wish,
        mut approved: Approved,
        syncing: Syncing,
        evidence: &mut Evidence,
        judgement: &Judgement,
    ) -> Result<u8, Failure> {
        let edits = evidence.facts.plan.as_ref().map(start_up_edits);
        let edits = edits.expect("an approval is of a plan");
        if approved.proposal().plan.is_empty() {
            evidence.trace.iter().for_each(|it| self.quote_output(it));
            self.status.say("There is nothing to apply");
            return Ok(0);
        }
        let consent = match self.cli.yes {
            true => Consent::Whole,
            false => {
                manage::terminal()?.confirm_plan(&judgement.report(evidence), !edits.is_empty())?
            }
        };
        let plan = evidence.facts.plan.as_mut().expect("it was there above");
        match consent {
            Consent::Whole => {}
            Consent::WithoutStartUp => {
                approved.leave_alone(&edits);
                plan.sha256 = approved.proposal().plan.sha256();
                for &index in edits.iter().rev() {
                    let path = plan.steps.remove(index).path;
                    plan.omitted
                        .push(format!("{}: left alone, as you asked", path.raw()).into());
                }
            }
            Consent::Refused => {
                self.status
                    .say("Refused, as you asked. Nothing was changed");
                return Ok(REFUSED);
            }
        }

        let (name, steps) = (plan.name.clone(), plan.steps.len());
        let key = Key::new(&name, &new_id()).expect("the name was checked");
        let keep_start_up = wish.planning.keep_start_up || consent == Consent::WithoutStartUp;
        let about = About {
            recipe: recipe::of(self.cli, keep_start_up),
            ..about(wish, &key, &approved, evidence)
        };
        syncing.finish().map_err(manage::failed)?;
        let installs = manage::open(self.status)?;
        require_as_found(&installs, &name, wish)?;
        self.status.say(match approved.proposal().plan.needs_root() {
            true => "Applying the plan. Root's steps go through sudo or doas, which may ask for your password",
            false => "Applying the plan",
        });
        let meter = Meter::new(self.status.screen());
        let progress = |done| meter.show(|| format!("Applying: {done} of {steps} steps"));
        let applied = installs.install(&key, about, &approved, &progress);
        meter.clear();
        let remarks = match applied {
            Ok(remarks) => remarks,
            Err(stopped) => return Ok(manage::stopped(&stopped, self.status)),
        };
        manage::tell(&remarks, self.status);
        evidence.trace.iter().for_each(|it| self.quote_output(it));
        let (deed, words) = match wish.installed {
            None => (
                Deed::Install { name: name.clone() },
                format!("Installed {name}. `lgtmit uninstall {name}`"),
            ),
            Some(_) => (
                Deed::Upgrade { name: name.clone() },
                format!("Upgraded {name}. `lgtmit rollback {name}`"),
            ),
        };
        self.note(deed, &evidence.script);
        self.status.say(&format!("{words} takes it back"));
        evidence
            .facts
            .plan
            .iter_mut()
            .for_each(|plan| plan.applied = true);
        Ok(0)
    }

    /// Its last words say why it failed, or how to go on.
    pub(super) fn quote_output(&self, trace: &Trace) {
        // A progress bar draws each of its states over the one before.
        let lines = trace.output.raw().lines();
        let lines = lines.filter_map(|line| line.rsplit('\r').find(|it| !it.trim().is_empty()));
        let lines: Vec<&str> = lines.collect();
        for line in &lines[lines.len().saturating_sub(LAST_LINES)..] {
            self.status.quote("script |", &line.trim_end().into());
        }
    }
}

fn about(wish: &Wish, key: &Key, approved: &Approved, evidence: &Evidence) -> About {
    let (script, plan) = (&evidence.script, &approved.proposal().plan);
    let (before, nothing) = (wish.installed.as_ref(), Trace::default());
    let trace = evidence.trace.as_ref().unwrap_or(&nothing);
    let mut hosts = upgrade::hosts(trace);
    hosts.extend(before.iter().flat_map(|it| it.hosts.clone()));
    let sizes = wish.earlier.own.sizes_after(plan);
    About {
        source: script.filed_under().raw().to_owned(),
        script_sha256: script.sha256().to_owned(),
        plan_sha256: evidence.facts.plan.iter().map(|it| &*it.sha256).collect(),
        installed: (SystemTime::now().duration_since(UNIX_EPOCH)).map_or(0, |it| it.as_secs()),
        files: sizes.len() as u64,
        bytes: sizes.iter().sum(),
        family: before.map_or(key.id(), |it| &it.family).to_owned(),
        version: before.map_or(0, |it| it.version + 1),
        inputs: upgrade::inputs(script, &evidence.invocation, trace),
        hosts: hosts.into_iter().collect(),
        needed_root: plan.needs_root() || before.is_some_and(|it| it.needed_root),
        revealed: (evidence.invocation.shown.iter()).any(|it| !it.revealed.is_empty())
            || before.is_some_and(|it| it.revealed),
        ..About::default()
    }
}
