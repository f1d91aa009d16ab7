//! One traced thread: waiting for it, reading it, and letting it go on.
//!
//! Paths in `/proc` are relative: that is the tracer's working folder.

use std::ffi::OsString;
use std::fs;
use std::io::{IoSlice, IoSliceMut, Read};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use nix::errno::Errno;
use nix::sys::ptrace;
use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
use nix::unistd::Pid;

use super::calls::Args;
use super::registers;
use crate::trace::Outcome;

const PAGE: u64 = 4096;

/// How many more times a thread is let go only as far as its next call. Negative until the first
/// time, so that a short run need not ask which end of a call each stop is.
static STEPS: AtomicI64 = AtomicI64::new(-1);

pub fn step_everyone(stops: u32) {
    STEPS.store(stops.into(), Relaxed);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tracee(pub Pid);

/// Why a thread stopped.
pub enum Stop {
    Ended(Outcome),
    /// The filter caught a call, which has not run yet.
    Entering,
    /// A call whose result was asked for has run.
    Leaving,
    Forked,
    Execed,
    /// It is new, or was woken from a stop.
    Idle,
    /// Job control stopped it.
    Suspended,
    Signal(i32),
}

/// Waits for any thread. `None` when there are none left. nix's `waitpid` would lose a stop by
/// a real-time signal, which it has no name for.
pub fn next_stop() -> Option<(Tracee, Stop)> {
    let mut status = 0;
    let thread = loop {
        // SAFETY: `status` outlives the call.
        match Errno::result(unsafe { libc::waitpid(-1, &mut status, libc::__WALL) }) {
            Ok(thread) => break thread,
            Err(Errno::EINTR) => {}
            Err(_) => return None,
        }
    };
    let stop = if libc::WIFEXITED(status) {
        Stop::Ended(Outcome::Exited {
            code: libc::WEXITSTATUS(status),
        })
    } else if libc::WIFSIGNALED(status) {
        Stop::Ended(Outcome::Signaled {
            signal: libc::WTERMSIG(status),
        })
    } else {
        match (status >> 16, libc::WSTOPSIG(status)) {
            (libc::PTRACE_EVENT_SECCOMP, _) => Stop::Entering,
            (libc::PTRACE_EVENT_EXEC, _) => Stop::Execed,
            (libc::PTRACE_EVENT_STOP, libc::SIGTRAP) => Stop::Idle,
            (libc::PTRACE_EVENT_STOP, _) => Stop::Suspended,
            (0, signal) if signal == libc::SIGTRAP | 0x80 => Stop::Leaving,
            (0, signal) => Stop::Signal(signal),
            _ => Stop::Forked,
        }
    };
    Some((Tracee(Pid::from_raw(thread)), stop))
}

impl Tracee {
    pub fn from_id(id: u32) -> Self {
        Self(Pid::from_raw(id as i32))
    }

    pub fn id(self) -> u32 {
        self.0.as_raw() as u32
    }

    /// A request can fail only because the thread was killed, and then its end is reported next.
    fn request(self, request: libc::c_uint, signal: i32) {
        // SAFETY: the requests that resume a thread take no pointer.
        unsafe { libc::ptrace(request, self.0.as_raw(), 0usize, signal as usize) };
    }

    pub fn resume(self, signal: i32) {
        match STEPS.load(Relaxed) > 0 && STEPS.fetch_sub(1, Relaxed) > 0 {
            true => self.request(libc::PTRACE_SYSCALL, signal),
            false => self.request(libc::PTRACE_CONT, signal),
        }
    }

    pub fn resume_until_result(self) {
        self.resume_until_call(0);
    }

    /// It stops at the next start or end of a call.
    pub fn resume_until_call(self, signal: i32) {
        self.request(libc::PTRACE_SYSCALL, signal);
    }

    /// Interrupts its call, with a signal that programs ignore.
    pub fn nudge(self) {
        // SAFETY: the call takes numbers only.
        unsafe { libc::syscall(libc::SYS_tkill, self.id(), libc::SIGURG) };
    }

    pub fn is_entering_native_call(self) -> bool {
        ptrace::syscall_info(self.0).is_ok_and(|info| {
            info.op == libc::PTRACE_SYSCALL_INFO_ENTRY && info.arch == registers::AUDIT_ARCH
        })
    }

    /// The number and first argument of its call, if [`step_everyone`] stopped it at the start.
    pub fn sampled_call(self) -> Option<(u64, u64)> {
        let info = (STEPS.load(Relaxed) >= 0)
            .then(|| ptrace::syscall_info(self.0))?
            .ok()?;
        // SAFETY: every field of the union is plain numbers; at an entry stop this one is set.
        let call = unsafe { info.u.entry };
        (info.op == libc::PTRACE_SYSCALL_INFO_ENTRY).then_some((call.nr, call.args[0]))
    }

    /// Its command line as the kernel has it, with a NUL after each word.
    pub fn command_line(self, most: usize) -> std::io::Result<Vec<u8>> {
        let mut line = Vec::with_capacity(1024);
        fs::File::open(format!("{}/cmdline", self.0))?
            .take(most as u64)
            .read_to_end(&mut line)?;
        Ok(line)
    }

    pub fn stay_suspended(self) {
        self.request(libc::PTRACE_LISTEN, 0);
    }

    /// Skips the call. A thread for which that fails is killed, so that the call cannot run.
    pub fn answer(self, value: i64) {
        match registers::skip_call(self.0, value) {
            Ok(()) => self.resume(0),
            Err(_) => drop(nix::sys::signal::kill(self.0, nix::sys::signal::SIGKILL)),
        }
    }

    /// Sets one of the arguments 1 to 3 of its call, and as it is entering, the call's number.
    pub fn change_call(self, number: Option<i64>, index: usize, value: u64) -> nix::Result<()> {
        registers::change_call(self.0, number, index, value)
    }

    /// The architecture, number and arguments of the call that it is entering.
    pub fn call(self) -> nix::Result<(u32, u64, Args)> {
        let info = ptrace::syscall_info(self.0)?;
        // SAFETY: every field of the union is plain numbers; at a seccomp stop this one is set.
        let call = unsafe { info.u.seccomp };
        Ok((info.arch, call.nr, call.args))
    }

    /// What the call that it is leaving returned: a negative errno for a failure.
    pub fn result(self) -> nix::Result<i64> {
        // SAFETY: every field of the union is plain numbers; at an exit stop this one is set.
        ptrace::syscall_info(self.0).map(|info| unsafe { info.u.exit.sval })
    }

    /// The new thread of a fork, or the former id of a thread that has exec'd.
    pub fn other_thread(self) -> nix::Result<Tracee> {
        ptrace::getevent(self.0).map(|id| Tracee(Pid::from_raw(id as i32)))
    }

    pub fn is_thread_of(self, process: u32) -> bool {
        // SAFETY: the call takes numbers only, and signal 0 sends nothing.
        unsafe { libc::syscall(libc::SYS_tgkill, process, self.id(), 0) == 0 }
    }

    pub fn read(self, address: u64, length: usize) -> nix::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let from = [RemoteIoVec {
            base: address as usize,
            len: length,
        }];
        match process_vm_readv(self.0, &mut [IoSliceMut::new(&mut bytes)], &from)? {
            read if read == length => Ok(bytes),
            _ => Err(Errno::EFAULT),
        }
    }

    pub fn read_words<const N: usize>(self, address: u64) -> nix::Result<[u64; N]> {
        let bytes = self.read(address, N * 8)?;
        Ok(std::array::from_fn(|index| {
            u64::from_ne_bytes(bytes.as_chunks().0[index])
        }))
    }

    /// Reads up to a NUL, or `most` bytes and a little. No read crosses into a page that the
    /// string does not reach, as that one may be unmapped.
    pub fn read_string(self, mut address: u64, most: usize) -> nix::Result<Vec<u8>> {
        let mut string = Vec::new();
        while string.len() < most {
            let wanted = if string.is_empty() { 256 } else { PAGE };
            let chunk = self.read(address, wanted.min(PAGE - address % PAGE) as usize)?;
            if let Some(end) = memchr::memchr(0, &chunk) {
                string.extend_from_slice(&chunk[..end]);
                break;
            }
            address += chunk.len() as u64;
            string.extend(chunk);
        }
        Ok(string)
    }

    pub fn read_path(self, address: u64) -> nix::Result<PathBuf> {
        Ok(OsString::from_vec(self.read_string(address, libc::PATH_MAX as usize)?).into())
    }

    pub fn write(self, address: u64, bytes: &[u8]) -> nix::Result<()> {
        let to = [RemoteIoVec {
            base: address as usize,
            len: bytes.len(),
        }];
        process_vm_writev(self.0, &[IoSlice::new(bytes)], &to).map(drop)
    }

    /// One of its links in `/proc`, such as `cwd` or `fd/0`.
    pub fn link(self, name: std::fmt::Arguments<'_>) -> nix::Result<PathBuf> {
        fs::read_link(format!("{}/{name}", self.0))
            .map_err(|error| Errno::from_raw(error.raw_os_error().unwrap_or(libc::EIO)))
    }

    /// A field of its status in `/proc`.
    pub fn status(self, field: &str) -> Option<String> {
        let status = fs::read(format!("{}/status", self.0)).ok()?;
        let status = String::from_utf8_lossy(&status);
        status.lines().find_map(|line| {
            Some(
                line.strip_prefix(field)?
                    .strip_prefix(':')?
                    .trim()
                    .to_owned(),
            )
        })
    }

    /// Whether it has written nothing, though it had a stderr to write to.
    pub fn has_kept_silent(self) -> bool {
        let counts = fs::read_to_string(format!("{}/io", self.0));
        counts.is_ok_and(|it| it.contains("\nsyscw: 0\n"))
            && self.link(format_args!("fd/2")).is_ok()
    }

    /// Its limit on file locks, in which bash keeps the script's line: see `lines.bash`.
    pub fn lock_limit(self) -> Option<u32> {
        let mut limit = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: the call sets no limit, and writes one `rlimit`, which outlives it.
        unsafe {
            libc::prlimit(
                self.0.as_raw(),
                libc::RLIMIT_LOCKS,
                std::ptr::null(),
                &mut limit,
            )
        };
        u32::try_from(limit.rlim_cur).ok().filter(|&line| line > 0)
    }
}

/// A copy of one of a process's descriptors.
pub fn borrow_descriptor(process: u32, descriptor: i32) -> nix::Result<OwnedFd> {
    let own = |result: libc::c_long| {
        // SAFETY: both calls below return a new descriptor, which nothing else owns.
        Errno::result(result).map(|new| unsafe { OwnedFd::from_raw_fd(new as i32) })
    };
    // SAFETY: the call takes numbers only.
    let handle = own(unsafe { libc::syscall(libc::SYS_pidfd_open, process, 0) })?;
    // SAFETY: the call takes numbers only.
    own(unsafe { libc::syscall(libc::SYS_pidfd_getfd, handle.as_raw_fd(), descriptor, 0) })
}
