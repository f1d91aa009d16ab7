//! The user's pager. It gets escaped text through a pipe, and no shell starts it.

use std::env;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::process::{Child, Command, Stdio};

use crate::source::programs_named;

/// With these, less passes what it shows through a program, or lifts a part of `LESSSECURE`.
const LESS_HOOKS: [&str; 3] = ["LESSOPEN", "LESSCLOSE", "LESSSECURE_ALLOW"];

pub struct Pager(Child);

impl Pager {
    /// `$PAGER`, or else less. `None` where there is neither, or `$PAGER` is empty.
    pub fn start(terminal: &File) -> Option<io::Result<Self>> {
        let can_draw = env::var("TERM").is_ok_and(|name| !name.is_empty() && name != "dumb");
        let line = env::var("PAGER").ok().or_else(|| {
            (can_draw && programs_named("less").next().is_some()).then(|| "less".to_owned())
        })?;
        let words = shlex::split(&line).unwrap_or(vec![line]);
        let mut command = Command::new(words.first()?);
        // Unless told otherwise, less leaves the text on the screen, for the question that follows.
        let options = env::var("LESS").unwrap_or("-FX".to_owned());
        (command.args(&words[1..]).stdin(Stdio::piped()))
            .env("LESS", format!("-R {options}"))
            .envs([
                ("LESSSECURE", "1"),
                ("MORESECURE", "1"),
                ("LESSHISTFILE", "-"),
            ]);
        for name in LESS_HOOKS {
            command.env_remove(name);
        }
        let mut start = || {
            command
                .stdout(terminal.try_clone()?)
                .stderr(terminal.try_clone()?)
                .spawn()
        };
        Some(start().map(Self))
    }

    /// Returns when the reader has left it.
    pub fn show(mut self, mut lines: impl Iterator<Item = String>) -> io::Result<()> {
        if let Some(mut input) = self.0.stdin.take().map(BufWriter::new) {
            // The reader may leave before the end.
            let _ = lines.try_for_each(|line| writeln!(input, "{line}"));
        }
        self.0.wait().map(drop)
    }
}
