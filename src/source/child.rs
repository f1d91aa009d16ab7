//! Waits for a child process and takes its output, within a size limit and for as long as the
//! caller cares to. The fetch command, a reviewer's program and the worker all run this way.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

/// Stderr comes in lines, and a longer one in pieces of this size.
pub const LONGEST_LINE: usize = 4096;
const POLL: Duration = Duration::from_millis(5);

/// Why there is no output. The child may still be running.
#[derive(Debug)]
pub enum Stop {
    GaveUp,
    TooLarge,
    Failed(io::Error),
}

enum Event {
    Stdout(io::Result<Vec<u8>>),
    Stderr(Vec<u8>),
}

pub struct Watch<'a> {
    events: Receiver<Event>,
    reader: Option<thread::JoinHandle<()>>,
    limit: u64,
    stdout: Option<Vec<u8>>,
    is_open: bool,
    on_stderr: &'a mut dyn FnMut(&[u8]),
}

impl<'a> Watch<'a> {
    /// The child's stdout must be piped, and its stderr may be.
    pub fn new(child: &mut Child, limit: u64, on_stderr: &'a mut dyn FnMut(&[u8])) -> Self {
        let (sender, events) = mpsc::sync_channel(64);
        if let Some(stderr) = child.stderr.take() {
            let (mut stderr, sender) = (BufReader::new(stderr), sender.clone());
            thread::spawn(move || {
                loop {
                    let mut line = Vec::new();
                    let mut piece = (&mut stderr).take(LONGEST_LINE as u64);
                    let _ = piece.read_until(b'\n', &mut line);
                    if line.is_empty() || sender.send(Event::Stderr(line)).is_err() {
                        return;
                    }
                }
            });
        }
        let stdout = child.stdout.take().expect("stdout is piped");
        let reader = thread::spawn(move || {
            let mut bytes = Vec::new();
            let read = stdout.take(limit.saturating_add(1)).read_to_end(&mut bytes);
            let _ = sender.send(Event::Stdout(read.map(|_| bytes)));
        });
        Self {
            events,
            reader: Some(reader),
            limit,
            stdout: None,
            is_open: true,
            on_stderr,
        }
    }

    pub fn exit(
        &mut self,
        child: &mut Child,
        give_up: impl Fn() -> bool,
    ) -> Result<ExitStatus, Stop> {
        loop {
            match child.try_wait().map_err(Stop::Failed)? {
                Some(status) => return Ok(status),
                None if give_up() => return Err(Stop::GaveUp),
                None => self.listen()?,
            }
        }
    }

    /// All of stdout, which what the child has left running may hold open.
    pub fn stdout(&mut self, give_up: impl Fn() -> bool) -> Result<Vec<u8>, Stop> {
        loop {
            match self.stdout.take() {
                Some(bytes) => {
                    // While it lives, a signal that the caller blocks can end the process through it.
                    let _ = self.reader.take().map(thread::JoinHandle::join);
                    return Ok(bytes);
                }
                None if give_up() => return Err(Stop::GaveUp),
                None => self.listen()?,
            }
        }
    }

    /// Passes on the rest of stderr. A daemon may have inherited it, so it gets only a moment.
    pub fn finish(mut self) {
        let end = Instant::now() + Duration::from_millis(200);
        while self.is_open && Instant::now() < end && self.listen().is_ok() {}
    }

    fn listen(&mut self) -> Result<(), Stop> {
        match self.events.recv_timeout(POLL) {
            Ok(Event::Stderr(line)) => (self.on_stderr)(&line),
            Ok(Event::Stdout(read)) => match read.map_err(Stop::Failed)? {
                bytes if bytes.len() as u64 > self.limit => return Err(Stop::TooLarge),
                bytes => self.stdout = Some(bytes),
            },
            Err(RecvTimeoutError::Timeout) => {}
            // The child is most likely on its way out.
            Err(RecvTimeoutError::Disconnected) => {
                self.is_open = false;
                thread::sleep(POLL / 20);
            }
        }
        Ok(())
    }
}
