//! Anything can hide in text that was not read, and half a script does half a job.

use super::*;
use crate::shell::Problem;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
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
