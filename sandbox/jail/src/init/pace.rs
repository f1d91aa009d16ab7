//! Tells when a process that polls the terminal is waiting for an answer. It may also poll while it
//! works, as one does that keeps a line editor open.

use std::time::Duration;

use super::printed::{ends_in_prompt, has_words};

/// How long the output must stand, at the least.
pub const PAUSE: Duration = Duration::from_millis(100);
/// That doubles after every few answers, so that a display of progress soon gets none.
const ANSWERS_AT_A_PACE: u32 = 3;
const MOST_DOUBLINGS: u32 = 3;
/// The pause where no word has been printed since the last answer.
const LONG_PAUSE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Pace {
    /// Whether the run's work is kept, which matters more than its time.
    keeps: bool,
    /// The answers to what polled with no prompt.
    count: u32,
    /// The last of those, as far as they had no word.
    silent: u32,
    /// Whether the last question was polled for.
    pub is_polled: bool,
}

impl Pace {
    pub fn new(keeps: bool) -> Self {
        Self {
            keeps,
            ..Self::default()
        }
    }

    /// How long `output` must stand to be a question.
    pub fn pause(&self, output: &[u8]) -> Duration {
        if ends_in_prompt(output) {
            return PAUSE;
        }
        match has_words(output) {
            true => PAUSE * (1 << (self.count / ANSWERS_AT_A_PACE).min(MOST_DOUBLINGS)),
            false if self.keeps => LONG_PAUSE.saturating_mul(2u32.saturating_pow(self.silent)),
            false => LONG_PAUSE,
        }
    }

    pub fn note_answer(&mut self, output: &[u8]) {
        if self.is_polled && !ends_in_prompt(output) {
            self.count += 1;
            self.silent = if has_words(output) {
                0
            } else {
                self.silent + 1
            };
        }
    }

    /// Whether the end of input could stop work that is to be kept.
    pub fn may_be_at_work(&self) -> bool {
        self.keeps && self.is_polled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn millis(keeps: bool, output: &str) -> Vec<u128> {
        let mut pace = Pace::new(keeps);
        pace.is_polled = true;
        let next = |_| {
            let pause = pace.pause(output.as_bytes());
            (0..3).for_each(|_| pace.note_answer(output.as_bytes()));
            pause.as_millis()
        };
        (0..5).map(next).collect()
    }

    #[test]
    fn what_goes_on_polling_is_waited_for_longer() {
        assert_eq!(millis(false, "50%"), [100, 200, 400, 800, 800]);
        assert_eq!(millis(false, "..."), [2000; 5]);
        assert_eq!(millis(true, "> "), [100; 5]);
        assert_eq!(millis(true, "")[..3], [2000, 16_000, 128_000]);
    }
}
