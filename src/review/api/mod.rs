//! Reviewers that are HTTP APIs.

mod anthropic;
mod endpoint;
mod ollama;
mod openai;

use super::prompt::Syntax;
pub use anthropic::{Anthropic, ending as anthropic_ending, usage as anthropic_usage};
pub use ollama::Ollama;
pub use openai::Openai;

/// Room for the reply. A verdict is short, but a model may think first.
const REPLY_TOKENS: u64 = 8192;

/// The servers of open models read control tokens in the text.
const OPEN_MODEL: Syntax = Syntax {
    mentions: false,
    skills: false,
    control_tokens: true,
};
