//! The process that the user started. It owns stdout, and leaves the work to a copy of itself.
//!
//! A pipe fails open: a shell takes empty input for success. A stack overflow, a failed
//! allocation or a kill runs no handler in the process that it hits, so another must be left
//! to print the refusal.

mod descendants;
mod worker;

use std::ffi::OsString;
use std::io;
use std::process::Stdio;

use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};

use crate::report::output::Answer;
use crate::report::streams::Streams;
use crate::source::failure::Failure;
use descendants::Descendants;
pub use worker::Worker;

/// Has a worker act on `args`. However that ends, no child and no temporary file is left.
pub fn supervise(args: &[OsString], streams: Streams) -> Result<Answer, Failure> {
    let cannot_start = |error: io::Error| {
        Failure::new(
            format!("cannot start a worker process: {error}"),
            "check the limits on processes and open files",
        )
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(cannot_start)?;
    runtime.block_on(async {
        let interruption = interruption().map_err(cannot_start)?;
        // Most runs need no temporary file, so the lack of a folder is for its user to report.
        let scratch = scratch().ok();
        let descendants = Descendants::adopt();
        let worker = Worker::new(streams, scratch.as_ref().map(TempDir::path));
        let mut child = std::env::current_exe()
            .and_then(|program| {
                Command::new(program)
                    .args(worker.arguments())
                    .args(args)
                    .stdout(Stdio::piped())
                    .kill_on_drop(true)
                    .spawn()
            })
            .map_err(cannot_start)?;

        tokio::select! {
            biased;
            signal = interruption => {
                descendants.end();
                Err(Failure::new(format!("interrupted by {signal}"), "run the command again"))
            }
            answer = answer(&mut child, &descendants) => answer,
        }
    })
}

async fn answer(worker: &mut Child, descendants: &Descendants) -> Result<Answer, Failure> {
    let mut stdout = worker.stdout.take().expect("stdout is piped");
    let mut sent = Vec::new();
    let (read, exit) = tokio::join!(stdout.read_to_end(&mut sent), async {
        let exit = worker.wait().await;
        descendants.end();
        exit
    });
    let fault = match read.and(exit) {
        Ok(exit) if exit.success() => match Answer::receive(sent) {
            Some(answer) => return Ok(answer),
            None => "its worker gave no whole answer".to_owned(),
        },
        Ok(exit) => format!("its worker ended with {exit}"),
        Err(error) => error.to_string(),
    };
    Err(Failure::new(
        format!("lgtmit crashed: {fault}"),
        "if it happens again, report it together with the script",
    ))
}

fn scratch() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("lgtmit-").tempdir()
}

/// Catches from now on the signals that ask a process to end, and resolves to the name of one.
#[cfg(unix)]
fn interruption() -> io::Result<impl Future<Output = &'static str>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut quit = signal(SignalKind::quit())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => "SIGINT",
            _ = terminate.recv() => "SIGTERM",
            _ = hangup.recv() => "SIGHUP",
            _ = quit.recv() => "SIGQUIT",
        }
    })
}

#[cfg(windows)]
fn interruption() -> io::Result<impl Future<Output = &'static str>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
        "Ctrl-C"
    })
}
