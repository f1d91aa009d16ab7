//! The terminal's modes, which a pager that is killed cannot put back.

use std::fs::File;

use nix::sys::termios::{SetArg, Termios, tcgetattr, tcsetattr};
use nix::unistd::{getpgrp, tcgetpgrp};

pub struct Modes(File, Termios);

impl Modes {
    pub fn save() -> Option<Self> {
        let terminal = File::open("/dev/tty").ok()?;
        let modes = tcgetattr(&terminal).ok()?;
        Some(Self(terminal, modes))
    }

    pub fn restore(&self) {
        // From the background, the call would stop this process.
        if tcgetpgrp(&self.0) == Ok(getpgrp()) {
            let _ = tcsetattr(&self.0, SetArg::TCSANOW, &self.1);
        }
    }
}
