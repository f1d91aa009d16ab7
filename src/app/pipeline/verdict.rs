//! Makes one verdict of the findings and the reviews.

use lgtmit_sandbox::Untrusted;

use crate::checks::{Assessment, Finding};
use crate::review::{Kind, Review, Verdict};

/// Safe only if nothing blocks, someone was asked, and all who were asked approve.
pub fn decide(assessment: &Assessment, reviews: &[Review]) -> Verdict {
    let mut blocking = assessment.blocking();
    if let Some(first) = blocking.next() {
        // The rules would only say the same again.
        let by_models = reviews
            .iter()
            .filter(|review| review.reviewer != Kind::Rules);
        return Verdict {
            safe: false,
            reason: blocked(first),
            details: by_models
                .flat_map(in_full)
                .chain(blocking.map(blocked))
                .collect(),
        };
    }

    let objector = reviews.iter().position(|review| !review.verdict.safe);
    let deciding = objector.unwrap_or(0);
    let Some(Review { verdict, .. }) = reviews.get(deciding) else {
        return Verdict {
            safe: false,
            reason: "no reviewer was asked".into(),
            details: Vec::new(),
        };
    };
    let mut verdict = verdict.clone();
    let others = reviews
        .iter()
        .enumerate()
        .filter(|(index, _)| *index != deciding);
    verdict
        .details
        .extend(others.flat_map(|(_, review)| in_full(review)));
    verdict
}

fn blocked(finding: &Finding) -> Untrusted {
    let message = finding.message.raw().trim_end_matches('.');
    format!("{message} [{}]", finding.check).into()
}

/// An opinion that did not decide. Its details matter only if it objects.
fn in_full(review: &Review) -> Vec<Untrusted> {
    let Verdict {
        safe,
        reason,
        details,
    } = &review.verdict;
    let stance = if *safe { "approved" } else { "objected" };
    let name = review.reviewer.label();
    let mut lines = vec![format!("{name} {stance}: {}", reason.raw()).into()];
    lines.extend(details.iter().filter(|_| !safe).cloned());
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn review(safe: bool, reason: &str) -> Review {
        let verdict = serde_json::json!({"safe": safe, "reason": reason, "details": []});
        let review = serde_json::json!({"reviewer": "openai", "verdict": verdict, "usage": {}});
        serde_json::from_value(review).unwrap()
    }

    #[test]
    fn one_objection_decides() {
        let reviews = [review(true, "fine"), review(false, "a backdoor")];
        let verdict = decide(&Assessment::default(), &reviews);
        assert!(!verdict.safe);
        assert_eq!(verdict.reason.raw(), "a backdoor");
        assert_eq!(verdict.details, ["the OpenAI API approved: fine".into()]);
    }

    #[test]
    fn silence_is_no_approval() {
        assert!(!decide(&Assessment::default(), &[]).safe);
    }
}
