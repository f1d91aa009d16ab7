//! The facts of a review, and the forms in which they are printed.
//!
//! People add a flag to a pipeline and leave `| bash` on its end, so every form is inert in a
//! shell, whole or line by line.

mod annotation;
mod github;
pub mod inert;
pub mod inert_json;
#[cfg(target_os = "linux")]
pub mod installs;
pub mod interactive;
mod json;
pub mod output;
#[cfg(target_os = "linux")]
pub mod progress;
mod sarif;
pub mod status;
pub mod streams;
#[cfg(all(test, unix))]
mod tests;
mod text;

use crate::checks::evidence::Evidence;
use crate::review::{Review, Verdict};
use crate::source::failure::Failure;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Github,
}

/// Where text is going.
#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    /// The width of the terminal. `None` for a pipe or a file, where a shell may be reading.
    pub columns: Option<usize>,
    pub colour: bool,
}

pub struct Report<'a> {
    pub evidence: &'a Evidence,
    /// The decision, with blocking findings counted. `None` when nothing was reviewed.
    pub verdict: Option<&'a Verdict>,
    pub reviews: &'a [Review],
    /// Why there is no verdict, though one was asked for.
    pub failure: Option<&'a Failure>,
}

impl<'a> Report<'a> {
    pub fn unreviewed(evidence: &'a Evidence) -> Self {
        Self {
            evidence,
            verdict: None,
            reviews: &[],
            failure: None,
        }
    }

    pub fn failed(evidence: &'a Evidence, failure: &'a Failure) -> Self {
        Self {
            failure: Some(failure),
            ..Self::unreviewed(evidence)
        }
    }

    /// The one-screen summary with the findings, and without the verdict.
    pub fn summary(&self, screen: Screen) -> String {
        text::summary(self.evidence, screen)
    }

    /// Every step of the plan, with every line that it adds.
    #[cfg(target_os = "linux")]
    pub fn steps(&self, screen: Screen) -> String {
        let plan = self.evidence.facts.plan.as_ref();
        plan.map_or_else(String::new, |plan| {
            text::listing(self.evidence, plan, screen)
        })
    }

    /// The trace event by event, and the detail that the summary leaves out.
    pub fn timeline(&self, screen: Screen) -> String {
        text::timeline(self.evidence, screen)
    }

    /// The whole report. As text, that is the summary and the timeline. The summary stands
    /// where the eye lands: first in a file, and last on a terminal.
    pub fn render(&self, format: Format, screen: Screen) -> String {
        match (format, screen.columns) {
            (Format::Text, Some(_)) => self.timeline(screen) + &self.summary(screen),
            (Format::Text, None) => self.summary(screen) + "#\n" + &self.timeline(screen),
            (Format::Json, _) => json::render(self),
            (Format::Sarif, _) => sarif::render(self),
            (Format::Github, _) => github::render(self),
        }
    }
}
