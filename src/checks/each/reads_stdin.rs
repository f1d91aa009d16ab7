//! Such a command swallows the lines after it, so what runs differs from what a reader sees.

use crate::checks::case::Case;
use crate::checks::{Check, Findings, Severity};

pub(super) const CHECK: Check = Check {
    name: "reads-stdin",
    severity: Severity::Warn,
    question: "Does it read its own standard input, which is the script itself?",
    ask,
};

fn ask(case: &Case<'_>, found: &mut Findings) {
    for site in &case.stdin_readers {
        found.warn(
            site,
            "reads its standard input, which in a pipe is the rest of the script",
            "",
        );
    }
}
