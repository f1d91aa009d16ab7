//! The thread that looks after the run while the tracer waits on the script: it serves the
//! terminal, polls the limits, and ends the grace period.

use std::io::PipeReader;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use lgtmit_model::Feed;
use nix::poll::{PollFd, PollFlags, poll};

use super::dialogue::Dialogue;
use super::terminal::Terminal;
use super::usage::{self, Disks};
use crate::trace::Limit;
use crate::tracer::{Progress, Rest, sample_calls};
use crate::wire::Plan;

/// How often disk, inodes and the terminal are polled. It bounds the overshoot of those limits.
const TICK_MILLIS: u8 = 10;
/// Memory costs a read for each process, so it is polled at every fifth tick.
const MEMORY_TICKS: u64 = 5;
/// When a piped script is first looked at for a question that it repeats. The time then doubles.
const FIRST_SAMPLE: Duration = Duration::from_secs(1);
/// Where the files are kept, the grace period is long. What rests for this long is a daemon, such
/// as gpg's, and is not waited for.
const IDLE: Duration = Duration::from_millis(500);

pub struct Watchdog<'a> {
    pub plan: &'a Plan,
    pub progress: &'a Progress,
    pub terminal: Terminal,
    pub dialogue: Dialogue,
    pub disks: Disks,
    /// Readable when lgtmit wants the run stopped, or has gone.
    pub channel: UnixStream,
    /// Closes when the tracer has seen the last process end.
    pub finished: PipeReader,
}

impl Watchdog<'_> {
    pub fn run(mut self) -> (Terminal, Dialogue) {
        let mut last_tick = Instant::now();
        let (started, mut next_sample) = (last_tick, FIRST_SAMPLE);
        let mut ticks = 0;
        let mut stopped = false;
        let mut rest = Rest::default();
        loop {
            let watched = [
                self.finished.as_fd(),
                self.terminal.output(),
                self.channel.as_fd(),
            ];
            let mut watched = watched.map(|descriptor| PollFd::new(descriptor, PollFlags::POLLIN));
            let _ = poll(&mut watched[..if stopped { 2 } else { 3 }], TICK_MILLIS);
            let [finished, printed, stop] = watched.map(|entry| entry.any().unwrap_or(true));
            if finished {
                while self.terminal.read() {}
                self.check(false);
                return (self.terminal, self.dialogue);
            }
            if printed {
                self.terminal.read();
            }
            if stop {
                stopped = true;
                self.progress.stop();
            }
            if last_tick.elapsed() >= Duration::from_millis(TICK_MILLIS.into()) {
                (last_tick, ticks) = (Instant::now(), ticks + 1);
                self.check(ticks % MEMORY_TICKS == 0);
                (self.dialogue).answer_if_asked(&mut self.terminal, self.progress);
                if self.plan.feed == Feed::Stdin && started.elapsed() >= next_sample {
                    next_sample *= 2;
                    sample_calls(self.progress);
                }
                self.progress.affinity.release_the_quiet();
                self.pass_time(&mut rest);
            }
        }
    }

    fn pass_time(&self, rest: &mut Rest) {
        let (sleepers, keeps) = (&self.progress.sleepers, self.plan.keeps);
        if !keeps {
            sleepers.hurry(self.progress.has_script_ended());
        }
        let Some(since) = self.progress.time_since_the_script() else {
            return;
        };
        let left = Duration::from_millis(self.plan.limits.grace_millis).saturating_sub(since);
        if left.is_zero() || keeps && !sleepers.any_ends_within(left) && rest.length() >= IDLE {
            self.progress.stop();
        }
    }

    fn check(&self, with_memory: bool) {
        let limits = &self.plan.limits;
        let (bytes, inodes) = self.disks.used();
        // What cannot be measured is not known to be within its limit.
        let memory = if with_memory {
            usage::memory().unwrap_or(u64::MAX)
        } else {
            0
        };
        let memory = memory.saturating_add(self.progress.shared_memory());
        for (limit, used, allowed) in [
            (Limit::Disk, bytes >> 20, limits.disk_mib),
            (Limit::Inodes, inodes, limits.inodes),
            (
                Limit::Output,
                self.terminal.printed() >> 10,
                limits.output_kib,
            ),
            (Limit::Memory, memory >> 20, limits.memory_mib),
        ] {
            if used >= allowed.max(1) {
                self.progress.reach(limit);
            }
        }
    }
}
