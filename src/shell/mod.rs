//! Reads shell text, without running it, for the effects that it would have on any branch.
//!
//! `parse` makes a tree of it, `flow` follows that with the values that are literal, and
//! `programs` knows what common commands do with their arguments.

mod builtins;
mod calls;
pub mod effects;
mod expand;
pub mod fish;
mod flow;
mod names;
mod outline;
mod parse;
pub mod pasted;
mod programs;
mod redirect;
mod scope;
mod syntax;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use lgtmit_sandbox::Moment;
use lgtmit_sandbox::outline::Outline;
#[cfg(target_os = "linux")]
pub use names::Copies;
pub use names::{Names, Surroundings};
pub use programs::{DOWNLOADERS, shebang};

use crate::shell::effects::{Effect, Site, Value};

/// The interpreter of `eval` and `source`.
pub const THIS_SHELL: &str = "the shell";

/// For each of the script, the run's commands and the planted text. A real installer takes
/// milliseconds; this is for text that was made to keep the reader busy.
pub const TIME_TO_READ: Duration = Duration::from_secs(15);

/// Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

/// Something to read, and where it stands.
pub struct Job {
    pub code: Code,
    pub site: Site,
}

pub enum Code {
    /// The script itself: its lines are the ones that findings name.
    Script(String),
    Text(String),
    /// The script, for the paths that it names.
    ForNames(String, Surroundings),
    /// Text that runs later, and the text files that it will find, by path.
    Planted(String, Arc<HashMap<String, String>>),
    /// A program in another language.
    Foreign {
        interpreter: String,
        text: String,
    },
    /// A program that was seen to start. Its arguments say what it meant to do.
    Call {
        argv: Vec<Value>,
        cwd: String,
    },
}

/// Why text was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Syntax,
    /// The text ends inside a command.
    CutShort,
    /// A syntax error in code for a shell whose language is another one, such as fish.
    Dialect,
    /// A syntax error in a start-up file, which may be for any shell and is known only in part.
    Fragment,
    TooDeep,
    TooLong,
    TooSlow,
}

impl Problem {
    pub fn cause(self) -> &'static str {
        match self {
            Self::Syntax => "a syntax error",
            Self::CutShort => "it was cut short",
            Self::Dialect => "it is in another shell's language",
            Self::Fragment => "it is incomplete, or in another shell's language",
            Self::TooDeep => "it is nested too deeply",
            Self::TooLong => "it is too long",
            Self::TooSlow => "parsing it took too long",
        }
    }

    /// Whether the text is at fault, and not one of the reader's bounds.
    pub fn is_syntax(self) -> bool {
        matches!(self, Self::Syntax | Self::CutShort | Self::Dialect)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub effects: Vec<Effect>,
    /// For each job, the first place that each problem kept from being read.
    pub unread: Vec<(Problem, Site)>,
    /// Commands that take their input from the pipe that carries the script.
    pub stdin_readers: Vec<Site>,
    /// The script's first line after an `exit` that is certain.
    pub dead_line: Option<u32>,
    /// Of the script itself.
    pub outline: Arc<Outline>,
}

/// The outline of a shell script, for the tests and the fuzzing of the stand-ins.
pub fn outline(script: &[u8]) -> Arc<Outline> {
    let (code, site) = (Code::Script(decode(script)), Site::default());
    read(vec![Job { code, site }], Moment::now() + TIME_TO_READ).outline
}

/// The text that a shell sees in `bytes`: it drops NULs, and any other byte is a character.
pub fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.extend(chunk.valid().split('\0'));
        text.extend(chunk.invalid().iter().map(|&byte| char::from(byte)));
    }
    text
}

/// Reads the jobs on a thread with a large stack. If the parser hangs or panics, what was
/// read until then is kept, and the rest is reported as unread.
pub fn read(jobs: Vec<Job>, deadline: Moment) -> Reading {
    if jobs.is_empty() {
        return Reading::default();
    }
    let shared = Arc::new(Mutex::new(Reading::default()));
    let (done, finished) = mpsc::channel();
    let reading = Arc::clone(&shared);
    let spawned = thread::Builder::new()
        .name("shell reader".to_owned())
        .stack_size(STACK_BYTES)
        .spawn(move || {
            walk::read_all(jobs, &reading, deadline);
            let _ = done.send(());
        });
    let problem = match spawned.map(|_| deadline.wait_for(&finished)) {
        Ok(Ok(())) => None,
        Ok(Err(mpsc::RecvTimeoutError::Timeout)) => Some(Problem::TooSlow),
        _ => Some(Problem::Syntax),
    };
    let mut reading = std::mem::take(&mut *shared.lock().unwrap_or_else(PoisonError::into_inner));
    reading
        .unread
        .extend(problem.map(|problem| (problem, Site::default())));
    reading
}
