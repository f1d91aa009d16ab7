//! The session that the script runs in. A process that does nothing leads it, in place of the
//! user's shell.
//!
//! A leader's end hangs up on the terminal, so work in the background would not outlive a script
//! that led it. Process 1 cannot lead it either: job control would deny it the terminal.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;

use libc::c_long;
use nix::errno::Errno;
use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal, kill};
use nix::unistd::{self, ForkResult, Pid, getpid, pause, setpgid, setsid, tcsetpgrp};

/// The first process that process 1 starts, after the one thread that helps to fill the layers.
/// All with a higher id are the script's.
pub const LEADER: u32 = 3;

/// As `fork`, but the child is in a new session on `terminal`, which it does not lead.
///
/// # Safety
///
/// The caller must be process 1, with no other thread left, and must not have started a process yet.
pub unsafe fn fork(terminal: &File) -> io::Result<ForkResult> {
    let (mut hear, mut say) = io::pipe()?;
    // SAFETY: there is no other thread, so the child may do anything.
    if let ForkResult::Parent { child: leader } = unsafe { unistd::fork() }? {
        assert_eq!(leader.as_raw(), LEADER as i32);
        drop(say);
        // This ends once the leader holds nothing that the script could want.
        let mut said = String::new();
        hear.read_to_string(&mut said)?;
        let failed = |_| io::Error::other(format!("the script got no session: {said}"));
        let child = Pid::from_raw(said.parse().map_err(failed)?);
        return Ok(ForkResult::Parent { child });
    }
    let _ = match lead(terminal) {
        Ok(0) => return Ok(ForkResult::Child),
        Ok(child) => write!(say, "{child}"),
        Err(errno) => write!(say, "{errno}"),
    };
    // SAFETY: no owner of a descriptor is used or dropped after this.
    unsafe { libc::syscall(libc::SYS_close_range, 0, u32::MAX, 0) };
    loop {
        pause();
    }
}

/// Returns twice, with the id of the script's process and with 0.
fn lead(terminal: &File) -> nix::Result<c_long> {
    setsid()?;
    // SAFETY: this request takes a number, not a pointer.
    Errno::result(unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCSCTTY, 0) })?;
    let (flags, none) = (c_long::from(libc::CLONE_PARENT | libc::SIGCHLD), 0usize);
    // SAFETY: this is a fork, of a single thread, whose child has process 1 for its parent. Until
    // its exec, the C library there has our thread id, of which only `raise` would make use.
    let child = unsafe { libc::syscall(libc::SYS_clone, flags, none, none, none, none) };
    Errno::result(child)?;
    if child != 0 {
        prctl::set_dumpable(false)?;
        prctl::set_name(c"login")?;
    }
    Ok(child)
}

/// Gives the calling process a group of its own, in the foreground. It leaves SIGTTOU blocked.
pub fn take_the_foreground(terminal: &File) -> nix::Result<()> {
    SigSet::from(Signal::SIGTTOU).thread_block()?;
    setpgid(getpid(), getpid())?;
    tcsetpgrp(terminal, getpid())
}

/// For when the script has no process left.
pub fn end() {
    let _ = kill(Pid::from_raw(LEADER as i32), Signal::SIGKILL);
}
