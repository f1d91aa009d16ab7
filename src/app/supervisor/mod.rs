//! The process that the user started. It owns stdout, and leaves the work to a copy of itself.
//!
//! A pipe fails open: a shell takes empty input for success. A stack overflow, a failed
//! allocation or a kill runs no handler in the process that it hits, so another must be left
//! to print the refusal.

mod descendants;
#[cfg(unix)]
mod modes;
mod worker;

use std::ffi::OsString;
use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use signal_hook::consts::signal;
use tempfile::TempDir;

use crate::report::output::Answer;
use crate::report::streams::Streams;
use crate::source::child::{Stop, Watch};
use crate::source::failure::Failure;
use descendants::Descendants;
pub use worker::Worker;

/// The signals that ask a process to end.
const ENDING: &[(i32, &str)] = &[
    (signal::SIGINT, "SIGINT"),
    (signal::SIGTERM, "SIGTERM"),
    #[cfg(unix)]
    (signal::SIGHUP, "SIGHUP"),
    #[cfg(unix)]
    (signal::SIGQUIT, "SIGQUIT"),
];

/// Has a worker act on `args`. However that ends, no child and no temporary file is left.
/// If it is cut short, `settle` is called once it is gone, and while what it started still runs.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn supervise(
    args: &[OsString],
    streams: Streams,
    is_interactive: bool,
    settle: &mut dyn FnMut(),
) -> Result<Answer, Failure> {
    let cannot_start = |error: io::Error| {
        Failure::new(
            format!("cannot start a worker process: {error}"),
            "check the limits on processes and open files",
        )
    };
    let caught = Arc::new(AtomicUsize::new(usize::MAX));
    let heeded = |it: &(usize, &(i32, &str))| it.1.1 != "SIGHUP" || !is_under_nohup();
    for (index, (number, _)) in ENDING.iter().enumerate().filter(heeded) {
        signal_hook::flag::register_usize(*number, caught.clone(), index).map_err(cannot_start)?;
    }
    let interruption = || ENDING.get(caught.load(Ordering::SeqCst));
    // Most runs need no temporary file, so the lack of a folder is for its user to report.
    let scratch = scratch().ok();
    // Behind a pipe there may be a pager of the user's, whose modes are its own business.
    #[cfg(unix)]
    let modes = (is_interactive || !streams.is_pipe)
        .then(modes::Modes::save)
        .flatten();
    let descendants = Descendants::adopt();
    let worker = Worker::new(streams, scratch.as_ref().map(TempDir::path));
    let mut child = Command::new(std::env::current_exe().map_err(cannot_start)?)
        .args(worker.arguments())
        .args(args)
        .stdout(Stdio::piped())
        .spawn()
        .map_err(cannot_start)?;

    let (mut unpiped, is_interrupted) = (|_: &[u8]| {}, || interruption().is_some());
    let mut watch = Watch::new(&mut child, u64::MAX, &mut unpiped);
    let exit = watch.exit(&mut child, is_interrupted);
    if !exit.as_ref().is_ok_and(|exit| exit.success()) {
        let _ = child.kill().and_then(|()| child.wait());
        settle();
    }
    descendants.end();
    let ended = exit.and_then(|exit| Ok((exit, watch.stdout(is_interrupted)?)));
    // Ctrl-C goes to the whole group, and the worker may be gone before our handler has run.
    let fatal = ended.as_ref().ok().and_then(|(exit, _)| ending(*exit));
    if let Some((_, name)) = interruption().or(fatal) {
        #[cfg(unix)]
        modes.iter().for_each(modes::Modes::restore);
        let cause = format!("interrupted by {name}");
        return Err(Failure::new(cause, "run the command again"));
    }
    let fault = match ended {
        Ok((exit, _)) if !exit.success() => format!("its worker ended with {exit}"),
        Err(Stop::Failed(error)) => error.to_string(),
        ended => match ended.ok().and_then(|(_, sent)| Answer::receive(sent)) {
            Some(answer) => return Ok(answer),
            None => "its worker gave no whole answer".to_owned(),
        },
    };
    Err(Failure::new(
        format!("lgtmit crashed: {fault}"),
        "if it happens again, report it together with the script",
    ))
}

#[cfg(unix)]
fn ending(exit: ExitStatus) -> Option<&'static (i32, &'static str)> {
    let fatal = std::os::unix::process::ExitStatusExt::signal(&exit)?;
    ENDING.iter().find(|(number, _)| *number == fatal)
}

#[cfg(not(unix))]
fn ending(exit: ExitStatus) -> Option<&'static (i32, &'static str)> {
    const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
    (exit.code()? as u32 == STATUS_CONTROL_C_EXIT).then_some(&ENDING[0])
}

/// Undoes what a caller can hand down: with SIGCHLD ignored, no child's status can be had, and
/// with signals blocked, nothing ends the run. A handler, unlike those, is not handed down.
pub fn reclaim_signals() {
    #[cfg(unix)]
    {
        let _ = signal_hook::flag::register(signal::SIGCHLD, Arc::default());
        let _ = nix::sys::signal::SigSet::empty().thread_set_mask();
    }
}

/// Whether SIGHUP, the first signal, is ignored. Only Linux tells that without `unsafe`.
fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|it| it.strip_prefix("SigIgn:"));
    mask.is_some_and(|it| u64::from_str_radix(it.trim(), 16).is_ok_and(|it| it & 1 != 0))
}

fn scratch() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("lgtmit-").tempdir()
}
