//! Undoes the edits of a file's text.

use std::io;
use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
use std::path::Path;

use super::Work;
use super::survey::is_behind_link;
use crate::install::disk::{Entry, resolved};
use crate::install::plan::{Content, Kind, Lines, Step};
use crate::install::receipt::has_content;
use crate::install::remark::Why;
use crate::install::transaction::{Action, LARGEST_EDIT};

impl Work<'_> {
    fn edit(&mut self, path: &Path, before: Vec<u8>, after: Vec<u8>) {
        self.edits.push((self.actions.len(), before, after));
        let path = path.into();
        self.actions.push(Action::Edit { path, keep: false });
    }

    /// Not even force puts an old copy back over the user's edits.
    pub(super) fn write_back(
        &mut self,
        path: &Path,
        content: &Content,
        original: &Entry,
    ) -> io::Result<bool> {
        let is_same = has_content(path, content).unwrap_or(false);
        if is_same {
            self.edit(
                path,
                Entry::at(path)?.read(LARGEST_EDIT)?,
                original.read(LARGEST_EDIT)?,
            );
        }
        Ok(is_same)
    }

    pub(super) fn take_out(&mut self, step: &Step, lines: &Lines) -> io::Result<bool> {
        // The user may have moved it into a repository since. Root follows no link of theirs.
        let path = match self.store.is_roots() {
            true => step.path.to_path_buf(),
            false => resolved(&step.path),
        };
        if is_behind_link(&path)? {
            return self.stays(step, Why::FolderGone);
        }
        let Some(file) = Entry::find(&path)? else {
            return Ok(true);
        };
        match file.status()? {
            None => return Ok(true),
            Some(it) if it.kind == Some(Kind::File) && it.bytes <= LARGEST_EDIT => {}
            Some(_) => return self.stays(step, Why::Changed),
        }
        if self.going.contains_key(&path) || self.edits_already(&path) {
            return self.stays(step, Why::Changed);
        }
        let before = match file.editor().and_then(|_| file.read(LARGEST_EDIT)) {
            Err(error) if matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem) => {
                return self.stays(step, Why::OutOfReach);
            }
            before => before?,
        };
        let (after, is_edited) = (self.others.lines).take(&path, self.about, lines, &before);
        if after != before {
            self.edit(&path, before, after);
        }
        match is_edited {
            true => self.stays(step, Why::LinesEdited).map(|_| true),
            false => Ok(true),
        }
    }

    /// As when two start-up files have become links to one.
    fn edits_already(&self, path: &Path) -> bool {
        (self.edits.iter()).any(|(index, ..)| self.actions[*index].path() == path)
    }
}
