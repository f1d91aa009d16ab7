//! A plan in the words of a trace, which the checks and the digest read.

use std::collections::{BTreeMap, HashSet};

use lgtmit_sandbox::trace::{Change, ChangeKind, FileEvent, FileOp, FileType};
use lgtmit_sandbox::{Trace, Untrusted, placeholder};

use super::Told;
use crate::facts::planned::{Operation, PlannedStep};

/// Set-id, and writable by all.
const TELLING_MODES: u32 = 0o6002;

/// Replaces the trace's changes. Its events stay, as attempts count too.
pub fn tell(told: &[Told], trace: &mut Trace) {
    let done = trace.files.iter().filter(|event| event.alters_content());
    let witnessed: HashSet<&Untrusted> = done.map(|event| &event.path).collect();
    let (mut changes, mut events) = (BTreeMap::new(), Vec::new());
    for one in told
        .iter()
        .filter(|it| !it.is_upgrade || it.step.op != Operation::Delete)
    {
        let step = &one.step;
        for path in [&step.path].into_iter().chain(&one.aliases) {
            // A rename brings a whole tree to its place with no event for what it holds.
            let is_telling = step.mode.is_some_and(|mode| mode & TELLING_MODES != 0)
                && step.file_type == FileType::File;
            let is_top = !step.is_inside || step.from.is_some();
            if one.matters || is_telling || is_top && !witnessed.contains(path) {
                events.push(event(step, path));
            }
            note(&mut changes, one, path);
        }
    }
    events.retain(|it| {
        let is_known = witnessed.contains(&it.path) && it.op != FileOp::Link;
        !is_known || it.mode.is_some_and(|mode| mode & TELLING_MODES != 0)
    });
    // Applying makes its copies before it changes their originals.
    events.sort_by_key(|it| match (it.op, &it.from) {
        (FileOp::Delete, _) => 0,
        (FileOp::Rename, _) => 1,
        (FileOp::Create, Some(_)) => 2,
        _ => 3,
    });
    trace.files.extend(events);
    trace.changes = changes.into_values().collect();
}

fn event(step: &PlannedStep, path: &Untrusted) -> FileEvent {
    let op = match (step.op, step.file_type) {
        (Operation::Delete, _) => FileOp::Delete,
        (Operation::Move, _) if step.file_type != FileType::Symlink => FileOp::Rename,
        (Operation::Copy, FileType::Directory) => FileOp::Create,
        (Operation::SetAccess, _) if step.mode.is_none() => FileOp::Chown,
        (Operation::SetAccess, _) => FileOp::Chmod,
        (Operation::AddLines | Operation::Rewrite, _) => FileOp::Write,
        (_, FileType::Symlink) => FileOp::Link,
        (_, FileType::Directory) => FileOp::Mkdir,
        _ => FileOp::Create,
    };
    FileEvent {
        path: path.clone(),
        op,
        from: step.target.clone().or(step.from.clone()),
        mode: step.mode,
        truncated: step.op == Operation::Replace && op == FileOp::Create,
        count: 1,
        ..FileEvent::default()
    }
}

fn note(changes: &mut BTreeMap<Untrusted, Change>, told: &Told, path: &Untrusted) {
    let Told { step, text, .. } = told;
    let is_folder = step.file_type == FileType::Directory;
    let replaces = match step.op {
        Operation::Replace => !told.is_upgrade,
        Operation::Make | Operation::Move | Operation::Copy => changes.contains_key(path),
        _ => false,
    };
    let mut add = |path: Untrusted, change: Change| {
        changes.insert(path.clone(), Change { path, ..change });
    };
    let bare = |kind, file_type| Change {
        kind,
        file_type,
        ..Change::default()
    };
    // A trace tells the fate of a folder's entries by that of their placeholder.
    let entries = |place: &Untrusted, of: &Untrusted| {
        Untrusted::from(format!("{}/{}", place.raw(), placeholder::name(of.raw())))
    };
    if let Some(from) = &step.from {
        let is_moved = step.op == Operation::Move;
        if is_moved {
            add(from.clone(), bare(ChangeKind::Deleted, step.file_type));
        }
        if is_folder {
            add(
                entries(path, from),
                bare(ChangeKind::Created, FileType::File),
            );
        }
        if is_moved && is_folder {
            add(
                entries(from, from),
                bare(ChangeKind::Deleted, FileType::File),
            );
        }
    }
    if told.clears_folder && !told.is_upgrade {
        add(
            entries(path, path),
            bare(ChangeKind::Deleted, FileType::File),
        );
    }
    let kind = match step.op {
        Operation::Delete => ChangeKind::Deleted,
        Operation::Make | Operation::Replace | Operation::Move | Operation::Copy if !replaces => {
            ChangeKind::Created
        }
        _ => ChangeKind::Modified,
    };
    let removed = step.removed.iter().flat_map(|text| text.raw().lines());
    let change = Change {
        mode: step.mode.unwrap_or_default(),
        bytes: match text {
            Some(text) if replaces => text.raw().len() as u64,
            _ => step.bytes.unwrap_or_default(),
        },
        target: step.target.clone(),
        added: text.clone(),
        removed_lines: removed.count() as u32 + u32::from(replaces && text.is_some()),
        ..bare(kind, step.file_type)
    };
    match changes
        .get_mut(path)
        .filter(|_| step.op == Operation::SetAccess)
    {
        Some(earlier) => earlier.mode = change.mode,
        None => drop(changes.insert(
            path.clone(),
            Change {
                path: path.clone(),
                ..change
            },
        )),
    }
}
