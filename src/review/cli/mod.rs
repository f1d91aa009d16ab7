//! Reviewers that are coding agents, each run as a program with its tools turned off.

mod claude;
mod codex;
mod copilot;
mod family;
mod program;

pub use claude::Claude;
pub use codex::Codex;
pub use copilot::Copilot;
