//! One screen for someone who did not write the script.

mod activity;
mod downloads;
mod files;
mod judgement;
pub mod plan;

use std::fmt::Display;

pub use judgement::finding;

use super::page::{BOLD, DIM, Page, RED, Row};
use super::sentence;
use super::words::{list, shown, thousands};
use crate::checks::evidence::Evidence;
use crate::facts::{Fate, Reversible};
use crate::report::Screen;

const LINES_LEFT_OUT: &str = "with lines not shown here: ";
const LABEL_COLUMNS: usize = 16;
/// Rows of one kind. The rest are counted.
const MOST_ROWS: usize = 4;
/// Names in a list.
const MOST_NAMES: usize = 8;

pub fn summary(evidence: &Evidence, screen: Screen) -> String {
    if let Some(plan) = &evidence.facts.plan {
        return plan::summary(evidence, plan, screen);
    }
    let facts = &evidence.facts;
    let traced = evidence.trace.is_some();
    let sections = [
        ("Credentials", activity::credentials(facts)),
        ("Installs", files::installs(facts)),
        ("Changes", files::changes(facts)),
        ("Replaces", files::lost(facts, Fate::Replaced)),
        ("Deletes", files::deletes(facts)),
        ("Was denied", names(&facts.files.denied)),
        ("Runs as root", activity::root(&facts.privilege, traced)),
        ("Contacts", activity::contacts(&facts.network)),
        ("Revealed", revealed(evidence)),
        ("Downloads", downloads::all(evidence)),
        ("Leaves running", activity::running(facts)),
        (
            "Irreversible",
            judgement::irreversible(&Reversible::of(facts)),
        ),
        ("Findings", judgement::findings(&evidence.assessment)),
        ("Not seen", judgement::unseen(evidence)),
    ];
    page(evidence, screen, sections)
}

fn page(
    evidence: &Evidence,
    screen: Screen,
    sections: impl IntoIterator<Item = (&'static str, Vec<Row>)>,
) -> String {
    let mut page = Page::new(screen, evidence);
    let blocked = evidence.assessment.blocking().next().is_some();
    let headline = Row::new(sentence(evidence)).lines(5);
    page.row(headline.styled(if blocked { RED } else { BOLD }));
    page.blank();
    for (label, rows) in sections {
        for (number, row) in rows.into_iter().enumerate() {
            let label = if number == 0 { label } else { "" };
            page.row(row.behind(BOLD, format!("{label:LABEL_COLUMNS$}")));
        }
    }
    page.unbroken(format!("Pin: --sha256 {}", evidence.script.sha256()));
    page.finish()
}

/// What `--reveal` let the script read.
fn revealed(evidence: &Evidence) -> Vec<Row> {
    let shown = evidence.invocation.shown.as_ref();
    shown.map_or_else(Vec::new, |shown| names(&shown.revealed))
}

/// A row for each of the first few items, and a count of the rest.
fn capped<T>(items: &[T], row: impl Fn(&T) -> Row) -> Vec<Row> {
    let (first, rest) = items.split_at(shown(items.len(), MOST_ROWS));
    let more = format!("and {} more", thousands(rest.len()));
    let more = (!rest.is_empty()).then(|| Row::new(more).styled(DIM));
    first.iter().map(row).chain(more).collect()
}

/// One row that lists `names`, or none if there are none.
fn names(names: &[impl Display]) -> Vec<Row> {
    let row = (!names.is_empty()).then(|| Row::new(list(names, MOST_NAMES)).lines(4));
    row.into_iter().collect()
}

/// The same, behind a word that says what they are.
fn titled(title: &str, items: &[impl Display]) -> Vec<Row> {
    let rows = names(items).into_iter();
    rows.map(|row| row.behind(DIM, title)).collect()
}
