//! The only writer of stdout.

mod answer;
mod pipe;
mod refusal;

use std::io;
use std::process::ExitCode;

use crate::report::status::Status;
pub use answer::{Answer, Approval};
pub use refusal::Refusal;

pub fn deliver(answer: &Answer, status: &Status) -> ExitCode {
    let written = match answer.is_code() {
        true => pipe::write_code(answer.bytes()),
        false => pipe::write_text(answer.bytes()),
    };
    match written {
        // A script may exit before its last line, and `head` has read enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            status.quote("Error: cannot write to stdout:", &error.to_string().into());
            ExitCode::from(2)
        }
        _ => ExitCode::from(answer.status()),
    }
}
