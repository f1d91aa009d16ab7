//! Stored reviews as text for the user.

use std::time::{Duration, UNIX_EPOCH};

use super::entry::Entry;
use crate::review::Verdict;

/// `None` is an entry that could not be read.
pub fn table(entries: impl Iterator<Item = (String, Option<Entry>)>) -> String {
    let rows: String = entries
        .map(|(id, entry)| match entry {
            Some(entry) => format!(
                "{id}  {}  {:<7}  {:.12}  {}\n",
                date(&entry),
                word(&entry.verdict),
                entry.sha256,
                entry.source
            ),
            None => format!("{id}  damaged, or from a later release\n"),
        })
        .collect();
    if rows.is_empty() {
        return "No reviews are kept.\n".to_owned();
    }
    format!(
        "{:<8}  {:<24}  VERDICT  {:<12}  SOURCE\n{rows}",
        "ID", "REVIEWED", "SHA-256"
    )
}

pub fn page(id: &str, entry: &Entry) -> String {
    let mut lines = vec![
        format!("Review:   {id}, {}", date(entry)),
        format!("Source:   {}", entry.source),
        format!("SHA-256:  {}", entry.sha256),
        format!("Verdict:  {}", word(&entry.verdict)),
        format!("Reason:   {}", entry.verdict.reason),
    ];
    for review in &entry.reviews {
        let model = (review.model.as_ref()).map_or_else(String::new, |model| format!(" ({model})"));
        let (name, verdict) = (review.reviewer.label(), &review.verdict);
        lines.push(format!(
            "Reviewer: {name}{model}, {}: {}",
            word(verdict),
            verdict.reason
        ));
        lines.extend(verdict.details.iter().map(|detail| format!("  - {detail}")));
    }
    match &entry.outline {
        None => lines.push("Nothing was traced.".to_owned()),
        Some(outline) => lines.extend(outline.lines().iter().map(|line| format!("It {line}"))),
    }
    lines.join("\n") + "\n"
}

fn word(verdict: &Verdict) -> &'static str {
    if verdict.safe { "safe" } else { "unsafe" }
}

/// Such as `25 Dec 2026 06:01:08 GMT`.
fn date(entry: &Entry) -> String {
    const YEAR_9999: u64 = 253_402_300_799;
    let date = httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(entry.time.min(YEAR_9999)));
    date["Mon, ".len()..].to_owned()
}
