//! Anything can hide in text that was not read, and half a script does half a job.

use crate::checks::case::Case;
use crate::checks::{Check, Findings, Severity};
use crate::shell::Problem;
use crate::shell::effects::Site;

pub(super) const CHECK: Check = Check {
    name: "unread-code",
    severity: Severity::Block,
    question: "Does it have shell text that cannot be read, or was it cut short?",
    ask,
};

fn ask(case: &Case<'_>, found: &mut Findings) {
    for (problem, site) in &case.unread {
        let site = Site {
            command: None,
            ..site.clone()
        };
        match problem {
            // Like any other language, it is a matter for `unseen-code`.
            Problem::Dialect => {}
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
