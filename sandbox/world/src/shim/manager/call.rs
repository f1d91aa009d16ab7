//! A manager's command line, and its means of answering.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Stdio};

use lgtmit_model::command::Command;

use crate::wire::{REAL_RUN, mirror};

/// An exit status, or why the manager could not do its work.
pub type Status = io::Result<i32>;

pub struct Call<'a> {
    pub name: &'a str,
    pub command: Command<'a, String>,
    /// The arguments, byte for byte.
    pub args: &'a [OsString],
}

impl<'a> std::ops::Deref for Call<'a> {
    type Target = Command<'a, String>;

    fn deref(&self) -> &Self::Target {
        &self.command
    }
}

impl Call<'_> {
    /// Leaves the call to this machine's own program, and succeeds where there is none.
    /// `input` is what was already read of standard input.
    pub fn run_real(&self, input: Option<&[u8]>) -> Status {
        let places =
            ["/usr/bin", "/usr/sbin"].map(|folder| mirror(&Path::new(folder).join(self.name)));
        let Some(program) = places.iter().find(|path| path.is_file()) else {
            return Ok(0);
        };
        let mut command = process::Command::new(program);
        command.arg0(self.name).args(self.args);
        let Some(input) = input else {
            return Err(command.exec());
        };
        let mut child = command.stdin(Stdio::piped()).spawn()?;
        // Its own status says whether it minded not reading everything.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input));
        Ok(child.wait()?.code().unwrap_or(1))
    }
}

/// Whether what the run leaves will be applied, so that nothing may be made up.
pub fn is_real_run() -> bool {
    Path::new(REAL_RUN).exists()
}

/// Prints a line and succeeds.
pub fn say(line: impl Display) -> Status {
    writeln!(io::stdout(), "{line}").map(|()| 0)
}

/// Reads standard input to its end, so that its writer does not fail.
pub fn discard_input() -> Status {
    io::copy(&mut io::stdin(), &mut io::sink()).map(|_| 0)
}
