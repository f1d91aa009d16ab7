//! Keeps the links of a [layered folder](crate::layer) from passing for links of the machine's.
//! `tar` would replace one that stands for a folder, and `mv` would move it in place of its file.

use std::mem::offset_of;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use lgtmit_model::command::Command;
use lgtmit_model::command::mode::set_id;
use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};

use super::calls::{At, Detail};
use super::paths::Place;
use super::task::{Pending, Program};
use super::tracee::Tracee;
use super::{Action, Tracer};
use crate::layer::{is_untouched, unmirror};
use crate::trace::{FileOp, Gap};
use crate::wire::{Event, MIRROR, mirror};

impl Tracer<'_> {
    /// Whether the host has a folder at `path` that the jail cannot read. Its link stays a link.
    pub(super) fn is_closed(&self, path: &Path) -> bool {
        let known_as = unmirror(path);
        if !self.layers.contains(&known_as) {
            return false;
        }
        let hosts = mirror(&known_as);
        hosts.symlink_metadata().is_ok_and(|it| it.is_dir())
            && access(&hosts, AccessFlags::R_OK | AccessFlags::X_OK).is_err()
    }

    /// Whether `path` is a link in the jail alone, and is to be hidden.
    fn poses_as_link(&self, path: &Path) -> bool {
        self.layers.contains(path)
            && is_untouched(path)
            && !mirror(path).is_symlink()
            && !self.is_closed(path)
    }

    pub(super) fn copy_up_folder(&mut self, path: &Path) {
        if !path.starts_with(MIRROR) && !self.poses_as_link(path) {
            return;
        }
        let known_as = unmirror(path);
        if (mirror(&known_as).symlink_metadata()).is_ok_and(|it| it.is_dir()) {
            // A closed one is to look the same by whichever way it is reached.
            let above = known_as.parent().filter(|_| self.is_closed(path));
            let _ = self.layers.copy_up(above.unwrap_or(&known_as));
        }
    }

    /// Has a call that follows no link reach what `place` stands for. A folder becomes the jail's,
    /// as `cp`, `tar` and `rm` take hold of one before they change it.
    pub(super) fn see_through(&mut self, tracee: Tracee, place: &mut Place) {
        if !self.hides_links_from(tracee) {
            return;
        }
        self.copy_up_folder(&place.path);
        if self.task(tracee).user == 0
            && self.is_closed(&place.path)
            && !std::mem::replace(&mut self.has_met_closed, true)
        {
            self.events.send(&Event::Gap(Gap {
                line: self.line(tracee),
                ..Gap::closed_folder(&self.shown(&place.path))
            }));
        }
        if self.poses_as_link(&place.path) && self.make_it_follow(tracee) {
            place.path = mirror(&place.path);
        }
    }

    /// `tar -c` fails if a folder changes while it is read, as one does when a folder in it is copied.
    pub(super) fn steady_for_tar(&mut self, tracee: Tracee, path: &Path) {
        if self.layers.filled().contains(path)
            && self.hides_links_from(tracee)
            && has_option(&self.tasks[&tracee].program, "tar", "--create")
        {
            self.layers.copy_up_folders(path);
        }
    }

    fn hides_links_from(&self, tracee: Tracee) -> bool {
        let task = &self.tasks[&tracee];
        task.user == 0 || task.sudo || self.hides_links
    }

    fn make_it_follow(&mut self, tracee: Tracee) -> bool {
        let changed = tracee.call().ok().and_then(|(_, number, args)| {
            let (number, index, flag) = super::calls::following(number)?;
            (tracee.change_call(Some(number), index, args[index] & !flag)).ok()?;
            Some((index, args[index]))
        });
        self.task(tracee).changed_argument = changed;
        changed.is_some()
    }

    /// The user may run sudo there next.
    pub(super) fn enter(&mut self, tracee: Tracee, at: At) -> nix::Result<Action> {
        let place = self.locate(tracee, at)?;
        self.copy_up_folder(&place.path);
        Ok(Action::Proceed)
    }

    pub(super) fn read_link(&mut self, tracee: Tracee, at: At) -> Action {
        match self.locate(tracee, at) {
            Ok(place) if self.poses_as_link(&place.path) => Action::fail(Errno::EINVAL),
            _ => Action::Proceed,
        }
    }

    pub(super) fn list(&mut self, tracee: Tracee, folder: At, entries: u64) -> Action {
        let Ok(place) = self.locate(tracee, folder) else {
            return Action::Proceed;
        };
        self.listed(tracee, &place.path);
        match self.layers.filled().contains(&place.path) {
            true => Action::Await(Pending::Entries(entries)),
            false => Action::Proceed,
        }
    }

    /// Whether the call would leave something of the host's as it is, and so needs no copy.
    pub(super) fn is_idle(&self, place: &Place, detail: Detail) -> bool {
        let has = |mode| (place.path.metadata()).is_ok_and(|it| it.mode() & 0o7777 == mode);
        let is_hosts = || self.is_installed(&place.path) || self.poses_as_link(&place.path);
        matches!(detail, Detail::Mode(mode) if is_hosts() && has(mode as u32 & 0o7777))
    }

    /// Whether the mode of `file` lets an open for writing succeed.
    pub(super) fn may_empty(&self, tracee: Tracee, file: &Path) -> bool {
        self.tasks[&tracee].user == 0
            || file
                .metadata()
                .is_ok_and(|it| it.mode() & libc::S_IWUSR != 0)
    }

    /// `tar` sets the times of each folder that its archive names, `/usr` among them.
    pub(super) fn set_times(&mut self, tracee: Tracee, at: At) -> Action {
        match self.locate(tracee, at) {
            Ok(place) if place.exists && self.is_installed(&place.path) => Action::Answer(0),
            _ => Action::Proceed,
        }
    }

    /// Makes real what a change is about, so that the kernel treats it as the machine's would.
    /// The folders that hold it are the jail's already.
    pub(super) fn make_real(
        &mut self,
        tracee: Tracee,
        op: FileOp,
        path: &Path,
        source: Option<&Path>,
    ) -> nix::Result<()> {
        let (path, source) = (unmirror(path), source.map(unmirror));
        for path in source.iter().chain([&path]) {
            self.copy_up_folder(path);
        }
        let copied = match (op, source) {
            (FileOp::Chmod, _) if self.poses_as_link(&path) => self.layers.copy_up(&path).is_ok(),
            (FileOp::Rename, _) if self.is_closed(&path) => false,
            // A link that is moved still works, but a plan cannot be made of it.
            _ if !self.plan.keeps => true,
            // Any other program may take it for the link that it seems to be.
            (FileOp::Delete, _) if self.is_closed(&path) => {
                has_option(&self.tasks[&tracee].program, "rm", "-r -R --recursive")
            }
            // The owners are kept by path, so a copy matters only for its set-id bits.
            (FileOp::Chown, _) if self.poses_as_link(&path) && is_set_id(&path) => {
                let _ = self.layers.copy_up(&path);
                true
            }
            (_, Some(source)) => (self.layers)
                .copy_up_all(&source, || self.progress.is_stopped())
                .is_ok(),
            _ => true,
        };
        copied.then_some(()).ok_or(Errno::EROFS)
    }
}

fn is_set_id(file: &Path) -> bool {
    file.metadata().is_ok_and(|it| set_id(it.mode()) != 0)
}

/// Whether it is the program `name`, with one of these `options`.
fn has_option(program: &Program, name: &str, options: &str) -> bool {
    program
        .argv
        .split_first()
        .is_some_and(|(first, arguments)| {
            Path::new(first.raw()).ends_with(name) && Command::parse(name, arguments).has(options)
        })
}

/// Has a listing say that the type of each link is unknown, so that programs ask for it.
pub fn hide_links(tracee: Tracee, address: u64, bytes: usize) -> nix::Result<()> {
    let (length, kind) = (
        offset_of!(libc::dirent64, d_reclen),
        offset_of!(libc::dirent64, d_type),
    );
    let (mut entries, mut at) = (tracee.read(address, bytes)?, 0);
    while let Some(entry) = entries.get_mut(at..=at + kind) {
        if entry[kind] == libc::DT_LNK {
            entry[kind] = libc::DT_UNKNOWN;
        }
        // Another thread could have set it to 0.
        at += usize::from(u16::from_ne_bytes([entry[length], entry[length + 1]])).max(kind);
    }
    tracee.write(address, &entries)
}
