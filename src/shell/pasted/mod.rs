//! An install line from a README, read and never run.
//!
//! It may hold one download, one interpreter that is given it, and variables for that. Anything
//! else is refused by name, since the trace would not be of what the line does.

mod clean;
mod commands;
mod download;
mod request;
mod runner;
mod steps;
#[cfg(test)]
mod tests;
mod words;

use lgtmit_sandbox::Untrusted;

use crate::shell::effects::clipped;
use crate::source::failure::Failure;
use crate::source::interpreter::{self, Launch};
use crate::source::{fetch, secret};
pub use commands::Commands;

#[derive(Clone, Debug, Default)]
pub struct Pasted {
    pub url: String,
    /// Each as `Name: value`.
    pub headers: Vec<String>,
    /// `None` where nothing runs the download. [`Self::launch_of`] completes it.
    pub launch: Option<Launch>,
    /// What is done otherwise than the line says.
    pub notes: Vec<Untrusted>,
    /// Where the line saves the script.
    file: Option<String>,
    /// What makes the interpreter root's, such as `sudo -E`.
    sudo: Vec<String>,
}

type Read<T> = Result<T, Failure>;

impl Pasted {
    /// Takes a URL by itself too. Variables that the line does not set are this process's.
    pub fn parse(text: &str) -> Read<Self> {
        Self::parse_with(text, &|name| std::env::var(name).ok())
    }

    pub fn parse_with(text: &str, environment: &dyn Fn(&str) -> Option<String>) -> Read<Self> {
        let line = clean::line(text)?;
        if fetch::is_url(&line) && !line.contains([' ', '\t', '\n']) {
            return Ok(Self {
                url: line,
                ..Self::default()
            });
        }
        let mut reader = steps::Reader::new(environment);
        (reader.line(&line)).or_else(|failure| match clean::placeholder(&line) {
            Some(word) => refuse(
                word,
                "which stands for a value of yours",
                "write that value",
            ),
            None => Err(failure),
        })?;
        reader.finish()
    }

    /// `./FILE` leaves the choice to the shebang, and without one to the shell.
    pub fn launch_of(&self, script: &[u8]) -> Option<Launch> {
        let mut launch = self.launch.clone()?;
        if launch.program.is_empty() {
            launch.program = interpreter::shebang(script).unwrap_or("bash".to_owned());
        }
        Some(launch)
    }
}

/// `why` follows the part's name, after a comma.
fn refuse<T>(part: &str, why: &str, fix: &str) -> Read<T> {
    let part = secret::without_url_credentials(&part.replace("\\\n", ""));
    let part = secret::concealed(&part, &secret::jailed_value("", &part));
    let cause = format!("the line has `{}`, {why}", clipped(part.trim(), 120));
    Err(Failure::new(cause, fix))
}
