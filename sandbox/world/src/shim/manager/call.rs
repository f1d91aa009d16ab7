//! A manager's command line, and its means of answering.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::wire::mirror;

/// An exit status, or why the manager could not do its work.
pub type Status = io::Result<i32>;

pub struct Call<'a> {
    pub name: &'a str,
    pub words: Vec<&'a str>,
    args: &'a [OsString],
}

impl<'a> Call<'a> {
    pub fn new(name: &'a str, args: &'a [OsString]) -> Self {
        let words = args.iter().map(|arg| arg.to_str().unwrap_or("?")).collect();
        Self { name, words, args }
    }

    pub fn has(&self, any: &[&str]) -> bool {
        self.words.iter().any(|word| any.contains(word))
    }

    /// The value of an option, given as `--name VALUE` or `--name=VALUE`.
    pub fn value(&self, names: &[&str]) -> Option<&'a str> {
        self.words
            .iter()
            .enumerate()
            .find_map(|(at, word)| match word.split_once('=') {
                Some((name, value)) => names.contains(&name).then_some(value),
                None => self
                    .words
                    .get(at + 1)
                    .copied()
                    .filter(|_| names.contains(word)),
            })
    }

    /// The words that are neither options nor the values of the `valued` ones.
    pub fn operands(&self, valued: &[&str]) -> Vec<&'a str> {
        let before = std::iter::once(&"").chain(&self.words);
        let pairs = before.zip(&self.words);
        let pairs =
            pairs.filter(|(before, word)| !word.starts_with('-') && !valued.contains(before));
        pairs.map(|(_, &word)| word).collect()
    }

    /// Leaves the call to this machine's own program, and succeeds where there is none.
    /// `input` is what was already read of standard input.
    pub fn run_real(&self, input: Option<&[u8]>) -> Status {
        let places =
            ["/usr/bin", "/usr/sbin"].map(|folder| mirror(&Path::new(folder).join(self.name)));
        let Some(program) = places.iter().find(|path| path.is_file()) else {
            return Ok(0);
        };
        let mut command = Command::new(program);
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

/// Prints a line and succeeds.
pub fn say(line: impl Display) -> Status {
    writeln!(io::stdout(), "{line}").map(|()| 0)
}

/// Reads standard input to its end, so that its writer does not fail.
pub fn discard_input() -> Status {
    io::copy(&mut io::stdin(), &mut io::sink()).map(|_| 0)
}
