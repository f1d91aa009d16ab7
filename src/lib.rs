//! The `lgtmit` program: fetch, trace, check, review, and release or refuse.
//!
//! The command line and the JSON report are the interface; this library is the binary's inside.

#![forbid(unsafe_code)]

pub mod checks;
mod effects;
mod shell;

pub mod evidence;
pub mod failure;

pub mod history;

pub mod report;

pub mod review;

pub mod script;

mod audit;
mod cli;
mod config;
mod fetch;
mod inert;
mod interactive;
mod interpreter;
mod output;
mod pipeline;
#[cfg(target_os = "linux")]
mod processes;
mod secret;
mod start;
mod status;
mod supervisor;
mod tools;

pub use start::main;
