//! A script's bytes, where they come from, and who will run them.

pub mod failure;
pub mod fetch;
pub mod interpreter;
#[cfg(target_os = "linux")]
pub mod processes;
pub mod script;
pub mod secret;
