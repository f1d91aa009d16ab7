//! What managers remember between calls, so that a script finds what it has just installed.

use std::fs::{self, File};
use std::io::{self, Write};

use super::network::asks_for_addresses;
use crate::trace::{Change, ChangeKind, FileOp};
use crate::wire::BINARY;
use crate::{Trace, Untrusted};

/// In a temporary folder, so that it needs no sudo.
const FILE: &str = "/var/tmp/.managers";

/// Takes the file out of the trace, as the jail's own, unless it holds more than such notes.
pub fn omit_notes(trace: &mut Trace) {
    omit_programs(trace);
    let is_note = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        matches!(words[..], ["Package" | "Source" | "Service", _])
    };
    let is_ours = |change: &Change| {
        change.path.raw() == FILE
            && (change.added.as_ref()).is_some_and(|text| text.raw().lines().all(is_note))
    };
    if let Some(at) = trace.changes.iter().position(is_ours) {
        trace.changes.remove(at);
        trace.files.retain(|file| {
            file.path.raw() != FILE || !matches!(file.op, FileOp::Create | FileOp::Write)
        });
    }
}

/// Takes out the links that stand for packages' programs: outside the jail they would lead
/// nowhere, whoever made them. And the shim that only passed a call on to the real `hostname`.
fn omit_programs(trace: &mut Trace) {
    let is_ours = |path: &Untrusted, target: &Option<Untrusted>| {
        path.raw().starts_with("/usr/bin/") && target.as_ref().is_some_and(|it| it.raw() == BINARY)
    };
    (trace.changes).retain(|it| !(it.kind == ChangeKind::Created && is_ours(&it.path, &it.target)));
    (trace.files).retain(|it| !(it.op == FileOp::Link && is_ours(&it.path, &it.from)));
    trace.execs.retain(|exec| {
        let words: Vec<&str> = exec.argv.iter().map(Untrusted::raw).collect();
        !exec.simulated || !exec.path.raw().ends_with("/hostname") || asks_for_addresses(&words)
    });
}

#[derive(Clone, Copy, Debug)]
pub enum Fact {
    Package,
    /// The URL of a downloaded package, which may have added the repository that it is from.
    Source,
    Service,
}

impl Fact {
    pub fn note(self, name: &str) {
        // A manager that cannot remember still succeeds.
        let _ = append(FILE, &format!("{self:?} {name}"));
    }

    pub fn all(self) -> Vec<String> {
        let (text, label) = (
            fs::read_to_string(FILE).unwrap_or_default(),
            format!("{self:?} "),
        );
        text.lines()
            .filter_map(|line| line.strip_prefix(&label))
            .map(Into::into)
            .collect()
    }

    pub fn holds(self, name: &str) -> bool {
        self.all().iter().any(|known| known == name)
    }
}

pub fn append(path: &str, line: &str) -> io::Result<()> {
    let mut file = File::options().append(true).create(true).open(path)?;
    file.write_all(format!("{line}\n").as_bytes())
}
