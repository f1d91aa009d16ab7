//! A shell command with a terminal of its own.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::process::Child;

use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, poll};
use nix::pty::{PtyMaster, grantpt, posix_openpt, ptsname_r, unlockpt};

use super::Machine;

const PATIENCE_MILLIS: u16 = 60_000;

pub struct Pty {
    master: PtyMaster,
    child: Child,
    unread: Vec<u8>,
}

impl Machine {
    pub fn in_terminal(&self, line: &str) -> Pty {
        let master = posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC).unwrap();
        grantpt(&master).unwrap();
        unlockpt(&master).unwrap();
        let terminal = File::options()
            .read(true)
            .write(true)
            .custom_flags(OFlag::O_NOCTTY.bits())
            .open(ptsname_r(&master).unwrap())
            .unwrap();
        let child = self
            .command("setsid")
            .args(["--ctty", "--wait", "bash", "-c", line])
            .stdin(terminal.try_clone().unwrap())
            .stdout(terminal.try_clone().unwrap())
            .stderr(terminal)
            .spawn()
            .unwrap();
        Pty {
            master,
            child,
            unread: Vec::new(),
        }
    }
}

impl Pty {
    /// Waits for `prompt`, types `keys`, and returns all that was shown up to then.
    #[track_caller]
    pub fn answer(&mut self, prompt: &str, keys: &str) -> String {
        while !String::from_utf8_lossy(&self.unread).contains(prompt) {
            assert!(self.read(), "no {prompt:?} in:\n{}", self.take());
        }
        self.master.write_all(keys.as_bytes()).unwrap();
        self.take()
    }

    /// The exit status, and the rest of what was shown.
    pub fn finish(mut self) -> (Option<i32>, String) {
        while self.read() {}
        (self.child.wait().unwrap().code(), self.take())
    }

    /// False once nobody has the terminal open.
    fn read(&mut self) -> bool {
        let mut readable = [PollFd::new(self.master.as_fd(), PollFlags::POLLIN)];
        let ready = poll(&mut readable, PATIENCE_MILLIS).unwrap();
        assert!(ready > 0, "stuck after:\n{}", self.take());
        let mut buffer = [0; 4096];
        let count = self.master.read(&mut buffer).unwrap_or(0);
        self.unread.extend(&buffer[..count]);
        count > 0
    }

    fn take(&mut self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut self.unread)).into_owned()
    }
}
