//! Sees decoys being read, and where the files are kept, placeholders too.
//!
//! inotify sees every read, through any link and by any call, but does not say whose it was.
//! The tracer sees plain opens, and knows whose. A read that only inotify saw is put down to
//! the process that holds the file, or else to the one that stops next. That guess excuses nothing.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use lgtmit_model::placeholder;
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};

use super::tracee::Tracee;
use super::{Tracer, shown};
use crate::trace::{FileEvent, FileOp};
use crate::wire::{Event, Plan, Seed, StandsFor};
use crate::{Error, Untrusted};

pub struct DecoyWatch {
    decoys: Queue,
    /// Apart, so that many reads of these cannot drown those of the decoys.
    placeholders: Option<Queue>,
    witnessed: HashMap<PathBuf, Opens>,
    /// Each decoy, by its name in the trace.
    places: HashMap<Untrusted, PathBuf>,
    /// Where the files are kept: the folders that have entries which are not shown.
    partial: HashSet<PathBuf>,
}

struct Queue {
    inotify: Inotify,
    paths: HashMap<WatchDescriptor, PathBuf>,
}

/// The opens of a decoy that the tracer saw, and that may not be closed yet.
#[derive(Default)]
struct Opens {
    count: usize,
    /// These bound the count, as inotify tells of two closes in a row as one.
    by: Vec<Tracee>,
}

impl DecoyWatch {
    pub fn new(plan: &Plan) -> Result<Self, Error> {
        let failed = |errno| {
            Error::new(
                format!("the decoys cannot be watched: {errno}"),
                "raise fs.inotify.max_user_instances and fs.inotify.max_user_watches with sysctl",
            )
        };
        let mut watch = Self {
            decoys: Queue::new().map_err(failed)?,
            placeholders: plan.keeps.then(Queue::new).transpose().map_err(failed)?,
            witnessed: HashMap::new(),
            places: HashMap::new(),
            partial: HashSet::new(),
        };
        for (path, seed) in &plan.seeds {
            let queue = match (seed, &mut watch.placeholders) {
                (Seed::File { decoy: true, .. }, _) => {
                    watch.places.insert(shown(path, &plan.home), path.clone());
                    &mut watch.decoys
                }
                (_, Some(queue)) if seed.stands_for() == Some(StandsFor::Content) => queue,
                (_, Some(_)) if seed.stands_for() == Some(StandsFor::Entries) => {
                    watch.partial.extend(path.parent().map(Path::to_owned));
                    continue;
                }
                _ => continue,
            };
            queue.add(path).map_err(failed)?;
            watch.witnessed.insert(path.clone(), Opens::default());
        }
        Ok(watch)
    }

    /// A program that edits a decoy may put a copy in its place, with the secret still in it.
    pub fn follow(&mut self, change: &FileEvent) {
        if change.op == FileOp::Rename
            && let Some(path) = self.places.get(&change.path)
        {
            let _ = self.decoys.add(path);
        }
    }

    /// Closing waits for the kernel to retire the watches, which takes longer than a short run.
    pub fn leave_open(self) {
        std::mem::forget((self.decoys, self.placeholders));
    }
}

impl Queue {
    fn new() -> nix::Result<Self> {
        Ok(Self {
            inotify: Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC)?,
            paths: HashMap::new(),
        })
    }

    fn add(&mut self, path: &Path) -> nix::Result<()> {
        // A file that is mapped is never "accessed", but it is closed.
        let events = AddWatchFlags::IN_ACCESS | AddWatchFlags::IN_CLOSE;
        let watch = self
            .inotify
            .add_watch(path, events | AddWatchFlags::IN_DONT_FOLLOW)?;
        self.paths.insert(watch, path.to_owned());
        Ok(())
    }

    /// What was read without the tracer seeing the open. If events were lost, `Err` has all paths.
    fn unwitnessed(
        &self,
        witnessed: &mut HashMap<PathBuf, Opens>,
    ) -> Result<Vec<PathBuf>, Vec<PathBuf>> {
        let (mut read, mut listed) = (Vec::new(), HashSet::new());
        // Bounded, since another process may be making events as fast as they are read.
        for event in std::iter::from_fn(|| self.inotify.read_events().ok())
            .take(256)
            .flatten()
        {
            if event.mask.contains(AddWatchFlags::IN_Q_OVERFLOW) {
                return Err(self.paths.values().cloned().collect());
            }
            let Some(path) = self.paths.get(&event.wd) else {
                continue;
            };
            let Some(witnessed) = witnessed.get_mut(path) else {
                continue;
            };
            let reads = event
                .mask
                .intersects(AddWatchFlags::IN_ACCESS | AddWatchFlags::IN_CLOSE_NOWRITE);
            if witnessed.count == 0 && reads && listed.insert(path) {
                read.push(path.clone());
            }
            if event.mask.intersects(AddWatchFlags::IN_CLOSE) {
                witnessed.count = witnessed.count.saturating_sub(1);
            }
        }
        Ok(read)
    }
}

impl Tracer<'_> {
    pub(super) fn opened_to_read(&mut self, tracee: Tracee, path: &Path) {
        if self.decoys.witnessed.contains_key(path) {
            self.note_decoy_reads(tracee);
            let opens = self.decoys.witnessed.entry(path.to_owned()).or_default();
            opens.count += 1;
            opens.by.push(tracee);
            self.report_decoy(tracee, path, true);
        } else {
            self.opened_on_walk(tracee, path);
        }
    }

    /// inotify sees the placeholders themselves, but not their copies.
    pub(super) fn opened_on_walk(&mut self, tracee: Tracee, path: &Path) {
        if self.plan.keeps && !self.decoys.witnessed.contains_key(path) && may_be_copy(path) {
            self.report_decoy(tracee, path, true);
        }
    }

    pub(super) fn listed(&mut self, tracee: Tracee, folder: &Path) {
        if self.decoys.partial.contains(folder) {
            self.report_decoy(tracee, folder, true);
        }
    }

    /// So that a read stands before the change that follows it.
    pub(super) fn about_to_change(&mut self, tracee: Tracee, path: &Path) {
        if self.plan.keeps && self.decoys.witnessed.contains_key(path) {
            self.note_decoy_reads(tracee);
        }
    }

    /// Called before whatever a read could lead to: an exec, a connection, the reader's end.
    pub(super) fn note_decoy_reads(&mut self, stopped: Tracee) {
        let watch = &mut self.decoys;
        let placeholders = (watch.placeholders.as_ref()).map(|it| {
            it.unwitnessed(&mut watch.witnessed)
                .unwrap_or_else(|all| all)
        });
        let decoys = watch.decoys.unwitnessed(&mut watch.witnessed);
        let mut read = decoys.unwrap_or_else(|all| {
            self.gap(
                stopped,
                "too many reads of decoys to tell apart, so all count as read".to_owned(),
            );
            all
        });
        read.extend(placeholders.into_iter().flatten());
        // Only a thread that has stopped again is known to be past its open.
        for (path, opens) in &mut self.decoys.witnessed {
            if opens.by.contains(&stopped) && !holds(stopped, path) {
                opens.by.retain(|&it| it != stopped);
                opens.count = opens.count.min(opens.by.len());
            }
        }
        for path in read {
            let holder = self
                .tasks
                .keys()
                .copied()
                .find(|&tracee| holds(tracee, &path));
            self.report_decoy(holder.unwrap_or(stopped), &path, false);
        }
    }

    fn report_decoy(&mut self, reader: Tracee, path: &Path, is_witnessed: bool) {
        let program = self.tasks[&reader].program.clone();
        let event = Event::DecoyRead {
            path: self.shown(path).raw().to_owned(),
            program: self.shown(&program.file).raw().to_owned(),
            installed: is_witnessed && self.is_installed(&program.file),
            origin: self.origin(reader),
        };
        self.events.send(&event);
    }
}

/// Of a placeholder, by its size. To read it here would disturb the watches.
fn may_be_copy(path: &Path) -> bool {
    static BYTES: LazyLock<u64> = LazyLock::new(|| placeholder::line("").len() as u64);
    path.symlink_metadata()
        .is_ok_and(|it| it.is_file() && it.len() == *BYTES)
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
