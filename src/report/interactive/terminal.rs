//! The user's terminal, whatever stdin and stdout are.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::thread;
use std::time::Duration;

use terminal_size::terminal_size_of;
use unicode_width::UnicodeWidthStr;

use super::pager::Pager;
use crate::report::Screen;
use crate::report::streams;
use crate::source::failure::Failure;
use crate::source::password;

#[cfg(unix)]
const DEVICES: (&str, &str) = ("/dev/tty", "/dev/tty");
#[cfg(windows)]
const DEVICES: (&str, &str) = ("CONIN$", "CONOUT$");

const USUAL_ROWS: usize = 24;

pub struct Terminal {
    input: BufReader<File>,
    pub(super) output: File,
}

impl Terminal {
    pub fn open() -> Result<Self, Failure> {
        let open = |path| {
            File::options()
                .read(true)
                .write(true)
                .open(path)
                .map_err(unusable)
        };
        Ok(Self {
            input: BufReader::new(open(DEVICES.0)?),
            output: open(DEVICES.1)?,
        })
    }

    pub(super) fn screen(&self) -> Screen {
        streams::terminal(terminal_size_of(&self.output).map(|(width, _)| width.0))
    }

    /// `text` must be escaped already.
    pub(super) fn show(&mut self, text: &str) -> Result<(), Failure> {
        self.output.write_all(text.as_bytes()).map_err(unusable)
    }

    /// `None` at the end of input.
    pub(super) fn ask(&mut self, prompt: &str) -> Result<Option<String>, Failure> {
        self.let_the_password_pass()?;
        self.show(prompt)?;
        let mut line = Vec::new();
        self.input.read_until(b'\n', &mut line).map_err(unusable)?;
        if !line.ends_with(b"\n") {
            self.show("\n")?;
            return Ok(None);
        }
        Ok(Some(String::from_utf8_lossy(&line).trim().to_owned()))
    }

    /// What was typed before a question is no answer to it.
    #[cfg(target_os = "linux")]
    pub(super) fn drop_typed_ahead(&mut self) {
        self.input.consume(self.input.buffer().len());
        let _ =
            rustix::termios::tcflush(self.input.get_ref(), rustix::termios::QueueSelector::IFlush);
    }

    /// Two readers of one terminal would each get some of the keys, and ours might be a password.
    fn let_the_password_pass(&mut self) -> Result<(), Failure> {
        if let Some(asker) = password::asker() {
            self.show(&format!(
                "{asker} is waiting for your password: type it first\n"
            ))?;
            while password::asker().is_some() {
                thread::sleep(Duration::from_millis(50));
            }
        }
        Ok(())
    }

    /// `lines` must be escaped already.
    pub(super) fn page(&mut self, lines: impl Iterator<Item = String>) -> Result<(), Failure> {
        match Pager::start(&self.output) {
            Some(Ok(pager)) => return pager.show(lines).map_err(unusable),
            Some(Err(error)) => self.show(&format!("$PAGER cannot be started: {error}\n"))?,
            None => {}
        }
        let columns = self.screen().columns.unwrap_or(usize::MAX);
        let size = terminal_size_of(&self.output);
        let rows = size
            .map_or(USUAL_ROWS, |(_, height)| height.0.into())
            .max(3)
            - 1;
        let mut used = 0;
        for line in lines {
            let needed = line.width().div_ceil(columns).max(1);
            if used > 0 && used + needed > rows {
                if self
                    .ask("-- Enter for more, q to go back -- ")?
                    .is_none_or(|key| !key.is_empty())
                {
                    break;
                }
                used = 0;
            }
            self.show(&(line + "\n"))?;
            used += needed;
        }
        Ok(())
    }
}

fn unusable(error: io::Error) -> Failure {
    Failure::new(
        format!(
            "--interactive has no terminal to ask on: {}: {error}",
            DEVICES.0
        ),
        "run it in a terminal, or drop --interactive",
    )
}
