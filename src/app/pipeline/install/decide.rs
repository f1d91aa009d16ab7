//! From a plan, or the lack of one, to the verdict and the answer.

use super::obstacle::{self, NoPlan};
use super::{Ending, Job, Wish};
use crate::app::manage::{NOT_DONE, REFUSED};
use crate::app::pipeline::judge::Judgement;
use crate::app::pipeline::verdict;
use crate::checks::evidence::Evidence;
use crate::install::derive::{Omission, Proposal};
use crate::install::plan::Task;
use crate::install::{Approved, Syncing};
use crate::report::{Format, Report};
use crate::review::Verdict;
use crate::source::failure::Failure;

impl Job<'_> {
    pub(super) fn decide(
        &self,
        wish: &Wish,
        proposal: Proposal,
        syncing: Syncing,
        evidence: Evidence,
    ) -> Ending {
        let is_blocked = evidence.assessment.blocking().next().is_some();
        if let Some(name) = wish
            .name
            .filter(|_| wish.installed.is_some() && proposal.plan.is_empty() && !is_blocked)
        {
            for omitted in evidence.facts.plan.iter().flat_map(|plan| &plan.omitted) {
                self.status.quote("Left out:", omitted);
            }
            let is_held_back = proposal
                .omissions
                .iter()
                .any(|it| matches!(it.1, Omission::UsersOwn | Omission::Unreadable));
            let (words, code) = match is_held_back {
                true => (
                    "differs from its new version only where you changed it, or cannot read it",
                    REFUSED,
                ),
                false => ("is up to date", 0),
            };
            self.status
                .say(&format!("{name} {words}. Nothing was changed"));
            if (wish.earlier.own.tasks.iter()).any(|it| matches!(it, Task::Packages { .. })) {
                self.status
                    .say("Its packages were not looked at. Your package manager upgrades those");
            }
            return self.ending(&Report::unreviewed(&evidence), code);
        }
        self.status
            .block(&Report::unreviewed(&evidence).summary(self.status.screen()));
        match self.judge(&evidence) {
            Ok(judgement) => self.act(wish, proposal, syncing, evidence, &judgement, None),
            Err(failure) => {
                self.status.failure(&failure);
                self.ending(&Report::failed(&evidence, &failure), NOT_DONE)
            }
        }
    }

    /// `file` is the SHA-256 of the file that the plan came from.
    pub(super) fn act(
        &self,
        wish: &Wish,
        proposal: Proposal,
        syncing: Syncing,
        mut evidence: Evidence,
        judgement: &Judgement,
        file: Option<&str>,
    ) -> Ending {
        let approved = Approved::by_verdict(proposal, &evidence, &judgement.verdict);
        if let (Some(plan), Some(file)) = (&mut evidence.facts.plan, file) {
            file.clone_into(&mut plan.sha256);
        }
        let done = match (approved, wish.save) {
            (None, _) => {
                self.status.say("Refused. Nothing was changed");
                Ok(REFUSED)
            }
            (Some(approved), Some(path)) => {
                self.save(wish, &approved, &mut evidence, path).map(|()| 0)
            }
            (Some(_), None) if wish.planning.plan_only => Ok(0),
            (Some(approved), None) => {
                self.carry_out(wish, approved, syncing, &mut evidence, judgement)
            }
        };
        let code = done
            .inspect_err(|it| self.status.failure(it))
            .unwrap_or(NOT_DONE);
        let (report, screen) = (judgement.report(&evidence), self.worker.streams.stdout());
        match (
            self.settings.format,
            wish.planning.plan_only && wish.save.is_none(),
            screen.columns,
        ) {
            (Format::Text, true, None) => (code, report.steps(screen)),
            (Format::Text, true, Some(_)) => {
                self.status
                    .say("Nothing was changed. Add `| less` to read every path");
                (code, String::new())
            }
            _ => self.ending(&report, code),
        }
    }

    pub(super) fn without_plan(&self, evidence: &Evidence, no_plan: &NoPlan) -> Ending {
        let (failure, is_refusal) = obstacle::explain(no_plan, evidence);
        if let (NoPlan::Failed(_), Some(trace)) = (no_plan, &evidence.trace) {
            self.quote_output(trace);
        }
        self.status.failure(&failure);
        match is_refusal || evidence.assessment.blocking().next().is_some() {
            true => self.refuse_unreviewed(evidence, Some(&failure)),
            false => self.ending(&Report::failed(evidence, &failure), NOT_DONE),
        }
    }

    /// For what no reviewer's word could change.
    pub(super) fn refuse_unreviewed(
        &self,
        evidence: &Evidence,
        obstacle: Option<&Failure>,
    ) -> Ending {
        let verdict = match obstacle {
            Some(failure) if evidence.assessment.blocking().next().is_none() => Verdict {
                safe: false,
                reason: failure.cause.clone(),
                details: Vec::new(),
            },
            _ => {
                let verdict = verdict::decide(&evidence.assessment, &[]);
                self.status.verdict(&verdict, evidence);
                verdict
            }
        };
        self.status.say("Refused. Nothing was changed");
        let reviews = Vec::new();
        self.ending(&Judgement { verdict, reviews }.report(evidence), REFUSED)
    }

    fn ending(&self, report: &Report<'_>, code: u8) -> Ending {
        match self.settings.format {
            Format::Text => (code, String::new()),
            format => (code, report.render(format, self.worker.streams.stdout())),
        }
    }
}
