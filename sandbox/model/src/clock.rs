//! The clock of every time limit. It stands still while this process does, as after Ctrl-Z.
//!
//! No system clock leaves that time out, and SIGSTOP or a frozen container runs no handler. So a
//! thread looks at the time again and again, and a long silence between two looks is not counted.

use std::ops::Add;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const BEAT: Duration = Duration::from_millis(50);
/// What a silence counts for at most. Even on a starved machine, time goes on.
const LONGEST_SILENCE: Duration = Duration::from_millis(250);

/// As an `Instant`, on that clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(Duration);

impl Moment {
    pub fn now() -> Self {
        static LAST_LOOK: LazyLock<Mutex<(Instant, bool, Moment)>> = LazyLock::new(|| {
            let beat = thread::Builder::new().spawn(|| {
                loop {
                    thread::sleep(BEAT);
                    Moment::now();
                }
            });
            Mutex::new((Instant::now(), beat.is_ok(), Moment(Duration::ZERO)))
        });
        let mut last_look = LAST_LOOK.lock().unwrap_or_else(PoisonError::into_inner);
        let (then, is_beating, moment) = &mut *last_look;
        let before = std::mem::replace(then, Instant::now());
        let silence = *then - before;
        moment.0 += match is_beating {
            true => silence.min(LONGEST_SILENCE),
            false => silence,
        };
        *moment
    }

    pub fn elapsed(self) -> Duration {
        Self::now().0.saturating_sub(self.0)
    }

    /// The time until this moment. `None` once it has passed.
    pub fn left(self) -> Option<Duration> {
        self.0.checked_sub(Self::now().0)
    }

    /// Waits for a message until this moment.
    pub fn wait_for<T>(self, messages: &Receiver<T>) -> Result<T, RecvTimeoutError> {
        loop {
            match messages.recv_timeout(self.left().unwrap_or_default()) {
                Err(RecvTimeoutError::Timeout) if self.left().is_some() => {}
                result => return result,
            }
        }
    }
}

impl Add<Duration> for Moment {
    type Output = Self;

    fn add(self, time: Duration) -> Self {
        Self(self.0.saturating_add(time))
    }
}
