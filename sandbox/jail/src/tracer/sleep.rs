//! Skips sleeps, so that a delay hides nothing and costs nothing.
//!
//! Not so in a run whose files are kept. A skip moves no clock, and can fire a watchdog or use up
//! a bounded wait, so half of the work would be applied.

use std::time::Duration;

use nix::time::{ClockId, clock_gettime};
use nix::unistd::getpgid;

use super::calls::Wait;
use super::sleepers::Return;
use super::task::{Pending, Task};
use super::tracee::Tracee;
use super::{Action, Tracer};
use crate::trace::{Gap, GapKind, Sleep};
use crate::wire::Event;

/// Shorter sleeps are how runtimes wait for their own threads.
const SHORTEST: Duration = Duration::from_millis(50);
/// Shorter sleeps are a spinner's or a poll's, and must not use up the skips of real delays.
const LONG: Duration = Duration::from_secs(1);
/// What still sleeps this often once the script has ended is a loop, and is left running.
const SKIPS_AFTER_THE_SCRIPT: u64 = 10;

impl Tracer<'_> {
    pub(super) fn sleep(&mut self, tracee: Tracee, wait: Wait) -> nix::Result<Action> {
        let Some(length) = length(tracee, wait)?.filter(|&length| length >= SHORTEST) else {
            return Ok(Action::Proceed);
        };
        if self.plan.keeps {
            self.has_slept = true;
            return Ok(self.let_sleep(tracee, length));
        }
        let ended = self.progress.has_script_ended();
        let skips_left = &mut self.skips_left[usize::from(length >= LONG)];
        if ended {
            *skips_left = (*skips_left).min(SKIPS_AFTER_THE_SCRIPT);
        }
        let Some(fewer) = skips_left.checked_sub(1) else {
            self.has_slept = true;
            return Ok(Action::Proceed);
        };
        *skips_left = fewer;

        let millis = length.as_millis().try_into().unwrap_or(u64::MAX);
        let origin = self.origin(tracee);
        self.events.send(&Event::Sleep(Sleep { millis, origin }));
        if ended || !self.is_in_background(tracee) {
            self.note_skip(tracee);
            return Ok(Action::Answer(0));
        }
        // Skipped now, a watchdog such as `(sleep 60; kill $$) &` would end an honest script.
        Ok(self.let_sleep(tracee, length))
    }

    pub(super) fn let_sleep(&self, tracee: Tracee, length: Duration) -> Action {
        self.progress.sleepers.add(tracee, length);
        Action::Await(Pending::Sleep)
    }

    /// Handles the stop at the end of a sleep's call.
    pub(super) fn slept(&mut self, tracee: Tracee, may_restart: bool) {
        match self.progress.sleepers.remove(tracee) {
            Some(Return::CutShort) => {
                self.note_skip(tracee);
                return tracee.answer(0);
            }
            Some(Return::WithLeft(left)) if may_restart => {
                self.task(tracee).sleep_left = Some(left);
            }
            _ => {}
        }
        tracee.resume(0);
    }

    /// Its process and its parent may wait for what it does next, and so are ahead too.
    fn note_skip(&mut self, sleeper: Tracee) {
        let Task { pid, parent, .. } = *self.task(sleeper);
        for id in [sleeper.id(), pid, parent] {
            if let Some(task) = self.tasks.get_mut(&Tracee::from_id(id)) {
                task.is_ahead = true;
            }
        }
    }

    /// It may be a watchdog, or the end of a bounded wait, that would have come too late.
    pub(super) fn note_early_signal(&mut self, sender: Tracee, target: i32) {
        let task = &self.tasks[&sender];
        let receiver = self.tasks.get(&Tracee::from_id(target as u32));
        if task.is_ahead && (target <= 0 || receiver.is_some_and(|it| it.pid != task.pid)) {
            let message = "a process was signalled after a sleep that the jail cut short, \
                           so some of its work may be missing";
            self.events.send(&Event::Gap(Gap {
                line: self.line(sender),
                ..Gap::new(GapKind::Simulated, message)
            }));
        }
    }

    /// A further thread is, and so is a process that has lost its parent or has a group of its own.
    /// A shell without job control makes what it starts with `&` ignore SIGINT, which says nothing
    /// where the script itself ignores it.
    fn is_in_background(&self, tracee: Tracee) -> bool {
        let top = self.lineage(tracee).last().unwrap_or(tracee);
        let group = |member: Tracee| getpgid(Some(member.0));
        !self.tasks[&tracee].is_first(tracee)
            || self.tasks[&top].parent != 1
            || group(tracee) != group(top)
            || !ignores_interrupts(top) && self.lineage(tracee).any(ignores_interrupts)
    }
}

/// `None` for a wait with no end.
fn length(tracee: Tracee, wait: Wait) -> nix::Result<Option<Duration>> {
    let read = |address: u64, fraction: fn(u64) -> Duration| -> nix::Result<_> {
        if address == 0 {
            return Ok(None);
        }
        let [seconds, rest] = tracee.read_words(address)?;
        Ok(Some(
            Duration::from_secs(seconds).saturating_add(fraction(rest)),
        ))
    };
    match wait {
        Wait::For { timespec } => read(timespec, Duration::from_nanos),
        Wait::Until { clock, timespec } => {
            let Ok(now) = clock_gettime(ClockId::from_raw(clock)) else {
                return Ok(None);
            };
            // The program read the clock a moment before we did.
            let whole_centiseconds = |left: Duration| {
                Duration::from_millis(
                    u64::try_from(left.as_millis().div_ceil(10) * 10).unwrap_or(u64::MAX),
                )
            };
            Ok(read(timespec, Duration::from_nanos)?
                .map(|end| whole_centiseconds(end.saturating_sub(now.into()))))
        }
        #[cfg(target_arch = "x86_64")]
        Wait::ForTimeval { timeval } => read(timeval, Duration::from_micros),
        #[cfg(target_arch = "x86_64")]
        Wait::ForMillis(millis) => Ok(u64::try_from(millis).ok().map(Duration::from_millis)),
    }
}

fn ignores_interrupts(tracee: Tracee) -> bool {
    let ignored = tracee
        .status("SigIgn")
        .and_then(|mask| u64::from_str_radix(&mask, 16).ok());
    ignored.is_some_and(|mask| mask & (1 << (libc::SIGINT - 1)) != 0)
}
