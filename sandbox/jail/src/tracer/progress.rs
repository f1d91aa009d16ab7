//! What the tracer and the watchdog tell each other.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::affinity::Affinity;
use super::sleepers::Sleepers;
use crate::trace::{Gap, Limit};

#[derive(Default)]
pub struct Progress {
    pub affinity: Affinity,
    pub sleepers: Sleepers,
    /// The pipe that carries the script, once the interpreter has started.
    pub(super) script_pipe: OnceLock<PathBuf>,
    limit: OnceLock<Limit>,
    script_ended: OnceLock<Instant>,
    given_up: OnceLock<String>,
    /// The first line on which a command was not found, and the names that were tried by exec.
    not_found: Mutex<(Option<Option<u32>>, Vec<String>)>,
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

    /// Ends a run that only a person could take further. That hides no more than an `exit` would.
    pub fn give_up(&self, question: String) {
        let _ = self.given_up.set(question);
        self.stop();
    }

    pub fn given_up(&self) -> Option<Gap> {
        (self.given_up.get()).map(|question| Gap::endless_question(question))
    }

    pub fn note_not_found(&self, line: Option<u32>, name: Option<&str>) {
        let (first, names) = &mut *self.not_found.lock().expect("nothing panics with the list");
        first.get_or_insert(line);
        names.extend(name.filter(|_| names.len() < 64).map(str::to_owned));
    }

    pub fn not_found(&self) -> (Option<Option<u32>>, Vec<String>) {
        std::mem::take(&mut self.not_found.lock().expect("nothing panics with the list"))
    }

    pub fn note_script_ended(&self) {
        let _ = self.script_ended.set(Instant::now());
    }

    pub fn has_script_ended(&self) -> bool {
        self.script_ended.get().is_some()
    }

    pub fn time_since_the_script(&self) -> Option<Duration> {
        self.script_ended.get().map(Instant::elapsed)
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
