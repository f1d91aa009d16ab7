//! Runs the user's fetch command.

use std::ffi::OsString;
use std::io;
use std::pin::pin;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStderr, Command};
use tokio::time::timeout;

use super::credentials::{self, Redactor};
use super::{SIZE_LIMIT, timed_out, within_limit};
use crate::source::failure::Failure;

const RELAYED_LINES: usize = 20;
const LONGEST_LINE: u64 = 4096;
/// How long stderr may stay open after the command has ended: a daemon may have inherited it.
const LINGER: Duration = Duration::from_millis(200);

/// The command's stdout, if it succeeds. It keeps the user's environment, stdin and terminal.
pub fn run(
    argv: &[OsString],
    stdin: Option<std::fs::File>,
    deadline: Duration,
    say: &dyn Fn(&str),
) -> Result<Vec<u8>, Failure> {
    let name = credentials::program(argv);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| cannot_run(&name, &error))?;
    runtime.block_on(async {
        let mut child = Command::new(&argv[0])
            .args(&argv[1..])
            .stdin(stdin.map_or_else(Stdio::inherit, Stdio::from))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| cannot_run(&name, &error))?;
        let stderr = child.stderr.take().expect("stderr is piped");
        let mut relay = pin!(relay(stderr, Redactor::new(argv), say));
        let mut finish = pin!(timeout(deadline, finish(&mut child, &name)));
        let (finished, last_words) = tokio::select! {
            finished = &mut finish => (finished, timeout(LINGER, relay).await.ok().flatten()),
            last_words = &mut relay => (finish.await, last_words),
        };

        let (bytes, exit) = finished.map_err(|_| timed_out(deadline))??;
        if exit.success() {
            return Ok(bytes);
        }
        let last_words = last_words
            .map(|line| format!(": {line}"))
            .unwrap_or_default();
        Err(Failure::new(
            format!("the fetch command {name} failed with {exit}{last_words}"),
            "run the fetch command by itself, and correct it",
        ))
    })
}

async fn finish(child: &mut Child, name: &str) -> Result<(Vec<u8>, ExitStatus), Failure> {
    let mut stdout = child
        .stdout
        .take()
        .expect("stdout is piped")
        .take(SIZE_LIMIT + 1);
    let mut bytes = Vec::new();
    let failed = |error| cannot_run(name, &error);
    stdout.read_to_end(&mut bytes).await.map_err(failed)?;
    Ok((within_limit(bytes)?, child.wait().await.map_err(failed)?))
}

/// Passes on what the command says, without its credentials, and returns the last line.
async fn relay(stderr: ChildStderr, redactor: Redactor, say: &dyn Fn(&str)) -> Option<String> {
    let mut stderr = BufReader::new(stderr);
    let (mut last, mut count, mut was_cut) = (None, 0, false);
    loop {
        let mut line = Vec::new();
        let mut piece = (&mut stderr).take(LONGEST_LINE);
        if piece.read_until(b'\n', &mut line).await.unwrap_or(0) == 0 {
            return last;
        }
        // Half a credential would not be recognised, so no part of a cut line is shown.
        let is_cut = piece.limit() == 0 && !line.ends_with(b"\n");
        if std::mem::replace(&mut was_cut, is_cut) || is_cut {
            continue;
        }
        if let Some(message) = message(&String::from_utf8_lossy(&line)) {
            let message = redactor.redact(message);
            count += 1;
            if count <= RELAYED_LINES {
                say(&message);
            }
            last = Some(message);
        }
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
