//! A script could use up a limit first, and do its harm after.

use lgtmit_sandbox::trace::Outcome;

use super::*;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    if let Some(Outcome::Limit { limit }) = case.trace.map(|trace| trace.outcome) {
        found.block(
            Basis::Observed,
            "reached the jail's limit on {}, so the rest of its run was not seen",
            &limit.to_string(),
        );
    }
}
