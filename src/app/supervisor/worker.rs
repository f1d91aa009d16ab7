//! The process that does the work, and hands its answer to the supervisor.

use std::ffi::OsString;
use std::panic;
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};

use serde::{Deserialize, Serialize};

use crate::report::output::Answer;
use crate::report::status::Status;
use crate::report::streams::Streams;

/// An argument and not a variable, so that nothing in the user's environment makes a worker.
const MARK: &str = "--as-worker";

/// What a worker is told about its supervisor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Worker {
    /// The process whose stdout is the user's pipe.
    pub supervisor: u32,
    pub streams: Streams,
    /// A private folder, which the supervisor removes.
    scratch: Option<PathBuf>,
}

impl Worker {
    pub(super) fn new(streams: Streams, scratch: Option<&Path>) -> Self {
        Self {
            supervisor: process::id(),
            streams,
            scratch: scratch.and_then(Path::to_str).map(PathBuf::from),
        }
    }

    pub(super) fn arguments(&self) -> [String; 2] {
        let brief = serde_json::to_string(self).expect("every field has a form in JSON");
        [MARK.to_owned(), brief]
    }

    /// Takes the supervisor's arguments out of `args`, if this process is a worker.
    pub fn claim(args: &mut Vec<OsString>) -> Option<Self> {
        args.get(1).filter(|first| *first == MARK)?;
        let worker = serde_json::from_str(args.get(2)?.to_str()?).ok()?;
        args.drain(1..3);
        Some(worker)
    }

    pub fn serve(self, work: impl FnOnce(&Self, &Status) -> Answer) -> ExitCode {
        let streams = self.streams;
        // A panic's message may quote the script.
        panic::set_hook(Box::new(move |panic| {
            Status::new(streams).quote("Internal error:", &panic.to_string().into());
        }));
        // TMPDIR stays as it is, for the fetch command.
        if let Some(scratch) = &self.scratch {
            let _ = tempfile::env::override_temp_dir(scratch);
        }
        let descendants = super::Descendants::adopt();
        #[cfg(unix)]
        {
            let (worker, descendants) = (self.clone(), descendants.clone());
            std::thread::spawn(move || {
                if outlive_supervisor() {
                    worker.abandon(&descendants);
                }
            });
        }

        match work(&self, &Status::new(streams)).hand_up() {
            Ok(()) => ExitCode::SUCCESS,
            Err(_) => self.abandon(&descendants),
        }
    }

    /// Clears up in place of a supervisor that was killed.
    fn abandon(&self, descendants: &super::Descendants) -> ! {
        descendants.end();
        if let Some(scratch) = &self.scratch {
            let _ = std::fs::remove_dir_all(scratch);
        }
        process::exit(1)
    }
}

/// Blocks until the other end of stdout is closed. `PR_SET_PDEATHSIG` would end this process
/// as surely, but not its children.
#[cfg(unix)]
fn outlive_supervisor() -> bool {
    use nix::errno::Errno;
    use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
    use std::os::fd::AsFd;

    let stdout = std::io::stdout();
    loop {
        let mut closed = [PollFd::new(stdout.as_fd(), PollFlags::POLLHUP)];
        match poll(&mut closed, PollTimeout::NONE) {
            Err(Errno::EINTR) => {}
            result => return result.is_ok(),
        }
    }
}
