//! Events as lines of JSON on a Unix socket, with descriptors beside them. The script holds
//! no end of it, and cannot reopen a socket through `/proc`.

use std::collections::VecDeque;
use std::io::{self, IoSlice, IoSliceMut, Write};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::socket::{self, ControlMessage, ControlMessageOwned, MsgFlags};

use crate::wire::{Event, weight};

/// Events wait until there is this much, so that a busy script does not wake the reader for each.
const BATCH: usize = 32 * 1024;
/// Or until this has passed, so that a tracer that stalls has told most of what it saw.
const LONGEST_WAIT: Duration = Duration::from_millis(100);

pub struct Sender {
    socket: UnixStream,
    waiting: Vec<u8>,
    flushed: Instant,
}

impl Sender {
    pub fn new(socket: UnixStream) -> Self {
        Self {
            socket,
            waiting: Vec::with_capacity(2 * BATCH),
            flushed: Instant::now(),
        }
    }

    pub fn send(&mut self, event: &Event) {
        serde_json::to_writer(&mut self.waiting, event).expect("events are plain data");
        self.waiting.push(b'\n');
        if self.waiting.len() >= BATCH || self.flushed.elapsed() >= LONGEST_WAIT {
            self.flush();
        }
    }

    /// The descriptor travels on an empty line of its own, just ahead of its event.
    pub fn send_with(&mut self, event: &Event, descriptor: BorrowedFd<'_>) {
        self.flush();
        let rights = [ControlMessage::ScmRights(&[descriptor.as_raw_fd()])];
        let (socket, line) = (self.socket.as_raw_fd(), [IoSlice::new(b"\n")]);
        if socket::sendmsg::<()>(socket, &line, &rights, MsgFlags::empty(), None).is_err() {
            abandon();
        }
        self.send(event);
        self.flush();
    }

    pub fn flush(&mut self) {
        if self.socket.write_all(&self.waiting).is_err() {
            abandon();
        }
        self.waiting.clear();
        self.flushed = Instant::now();
    }
}

/// With nobody to tell, the script must not go on. The end of this process ends all others.
fn abandon() -> ! {
    std::process::exit(1)
}

pub struct Receiver {
    socket: UnixStream,
    buffer: Vec<u8>,
    /// How much of `buffer` has been handed out.
    taken: usize,
    descriptors: VecDeque<OwnedFd>,
}

/// What waiting for an event gave.
pub enum Received {
    /// An event, and its weight.
    Event(Box<Event>, usize),
    Nothing,
    Closed,
}

impl Receiver {
    pub fn new(socket: UnixStream, patience: Duration) -> io::Result<Self> {
        socket.set_read_timeout(Some(patience))?;
        Ok(Self {
            socket,
            buffer: Vec::new(),
            taken: 0,
            descriptors: VecDeque::new(),
        })
    }

    pub fn receive(&mut self) -> io::Result<Received> {
        loop {
            let rest = &self.buffer[self.taken..];
            match memchr::memchr(b'\n', rest) {
                Some(0) => self.taken += 1,
                Some(length) => {
                    self.taken += length + 1;
                    let line = &rest[..length];
                    return Ok(Received::Event(serde_json::from_slice(line)?, weight(line)));
                }
                None => match self.fill() {
                    Ok(0) | Err(Errno::ECONNRESET) => return Ok(Received::Closed),
                    Ok(_) => {}
                    Err(Errno::EAGAIN | Errno::EINTR) => return Ok(Received::Nothing),
                    Err(errno) => return Err(errno.into()),
                },
            }
        }
    }

    /// The descriptor that came with the latest event.
    pub fn descriptor(&mut self) -> io::Result<OwnedFd> {
        self.descriptors
            .pop_front()
            .ok_or_else(|| io::Error::other("a socket was lost on its way"))
    }

    /// Asks the jail to end every process and report.
    pub fn ask_to_stop(&mut self) {
        // If it is gone already, `receive` says so.
        let _ = socket::send(self.socket.as_raw_fd(), b"\n", MsgFlags::MSG_NOSIGNAL);
    }

    fn fill(&mut self) -> nix::Result<usize> {
        self.buffer.drain(..std::mem::take(&mut self.taken));
        let mut chunk = [0; 2 * BATCH];
        let mut space = nix::cmsg_space!(RawFd);
        let mut slices = [IoSliceMut::new(&mut chunk)];
        let flags = MsgFlags::MSG_CMSG_CLOEXEC;
        let message = socket::recvmsg::<()>(
            self.socket.as_raw_fd(),
            &mut slices,
            Some(&mut space),
            flags,
        )?;
        for control in message.cmsgs()? {
            if let ControlMessageOwned::ScmRights(received) = control {
                // SAFETY: the kernel has just made these descriptors, and nothing else owns them.
                let own = |descriptor| unsafe { OwnedFd::from_raw_fd(descriptor) };
                self.descriptors.extend(received.into_iter().map(own));
            }
        }
        let length = message.bytes;
        self.buffer.extend_from_slice(&chunk[..length]);
        Ok(length)
    }
}
