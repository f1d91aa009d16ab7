//! What the files that the jail held have lost, and where their old content is kept.

use std::collections::{BTreeMap, HashMap};

use lgtmit_sandbox::trace::{Change, ChangeKind, Exec, FileEvent, FileOp, FileType};
use lgtmit_sandbox::{Trace, Untrusted, placeholder};

use super::deeds::{Deeds, is_placeholder, stands_for};
use super::observed::with_tilde;
use crate::shell::effects::path::{self, file_name};

/// How many of a copy's operands are looked at.
const MOST_OPERANDS: usize = 64;

#[derive(Clone, Debug)]
pub struct Loss {
    pub lost: Lost,
    /// A lasting file that holds the old content, untouched.
    pub backup: Option<Untrusted>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lost {
    /// Some lines are gone, and others remain.
    Lines,
    /// It was written, and no text shows how.
    Unknown,
    /// Nothing of what it held remains.
    Content,
    File,
}

/// The losses by path. A folder has none of its own.
pub(super) fn list(deeds: &Deeds<'_>) -> BTreeMap<Untrusted, Loss> {
    let trace = deeds.trace;
    let loss = |change: &Change| {
        let lost = lost(change, deeds)?;
        Some((change.path.clone(), Loss { lost, backup: None }))
    };
    let mut losses: BTreeMap<_, _> = trace.changes.iter().filter_map(loss).collect();
    if losses.is_empty() {
        return losses;
    }
    let holders = holders(trace, losses.keys());
    // A placeholder shows where its file went, however it got there.
    let line = |path: &Untrusted| placeholder::line(stands_for(path.raw()).unwrap_or(path.raw()));
    let originals: HashMap<_, _> = losses
        .keys()
        .map(|path| (line(path), path.clone()))
        .collect();
    for change in &trace.changes {
        let copy = change
            .added
            .as_ref()
            .filter(|text| is_placeholder(text.raw()));
        let copied = copy.and_then(|text| originals.get(text.raw()));
        if change.kind != ChangeKind::Deleted
            && !path::is_temporary(change.path.raw())
            && let Some(original) = holders.get(change.path.raw()).or(copied)
            && *original != change.path
            && let Some(loss) = losses.get_mut(original)
        {
            loss.backup = Some(change.path.clone());
        }
    }
    losses
}

fn lost(change: &Change, deeds: &Deeds<'_>) -> Option<Lost> {
    let is_written = deeds
        .events(change.path.raw())
        .any(FileEvent::alters_content);
    let added = change.added.as_ref().map_or(0, |text| text.raw().len()) as u64;
    match (change.kind, change.file_type) {
        (ChangeKind::Created, _) | (_, FileType::Directory) => None,
        (ChangeKind::Deleted, _) => Some(Lost::File),
        _ if change.removed_lines == 1 && is_edited_in_place(change, deeds) => Some(Lost::Lines),
        _ if change.removed_lines > 0 && added + 1 >= change.bytes => Some(Lost::Content),
        _ if change.removed_lines > 0 => Some(Lost::Lines),
        _ if change.stand_in && is_written => Some(Lost::Content),
        // It only gained lines, or only its mode changed.
        _ if added > 0 || !is_written => None,
        (_, FileType::File) => Some(Lost::Unknown),
        _ => Some(Lost::Content),
    }
}

/// Whether the one line that is gone was a placeholder that an editor took for a line like any
/// other. The real file has more than comments.
fn is_edited_in_place(change: &Change, deeds: &Deeds<'_>) -> bool {
    let path = change.path.raw();
    let token = placeholder::name(path);
    let is_choosy = |event: &FileEvent| {
        let picks_lines = deeds.by(&event.origin, |command| {
            let mut words = command.arguments.iter();
            command.program == "sed" && words.any(|word| word.contains('#') || word == "$d")
        });
        event.op == FileOp::Rename && picks_lines == Some(true)
    };
    change
        .added
        .as_ref()
        .is_some_and(|text| text.raw().contains(&token))
        || deeds.events(path).any(is_choosy) && !deeds.events(path).any(|event| event.truncated)
}

/// Follows the content of `originals` through renames and copies. Returns the paths that hold one
/// of them at the end, each with its original. A name proves nothing: `notes.txt.enc` is no backup.
fn holders<'a>(
    trace: &Trace,
    originals: impl Iterator<Item = &'a Untrusted>,
) -> BTreeMap<String, Untrusted> {
    let mut holders: BTreeMap<_, _> = originals
        .map(|path| (path.raw().to_owned(), path.clone()))
        .collect();
    let started = trace.execs.iter().filter(|exec| exec.result.is_ok());
    let programs: HashMap<_, _> = started.map(|exec| (exec.origin.pid, exec)).collect();
    for event in trace.files.iter().filter(|event| event.alters_content()) {
        let to = event.path.raw();
        let mut landed = Vec::new();
        match (event.op, event.from.as_ref().map(Untrusted::raw)) {
            (FileOp::Rename, Some(from)) => {
                landed.extend(holders.remove(from).map(|held| (to.to_owned(), held)));
                // `0` follows `/`, so this is all that lies in the folder.
                let below = holders.extract_if(format!("{from}/")..format!("{from}0"), |_, _| true);
                landed
                    .extend(below.map(|(path, held)| (to.to_owned() + &path[from.len()..], held)));
            }
            // A plan names again where a link leads that it moves.
            (FileOp::Link, _) if event.origin.seq == 0 => continue,
            // Only a plan's copy names its original.
            (FileOp::Create, Some(from)) => {
                let below = holders.range(format!("{from}/")..format!("{from}0"));
                let all = holders.get_key_value(from).into_iter().chain(below);
                landed.extend(
                    all.map(|(path, held)| (to.to_owned() + &path[from.len()..], held.clone())),
                );
            }
            (FileOp::Create | FileOp::Write, _) => {
                let sources = copied(trace, event, programs.get(&event.origin.pid).copied());
                let held = sources.iter().flatten().find_map(|path| holders.get(path));
                landed.extend(held.map(|held| (to.to_owned(), held.clone())));
            }
            _ => {}
        }
        holders.remove(to);
        // The trace does not say when an event came again, so that may have been after a change.
        if event.count <= 1 {
            holders.extend(landed);
        }
    }
    holders
}

/// The paths of which the file that `writer` opens in `event` may be a copy.
fn copied(trace: &Trace, event: &FileEvent, writer: Option<&Exec>) -> Option<Vec<String>> {
    let runs = |exec: &Exec, program| file_name(exec.path.raw()) == program;
    let operands = |exec: &Exec| -> Vec<String> {
        let words = exec
            .argv
            .iter()
            .skip(1)
            .take(MOST_OPERANDS)
            .map(Untrusted::raw);
        (words.filter(|word| !word.starts_with('-')))
            .map(|word| path::resolve(exec.cwd.raw(), &with_tilde(trace, word)))
            .collect()
    };
    if let Some(exec) = writer.filter(|exec| runs(exec, "cp") || runs(exec, "install")) {
        let mut sources = operands(exec);
        let rest = event.path.raw().strip_prefix(&sources.pop()?)?;
        // The last operand is the copy, or the folder that gets it.
        let places = |source: &String| {
            let inside = path::folder(source).to_owned() + rest;
            let inside = path::is_under(&inside, source).then_some(inside);
            inside.into_iter().chain([source.clone() + rest])
        };
        return Some(sources.iter().flat_map(places).collect());
    }
    // For `cat FILE >COPY`, the shell opens the copy and then starts cat.
    let next = (trace.execs).partition_point(|exec| exec.origin.seq < event.origin.seq);
    let exec = trace.execs.get(next)?;
    (runs(exec, "cat") && [exec.origin.pid, exec.parent].contains(&event.origin.pid))
        .then(|| operands(exec))
}
