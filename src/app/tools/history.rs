//! `lgtmit history`.

use clap::{Args, Subcommand, ValueEnum};
use serde::Serialize;
use serde_json::{Value, json};

use crate::history::{Store, View};
use crate::report::output::Answer;
use crate::report::{Screen, inert_json};
use crate::source::failure::Failure;

#[derive(Debug, Args)]
pub struct History {
    #[command(subcommand)]
    action: Option<Action>,
    /// Form of the answer
    // Not named `format`: clap would hand a global of that name up to the review's own flag.
    #[arg(
        long = "format",
        value_name = "FORMAT",
        global = true,
        default_value = "text"
    )]
    form: Form,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// List past reviews and events, the newest first
    List,
    /// Show one review or event
    Show {
        /// Its id, the SHA-256 of its script, or its source
        id: String,
    },
    /// Show how a script's text and behaviour differ from the version approved before it
    Diff {
        /// Its source, the name of its install, or the id or SHA-256 of the later version
        source: String,
    },
    /// Forget every review and event
    Clear,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Form {
    Text,
    Json,
}

/// Inert JSON must start with a constant.
#[derive(Serialize)]
struct Document {
    schema: u32,
    #[serde(flatten)]
    body: Value,
}

impl History {
    pub fn run(&self, screen: Screen) -> Result<Answer, Failure> {
        let store = Store::open()?;
        let View { text, json: body } = match &self.action {
            None | Some(Action::List) => store.list()?,
            Some(Action::Show { id }) => store.show(id)?,
            Some(Action::Diff { source }) => store.diff(source)?,
            Some(Action::Clear) => {
                let (reviews, events) = store.clear()?;
                View {
                    text: format!("Reviews forgotten: {reviews}\nEvents forgotten: {events}\n"),
                    json: json!({"forgotten": {"reviews": reviews, "events": events}}),
                }
            }
        };
        Ok(match (self.form, &self.action) {
            (Form::Json, _) => Answer::text(inert_json::to_line(&Document { schema: 1, body }), 0),
            (Form::Text, Some(Action::Clear)) => Answer::text(text, 0),
            (Form::Text, _) => Answer::listing(text, screen, 0),
        })
    }
}
