//! Reviewers that are HTTP APIs.

mod anthropic;
mod endpoint;
mod ollama;
mod openai;
mod transport;

pub use anthropic::{Anthropic, usage as anthropic_usage};
pub use ollama::Ollama;
pub use openai::Openai;

/// Room for the reply. A verdict is short, but a model may think first.
const REPLY_TOKENS: u64 = 8192;
