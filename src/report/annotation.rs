//! The report as a flat list of messages, which is what code-scanning tools take.

use lgtmit_sandbox::Untrusted;

use super::Report;
use crate::checks::Severity;

/// The rule under which a verdict of "unsafe", or a review that failed, is reported.
pub const VERDICT: &str = "verdict";
/// The rule under which gaps are reported.
pub const NOT_SEEN: &str = "not-seen";

pub struct Annotation {
    /// The name of a check, [`VERDICT`] or [`NOT_SEEN`].
    pub rule: &'static str,
    pub severity: Severity,
    /// Escaped for display, a line each: the message, then what it rests on.
    pub text: String,
    pub line: Option<u32>,
}

pub fn all(report: &Report<'_>) -> Vec<Annotation> {
    let refusal = report
        .verdict
        .filter(|verdict| !verdict.safe)
        .map(|verdict| Annotation {
            rule: VERDICT,
            severity: Severity::Block,
            text: lines(&verdict.reason, &verdict.details),
            line: None,
        });
    // With no result, a code scanner would show a clean run.
    let failure = report.failure.map(|failure| Annotation {
        rule: VERDICT,
        severity: Severity::Block,
        text: format!("could not be checked: {}", failure.cause),
        line: None,
    });
    let findings = report
        .evidence
        .assessment
        .findings
        .iter()
        .map(|finding| Annotation {
            rule: finding.check,
            severity: finding.severity,
            text: lines(&finding.message, &finding.evidence),
            line: finding.line,
        });
    let gaps = report.evidence.gaps().map(|gap| Annotation {
        rule: NOT_SEEN,
        severity: Severity::Note,
        text: gap.message.to_string(),
        line: gap.line,
    });
    let all = refusal
        .into_iter()
        .chain(failure)
        .chain(findings)
        .chain(gaps);
    // A script can forge its line, and both formats count from 1.
    all.map(|annotation| Annotation {
        line: annotation.line.filter(|&line| line > 0),
        ..annotation
    })
    .collect()
}

fn lines(first: &Untrusted, rest: &[Untrusted]) -> String {
    let lines = std::iter::once(first).chain(rest).map(Untrusted::to_string);
    lines.collect::<Vec<_>>().join("\n")
}
