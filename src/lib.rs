//! The `lgtmit` program: fetch, trace, check, review, and release or refuse.
//!
//! The command line and the JSON report are the interface; this library is the binary's inside.
//! Each folder uses only those that are declared before it.

#![forbid(unsafe_code)]

mod source;

mod shell;

mod facts;

mod checks;

mod review;

#[cfg(target_os = "linux")]
mod install;

mod history;

mod report;

mod app;

#[cfg(feature = "fuzz")]
#[doc(hidden)]
pub use app::fuzz;
pub use app::start::main;
#[doc(hidden)]
pub use shell::outline;
