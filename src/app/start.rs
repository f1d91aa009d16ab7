//! From the process's arguments to its exit status.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::CommandFactory;
use clap::error::{ContextKind, ErrorKind};

use crate::app::cli::{Change, Cli, Tool};
use crate::app::supervisor::{self, Worker};
use crate::app::{examine, hook, manage, pipeline, tools, values};
use crate::report::Screen;
use crate::report::output::{Answer, Refusal};
use crate::report::status::Status;
use crate::report::streams::Streams;
use crate::source::failure::Failure;
use crate::source::interpreter::{self, Outlet};
use crate::source::secret;

const USAGE_ERROR: u8 = 2;
const MISSING_DASHES: &str =
    "put -- before a fetch command, --file before a path, or https:// before a host";

/// Runs `lgtmit` with the arguments of this process.
pub fn main() -> ExitCode {
    let mut args: Vec<OsString> = std::env::args_os().collect();
    if let Some(worker) = Worker::claim(&mut args) {
        let cli = Cli::read(&args).unwrap_or_else(|error| error.exit());
        return worker.serve(|worker, status| pipeline::run(&cli, worker, status));
    }
    if let Some(code) = manage::as_root(&args) {
        return code;
    }

    supervisor::reclaim_signals();
    let streams = Streams::of_this_process();
    let status = Status::new(streams);
    if let Some(answer) = hook::shortcut(&args) {
        return answer.deliver(&status);
    }
    let answer = match Cli::read(&args) {
        Ok(Cli {
            tool: Some(tool), ..
        }) if !matches!(tool, Tool::Change(_)) => tools::run(&tool, streams.stdout(), &status),
        Ok(cli) => match misuse(&cli) {
            Some(failure) => {
                status.verbatim(&Cli::command().render_usage().to_string());
                status.failure(&failure);
                // Called bare, it is asked for its usage, unless a shell waits for the answer.
                let is_bare = cli.file.is_empty() && cli.command.is_empty();
                match is_bare && interpreter::outlet(std::process::id()) == Outlet::Other {
                    true => Answer::text("", USAGE_ERROR),
                    false => usage_error(failure, streams),
                }
            }
            None if cli.change().is_some_and(Change::applies) => {
                return supervised(&cli, &args[1..], streams, &status).deliver_regardless(&status);
            }
            None => supervised(&cli, &args[1..], streams, &status),
        },
        Err(error) if error.use_stderr() => mistyped(&first_fault(error, &args), streams, &status),
        Err(help) => manual(help.to_string()),
    };
    if streams.is_pipe {
        status.repeat_password_prompt();
    }
    answer.deliver(&status)
}

fn supervised(cli: &Cli, args: &[OsString], streams: Streams, status: &Status) -> Answer {
    let mut settled = None;
    let mut settle = || settled = cli.change().and_then(|_| manage::recover(status));
    let answer = supervisor::supervise(args, streams, cli.interactive, &mut settle);
    answer.unwrap_or_else(|failure| match settled {
        Some(0) => Answer::text("", 0),
        _ => {
            status.failure(&failure);
            settled.map_or_else(
                || cli.failed(failure, streams),
                |code| Answer::text("", code),
            )
        }
    })
}

/// What is wrong with a command line that parses.
fn misuse(cli: &Cli) -> Option<Failure> {
    match (&cli.file[..], &cli.command[..]) {
        _ if cli.url.is_some() => None,
        _ if !cli.needs_script() && cli.change().is_none() => None,
        ([], []) if !cli.needs_script() => None,
        ([], []) if cli.change().is_some() => Some(Failure::new(
            "no script was named",
            "write lgtmit install URL, or lgtmit install --file PATH",
        )),
        ([], []) => Some(Failure::new(
            "no script was named",
            "write lgtmit URL, or lgtmit -- curl -fsSL URL | sh, or after a pipe, lgtmit --file - | sh",
        )),
        ([_, _, ..], _) => Some(Failure::new(
            "--file was given more than once, and a run reviews one script",
            "run lgtmit once for each file",
        )),
        (_, command) => examine::saves_to_file(command),
    }
}

/// The help is ours, but some of its lines start with the name of a program.
fn manual(text: String) -> Answer {
    match interpreter::outlet(std::process::id()).reader() {
        Some(_) => Answer::listing(text, Screen::default(), 0),
        None => Answer::text(text, 0),
    }
}

/// In `lgtmit curl -fsSL URL`, clap takes curl for the URL and stumbles only on what follows.
fn first_fault(error: clap::Error, args: &[OsString]) -> clap::Error {
    let takes_no_url = Cli::command().mut_arg("url", |url| url.long("url").hide(true));
    let blames_no_url = |error: &clap::Error| {
        let word =
            (error.get(ContextKind::InvalidArg)).or(error.get(ContextKind::InvalidSubcommand));
        word.is_some_and(|word| values::url_or_line(&word.to_string()).is_err())
    };
    let earlier = takes_no_url.try_get_matches_from(args).err();
    earlier.filter(blames_no_url).unwrap_or(error)
}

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
    let first_paragraph = message.lines().take_while(|line| !line.is_empty());
    let cause = first_paragraph.map(str::trim).collect::<Vec<_>>().join(" ");
    usage_error(
        Failure::new(cause.trim_start_matches("error: "), fix),
        streams,
    )
}

/// A shell that gets no input reports success, so it must be given the refusal.
fn usage_error(failure: Failure, streams: Streams) -> Answer {
    match streams.terminal {
        Some(_) => Answer::text("", USAGE_ERROR),
        None => Answer::refuse(&Refusal::Unchecked(failure)).with_status(USAGE_ERROR),
    }
}

/// As in `lgtmit curl URL` and `lgtmit install.sh`.
fn is_stray_word(error: &clap::Error) -> bool {
    let word = error.get(ContextKind::InvalidArg).map(ToString::to_string);
    error.kind() == ErrorKind::UnknownArgument && word.is_some_and(|word| !word.starts_with('-'))
}
