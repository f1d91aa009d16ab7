//! What a run leaves on stdout, and the only ways in which a script can become part of that.

use std::io::{self, Write};
use std::process::ExitCode;

use super::{Refusal, pipe};
use crate::checks::evidence::Evidence;
use crate::report::Screen;
use crate::report::inert;
use crate::report::status::Status;
use crate::review::Verdict;
use crate::source::script::Script;

/// Leave to release a script. It owns the very bytes that were judged.
#[derive(Debug)]
pub struct Approval(Script);

impl Approval {
    /// Given only for a safe verdict on evidence in which nothing blocks.
    pub fn by_verdict(evidence: Evidence, verdict: &Verdict) -> Result<Self, Refusal> {
        if verdict.safe && evidence.assessment.blocking().next().is_none() {
            Ok(Self(evidence.script))
        } else {
            Err(Refusal::Unsafe(verdict.reason.clone()))
        }
    }

    /// The user's own decision: `--dry-run`, or an answer on the terminal.
    pub fn by_user(script: Script) -> Self {
        Self(script)
    }
}

/// All of stdout, and the exit status.
#[derive(Debug, PartialEq, Eq)]
pub struct Answer {
    bytes: Vec<u8>,
    is_code: bool,
    status: u8,
}

/// A flag, the status, and the length in eight bytes.
const HEADER: usize = 10;

impl Answer {
    pub fn release(approval: Approval) -> Self {
        Self::code(approval.0.into_bytes())
    }

    pub fn refuse(refusal: &Refusal) -> Self {
        Self::code(refusal.script().into_bytes())
    }

    /// Text that is inert already, or wholly ours.
    pub fn text(text: impl Into<Vec<u8>>, status: u8) -> Self {
        Self {
            bytes: text.into(),
            is_code: false,
            status,
        }
    }

    /// Escaped text that would still run if a shell read it.
    pub fn listing(text: String, screen: Screen, status: u8) -> Self {
        match screen.columns {
            None if !text.is_empty() => Self::text(format!("{}{text}", inert::STOP), status),
            _ => Self::text(text, status),
        }
    }

    fn code(bytes: Vec<u8>) -> Self {
        Self {
            bytes,
            is_code: true,
            status: 0,
        }
    }

    pub fn with_status(self, status: u8) -> Self {
        Self { status, ..self }
    }

    /// For a report on a change, whose status says what became of the machine.
    pub fn deliver_regardless(&self, status: &Status) -> ExitCode {
        self.deliver(status);
        ExitCode::from(self.status)
    }

    pub fn deliver(&self, status: &Status) -> ExitCode {
        let written = match self.is_code {
            true => pipe::write_code(&self.bytes),
            false => pipe::write_text(&self.bytes),
        };
        match written {
            // A script may exit before its last line, and `head` has read enough.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                status.quote("Error: cannot write to stdout:", &error.to_string().into());
                ExitCode::from(2)
            }
            _ => ExitCode::from(self.status),
        }
    }

    /// Writes the answer for [`Answer::receive`] in the process that reads our stdout.
    pub fn hand_up(&self) -> io::Result<()> {
        self.send(io::stdout().lock())
    }

    fn send(&self, mut to: impl Write) -> io::Result<()> {
        to.write_all(&[self.is_code.into(), self.status])?;
        to.write_all(&(self.bytes.len() as u64).to_le_bytes())?;
        to.write_all(&self.bytes)?;
        to.flush()
    }

    /// `None` unless `bytes` is exactly one whole answer.
    pub fn receive(mut bytes: Vec<u8>) -> Option<Self> {
        let [is_code @ (0 | 1), status, length @ ..] = *bytes.first_chunk::<HEADER>()? else {
            return None;
        };
        bytes.drain(..HEADER);
        (bytes.len() as u64 == u64::from_le_bytes(length)).then_some(Self {
            bytes,
            is_code: is_code == 1,
            status,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_answer_is_received() {
        let script = Script::new(b"rm -r /tmp/x/y\n".to_vec(), "test".into());
        let answer = Answer::release(Approval::by_user(script));
        let mut sent = Vec::new();
        answer.send(&mut sent).unwrap();
        for length in 0..sent.len() {
            assert_eq!(Answer::receive(sent[..length].to_vec()), None);
        }
        assert_eq!(Answer::receive([&sent[..], b"x"].concat()), None);
        assert_eq!(Answer::receive(sent), Some(answer));
    }
}
