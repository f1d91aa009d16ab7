//! The summary's rows on what cannot be undone, what the checks found and what was not seen.

use lgtmit_sandbox::trace::{Gap, GapKind};

use super::{capped, titled};
use crate::checks::evidence::Evidence;
use crate::checks::{Assessment, Finding, Severity};
use crate::facts::{Reversible, distinct};
use crate::report::text::page::{DIM, PLAIN, RED, Row, YELLOW};
use crate::report::text::words::{list, note, noted, on_line, thousands};

pub fn irreversible(reversible: &Reversible) -> Vec<Row> {
    match reversible {
        Reversible::No { because } => vec![Row::new(list(because, 2)).lines(3)],
        Reversible::Yes | Reversible::Unknown => Vec::new(),
    }
}

/// Every check that blocks or warns gets a row, so that no number of one kind hides another.
pub fn findings(assessment: &Assessment) -> Vec<Row> {
    // A warning of unseen code would repeat the row on what was not seen.
    let repeats = |found: &Finding| {
        found.check == "unseen-code" && found.severity != Severity::Block && !found.allowed
    };
    let all = assessment.findings.iter().filter(|found| !repeats(found));
    let (notes, grave): (Vec<_>, Vec<_>) = all.partition(|found| found.severity == Severity::Note);
    let kind = |found: &Finding| (found.severity, found.check);
    let kinds: Vec<_> = grave.iter().map(|found| kind(found)).collect();
    let mut rows = Vec::new();
    for wanted in distinct(&kinds) {
        let mut alike = grave.iter().filter(|found| kind(found) == wanted);
        rows.extend(alike.next().map(|first| finding(first, alike.count())));
    }
    rows.extend(titled(
        "note  ",
        &distinct(notes.iter().map(|found| found.check)),
    ));
    rows
}

/// A finding that stands for `others` of its kind too.
pub fn finding(finding: &Finding, others: usize) -> Row {
    let notes = [
        on_line(finding.line),
        note(finding.allowed, "allowed"),
        more(others),
    ];
    let message = finding.message.raw();
    let deed = message.strip_prefix("The script ").unwrap_or(message);
    let row = Row::new(noted(format!("{}: {deed}", finding.check), notes));
    match finding.severity {
        Severity::Block => row.lines(4).behind(RED, "BLOCK "),
        Severity::Warn => row.lines(3).behind(YELLOW, "warn  "),
        Severity::Note => row.behind(DIM, "note  "),
    }
}

pub fn unseen(evidence: &Evidence) -> Vec<Row> {
    let mut gaps: Vec<&Gap> = evidence.gaps().collect();
    gaps.sort_by_key(|gap| gap.kind);
    let row = |alike: &[&Gap]| {
        let grave = matches!(alike[0].kind, GapKind::UnseenDownload | GapKind::Limit);
        let row = Row::new(noted(&alike[0].message, [more(alike.len() - 1)])).lines(3);
        row.styled(if grave { YELLOW } else { PLAIN })
    };
    let rows = |alike: &[&Gap]| match alike[0].kind {
        // Each of these tells of another thing.
        GapKind::Simulated | GapKind::Unreadable => capped(alike, |gap| row(&[gap])),
        _ => vec![row(alike)],
    };
    let rows: Vec<_> = gaps
        .chunk_by(|a, b| a.kind == b.kind)
        .flat_map(rows)
        .collect();
    match rows.len() {
        0 => vec![Row::new(
            "no known gap, but a script can act differently outside the jail",
        )],
        1 => rows,
        _ => rows.into_iter().map(|row| row.behind(DIM, "- ")).collect(),
    }
}

fn more(others: usize) -> Option<String> {
    note(others > 0, format!("and {} more", thousands(others)))
}
