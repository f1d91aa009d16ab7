//! A script could use up a limit first, and do its harm after.

use lgtmit_sandbox::trace::{Origin, Outcome};

use crate::checks::case::Case;
use crate::checks::{Check, Findings, Severity, observed};

pub(super) const CHECK: Check = Check {
    name: "limit",
    severity: Severity::Block,
    question: "Was the run cut short, so that the rest of it was not seen?",
    ask,
};

fn ask(case: &Case<'_>, found: &mut Findings) {
    if let Some(Outcome::Limit { limit }) = case.trace.map(|trace| trace.outcome) {
        found.block(
            &observed::site(&Origin::default(), ""),
            "reached the jail's limit on {}, so the rest of its run was not seen",
            &limit.to_string(),
        );
    }
}
