//! Runs the user's fetch command.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::process::{Command, Stdio};
use std::time::Duration;

use lgtmit_sandbox::Moment;

use super::credentials::{self, Redactor};
use super::{SIZE_LIMIT, timed_out, too_large};
use crate::source::child::{LONGEST_LINE, Stop, Watch};
use crate::source::failure::Failure;

const RELAYED_LINES: usize = 20;

/// The command's stdout, if it succeeds. It keeps the user's environment and terminal, and
/// `say` gets its stderr, without its credentials.
pub fn run(
    argv: &[OsString],
    stdin: Option<File>,
    deadline: Duration,
    say: &dyn Fn(&str),
) -> Result<Vec<u8>, Failure> {
    let name = credentials::program(argv);
    let mut child = Command::new(&argv[0])
        .args(&argv[1..])
        .stdin(stdin.map_or_else(Stdio::inherit, Stdio::from))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| cannot_run(&name, &error))?;

    let redactor = Redactor::new(argv);
    let (mut last_words, mut count, mut was_cut) = (String::new(), 0, false);
    let mut relay = |line: &[u8]| {
        // Half a credential would not be recognised, so no part of a cut line is shown.
        let is_cut = line.len() == LONGEST_LINE && !line.ends_with(b"\n");
        if !(std::mem::replace(&mut was_cut, is_cut) || is_cut)
            && let Some(message) = message(&String::from_utf8_lossy(line))
        {
            let message = redactor.redact(message);
            count += 1;
            if count <= RELAYED_LINES {
                say(&message);
            }
            last_words = format!(": {message}");
        }
    };
    let started = Moment::now();
    let is_late = || started.elapsed() > deadline;
    let mut watch = Watch::new(&mut child, SIZE_LIMIT, &mut relay);
    let ended = (watch.stdout(is_late)).and_then(|out| Ok((out, watch.exit(&mut child, is_late)?)));
    let _ = child.kill();
    watch.finish();

    match ended {
        Ok((bytes, exit)) if exit.success() => Ok(bytes),
        Ok((_, exit)) => Err(Failure::new(
            format!("the fetch command {name} failed with {exit}{last_words}"),
            "run the fetch command by itself, and correct it",
        )),
        Err(Stop::GaveUp) => Err(timed_out(deadline)),
        Err(Stop::TooLarge) => Err(too_large()),
        Err(Stop::Failed(error)) => Err(cannot_run(&name, &error)),
    }
}

/// Leaves out progress meters, and the protocol dumps of `curl -v` and `sh -x`, whose
/// credentials may come from files that we do not know.
fn message(line: &str) -> Option<&str> {
    let line = line.trim_end();
    let line = match line.rsplit_once('\r') {
        Some((_, meter)) => &meter[meter.find("curl:")?..],
        None => line,
    };
    let noise = ["% Total", "Dload ", ">", "<", "*", "{ [", "} [", "+"];
    let is_noise = noise
        .iter()
        .any(|start| line.trim_start().starts_with(start));
    (!line.is_empty() && !is_noise).then_some(line)
}

fn cannot_run(name: &str, error: &io::Error) -> Failure {
    let reason = match error.kind() {
        io::ErrorKind::NotFound => "not found".to_owned(),
        _ => error.to_string(),
    };
    Failure::new(
        format!("cannot run the fetch command {name}: {reason}"),
        "install it, and give it after -- as separate words, as in -- curl -fsSL URL",
    )
}
