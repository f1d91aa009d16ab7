//! What stdout and stderr lead to.

use std::io::{self, IsTerminal};

use crate::report::Screen;

/// Where the output of the process that the user started is going.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Streams {
    /// The width of the terminal on stdout, which may be 0. `None` for a pipe or a file.
    pub terminal: Option<u16>,
    /// Whether stderr goes to the same place.
    pub merged: bool,
    pub is_pipe: bool,
}

impl Streams {
    pub fn of_this_process() -> Self {
        let width =
            || terminal_size::terminal_size_of(io::stdout()).map_or(0, |(width, _)| width.0);
        let (merged, is_pipe) = plumbing();
        Self {
            terminal: io::stdout().is_terminal().then(width),
            merged,
            is_pipe,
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

/// Whether stderr goes where stdout does, and whether that is a pipe.
fn plumbing() -> (bool, bool) {
    #[cfg(unix)]
    if let Ok(out) = nix::sys::stat::fstat(io::stdout()) {
        let err = nix::sys::stat::fstat(io::stderr());
        return (
            err.is_ok_and(|err| (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino)),
            out.st_mode & nix::libc::S_IFMT == nix::libc::S_IFIFO,
        );
    }
    (false, false)
}
