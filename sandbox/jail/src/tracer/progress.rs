//! What the tracer and the watchdog tell each other.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::affinity::Affinity;
use super::sleepers::Sleepers;
use crate::trace::Limit;

#[derive(Default)]
pub struct Progress {
    pub affinity: Affinity,
    pub sleepers: Sleepers,
    limit: OnceLock<Limit>,
    script_ended: OnceLock<Instant>,
    stopped: AtomicBool,
    shared_memory: AtomicU64,
}

impl Progress {
    /// Kills every process of the script.
    pub fn stop(&self) {
        // Anywhere but in the jail's first process, this would hit all that the user runs.
        assert_eq!(std::process::id(), 1);
        self.stopped.store(true, SeqCst);
        let _ = kill(Pid::from_raw(-1), Signal::SIGKILL);
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(SeqCst)
    }

    pub fn reach(&self, limit: Limit) {
        let _ = self.limit.set(limit);
        self.stop();
    }

    pub fn limit(&self) -> Option<Limit> {
        self.limit.get().copied()
    }

    pub fn note_script_ended(&self) {
        let _ = self.script_ended.set(Instant::now());
    }

    pub fn has_script_ended(&self) -> bool {
        self.script_ended.get().is_some()
    }

    pub fn end_grace_after(&self, grace: Duration) {
        if self
            .script_ended
            .get()
            .is_some_and(|ended| ended.elapsed() >= grace)
        {
            self.stop();
        }
    }

    /// Shared pages can be dropped from every process and still be held, so a shared mapping
    /// counts in full for the rest of the run.
    pub fn add_shared_memory(&self, bytes: u64) {
        self.shared_memory
            .store(self.shared_memory().saturating_add(bytes), SeqCst);
    }

    pub fn shared_memory(&self) -> u64 {
        self.shared_memory.load(SeqCst)
    }
}
