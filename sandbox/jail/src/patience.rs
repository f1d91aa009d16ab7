//! Looks at the machine's files without ever hanging on one.
//!
//! A call into a hung mount can outlast even SIGKILL, and a process with such a thread cannot
//! end. So a child does the looking, and notes each path first. If it sticks, it is left behind,
//! and another starts over without that path.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::waitpid;
use nix::unistd::{ForkResult, fork};
use serde::Serialize;
use serde::de::DeserializeOwned;

const TICK: Duration = Duration::from_millis(250);
/// A path that takes this many ticks counts as hung.
const MOST_TICKS: u32 = 8;
const MOST_ATTEMPTS: usize = 6;
/// For all the paths of one attempt, on a mount that is only slow.
const TIME_TO_LOOK: Duration = Duration::from_secs(10);

pub struct Watch<'a> {
    hung: &'a [PathBuf],
    /// Holds the path at hand, up to a NUL.
    note: File,
    deadline: Instant,
}

impl Watch<'_> {
    /// Call it before each use of a path. False where that has hung before, or time is up.
    pub fn may_touch(&self, path: &Path) -> bool {
        Instant::now() < self.deadline
            && !self.hung.iter().any(|hung| path.starts_with(hung))
            && self.note(path.as_os_str().as_bytes())
    }

    fn note(&self, path: &[u8]) -> bool {
        self.note.write_all_at(&[path, b"\0"].concat(), 0).is_ok()
    }
}

/// The result of `work`, which runs in a child with no open file, perhaps several times.
/// It must take no lock that another thread may hold. `None` if no attempt came to its end.
pub fn patiently<T: Serialize + DeserializeOwned>(work: impl Fn(&Watch<'_>) -> T) -> Option<T> {
    let mut hung: Vec<PathBuf> = Vec::new();
    for _ in 0..MOST_ATTEMPTS {
        let path = match attempt(&work, &hung).ok()? {
            Ok(answer) => return serde_json::from_slice(&answer).ok(),
            Err(path) => path,
        };
        // The kernel may remember a mount's own folder, so that only its entries hang.
        let has_hung = |folder: &&Path| hung.iter().any(|it| it.parent() == Some(folder));
        let folder = path.parent().filter(has_hung);
        hung.push(folder.unwrap_or(&path).to_owned());
    }
    None
}

/// The child's answer, or the path on which it stuck.
fn attempt<T: Serialize>(
    work: &impl Fn(&Watch<'_>) -> T,
    hung: &[PathBuf],
) -> io::Result<Result<Vec<u8>, PathBuf>> {
    let note = File::from(memfd_create("note", MFdFlags::MFD_CLOEXEC)?);
    note.write_all_at(b".\0", 0)?;
    let (mut ours, theirs) = UnixStream::pair()?;
    ours.set_read_timeout(Some(TICK))?;
    // SAFETY: the C library keeps its allocator usable across a fork. The child does not return,
    // and if it meets a lock of a thread that it has lost, it is ended like any that sticks.
    let ForkResult::Parent { child } = (unsafe { fork() })? else {
        let _ = catch_unwind(AssertUnwindSafe(|| answer(work, hung, &note, &theirs)));
        // SAFETY: this ends the child, without running what the parent has yet to.
        unsafe { libc::_exit(0) }
    };
    drop(theirs);

    let (mut answer, mut last, mut ticks) = (Vec::new(), Vec::new(), 0);
    loop {
        match ours.read_to_end(&mut answer) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            ended => {
                let _ = waitpid(child, None);
                return ended.map(|_| Ok(answer));
            }
        }
        let mut path = vec![0; libc::PATH_MAX as usize];
        note.read_at(&mut path, 0)?;
        path.truncate(memchr::memchr(0, &path).unwrap_or(path.len()));
        ticks = if path == last { ticks + 1 } else { 0 };
        if ticks >= MOST_TICKS && !path.is_empty() {
            let _ = kill(child, Signal::SIGKILL);
            return Ok(Err(std::ffi::OsStr::from_bytes(&path).into()));
        }
        last = path;
    }
}

fn answer<T: Serialize>(
    work: &impl Fn(&Watch<'_>) -> T,
    hung: &[PathBuf],
    note: &File,
    channel: &UnixStream,
) -> io::Result<()> {
    // A child that is left behind must not hold a pipe open, on whose end another waits.
    // SAFETY: the owners of the other descriptors are the parent's, and are never used or dropped
    // here. Nothing else owns the two that are made.
    let (note, mut channel) = unsafe {
        libc::dup2(note.as_raw_fd(), 0);
        libc::dup2(channel.as_raw_fd(), 1);
        libc::syscall(libc::SYS_close_range, 2, u32::MAX, 0);
        (File::from_raw_fd(0), File::from_raw_fd(1))
    };
    let watch = Watch {
        hung,
        note,
        deadline: Instant::now() + TIME_TO_LOOK,
    };
    let result = work(&watch);
    // No path is at hand any more, so the rest may take its time.
    watch.note(b"");
    channel.write_all(&serde_json::to_vec(&result)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_hangs_is_left_out_and_the_others_are_not() {
        let scratch = tempfile::tempdir().unwrap();
        let paths = ["before", "stuck", "after"].map(|name| scratch.path().join(name));
        nix::unistd::mkfifo(&paths[1], nix::sys::stat::Mode::S_IRWXU).unwrap();
        let looked = patiently(|watch| {
            let look = |path: &PathBuf| watch.may_touch(path) && File::open(path).is_err();
            paths.each_ref().map(look)
        });
        assert_eq!(looked, Some([true, false, true]));
    }
}
