//! Puts the script's questions to the caller.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixDatagram;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use lgtmit_model::{Answerer, Asked};

use super::TICK;

/// Room for the terminal's tail, with every byte escaped.
const LARGEST_QUESTION: usize = 64 << 10;
/// A terminal takes no longer line.
const LONGEST_ANSWER: usize = 4000;

#[derive(Default)]
pub struct Questions {
    socket: Option<UnixDatagram>,
    buffer: Vec<u8>,
    /// How long the caller has taken so far.
    pub waited: Duration,
}

impl Questions {
    pub fn connect(&mut self, socket: OwnedFd) -> io::Result<()> {
        self.buffer = vec![0; LARGEST_QUESTION];
        self.socket.insert(socket.into()).set_nonblocking(true)
    }

    /// Blocks while the caller thinks, so that no read of its terminal outlives the run.
    /// The script runs on meanwhile, so `watch` is called at each tick.
    pub fn serve(
        &mut self,
        answerer: Option<&Answerer>,
        mut watch: impl FnMut() + Send,
    ) -> io::Result<()> {
        if let (Some(socket), Some(answerer)) = (&self.socket, answerer)
            && let Ok(length) = socket.recv(&mut self.buffer)
            // `None` says that the last question has lapsed.
            && let Some(asked) = &serde_json::from_slice::<Option<Asked>>(&self.buffer[..length])?
        {
            let since = Instant::now();
            let answer = thread::scope(|scope| {
                let (_thinking, answered) = mpsc::channel::<()>();
                scope.spawn(move || {
                    while answered.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                        watch();
                        // No new question comes before this one's answer.
                        if socket.recv(&mut [0]).is_ok() {
                            asked.lapse();
                        }
                    }
                });
                answerer.answer(asked)
            });
            self.waited += since.elapsed();
            let line = answer.as_deref().map(|text| {
                let line = text.lines().next().unwrap_or_default();
                &line[..line.floor_char_boundary(LONGEST_ANSWER)]
            });
            // The script may have ended meanwhile.
            let _ = socket.send(&serde_json::to_vec(&line)?);
        }
        Ok(())
    }
}
