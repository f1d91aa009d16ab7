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

pub mod cli;
pub mod config;
pub mod fetch;
pub mod inert;
pub mod interpreter;
pub mod output;
pub mod pipeline;
pub mod secret;
pub mod status;

pub fn main() -> std::process::ExitCode {
    let cli = <cli::Cli as clap::Parser>::parse();
    if cli.file.is_none() && cli.command.is_empty() {
        return std::process::ExitCode::from(2);
    }
    let streams = output::Streams::of_this_process();
    let status = status::Status::new(streams);
    let answer = pipeline::run(&cli, streams, &status).unwrap_or_else(|failure| {
        status.failure(&failure);
        output::Answer::failed(cli.mode(), failure)
    });
    output::deliver(&answer, &status)
}
