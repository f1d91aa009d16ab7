//! Edits a file in place, which keeps its owner, mode, attributes and hard links. That is not
//! atomic, so the journal holds the content before and after.

use std::io;
use std::os::unix::fs::FileExt;

use super::Transaction;
use super::action::changed;
use crate::install::disk::{Entry, about};
use crate::install::plan::Kind;
use crate::install::remark::{Remark, Why};

/// The largest file that a step edits.
pub const LARGEST_EDIT: u64 = 32 << 20;

impl Transaction<'_> {
    /// Gives an [`super::Action::Edit`] its two contents.
    pub fn stage_edit(&self, index: usize, before: &[u8], after: &[u8]) -> io::Result<()> {
        self.version(index, "before").create_with(before)?;
        self.version(index, "after").create_with(after).map(drop)
    }

    pub(super) fn version(&self, index: usize, which: &str) -> Entry {
        self.folder.entry(format!("{index}.{which}"))
    }

    fn versions(&self, index: usize) -> io::Result<(Vec<u8>, Vec<u8>)> {
        let read = |which| self.version(index, which).read(2 * LARGEST_EDIT);
        Ok((read("before")?, read("after")?))
    }

    pub(super) fn edit(&self, index: usize, file: &Entry) -> io::Result<()> {
        let (before, after) = self.versions(index)?;
        if file.read(LARGEST_EDIT)? != before {
            return Err(changed(file.path()));
        }
        overwrite(file, &before, &after)
    }

    pub(super) fn revert_edit(&self, index: usize, file: &Entry) -> io::Result<Option<Remark>> {
        let (before, after) = self.versions(index)?;
        let longest = before.len().max(after.len()) as u64;
        if (file.status()?).is_some_and(|it| it.kind == Some(Kind::File) && it.bytes <= longest) {
            let now = file.read(longest)?;
            if is_between(&now, &before, &after) {
                return overwrite(file, &now, &before).map(|()| None);
            }
        }
        let beside = self.visible_beside(file);
        beside.remove()?;
        beside.create_with(&before)?;
        let why = Why::BothKept(beside.path().into());
        Ok(Some(Remark::new(file.path(), why)))
    }
}

/// Writes only from the first byte that differs, so that adding lines risks none of the user's.
fn overwrite(entry: &Entry, old: &[u8], new: &[u8]) -> io::Result<()> {
    if old == new {
        return Ok(());
    }
    let same = old
        .iter()
        .zip(new)
        .take_while(|(old, new)| old == new)
        .count();
    let written = entry.editor()?.write_all_at(&new[same..], same as u64);
    written.map_err(about(entry.path()))?;
    entry
        .editor()?
        .set_len(new.len() as u64)
        .map_err(about(entry.path()))
}

/// Whether `now` is what an edit, or its undoing, can leave when it is cut short. After a power
/// cut, a file may have grown by zeros.
fn is_between(now: &[u8], before: &[u8], after: &[u8]) -> bool {
    let shortest = before.len().min(after.len());
    now.len() >= shortest
        && now.iter().enumerate().all(|(at, byte)| {
            [before.get(at), after.get(at)].contains(&Some(byte)) || *byte == 0 && at >= shortest
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_write_is_told_from_the_users_edit() {
        for (now, torn) in [
            ("one\ntwo\n", true),
            ("one\nt", true),
            ("one\n\0\0\0\0", true),
            ("one\nsix\n", false),
            ("on", false),
        ] {
            assert_eq!(
                is_between(now.as_bytes(), b"one\n", b"one\ntwo\n"),
                torn,
                "{now}"
            );
        }
    }
}
