//! The steps from the evidence to the verdict.

use super::{Job, verdict};
use crate::evidence::Evidence;
use crate::failure::Failure;
use crate::report::Report;
use crate::review::{self, Choice, Review, Usage, Verdict};

/// The most details of a verdict that stderr shows. The JSON report has them all.
const DETAILS: usize = 8;

pub struct Judgement {
    pub verdict: Verdict,
    pub reviews: Vec<Review>,
}

impl Judgement {
    pub fn report<'a>(&'a self, evidence: &'a Evidence) -> Report<'a> {
        Report {
            evidence,
            verdict: Some(&self.verdict),
            reviews: &self.reviews,
        }
    }
}

impl Job<'_> {
    pub(super) fn judge(&self, evidence: &Evidence) -> Result<Judgement, Failure> {
        let reviews = match self.reviews(evidence) {
            // No answer could have changed the outcome.
            Err(failure) if evidence.assessment.blocking().next().is_some() => {
                self.status.warning(&failure);
                Vec::new()
            }
            reviews => reviews?,
        };
        let verdict = verdict::decide(&evidence.assessment, &reviews);

        self.status.verdict(verdict.safe);
        if let Some(code) = evidence.unseen_code() {
            self.status.quote("Not reviewed:", &code);
        }
        self.status.quote("Reason:", &verdict.reason);
        for detail in verdict.details.iter().take(DETAILS) {
            self.status.quote("  -", detail);
        }
        Ok(Judgement { verdict, reviews })
    }

    fn reviews(&self, evidence: &Evidence) -> Result<Vec<Review>, Failure> {
        let options = &self.settings.review;
        let labels: Vec<String> = options.reviewers.iter().map(Choice::label).collect();
        self.status.quote(
            "Reviewing with",
            &format!("{}...", labels.join(" and ")).into(),
        );
        let reviews = review::ask(evidence, None, options)?;
        for (label, review) in labels.iter().zip(&reviews) {
            if let Some(spent) = spent(review.usage) {
                self.status
                    .quote("Usage:", &format!("{label}, {spent}").into());
            }
        }
        Ok(reviews)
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
