//! Finds the processes that wait for input, or that go on asking for input which has ended.

use std::fs;
use std::os::fd::AsFd;
use std::path::Path;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::activity::threads;
use super::tracee::{Tracee, borrow_descriptor, step_everyone};
use super::{Progress, Tracer};

/// How many stops one look at the script's calls may cost.
const STEPS: u32 = 4000;
/// An honest script may ask many questions, and take the end of input for each one's default.
const MOST_EMPTY_READS: u32 = 100;
/// The same, once its long sleeps take their real time.
const MOST_SLOW_EMPTY_READS: u32 = 3;
/// One that follows a sleep of real time counts as this many.
const WEIGHT_AFTER_A_SLEEP: u32 = 10;
const MOST_DESCRIPTORS: u64 = 64;

#[cfg(target_arch = "x86_64")]
const OLDER_CALLS: [i64; 3] = [libc::SYS_select, libc::SYS_poll, libc::SYS_epoll_wait];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_CALLS: [i64; 3] = [libc::SYS_pselect6, libc::SYS_ppoll, libc::SYS_epoll_pwait];

pub(super) fn is_terminal(file: &Path) -> bool {
    file == "/dev/tty" || file.starts_with("/dev/pts")
}

/// Whether a thread waits for the terminal in `select` or its kin, as editors and `read -t` do.
pub fn is_terminal_polled() -> bool {
    threads().any(|thread| {
        let mut polled = polled(thread).unwrap_or_default().into_iter();
        polled.any(|it| (thread.link(format_args!("fd/{it}"))).is_ok_and(|it| is_terminal(&it)))
    })
}

/// The descriptors from which a sleeping thread wants to read.
fn polled(thread: Tracee) -> Option<Vec<u64>> {
    let call = fs::read_to_string(format!("{}/syscall", thread.id())).ok()?;
    let mut words = call.split(' ');
    let number: i64 = words.next()?.parse().ok()?;
    let mut argument = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
    let (first, second) = (argument()?, argument()?);
    let [select, poll, epoll] = OLDER_CALLS;
    Some(if number == select || number == libc::SYS_pselect6 {
        let [set] = thread.read_words(second).ok()?;
        let descriptors = 0..first.min(MOST_DESCRIPTORS);
        descriptors.filter(|it| set >> it & 1 != 0).collect()
    } else if number == poll || number == libc::SYS_ppoll {
        let entry = |index: u64| thread.read_words(first.wrapping_add(8 * index)).ok();
        let entries = (0..second.min(MOST_DESCRIPTORS)).filter_map(entry);
        let readers = entries.filter(|[entry]| entry >> 32 & libc::POLLIN as u64 != 0);
        readers.map(|[entry]| u64::from(entry as u32)).collect()
    } else if number == epoll || number == libc::SYS_epoll_pwait {
        let list = fs::read_to_string(format!("{}/fdinfo/{first}", thread.id())).ok()?;
        let reader = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["tfd:", descriptor, _, events, ..] => {
                let wanted = i32::from_str_radix(events, 16).unwrap_or(0) & libc::EPOLLIN != 0;
                descriptor.parse().ok().filter(|_| wanted)
            }
            _ => None,
        };
        list.lines().filter_map(reader).take(64).collect()
    } else {
        Vec::new()
    })
}

/// Has every call stop for a while. Reads are too many to stop always, but a menu that asks the
/// script's own pipe again and again, at its end, may make no other call.
pub fn sample_calls(progress: &Progress) {
    step_everyone(STEPS);
    let is_running = |thread: &Tracee| thread.status("State").is_some_and(|it| it.starts_with('R'));
    // A signal can cut a long call short, such as `dd`'s read, so only those that could ask get one.
    let askers = threads().filter(|&thread| reads_the_script(thread, progress));
    askers.filter(is_running).for_each(Tracee::nudge);
}

fn reads_the_script(thread: Tracee, progress: &Progress) -> bool {
    let input = thread.link(format_args!("fd/0"));
    input.is_ok_and(|input| progress.script_pipe.get() == Some(&input))
}

impl Tracer<'_> {
    /// Handles the stop at the start of a call that was sampled.
    pub(super) fn sampled(&mut self, tracee: Tracee, number: u64, descriptor: u64) {
        if number == libc::SYS_read as u64 && descriptor == 0 && self.has_no_more_input(tracee) {
            step_everyone(STEPS);
            self.empty_reads += match std::mem::take(&mut self.has_slept) {
                true => WEIGHT_AFTER_A_SLEEP,
                false => 1,
            };
            let most = match self.skips_left {
                [_, 0] => MOST_SLOW_EMPTY_READS,
                _ => MOST_EMPTY_READS,
            };
            if self.empty_reads > most {
                let question =
                    "on its standard input, which in a pipe has ended, so it was stopped";
                self.progress.give_up(question.to_owned());
            }
        }
        tracee.resume(0);
    }

    fn has_no_more_input(&self, tracee: Tracee) -> bool {
        reads_the_script(tracee, self.progress)
            && borrow_descriptor(self.tasks[&tracee].pid, 0).is_ok_and(|pipe| {
                let mut state = [PollFd::new(pipe.as_fd(), PollFlags::POLLIN)];
                let _ = poll(&mut state, PollTimeout::ZERO);
                state[0].revents() == Some(PollFlags::POLLHUP)
            })
    }
}
