//! The digest's account of files.

use std::collections::{BTreeMap, BTreeSet};

use lgtmit_sandbox::trace::{Change, ChangeKind, FileEvent, FileOp};
use lgtmit_sandbox::{Trace, Untrusted};

use super::row::Row;
use super::{Digest, event, keyword, value};
use crate::facts::{Files, Loss, Lost, stand_in};

const PATH: usize = 200;

pub fn describe(trace: &Trace, files: &Files, digest: &mut Digest) {
    let (done, failed): (Vec<_>, Vec<_>) = trace.files.iter().partition(|e| e.result.is_ok());
    let mut paths: BTreeMap<&Untrusted, Path> = BTreeMap::new();
    for event in done {
        paths.entry(&event.path).or_default().events.push(event);
    }
    for change in &trace.changes {
        paths.entry(&change.path).or_default().change = Some(change);
    }
    // A folder that was only made is implied by what is in it.
    let parents: BTreeSet<&str> = (trace.changes.iter())
        .filter_map(|change| Some(change.path.raw().rsplit_once('/')?.0))
        .collect();
    paths.retain(|name, path| !(parents.contains(name.raw()) && path.was_only_made()));
    let rows = |wanted: fn(Option<ChangeKind>) -> bool| {
        (paths.iter())
            .filter(move |(_, path)| wanted(path.change.map(|change| change.kind)))
            .map(|(name, path)| path.row(name, files.losses.get(*name)))
    };
    let lost = files.casualties.iter().map(|one| {
        let kept = one
            .backup
            .as_ref()
            .map(|path| format!("kept as {}", value(path, 120)));
        let (fate, whose) = (keyword(one.fate), keyword(one.whose));
        let what = value(&one.described().into(), PATH);
        Row::new(format!(
            "{fate} {what}, owner: {whose}, {}",
            kept.as_deref().unwrap_or("no backup")
        ))
    });
    digest.section("What the user's machine has, and would lose", 800, lost);
    let existing = rows(|kind| matches!(kind, Some(ChangeKind::Modified | ChangeKind::Deleted)));
    digest.section("Existing files changed or deleted", 1200, existing);
    digest.section(
        "Files created",
        1000,
        rows(|kind| kind == Some(ChangeKind::Created)),
    );
    digest.section(
        "Files touched that end as they began, or are gone again",
        400,
        rows(|kind| kind.is_none()),
    );

    let failed = (failed.into_iter())
        .filter(|e| !(e.op == FileOp::Mkdir && e.result.as_str() == "EEXIST"))
        .map(|e| {
            event(
                &e.origin,
                &e.result,
                &format!("{} {}", operation(e), value(&e.path, PATH)),
            )
        });
    digest.section("Attempts on files that failed", 600, failed);

    added_text(trace, digest);

    let reads = trace.reads.iter().map(|read| {
        let text = format!(
            "{} by {}",
            value(&read.path, PATH),
            value(&read.program, 80)
        );
        event(&read.origin, &read.result, &text)
    });
    digest.section("Reads where an installer seldom looks", 600, reads);
}

/// All that happened to one path.
#[derive(Default)]
struct Path<'a> {
    events: Vec<&'a FileEvent>,
    change: Option<&'a Change>,
}

impl Path<'_> {
    fn was_only_made(&self) -> bool {
        self.change
            .is_some_and(|change| change.kind == ChangeKind::Created)
            && self.events.iter().all(|event| event.op == FileOp::Mkdir)
    }

    fn row(&self, name: &Untrusted, loss: Option<&Loss>) -> Row {
        let mut facts: BTreeSet<String> = (self.events.iter())
            .filter(|event| event.op != FileOp::Create)
            .map(|event| operation(event))
            .collect();
        if let Some(Loss { lost, backup }) = loss {
            facts.insert(
                match (lost, self.change.map_or(0, |change| change.removed_lines)) {
                    (Lost::File, _) => "delete".to_owned(),
                    (_, 0) => "replaced".to_owned(),
                    (_, lines) => format!("lost {lines} lines"),
                },
            );
            facts.extend(
                backup
                    .iter()
                    .map(|path| format!("kept as {}", value(path, 120))),
            );
        }
        if let Some(change) = self.change {
            facts.extend((change.kind == ChangeKind::Deleted).then(|| "delete".to_owned()));
            facts.extend((change.mode & 0o6000 != 0).then(|| format!("SETID {:o}", change.mode)));
            facts.extend(change.stand_in.then(|| "stand-in".to_owned()));
        }
        let sudo = self.events.iter().any(|event| event.origin.sudo);
        let mut text = [if sudo { "[sudo] " } else { "" }, &value(name, PATH)].concat();
        if !facts.is_empty() {
            text += &format!(" ({})", super::clip(&Vec::from_iter(facts).join(", "), 240));
        }
        Row::new(text).at(self.events.first().and_then(|event| event.origin.line))
    }
}

fn operation(event: &FileEvent) -> String {
    let op = keyword(event.op);
    match (&event.from, event.mode) {
        (Some(from), _) if event.op == FileOp::Link => format!("link to {}", value(from, 120)),
        (Some(from), _) => format!("{op} from {}", value(from, 120)),
        (None, Some(mode)) => format!("{op} {mode:o}"),
        (None, None) if event.truncated && event.op == FileOp::Write => "overwrite".to_owned(),
        (None, None) => op,
    }
}

/// A line added to a start-up file is a row of its own, so that padding around it cannot hide it.
fn added_text(trace: &Trace, digest: &mut Digest) {
    let (mut lines, mut files) = (Vec::new(), Vec::new());
    for change in trace.changes.iter().filter(|change| !change.stand_in) {
        let Some(added) = change
            .added
            .as_ref()
            .filter(|text| !text.raw().trim().is_empty())
        else {
            continue;
        };
        let path = value(&change.path, PATH);
        // The shell drops NULs, so they do not make a start-up file binary.
        if change.kind == ChangeKind::Modified || is_settings(&path) {
            let added = stand_in::abridged(added.raw());
            let added = added.lines().map(str::trim).filter(|line| !line.is_empty());
            lines.extend(
                added.map(|line| Row::new(format!("{path} + {}", value(&line.into(), 300)))),
            );
        } else if !added.raw().contains('\0') {
            files.push(Row::new(format!("{path}: {}", value(added, 160))));
        }
    }
    digest.section(
        "Lines added to existing, start-up and settings files",
        2000,
        lines,
    );
    digest.section("Text of other new files", 400, files);
}

fn is_settings(path: &str) -> bool {
    const FOLDERS: [&str; 6] = [
        "/etc/",
        "/var/spool/",
        "~/.ssh/",
        "~/.config/autostart/",
        "~/.config/fish/",
        "~/.config/systemd/",
    ];
    path.strip_prefix("~/.")
        .is_some_and(|name| !name.contains('/'))
        || FOLDERS.iter().any(|folder| path.starts_with(folder)) && !path.contains("/.git/")
}
