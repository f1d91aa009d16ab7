//! Stored reviews and events, for the user and for programs.

use std::time::{Duration, UNIX_EPOCH};

use lgtmit_sandbox::Untrusted;
use serde_json::{Value, json};

use super::drift::{self, TOO_LONG};
use super::entry::Entry;
use super::event::{Deed, Event};
use super::folder::Name;
use crate::review::Verdict;

/// One answer in both forms. The text is escaped for a terminal, but not yet inert in a shell.
pub struct View {
    pub text: String,
    /// An object. Keys are added, and never renamed or removed.
    pub json: Value,
}

/// `None` is an entry that could not be read.
pub fn table(rows: Vec<(Name, Option<View>)>) -> View {
    let mut text = match rows.is_empty() {
        true => "No reviews are kept.\n".to_owned(),
        false => columns("ID", "WHEN", "WHAT", "SHA-256", "SOURCE"),
    };
    let mut entries = Vec::new();
    for (name, row) in rows {
        let row = row.unwrap_or_else(|| View {
            text: format!("{}  damaged, or from a later release\n", name.id()),
            json: json!({"id": name.id(), "kind": "damaged"}),
        });
        text += &row.text;
        entries.push(row.json);
    }
    let json = json!({"entries": entries});
    View { text, json }
}

fn columns(id: &str, date: &str, what: &str, sha256: &str, rest: &str) -> String {
    format!("{id:<8}  {date:<24}  {what:<12}  {sha256:<12.12}  {rest}\n")
}

pub fn review(name: &Name, entry: &Entry) -> View {
    let (id, what, source) = (name.id(), word(&entry.verdict), entry.source.to_string());
    View {
        text: columns(&id, &date(entry.time), what, &entry.sha256, &source),
        json: json!({
            "id": id, "kind": "review", "time": entry.time, "source": entry.source,
            "sha256": entry.sha256, "verdict": entry.verdict, "reviews": entry.reviews,
            "outline": entry.outline,
        }),
    }
}

pub fn event(name: &Name, event: &Event) -> View {
    let (what, subject) = event.deed.words();
    let rest = format!("{}  ({subject})", event.source);
    let mut json = json!(event);
    json["id"] = name.id().into();
    let text = columns(&name.id(), &date(event.time), what, &event.sha256, &rest);
    View { text, json }
}

pub fn review_page(name: &Name, entry: &Entry, events: &[(Name, Event)]) -> View {
    let mut lines = vec![
        format!("Review:   {}, {}", name.id(), date(entry.time)),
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
    lines.extend(events.iter().map(|(name, event)| deed(name, event)));
    let mut json = review(name, entry).json;
    json["script"] = json!(entry.script);
    json["events"] = (events.iter().map(|(name, one)| event(name, one).json)).collect();
    let text = lines.join("\n") + "\n";
    View { text, json }
}

pub fn event_page(name: &Name, one: &Event) -> View {
    let (deed, source, sha256) = (deed(name, one), &one.source, &one.sha256);
    View {
        text: format!("{deed}\nSource:   {source}\nSHA-256:  {sha256}\n"),
        ..event(name, one)
    }
}

fn deed(name: &Name, event: &Event) -> String {
    let (id, date, (what, subject)) = (name.id(), date(event.time), event.deed.words());
    let mut text = format!("Event:    {id}, {date}, {what}: {subject}");
    if let Deed::Allow { demoted, .. } = &event.deed {
        text.extend(demoted.iter().map(|finding| format!("\n  - {finding}")));
    }
    text
}

pub fn comparison(before: Option<(&Name, Entry)>, (name, now): (&Name, Entry)) -> View {
    let to = review(name, &now);
    let Some((earlier, before)) = before else {
        return View {
            text: format!("Now:     {}No earlier review is kept.\n", to.text),
            json: json!({"from": null, "to": to.json, "behaviour": null, "diff": null}),
        };
    };
    let from = review(earlier, &before);
    let behaviour = (before.outline.as_ref().zip(now.outline.as_ref()))
        .map(|(before, now)| now.changes_since(before, usize::MAX));
    let diff = match before.sha256 == now.sha256 {
        true => Some(Untrusted::default()),
        false => drift::diff(before.script.as_ref(), now.script.as_ref()),
    };

    let mut text = format!("Before:  {}Now:     {}\n", from.text, to.text);
    match behaviour.as_deref() {
        None => text += "Not both were traced, so what they do was not compared.\n",
        Some([]) => {
            text += "Its hosts, sudo commands, paths, ports and credentials are the same.\n"
        }
        Some(changes) => text.extend(changes.iter().map(|change| format!("It {change}\n"))),
    }
    text += "\n";
    match diff.as_ref().map(Untrusted::raw) {
        None => text += &format!("{TOO_LONG}\n"),
        Some("") => text += "The text is the same.\n",
        Some(diff) => text.extend(diff.split_terminator('\n').map(legible)),
    }
    let json = json!({"from": from.json, "to": to.json, "behaviour": behaviour, "diff": diff});
    View { text, json }
}

/// A line of a script, escaped but for its tabs.
fn legible(line: &str) -> String {
    let pieces = (line.split('\t')).map(|piece| Untrusted::from(piece).to_string());
    Vec::from_iter(pieces).join("\t") + "\n"
}

fn word(verdict: &Verdict) -> &'static str {
    if verdict.safe { "safe" } else { "unsafe" }
}

/// Such as `25 Dec 2026 06:01:08 GMT`.
pub fn date(seconds: u64) -> String {
    const YEAR_9999: u64 = 253_402_300_799;
    let date = httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(seconds.min(YEAR_9999)));
    date["Mon, ".len()..].to_owned()
}
