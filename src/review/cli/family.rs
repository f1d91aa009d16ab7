//! A child process that takes its descendants with it.

use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// Dropping it kills them all.
pub struct Family {
    pub head: Child,
    #[cfg(unix)]
    watcher: Option<Child>,
}

#[cfg(unix)]
impl Family {
    /// The family gets a process group of its own, which a signal to ours does not reach. So a
    /// watcher waits on a pipe from this process, and cleans up if it dies, even of SIGKILL.
    pub fn spawn(command: &mut Command, folder: &Path) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;

        const WATCHER: &str = r#"read -r _; kill -s KILL -- "-$1"; rm -rf -- "$2""#;
        let mut family = Self {
            head: command.process_group(0).spawn()?,
            watcher: None,
        };
        let watcher = Command::new("/bin/sh")
            .args(["-c", WATCHER, "lgtmit", &family.head.id().to_string()])
            .arg(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        family.watcher = Some(watcher);
        Ok(family)
    }

    fn kill(&mut self) {
        use nix::sys::signal::{Signal, kill, killpg};
        use nix::unistd::Pid;

        let pid = |id: u32| Pid::from_raw(id.cast_signed());
        // Once the head has been reaped, its number may be another process's.
        if matches!(self.head.try_wait(), Ok(None)) {
            // Some may have left the process group.
            for descendant in crate::source::tree::descendants(self.head.id(), &[]) {
                let _ = kill(pid(descendant), Signal::SIGKILL);
            }
        }
        let _ = killpg(pid(self.head.id()), Signal::SIGKILL);
        if let Some(watcher) = &mut self.watcher {
            let _ = watcher.kill();
            let _ = watcher.wait();
        }
    }
}

#[cfg(not(unix))]
impl Family {
    pub fn spawn(command: &mut Command, _folder: &Path) -> io::Result<Self> {
        command.spawn().map(|head| Self { head })
    }

    fn kill(&mut self) {
        if matches!(self.head.try_wait(), Ok(None)) {
            let _ = Command::new("taskkill")
                .args(["/T", "/F", "/PID", &self.head.id().to_string()])
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status();
        }
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        self.kill();
        let _ = self.head.kill();
        let _ = self.head.wait();
    }
}
