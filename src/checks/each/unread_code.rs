//! Anything can hide in text that was not read, and half a script does half a job.

use lgtmit_sandbox::trace::GapKind;

use super::*;
use crate::shell::Problem;
use crate::shell::effects::Basis;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    let gaps = case.traced(|trace| &trace.gaps);
    let fetches_again = gaps.iter().any(|gap| gap.kind == GapKind::FetchedAgain);
    for (problem, site) in &case.unread {
        let site = Site {
            command: None,
            ..site.clone()
        };
        match problem {
            // Like any other language, it is a matter for `unseen-code`.
            Problem::Dialect => {}
            // It is only a gap.
            Problem::Fragment => {}
            // Any text may be a script, and most is not. With no second run, the trace has all it did.
            _ if matches!(site.basis, Basis::Downloaded(_)) && !fetches_again => found.warn(
                &site,
                "has text that could not be parsed: {}",
                problem.cause(),
            ),
            Problem::CutShort => found.block(
                &site,
                "was cut short: it ends in the middle of a command",
                "",
            ),
            _ => found.block(
                &site,
                "has text that could not be parsed: {}",
                problem.cause(),
            ),
        }
    }
}
