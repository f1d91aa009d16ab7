//! Sees decoys being read.
//!
//! inotify sees every read, through any link and by any call, but does not say whose it was.
//! The tracer sees plain opens, and knows whose. A read that only inotify saw is put down to
//! the process that holds the file, or else to the one that stops next.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};

use super::Tracer;
use super::tracee::Tracee;
use crate::Error;
use crate::wire::{Event, Plan, Seed};

pub struct DecoyWatch {
    inotify: Inotify,
    paths: HashMap<WatchDescriptor, PathBuf>,
    /// For each decoy, how many of the opens that the tracer saw are not closed yet.
    witnessed: HashMap<PathBuf, u32>,
}

impl DecoyWatch {
    pub fn new(plan: &Plan) -> Result<Self, Error> {
        let failed = |errno| {
            Error::new(
                format!("the decoys cannot be watched: {errno}"),
                "raise fs.inotify.max_user_instances and fs.inotify.max_user_watches with sysctl",
            )
        };
        let inotify =
            Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).map_err(failed)?;
        // A file that is mapped is never "accessed", but it is closed.
        let events = AddWatchFlags::IN_ACCESS | AddWatchFlags::IN_CLOSE;
        let mut watch = Self {
            inotify,
            paths: HashMap::new(),
            witnessed: HashMap::new(),
        };
        for (path, _) in plan
            .seeds
            .iter()
            .filter(|(_, seed)| matches!(seed, Seed::File { decoy: true, .. }))
        {
            watch.paths.insert(
                watch.inotify.add_watch(path, events).map_err(failed)?,
                path.clone(),
            );
            watch.witnessed.insert(path.clone(), 0);
        }
        Ok(watch)
    }

    /// Closing waits for the kernel to retire the watches, which takes longer than a short run.
    pub fn leave_open(self) {
        std::mem::forget(self.inotify);
    }

    /// The decoys that were read without the tracer seeing the open. `Err` if events were lost.
    fn unwitnessed(&mut self) -> Result<Vec<PathBuf>, ()> {
        let mut read: Vec<PathBuf> = Vec::new();
        // Bounded, since another process may be making events as fast as they are read.
        for event in std::iter::from_fn(|| self.inotify.read_events().ok())
            .take(256)
            .flatten()
        {
            if event.mask.contains(AddWatchFlags::IN_Q_OVERFLOW) {
                return Err(());
            }
            let Some(path) = self.paths.get(&event.wd) else {
                continue;
            };
            let Some(witnessed) = self.witnessed.get_mut(path) else {
                continue;
            };
            let reads = event
                .mask
                .intersects(AddWatchFlags::IN_ACCESS | AddWatchFlags::IN_CLOSE_NOWRITE);
            if *witnessed == 0 && reads && !read.contains(path) {
                read.push(path.clone());
            }
            if event.mask.intersects(AddWatchFlags::IN_CLOSE) {
                *witnessed = witnessed.saturating_sub(1);
            }
        }
        Ok(read)
    }
}

impl Tracer<'_> {
    pub(super) fn opened_to_read(&mut self, tracee: Tracee, path: &Path) {
        if self.decoys.witnessed.contains_key(path) {
            self.note_decoy_reads(tracee);
            self.decoys.witnessed.insert(path.to_owned(), 1);
            self.report_decoy(tracee, path);
        }
    }

    /// Called before whatever a read could lead to: an exec, a connection, the reader's end.
    pub(super) fn note_decoy_reads(&mut self, stopped: Tracee) {
        let read = self.decoys.unwitnessed().unwrap_or_else(|()| {
            self.gap(
                stopped,
                "too many reads of decoys to tell apart, so all count as read".to_owned(),
            );
            self.decoys.paths.values().cloned().collect()
        });
        for path in read {
            let holder = self
                .tasks
                .keys()
                .copied()
                .find(|&tracee| holds(tracee, &path));
            self.report_decoy(holder.unwrap_or(stopped), &path);
        }
    }

    fn report_decoy(&mut self, reader: Tracee, path: &Path) {
        let program = self.tasks[&reader].program.clone();
        let event = Event::DecoyRead {
            path: self.shown(path).raw().to_owned(),
            program: self.shown(&program.file).raw().to_owned(),
            installed: self.is_installed(&program.file),
            origin: self.origin(reader),
        };
        self.events.send(&event);
    }
}

fn holds(tracee: Tracee, path: &Path) -> bool {
    let Ok(descriptors) = std::fs::read_dir(format!("{}/fd", tracee.id())) else {
        return false;
    };
    descriptors
        .flatten()
        .take(64)
        .any(|entry| entry.path().read_link().is_ok_and(|open| open == path))
}
