//! Has the caller answer, and keeps its answer from a question that it has not seen.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixDatagram;

use lgtmit_model::Asked;

use super::printed::visible;
use super::terminal::Terminal;
use crate::Untrusted;
use crate::channel::Sender;
use crate::wire::Event;

/// Room for the longest answer, with every byte escaped.
const LARGEST_ANSWER: usize = 32 << 10;

/// It has a socket of its own, as the tracer holds the channel.
pub struct Caller {
    socket: UnixDatagram,
    owes: Owed,
}

enum Owed {
    Nothing,
    /// To the question whose last line has these letters.
    Answer(String),
    /// To one that no longer stands.
    LateAnswer,
}

impl Caller {
    pub fn new(events: &mut Sender) -> io::Result<Self> {
        let (socket, theirs) = UnixDatagram::pair()?;
        socket.set_nonblocking(true)?;
        events.send_with(&Event::Questions, theirs.as_fd());
        let owes = Owed::Nothing;
        Ok(Self { socket, owes })
    }

    pub fn is_thinking(&self) -> bool {
        !matches!(self.owes, Owed::Nothing)
    }

    pub fn ask(&mut self, asked: &Asked) {
        if self.send(Some(asked)) {
            self.owes = Owed::Answer(last_letters(&asked.output));
        }
    }

    fn send(&self, asked: Option<&Asked>) -> bool {
        let asked = serde_json::to_vec(&asked).expect("a question is plain data");
        self.socket.send(&asked).is_ok()
    }

    /// Tells it that its answer will be dropped.
    pub fn withdraw(&mut self) {
        if let Owed::Answer(_) = self.owes {
            self.send(None);
            self.owes = Owed::LateAnswer;
        }
    }

    /// Its line, or the end of input, if that has come and the question still stands.
    pub fn answer(&mut self, terminal: &mut Terminal) -> Option<Option<String>> {
        let mut reply = vec![0; LARGEST_ANSWER];
        let length = self.socket.recv(&mut reply).ok();
        if let Owed::Answer(letters) = &self.owes
            && (terminal.is_left(length.is_some())
                || last_letters(&Untrusted::from_bytes(&terminal.fresh())) != *letters)
        {
            self.withdraw();
        }
        let line = serde_json::from_slice(&reply[..length?]).unwrap_or(None);
        let owed = std::mem::replace(&mut self.owes, Owed::Nothing);
        matches!(owed, Owed::Answer(_)).then_some(line)
    }
}

/// Those of the last line that has any. They stay the same while a countdown draws it again.
fn last_letters(output: &Untrusted) -> String {
    let letters = |line: &str| String::from_iter(line.chars().filter(|it| it.is_alphabetic()));
    let visible = visible(output.raw().as_bytes());
    let mut lines = visible.rsplit(['\n', '\r']).map(letters);
    lines.find(|it| !it.is_empty()).unwrap_or_default()
}
