//! What was done to each path, and by which program.

use std::collections::HashMap;

use lgtmit_sandbox::command::Command;
use lgtmit_sandbox::trace::{Change, Exec, FileEvent, FileOp, Origin};
use lgtmit_sandbox::{Trace, placeholder};

use super::observed::with_tilde;
use crate::shell::effects::path;

/// The trace, indexed.
pub struct Deeds<'a> {
    pub trace: &'a Trace,
    changes: HashMap<&'a str, &'a Change>,
    /// What succeeded, and what failed only for want of a file that the machine may have.
    events: HashMap<&'a str, Vec<&'a FileEvent>>,
    execs: HashMap<u32, Vec<&'a Exec>>,
}

impl<'a> Deeds<'a> {
    pub fn of(trace: &'a Trace) -> Self {
        let (mut events, mut execs) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for event in &trace.files {
            let missed = event.op == FileOp::Delete && event.result.as_str() == "ENOENT";
            if event.result.is_ok() || missed {
                events.entry(event.path.raw()).or_default().push(event);
            }
        }
        for exec in trace.execs.iter().filter(|exec| exec.result.is_ok()) {
            execs.entry(exec.origin.pid).or_default().push(exec);
        }
        let changes = trace.changes.iter();
        Self {
            trace,
            changes: changes.map(|change| (change.path.raw(), change)).collect(),
            events,
            execs,
        }
    }

    pub fn change(&self, path: &str) -> Option<&'a Change> {
        self.changes.get(path).copied()
    }

    pub fn events(&self, path: &str) -> impl DoubleEndedIterator<Item = &'a FileEvent> {
        self.events.get(path).into_iter().flatten().copied()
    }

    /// The programs that a process has been, the latest first.
    pub fn programs(&self, pid: u32) -> impl Iterator<Item = &'a Exec> {
        self.execs.get(&pid).into_iter().flatten().rev().copied()
    }

    /// Asks about the command that caused an event. `None` for the script's own shell.
    pub fn by<T>(&self, origin: &Origin, ask: impl FnOnce(&Command<'_, String>) -> T) -> Option<T> {
        let mut programs = self.programs(origin.pid);
        Some(self.parsed(programs.find(|exec| exec.origin.seq <= origin.seq)?, ask))
    }

    pub fn parsed<T>(&self, exec: &Exec, ask: impl FnOnce(&Command<'_, String>) -> T) -> T {
        let words = exec.argv.iter().skip(1);
        let words: Vec<_> = words
            .map(|word| with_tilde(self.trace, word.raw()))
            .collect();
        ask(&Command::parse(exec.path.raw(), &words))
    }

    pub fn is_written(&self, path: &str) -> bool {
        (self.events(path)).any(|event| event.alters_content() && event.op != FileOp::Delete)
    }

    /// Whether the name itself is taken from its file, as opposed to being written through.
    pub fn is_unlinked(&self, path: &str) -> bool {
        let unlinks = |op| matches!(op, FileOp::Delete | FileOp::Rename | FileOp::Link);
        self.events(path).any(|event| unlinks(event.op))
    }

    /// Whether it was opened, and never so as to drop what it holds.
    pub fn is_only_added_to(&self, path: &str) -> bool {
        self.is_written(path)
            && !self.is_unlinked(path)
            && !self.events(path).any(|event| event.truncated)
    }
}

/// The folder for all of whose entries the jail showed this one.
pub fn stands_for(entry: &str) -> Option<&str> {
    is_token(path::file_name(entry)).then(|| path::folder(entry))
}

/// Whether the line is what the jail showed for a file's content, and nothing more.
pub fn is_placeholder(line: &str) -> bool {
    line.trim_end().strip_prefix("# ").is_some_and(is_token)
}

fn is_token(word: &str) -> bool {
    let digits = word.strip_prefix(placeholder::PREFIX);
    digits.is_some_and(|digits| digits.len() == 16 && digits.chars().all(|c| c.is_ascii_hexdigit()))
}

/// The folders above a path, from the top down.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}
