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
        Self {
            terminal: io::stdout().is_terminal().then(width),
            merged: shared_with_stderr(),
            is_pipe: is_pipe(),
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

#[cfg(unix)]
fn shared_with_stderr() -> bool {
    use nix::sys::stat::fstat;

    match (fstat(io::stdout()), fstat(io::stderr())) {
        (Ok(out), Ok(err)) => (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino),
        _ => false,
    }
}

#[cfg(not(unix))]
fn shared_with_stderr() -> bool {
    false
}

fn is_pipe() -> bool {
    #[cfg(unix)]
    return nix::sys::stat::fstat(io::stdout())
        .is_ok_and(|out| out.st_mode & nix::libc::S_IFMT == nix::libc::S_IFIFO);
    #[cfg(not(unix))]
    false
}
