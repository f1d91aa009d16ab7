//! The only writer of stdout.

mod answer;
mod pipe;
mod refusal;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use crate::report::Screen;
use crate::report::status::Status;
pub use answer::{Answer, Approval};
pub use refusal::Refusal;

/// Where the output of the process that the user started is going.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Streams {
    /// The width of the terminal on stdout, which may be 0. `None` for a pipe or a file.
    pub terminal: Option<u16>,
    /// Whether stderr goes to the same place.
    pub merged: bool,
}

impl Streams {
    pub fn of_this_process() -> Self {
        let width =
            || terminal_size::terminal_size_of(io::stdout()).map_or(0, |(width, _)| width.0);
        Self {
            terminal: io::stdout().is_terminal().then(width),
            merged: pipe::shared_with_stderr(),
        }
    }

    pub fn stdout(self) -> Screen {
        self.terminal
            .map_or_else(Screen::default, |width| terminal(Some(width)))
    }
}

/// A terminal of that width, if it knows its width.
pub fn terminal(width: Option<u16>) -> Screen {
    let no_colour = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    Screen {
        columns: Some(width.filter(|width| *width > 0).map_or(80, usize::from)),
        colour: !no_colour && !dumb,
    }
}

pub fn deliver(answer: &Answer, status: &Status) -> ExitCode {
    let written = match answer.is_code() {
        true => pipe::write_code(answer.bytes()),
        false => pipe::write_text(answer.bytes()),
    };
    match written {
        // A script may exit before its last line, and `head` has read enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            status.quote("Error: cannot write to stdout:", &error.to_string().into());
            ExitCode::from(2)
        }
        _ => ExitCode::from(answer.status()),
    }
}
