//! Files that were changed in place, and new settings files.

use std::collections::HashMap;

use lgtmit_sandbox::trace::{Change, ChangeKind, FileEvent, FileOp};
use lgtmit_sandbox::{Trace, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Edit<'a> {
    pub path: &'a Untrusted,
    pub created: bool,
    /// The lines that it gained, without blank ones.
    pub added: Vec<&'a str>,
    pub removed_lines: u32,
    /// Whether what it held gave way to something that is not text.
    pub replaced: bool,
    /// Where the old file was moved to, untouched.
    pub backup: Option<&'a Untrusted>,
    /// Whether it holds a stand-in, so that the real download will differ.
    pub stand_in: bool,
}

impl<'a> Edit<'a> {
    pub(super) fn of(change: &'a Change) -> Self {
        let lines = change.added.iter().flat_map(|text| text.raw().lines());
        Self {
            path: &change.path,
            created: change.kind == ChangeKind::Created,
            added: lines.filter(|line| !line.trim().is_empty()).collect(),
            removed_lines: change.removed_lines,
            replaced: false,
            backup: None,
            stand_in: change.stand_in,
        }
    }

    /// Whether some of what the file held is gone for good.
    pub fn loses_content(&self) -> bool {
        (self.replaced || self.removed_lines > 0) && self.backup.is_none()
    }
}

/// The edits among `lasting`, which is sorted by path, of files that were there before.
pub(super) fn of_existing_files<'a>(lasting: &[&'a Change], trace: &'a Trace) -> Vec<Edit<'a>> {
    let modified = || {
        lasting
            .iter()
            .filter(|change| change.kind == ChangeKind::Modified)
    };
    let events = || trace.files.iter().filter(|event| event.alters_content());

    let mut firsts: HashMap<_, Option<&FileEvent>> =
        modified().map(|change| (&change.path, None)).collect();
    for event in events() {
        for path in event.from.iter().chain([&event.path]) {
            firsts
                .entry(path)
                .and_modify(|first| *first = first.or(Some(event)));
        }
    }
    // A backup is a rename that came before any other change, to a path that was then left alone.
    let mut touches: HashMap<_, usize> = (firsts.values().flatten())
        .filter(|first| first.op == FileOp::Rename)
        .map(|rename| (&rename.path, 0))
        .collect();
    for event in events() {
        touches
            .entry(&event.path)
            .and_modify(|count| *count += event.count as usize);
    }
    let is_backup = |path: &&Untrusted| {
        let place = lasting.binary_search_by_key(path, |change| &change.path);
        touches.get(path) == Some(&1)
            && place.is_ok_and(|at| lasting[at].kind == ChangeKind::Created)
    };

    let edit = |change: &&'a Change| {
        let first = firsts[&change.path];
        Edit {
            // With no text to show and no write, only the mode changed.
            replaced: change.added.is_none() && change.removed_lines == 0 && first.is_some(),
            backup: first.map(|event| &event.path).filter(is_backup),
            ..Edit::of(change)
        }
    };
    modified().map(edit).collect()
}
