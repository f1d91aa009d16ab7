//! The `lgtmit` program: fetch, trace, check, review, and release or refuse.
//!
//! The command line and the JSON report are the interface; this library is the binary's inside.

#![forbid(unsafe_code)]

pub mod checks;

pub mod evidence;
pub mod failure;

pub mod history;

pub mod report;

pub mod review;

pub mod script;

pub fn main() -> std::process::ExitCode {
    std::process::ExitCode::from(2)
}
