//! The facts of a review, and the forms in which they are printed.

mod inert_json;
mod json;

use crate::evidence::Evidence;
use crate::review::{Review, Verdict};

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
}

impl Report<'_> {
    /// The one-screen summary with the findings, and without the verdict.
    pub fn summary(&self, _screen: Screen) -> String {
        String::new()
    }

    /// The whole report. As text, that is the summary and then the trace event by event.
    pub fn render(&self, _format: Format, _screen: Screen) -> String {
        json::render(self)
    }
}
