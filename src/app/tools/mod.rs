//! The commands that take no script.

mod history;
mod readiness;

use clap::CommandFactory;

use crate::app::cli::{Cli, Tool};
use crate::app::manage;
use crate::checks;
use crate::report::Screen;
use crate::report::output::Answer;
use crate::report::status::Status;
use crate::source::failure::Failure;
pub use history::History;
pub use readiness::check;

pub fn run(tool: &Tool, screen: Screen, status: &Status) -> Answer {
    let failed = |failure: Failure| {
        status.failure(&failure);
        Answer::text("", 2)
    };
    match tool {
        Tool::Change(_) => unreachable!("a change is a worker's"),
        Tool::Question(question) => manage::answer(question, screen, status).unwrap_or_else(failed),
        Tool::History(history) => history.run(screen).unwrap_or_else(failed),
        Tool::Hook(hook) => hook.run(status).unwrap_or_else(failed),
        Tool::Completions { shell } => {
            let mut text = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "lgtmit", &mut text);
            Answer::text(text, 0)
        }
        Tool::Man => {
            let mut text = Vec::new();
            let page = clap_mangen::Man::new(Cli::command());
            page.render(&mut text).expect("a Vec takes every write");
            Answer::text(text, 0)
        }
    }
}

pub fn list_checks(screen: Screen) -> Answer {
    let checks = checks::list();
    let width = checks
        .iter()
        .map(|check| check.name.len())
        .max()
        .unwrap_or(0);
    // A question may quote a command.
    let comment = if screen.columns.is_none() { "# " } else { "" };
    let lines = checks.iter().map(|check| {
        let severity = format!("{:?}", check.severity).to_lowercase();
        format!(
            "{:width$}  {severity:5}  {comment}{}\n",
            check.name, check.question
        )
    });
    Answer::text(lines.collect::<String>(), 0)
}
