//! Such a command swallows the lines after it, so what runs differs from what a reader sees.

use super::*;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for site in &case.stdin_readers {
        found.warn(
            site,
            "reads its standard input, which in a pipe is the rest of the script",
            "",
        );
    }
}
