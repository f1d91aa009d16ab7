//! Asks reviewers for a verdict on the evidence.

use std::time::Duration;

use lgtmit_sandbox::Untrusted;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::evidence::Evidence;
use crate::failure::Failure;
use crate::history::Drift;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub safe: bool,
    pub reason: Untrusted,
    pub details: Vec<Untrusted>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Claude,
    Codex,
    Copilot,
    Anthropic,
    Openai,
    Ollama,
    Rules,
}

/// One reviewer to ask.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub kind: Kind,
    pub model: Option<String>,
    pub base_url: Option<String>,
}

impl Choice {
    /// The name to print, such as `Claude Code`.
    pub fn label(&self) -> String {
        format!("{:?}", self.kind)
    }
}

#[derive(Clone, Debug)]
pub struct Options {
    pub reviewers: Vec<Choice>,
    pub two_stage: bool,
    /// For the whole review.
    pub timeout: Duration,
}

/// What one reviewer answered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    pub reviewer: Kind,
    pub model: Option<Untrusted>,
    pub verdict: Verdict,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

/// Asks all reviewers side by side, and blocks until they have answered.
pub fn ask(
    _evidence: &Evidence,
    _drift: Option<&Drift>,
    _options: &Options,
) -> Result<Vec<Review>, Failure> {
    Err(Failure::new("no reviewer is available", "use --trace-only"))
}

/// For `--check`: a line that says the reviewer is ready, or why it is not.
pub fn check(_choice: &Choice) -> Result<String, Failure> {
    Err(Failure::new("no reviewer is available", "use --trace-only"))
}
