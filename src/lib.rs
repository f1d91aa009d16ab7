//! The `lgtmit` program: fetch, trace, check, review, and release or refuse.
//!
//! The command line and the JSON report are the interface; this library is the binary's inside.
//! `start` reads the arguments, `supervisor` owns the process, and `pipeline` joins the stages.

#![forbid(unsafe_code)]

mod audit;
mod checks;
mod cli;
mod config;
mod effects;
mod evidence;
mod failure;
mod fetch;
mod fold;
#[cfg(feature = "fuzz")]
#[doc(hidden)]
pub mod fuzz;
mod history;
mod inert;
mod interactive;
mod interpreter;
mod output;
mod pipeline;
#[cfg(target_os = "linux")]
mod processes;
mod report;
mod review;
mod script;
mod secret;
mod shell;
mod stand_in;
mod start;
mod status;
mod supervisor;
mod tools;

pub use start::main;
