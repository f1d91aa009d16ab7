//! The steps from the evidence to the verdict.

use super::{Job, verdict};
use crate::app::config::Settings;
use crate::app::trail;
use crate::checks::evidence::Evidence;
use crate::history::{Deed, Store};
use crate::report::Report;
use crate::review::{self, Drift, Review, Usage, Verdict};
use crate::source::failure::Failure;
use crate::source::script::Script;

pub struct Judgement {
    pub verdict: Verdict,
    pub reviews: Vec<Review>,
}

impl Judgement {
    pub fn report<'a>(&'a self, evidence: &'a Evidence) -> Report<'a> {
        Report {
            failure: None,
            evidence,
            verdict: Some(&self.verdict),
            reviews: &self.reviews,
        }
    }
}

impl Job<'_> {
    pub(super) fn judge(&self, evidence: &Evidence) -> Result<Judgement, Failure> {
        if let Some(deed) = Deed::allowing(&self.settings.policy, &evidence.assessment) {
            self.note(deed, &evidence.script);
        }
        let history = Store::open()
            .inspect_err(|failure| self.status.warning(failure))
            .ok();
        let reviews = match self.reviews(evidence, history.as_ref()) {
            // No answer could have changed the outcome.
            Err(failure) if evidence.assessment.blocking().next().is_some() => {
                self.status.warning(&failure);
                Vec::new()
            }
            reviews => reviews?,
        };
        let verdict = verdict::decide(&evidence.assessment, &reviews);
        let Settings {
            profile, review, ..
        } = &self.settings;
        if let Some(history) = &history
            && let Err(failure) = history.record(evidence, profile, review, &reviews, &verdict)
        {
            self.status.warning(&failure);
        }

        self.status.verdict(&verdict, evidence);
        Ok(Judgement { verdict, reviews })
    }

    pub(super) fn note(&self, deed: Deed, script: &Script) {
        trail::note(self.status, deed, script.filed_under(), script.sha256());
    }

    fn reviews(
        &self,
        evidence: &Evidence,
        history: Option<&Store>,
    ) -> Result<Vec<Review>, Failure> {
        let Settings {
            profile,
            review: options,
            ..
        } = &self.settings;
        let drift = self.announce_drift(evidence, history);
        let labels: Vec<_> = options
            .reviewers
            .iter()
            .map(|one| one.kind.label())
            .collect();
        let labels = labels.join(" and ");
        let remembered = history.filter(|_| self.settings.reuse_approvals);
        if let Some(reviews) =
            remembered.and_then(|history| history.approval(evidence, profile, options))
        {
            self.status.say(&format!(
                "Reusing the cached approval of {labels}. --no-cache asks afresh"
            ));
            return Ok(reviews);
        }

        self.status.say(&format!("Reviewing with {labels}..."));
        let reviews = review::ask(evidence, drift.as_ref(), options, |waited| {
            let (waited, limit) = (waited.as_secs(), options.timeout.as_secs());
            self.status.say(&format!(
                "Still waiting for the review: {waited} s of at most {limit}"
            ));
        })?;
        for review in &reviews {
            if let Some(spent) = spent(review.usage) {
                self.status
                    .say(&format!("Usage of {}: {spent}", review.reviewer.label()));
            }
        }
        Ok(reviews)
    }

    pub(super) fn announce_drift(
        &self,
        evidence: &Evidence,
        history: Option<&Store>,
    ) -> Option<Drift> {
        let mut drift = history?.drift(evidence)?;
        // The trace of an upgrade lacks what stays the same, and its plan has its own news.
        if (evidence.facts.plan.as_ref()).is_some_and(|plan| plan.news.is_some()) {
            drift.behaviour.clear();
        }
        let previous = drift.previous_sha256.as_str().into();
        let verdict = if drift.was_approved {
            "approved"
        } else {
            "refused"
        };
        self.status.quote(
            &format!(
                "The script has changed since last time it was {verdict}, when its SHA-256 was"
            ),
            &previous,
        );
        for difference in &drift.behaviour {
            self.status.quote("  -", difference);
        }
        Some(drift)
    }
}

fn spent(usage: Usage) -> Option<String> {
    let parts = [
        usage.input_tokens.map(|count| format!("{count} tokens in")),
        usage
            .output_tokens
            .map(|count| format!("{count} tokens out")),
        usage.cost_usd.map(|cost| format!("cost ${cost:.4}")),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}
