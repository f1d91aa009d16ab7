//! Keeps threads that often stop on the tracer's processor.
//!
//! At a stop the two take turns, so a second processor gains nothing, and waking it from idle
//! costs several times as much as the stop itself. A thread that works on without stopping gets
//! all processors back. So do all but the first thread of a process, which are there to work
//! at once.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use nix::sched::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
use nix::unistd::Pid;

use super::tracee::Tracee;

/// A request that fails leaves a thread where it was, which costs only time.
pub struct Affinity {
    all: CpuSet,
    tracers: CpuSet,
    /// The threads that are kept near, and whether each has stopped since the last release.
    near: Mutex<HashMap<Tracee, bool>>,
}

impl Default for Affinity {
    fn default() -> Self {
        let mut tracers = CpuSet::new();
        let _ = sched_getcpu().and_then(|processor| tracers.set(processor));
        let all = sched_getaffinity(Pid::from_raw(0)).unwrap_or(tracers);
        Self {
            all,
            tracers,
            near: Mutex::default(),
        }
    }
}

impl Affinity {
    fn near(&self) -> MutexGuard<'_, HashMap<Tracee, bool>> {
        self.near.lock().expect("nothing panics with the map")
    }

    /// Binds the calling thread, which is the tracer.
    pub(super) fn settle(&self) {
        let _ = sched_setaffinity(Pid::from_raw(0), &self.tracers);
    }

    pub(super) fn note_stop(&self, thread: Tracee) {
        if self.near().insert(thread, true).is_none() {
            let _ = sched_setaffinity(thread.0, &self.tracers);
        }
    }

    pub(super) fn forget(&self, thread: Tracee) {
        self.near().remove(&thread);
    }

    /// Until its next stop. A new thread has its parent's processors, and needs this too.
    pub(super) fn release(&self, thread: Tracee) {
        self.forget(thread);
        let _ = sched_setaffinity(thread.0, &self.all);
    }

    /// Frees the threads that have not stopped since the last call.
    pub fn release_the_quiet(&self) {
        self.near().retain(|thread, stopped| {
            if !*stopped {
                let _ = sched_setaffinity(thread.0, &self.all);
            }
            std::mem::take(stopped)
        });
    }
}
