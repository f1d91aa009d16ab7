//! Answers about files that make the jail look like a machine with a root: who owns a file, and
//! new folders under `/`. Nothing here protects the host.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;

use super::calls::{At, Detail};
use super::owners::{NOBODYS, ROOT};
use super::paths::Place;
use super::task::Pending;
use super::tracee::Tracee;
use super::{Action, Tracer};
use crate::layer::unmirror;
use crate::trace::FileOp;

impl Tracer<'_> {
    /// `field` is the address of the owner in the call's result. The group follows it.
    pub(super) fn stat(&mut self, tracee: Tracee, at: At, field: u64) -> Action {
        let mut place = self.locate(tracee, at).ok();
        if let Some(place) = place.as_mut().filter(|_| !at.follow) {
            self.see_through(tracee, place);
            self.steady_for_tar(tracee, &unmirror(&place.path));
        }
        let path = place.map(|it| it.path);
        let status = |path: PathBuf| Some((path.symlink_metadata().ok()?, path));
        let Some((entry, path)) = path.filter(|it| it.is_absolute()).and_then(status) else {
            return Action::Proceed;
        };
        let task = &self.tasks[&tracee];
        let name = task.program.argv.first().filter(|_| task.user == 0);
        let program = name.and_then(|it| it.raw().rsplit('/').next());
        // For what is the host's, it names no account of the jail's.
        let kernels = [entry.uid(), entry.gid()];
        let is_device = path.starts_with("/dev") || path.starts_with("/proc");
        let owner = match program {
            // `install -d` skips a chown that seems needless, and the machine may need it.
            Some("install") if entry.is_dir() => NOBODYS,
            _ if is_device && kernels[0] != self.owners.real[0] => ROOT,
            _ => self.owners.of(&unmirror(&path)),
        };
        match owner == kernels {
            true => Action::Proceed,
            false => Action::Await(Pending::Owner { field, owner }),
        }
    }

    /// `None` where the call is not root's, or is not about a folder directly under `/`.
    pub(super) fn change_top_folder(
        &mut self,
        tracee: Tracee,
        op: FileOp,
        place: &Place,
        detail: Detail,
    ) -> Option<Action> {
        let is_top = |path: &Path| path.parent() == Some(Path::new("/"));
        if self.task(tracee).user != 0 {
            return None;
        }
        let result = match (op, detail) {
            // `mv` then copies, as it does between disks.
            (FileOp::Rename, Detail::From(from)) => {
                let from = self.locate(tracee, from).ok()?.path;
                let is_new_top = is_top(&place.path) && !place.exists && from.is_dir();
                let leaves = is_new_top || self.spares.paths().any(|it| *it == from);
                return leaves.then_some(Action::fail(Errno::EXDEV));
            }
            _ if !is_top(&place.path) => return None,
            (FileOp::Mkdir, Detail::Mode(mode)) => {
                let mask = u32::from_str_radix(&tracee.status("Umask")?, 8).ok()?;
                self.spares.make(&place.path, mode as u32 & 0o1777 & !mask)
            }
            (FileOp::Delete, _) => self.spares.remove(&place.path)?,
            _ => return None,
        };
        let errno = result.err().and_then(|error| error.raw_os_error());
        let event = self.file_event(tracee, op, &place.path);
        Some(self.answer_for_file(tracee, event, Action::Answer((-errno.unwrap_or(0)).into())))
    }
}
