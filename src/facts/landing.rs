//! The jail's changes, as they would land on the machine.

use std::borrow::Cow;
use std::collections::HashSet;

use lgtmit_sandbox::trace::{Change, ChangeKind, FileType};

use super::casualties::Casualty;
use super::deeds::{ancestors, stands_for};
use super::machine::{Entry, Machine};

/// A folder that is cleared and filled again is new, although the jail has it before and after.
pub fn refilled(casualties: &[Casualty], changes: &[Cow<'_, Change>]) -> Vec<Change> {
    if casualties.is_empty() {
        return Vec::new();
    }
    let new = changes
        .iter()
        .filter(|change| change.kind == ChangeKind::Created);
    let mut folders: HashSet<_> = (new.clone())
        .flat_map(|change| ancestors(change.path.raw()))
        .collect();
    for change in new {
        folders.remove(change.path.raw());
    }
    let made_anew = |one: &Casualty| Change {
        path: one.path.clone(),
        file_type: FileType::Directory,
        ..Change::default()
    };
    let cleared = casualties
        .iter()
        .filter(|one| folders.contains(one.path.raw()));
    cleared.map(made_anew).collect()
}

/// What a change in the jail comes to on the machine. `None` where that is nothing, or a casualty.
pub fn on_machine<'a>(
    change: &'a Change,
    machine: &Machine,
    is_gone: &impl Fn(&str) -> bool,
) -> Option<Cow<'a, Change>> {
    let path = change.path.raw();
    match (change.kind, stands_for(path)) {
        (ChangeKind::Deleted, _) if is_gone(path) => None,
        // Emptied, with no word from the machine on what it holds.
        (ChangeKind::Deleted, Some(folder))
            if !matches!(machine.entry(folder), Some(Entry::Folder(Some(_)))) =>
        {
            Some(Cow::Owned(Change {
                path: folder.into(),
                file_type: FileType::Directory,
                ..change.clone()
            }))
        }
        (_, Some(_)) => None,
        (ChangeKind::Created, _) if machine.has(path) && !is_gone(path) => {
            (change.file_type != FileType::Directory).then(|| {
                Cow::Owned(Change {
                    kind: ChangeKind::Modified,
                    ..change.clone()
                })
            })
        }
        _ => Some(Cow::Borrowed(change)),
    }
}
