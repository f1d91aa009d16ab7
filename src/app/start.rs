//! From the process's arguments to its exit status.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser};

use crate::app::cli::Cli;
use crate::app::supervisor::{self, Worker};
use crate::app::{pipeline, tools};
use crate::report::Screen;
use crate::report::output::{self, Answer, Refusal, Streams};
use crate::report::status::Status;
use crate::source::failure::Failure;
use crate::source::{interpreter, secret};

const USAGE_ERROR: u8 = 2;
const MISSING_DASHES: &str = "put -- before a fetch command, or --file before a path";

/// Runs `lgtmit` with the arguments of this process.
pub fn main() -> ExitCode {
    let mut args: Vec<OsString> = std::env::args_os().collect();
    if let Some(worker) = Worker::claim(&mut args) {
        return worker
            .serve(|worker, status| pipeline::run(&Cli::parse_from(args), worker, status));
    }

    let streams = Streams::of_this_process();
    let status = Status::new(streams);
    let answer = match Cli::try_parse_from(&args) {
        Ok(Cli {
            tool: Some(tool), ..
        }) => tools::run(&tool, streams.stdout(), &status),
        Ok(cli) if cli.mode().takes_script() && cli.file.is_none() && cli.command.is_empty() => {
            let usage = Cli::command().render_usage();
            status.verbatim(&format!(
                "{usage}\n\nGive a command after --, or --file. --help says more."
            ));
            Answer::text("", USAGE_ERROR)
        }
        Ok(cli) => supervisor::supervise(&args[1..], streams).unwrap_or_else(|failure| {
            status.failure(&failure);
            Answer::failed(cli.mode(), failure)
        }),
        Err(error) if error.use_stderr() => mistyped(&error, streams, &status),
        Err(help) => manual(help.to_string()),
    };
    output::deliver(&answer, &status)
}

/// The help is ours, but some of its lines start with the name of a program.
fn manual(text: String) -> Answer {
    match interpreter::reader(std::process::id()) {
        Some(_) => Answer::listing(text, Screen::default(), 0),
        None => Answer::text(text, 0),
    }
}

/// A shell that gets no input reports success, so a mistyped option must give it the refusal.
fn mistyped(error: &clap::Error, streams: Streams, status: &Status) -> Answer {
    let mut message = secret::without_url_credentials(&error.to_string());
    if !message.contains("Usage:") {
        message = format!("{message}\n{}", Cli::command().render_usage());
    }
    status.verbatim(&message);
    let fix = if is_stray_word(error) {
        status.say(&format!("Next: {MISSING_DASHES}"));
        MISSING_DASHES
    } else {
        "see lgtmit --help"
    };
    if streams.terminal.is_some() {
        return Answer::text("", USAGE_ERROR);
    }
    let first_paragraph = message.lines().take_while(|line| !line.is_empty());
    let cause = first_paragraph.map(str::trim).collect::<Vec<_>>().join(" ");
    let failure = Failure::new(cause.trim_start_matches("error: "), fix);
    Answer::refuse(&Refusal::Unchecked(failure)).with_status(USAGE_ERROR)
}

/// As in `lgtmit curl URL` and `lgtmit install.sh`.
fn is_stray_word(error: &clap::Error) -> bool {
    let word = error.get(ContextKind::InvalidArg).map(ToString::to_string);
    error.kind() == ErrorKind::UnknownArgument && word.is_some_and(|word| !word.starts_with('-'))
}
