//! Keeps threads that often stop on the tracer's processor.
//!
//! At a stop the two take turns, so a second processor gains nothing, and waking it from idle
//! costs several times as much as the stop itself. A thread that works on without stopping gets
//! the jail's whole share of the processors back. So do all but the first thread of a process,
//! which are there to work at once.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use nix::sched::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
use nix::unistd::Pid;

use super::tracee::Tracee;

/// Programs start a thread or more for each processor, and the profile limits their number.
const MOST_PROCESSORS: usize = 16;

/// A request that fails leaves a thread where it was, which costs only time.
pub struct Affinity {
    all: CpuSet,
    tracers: CpuSet,
    /// The threads that are kept near, and whether each has stopped since the last release.
    near: Mutex<HashMap<Tracee, bool>>,
}

impl Default for Affinity {
    fn default() -> Self {
        let (mut tracers, here) = (CpuSet::new(), sched_getcpu());
        let _ = here.and_then(|processor| tracers.set(processor));
        let allowed = sched_getaffinity(Pid::from_raw(0)).unwrap_or(tracers);
        Self {
            all: share(&allowed, here.unwrap_or(0)),
            tracers,
            near: Mutex::default(),
        }
    }
}

/// Those of `allowed` that the jail uses, from `first` on, so that several jails spread out.
fn share(allowed: &CpuSet, first: usize) -> CpuSet {
    let in_turn = (first..CpuSet::count()).chain(0..first);
    let usable = in_turn.filter(|&it| allowed.is_set(it) == Ok(true));
    let mut share = CpuSet::new();
    for processor in usable.take(MOST_PROCESSORS) {
        let _ = share.set(processor);
    }
    share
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

#[cfg(test)]
mod tests {
    use super::*;

    fn set(processors: impl Iterator<Item = usize>) -> CpuSet {
        let mut set = CpuSet::new();
        processors.for_each(|it| set.set(it).unwrap());
        set
    }

    #[test]
    fn a_small_machine_is_used_whole_and_a_large_one_in_part() {
        assert_eq!(share(&set(2..6), 4), set(2..6));
        assert_eq!(share(&set(0..256), 250), set((250..256).chain(0..10)));
    }
}
