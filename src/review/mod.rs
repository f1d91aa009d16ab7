//! Asks reviewers for a verdict on the evidence.

mod api;
mod cli;
mod digest;
mod fault;
mod model;
mod prompt;
mod rules;
mod verdict;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use lgtmit_sandbox::{Moment, Untrusted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use prompt::Drift;
pub use verdict::Verdict;
#[cfg(feature = "fuzz")]
pub use {digest::Audience, digest::write as digest, prompt::Syntax};

use crate::checks::evidence::Evidence;
use crate::source::failure::Failure;
use fault::Fault;
use model::Model;
use prompt::Prompt;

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

impl Kind {
    /// Whether lgtmit itself speaks HTTP to it.
    pub fn is_api(self) -> bool {
        matches!(self, Self::Anthropic | Self::Openai | Self::Ollama)
    }

    /// The name to print, such as `Claude Code`.
    pub fn label(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Copilot => "Copilot",
            Self::Anthropic => "the Anthropic API",
            Self::Openai => "the OpenAI API",
            Self::Ollama => "Ollama",
            Self::Rules => "the built-in rules",
        }
    }
}

/// One reviewer to ask.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub kind: Kind,
    pub model: Option<String>,
    pub base_url: Option<String>,
}

impl Choice {
    /// The server that the user named, by our setting or else by the provider's own variable.
    fn own_address(&self, variable: &str) -> Option<String> {
        self.base_url.clone().or_else(|| model::variable(variable))
    }

    /// `None` for the one reviewer that is no model.
    fn model(&self) -> Option<Box<dyn Model + '_>> {
        Some(match self.kind {
            Kind::Claude => Box::new(cli::Claude(self)),
            Kind::Codex => Box::new(cli::Codex(self)),
            Kind::Copilot => Box::new(cli::Copilot(self)),
            Kind::Anthropic => Box::new(api::Anthropic(self)),
            Kind::Openai => Box::new(api::Openai(self)),
            Kind::Ollama => Box::new(api::Ollama(self)),
            Kind::Rules => return None,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Options {
    pub reviewers: Vec<Choice>,
    pub two_stage: bool,
    /// For the whole review.
    pub timeout: Duration,
}

impl Options {
    /// Who would be asked, and in what words: all that a verdict depends on apart from the
    /// evidence. It may hold an address with a password, so it is for hashing only.
    pub(crate) fn identity(&self) -> String {
        let mut reviewers: Vec<String> = (self.reviewers.iter())
            .map(|choice| {
                format!(
                    "{choice:?} {:?}",
                    choice.model().map(|m| m.about().settings)
                )
            })
            .collect();
        reviewers.sort();
        format!("{reviewers:?} {} {}", self.two_stage, prompt::version())
    }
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

impl Usage {
    fn plus(self, other: Self) -> Self {
        fn sum<T>(a: Option<T>, b: Option<T>, add: fn(T, T) -> T) -> Option<T> {
            a.into_iter().chain(b).reduce(add)
        }
        Self {
            input_tokens: sum(self.input_tokens, other.input_tokens, u64::saturating_add),
            output_tokens: sum(self.output_tokens, other.output_tokens, u64::saturating_add),
            cost_usd: sum(self.cost_usd, other.cost_usd, |a, b| a + b),
        }
    }
}

/// Asks all reviewers side by side, and blocks until they have answered. `waiting` is told how
/// long that has taken: after 15 s, and whenever the time has doubled, so that a log stays short.
///
/// Where one fails and another judges the script unsafe, the answer is the reviews that there
/// are: "judged unsafe" tells the user more than "could not be checked".
pub fn ask(
    evidence: &Evidence,
    drift: Option<&Drift>,
    options: &Options,
    waiting: impl Fn(Duration),
) -> Result<Vec<Review>, Failure> {
    let deadline = Moment::now() + options.timeout;
    let addresses = options.reviewers.iter().flat_map(|it| &it.base_url);
    addresses.for_each(|it| fault::withhold(it));
    let ask_one = |choice: &Choice| match choice.model() {
        None => Ok(rules::review(evidence)),
        Some(model) => consult(choice, &*model, evidence, drift, options, deadline)
            .map_err(|fault| fault.explain(choice.kind, &model.about())),
    };
    let answers: Vec<Result<Review, Failure>> = thread::scope(|scope| {
        let (busy, all_done) = mpsc::channel::<()>();
        let asking: Vec<_> = (options.reviewers.iter().zip(std::iter::repeat(busy)))
            .map(|(choice, busy)| scope.spawn(move || (ask_one(choice), busy).0))
            .collect();
        let (mut waited, mut pause) = (Duration::ZERO, Duration::from_secs(15));
        while all_done.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            waited += pause;
            pause = waited;
            waiting(waited);
        }
        (asking.into_iter())
            .map(|thread| thread.join().expect("a reviewer's thread panicked"))
            .collect()
    });
    if answers.is_empty() {
        return Err(Failure::new("no reviewer was named", "pass --reviewer"));
    }
    if answers.iter().flatten().any(|review| !review.verdict.safe) {
        return Ok(answers.into_iter().flatten().collect());
    }
    answers.into_iter().collect()
}

/// One call, or two under `--two-stage` unless the first already refuses.
fn consult(
    choice: &Choice,
    model: &dyn Model,
    evidence: &Evidence,
    drift: Option<&Drift>,
    options: &Options,
    deadline: Moment,
) -> Result<Review, Fault> {
    let prompt = Prompt::review(evidence, drift, options.two_stage, model.about().syntax)?;
    let mut answer = model.ask(&prompt, deadline)?;
    if options.two_stage && answer.verdict.safe {
        let spent = answer.usage;
        let prompt = Prompt::judgement(evidence, &answer.verdict, model.about().syntax)?;
        answer = model.ask(&prompt, deadline)?;
        answer.usage = answer.usage.plus(spent);
    }
    let name = answer.model.or_else(|| choice.model.clone());
    Ok(Review {
        reviewer: choice.kind,
        model: name.map(|name| fault::quote(&name).into()),
        verdict: answer.verdict,
        usage: answer.usage,
    })
}

/// For `--check`: a line that says the reviewer is ready, or why it is not. No model is called.
pub fn check(choice: &Choice) -> Result<String, Failure> {
    let Some(model) = choice.model() else {
        return Ok("the built-in rules need nothing".to_owned());
    };
    choice.base_url.iter().for_each(|it| fault::withhold(it));
    match model.check(Moment::now() + Duration::from_secs(15)) {
        Ok(state) => Ok(format!(
            "{} {}",
            choice.kind.label(),
            Untrusted::from(state)
        )),
        Err(fault) => Err(fault.explain(choice.kind, &model.about())),
    }
}
