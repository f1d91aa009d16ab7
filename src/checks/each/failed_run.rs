//! What comes after a failure is known only from the text.

use lgtmit_sandbox::trace::Outcome;

use super::*;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    let how = match case.trace.map(|trace| trace.outcome) {
        Some(Outcome::Exited { code }) if code != 0 => format!("exit status {code}"),
        Some(Outcome::Signaled { signal }) => format!("signal {signal}"),
        _ => return,
    };

    found.block_or_warn(
        case.policy.refuse_failed_run,
        Basis::Observed,
        "ended with {} in the jail, so what comes after did not run",
        &how,
    );
}
