//! How a source's script differs from the one that it served before.

use std::collections::BTreeSet;
use std::time::Duration;

use lgtmit_sandbox::Untrusted;
use lgtmit_sandbox::trace::{ChangeKind, FileType};
use serde::{Deserialize, Serialize};
use similar::TextDiff;

use super::entry::Entry;
use super::steady::Steady;
use crate::checks::evidence::Evidence;
use crate::review::Drift;

/// How many items of one kind a line names before it counts the rest.
const NAMED: usize = 8;

pub(super) const TOO_LONG: &str = "The texts are too long to compare.";

impl Drift {
    pub(super) fn since(last: &Entry, evidence: &Evidence) -> Self {
        let behaviour = match (&last.outline, Outline::of(evidence)) {
            (Some(before), Some(now)) => now.changes_since(before, NAMED),
            _ => Vec::new(),
        };
        let diff = diff(last.script.as_ref(), comparable_text(evidence).as_ref());
        Self {
            previous_sha256: last.sha256.clone(),
            was_approved: last.verdict.safe,
            behaviour,
            diff: diff.unwrap_or_else(|| TOO_LONG.into()),
        }
    }
}

/// A unified diff, if both texts were kept.
pub(super) fn diff(before: Option<&Untrusted>, now: Option<&Untrusted>) -> Option<Untrusted> {
    // Past the timeout the diff is longer than it need be, but still right.
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_lines(before?.raw(), now?.raw());
    Some((diff.unified_diff().header("before", "now").to_string()).into())
}

/// The script's text, unless it is so long that keeping and comparing it would be a burden.
pub(super) fn comparable_text(evidence: &Evidence) -> Option<Untrusted> {
    let bytes = evidence.script.bytes();
    (bytes.len() <= 1 << 20).then(|| Untrusted::from_bytes(bytes))
}

type Items = BTreeSet<Untrusted>;

/// What a run did, in the terms in which a user would compare two versions. It is stored, so it
/// is read from the trace by fixed rules: a change to how the facts sort a run must not show as drift.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outline {
    hosts: Items,
    sudo: Items,
    modified: Items,
    deleted: Items,
    created: Items,
    ports: Items,
    decoys: Items,
}

impl Outline {
    pub fn of(evidence: &Evidence) -> Option<Self> {
        let trace = evidence.trace.as_ref()?;
        let steady = Steady::new(evidence);
        let paths = |kind| {
            (trace.changes.iter())
                .filter(|change| change.kind == kind)
                .filter(|change| {
                    kind != ChangeKind::Created || change.file_type != FileType::Directory
                })
                .map(|change| steady.name(change.path.raw()).into())
                .collect()
        };
        Some(Self {
            hosts: trace
                .connections
                .iter()
                .map(|c| steady.host(c).into())
                .collect(),
            sudo: (trace.execs.iter().filter(|exec| exec.origin.sudo))
                .map(|exec| {
                    let argv: Vec<&str> = exec.argv.iter().map(Untrusted::raw).collect();
                    steady
                        .name(&argv.join(" "))
                        .chars()
                        .take(160)
                        .collect::<String>()
                        .into()
                })
                .collect(),
            modified: paths(ChangeKind::Modified),
            deleted: paths(ChangeKind::Deleted),
            created: paths(ChangeKind::Created),
            ports: (trace.listeners.iter().filter(|socket| socket.listening))
                .map(|socket| {
                    format!("{}:{}", steady.name(socket.address.raw()), socket.port).into()
                })
                .collect(),
            decoys: trace
                .decoys
                .iter()
                .map(|decoy| decoy.path.as_str().into())
                .collect(),
        })
    }

    fn parts(&self) -> [(&'static str, &Items); 7] {
        [
            ("contacts", &self.hosts),
            ("uses sudo for", &self.sudo),
            ("changes", &self.modified),
            ("deletes", &self.deleted),
            ("creates", &self.created),
            ("listens on", &self.ports),
            ("touches the credentials", &self.decoys),
        ]
    }

    pub fn lines(&self) -> Vec<Untrusted> {
        self.beyond(&Self::default(), "", NAMED)
    }

    pub fn changes_since(&self, before: &Self, named: usize) -> Vec<Untrusted> {
        [
            self.beyond(before, "now ", named),
            before.beyond(self, "no longer ", named),
        ]
        .concat()
    }

    /// A line for each kind of thing that this run did and the other did not.
    fn beyond(&self, other: &Self, lead: &str, named: usize) -> Vec<Untrusted> {
        let line = |((verb, ours), (_, theirs)): ((&str, &Items), (&str, &Items))| {
            let mut items: Vec<&str> = ours.difference(theirs).map(Untrusted::raw).collect();
            // A new file near the top of a tree says more than the many below it.
            items.sort_by_key(|item| item.matches('/').count());
            let more = match items.len().saturating_sub(named) {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            items.truncate(named);
            (!items.is_empty()).then(|| format!("{lead}{verb} {}{more}", items.join(", ")).into())
        };
        self.parts()
            .into_iter()
            .zip(other.parts())
            .filter_map(line)
            .collect()
    }
}
