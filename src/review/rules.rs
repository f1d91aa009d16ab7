//! The reviewer that decides from the checks alone, offline.

use super::{Kind, Review, Usage, Verdict};
use crate::checks::evidence::Evidence;

pub fn review(evidence: &Evidence) -> Review {
    let blocking: Vec<_> = evidence.assessment.blocking().collect();
    let found = match blocking.first() {
        None => "No check blocks it",
        Some(finding) => finding.message.raw().trim_end_matches('.'),
    };
    Review {
        reviewer: Kind::Rules,
        model: None,
        verdict: Verdict {
            safe: blocking.is_empty(),
            reason: format!("{found}, and no model read the script.").into(),
            details: (blocking.iter())
                .map(|finding| format!("{}: {}", finding.check, finding.message.raw()).into())
                .collect(),
        },
        usage: Usage::default(),
    }
}
