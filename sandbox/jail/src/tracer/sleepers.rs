//! Sleeps that have begun. To cut one short, a signal interrupts the call, and the tracer makes it
//! return as if it had finished.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::activity::Lull;
use super::tracee::Tracee;

/// How long no thread may have been seen at work before the script counts as waiting.
const QUIET: Duration = Duration::from_millis(300);
/// That halves for sleeps of one length, after every few that were cut short. The script then waits
/// for a loop of them, as below `timeout`, and would reach its time limit.
const SLEEPS_AT_A_PACE: u32 = 5;
const MOST_HALVINGS: u32 = 4;
/// A script that polls for its background work is never quiet.
const LONGEST: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Sleepers {
    list: Mutex<Vec<Sleeper>>,
    /// Whether a thread has stopped since the watchdog last looked.
    stirred: AtomicBool,
    /// How many were cut short, by their length.
    cut_short: Mutex<HashMap<Duration, u32>>,
}

struct Sleeper {
    thread: Tracee,
    length: Duration,
    since: Instant,
    quiet_since: Instant,
    woken: bool,
}

/// How a sleep stood when its call returned.
pub(super) enum Return {
    CutShort,
    WithLeft(Duration),
}

impl Sleeper {
    fn left(&self) -> Duration {
        self.length.saturating_sub(self.since.elapsed())
    }
}

impl Sleepers {
    fn list(&self) -> MutexGuard<'_, Vec<Sleeper>> {
        self.list.lock().expect("nothing panics with the list")
    }

    fn cut_short(&self) -> MutexGuard<'_, HashMap<Duration, u32>> {
        self.cut_short.lock().expect("nothing panics with the map")
    }

    pub(super) fn add(&self, thread: Tracee, length: Duration) {
        let since = Instant::now();
        self.list().push(Sleeper {
            thread,
            length,
            since,
            quiet_since: since,
            woken: false,
        });
    }

    pub(super) fn remove(&self, thread: Tracee) -> Option<Return> {
        let sleeper = (self.list().extract_if(.., |it| it.thread == thread)).last()?;
        if !sleeper.woken {
            return Some(Return::WithLeft(sleeper.left()));
        }
        *self.cut_short().entry(sleeper.length).or_default() += 1;
        Some(Return::CutShort)
    }

    pub(super) fn stir(&self) {
        self.stirred.store(true, Relaxed);
    }

    pub fn any_ends_within(&self, time: Duration) -> bool {
        self.list().iter().any(|sleeper| sleeper.left() < time)
    }

    /// Wakes the sleeper that would have woken first, if the script seems to wait; or all of them.
    pub fn hurry(&self, all: bool) {
        let mut list = self.list();
        if self.stirred.swap(false, Relaxed) || !list.is_empty() && Lull::now().is_none() {
            list.iter_mut()
                .for_each(|sleeper| sleeper.quiet_since = Instant::now());
        }
        list.sort_by_cached_key(Sleeper::left);
        for sleeper in list.iter_mut().take(if all { usize::MAX } else { 1 }) {
            let alike = self.cut_short().get(&sleeper.length).copied().unwrap_or(0);
            let quiet = QUIET / (1 << (alike / SLEEPS_AT_A_PACE).min(MOST_HALVINGS));
            if all || sleeper.quiet_since.elapsed() >= quiet || sleeper.since.elapsed() >= LONGEST {
                sleeper.woken = true;
                sleeper.thread.nudge();
            }
        }
    }
}
