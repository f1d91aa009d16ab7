//! `lgtmit hook`: stands before a coding agent's shell, and denies what would run a download.
//!
//! It runs before each of the agent's commands, so it reads no settings and starts no process.
//! It fetches nothing either: the user has not yet let the agent reach that address.

mod advice;
mod agent;
mod handover;
mod setup;
mod splice;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read};

use clap::{Args, ValueEnum};
use serde_json::Value;

use crate::report::inert_json;
use crate::report::output::Answer;
use crate::report::status::Status;
use crate::source::failure::Failure;
use agent::Agent;

const LONGEST_EVENT: u64 = 16 << 20;

#[derive(Debug, Args)]
pub struct Hook {
    /// The agent, whose event is read from standard input
    agent: Agent,
    /// Add the hook to your settings for that agent
    #[arg(long)]
    setup: bool,
}

impl Hook {
    pub fn run(&self, status: &Status) -> Result<Answer, Failure> {
        if self.setup {
            setup::run(self.agent, status).map(|()| Answer::text("", 0))
        } else if io::stdin().is_terminal() {
            let name = self.agent.name();
            Err(Failure::new(
                format!("this is for {name} to run, with an event on standard input"),
                format!("add it to your settings with `lgtmit hook {name} --setup`"),
            ))
        } else {
            Ok(answer(self.agent))
        }
    }
}

/// Answers an agent's call, without the cost of building the whole command line's parser.
pub fn shortcut(args: &[OsString]) -> Option<Answer> {
    let [_, command, agent] = args else {
        return None;
    };
    let agent = Agent::from_str(agent.to_str()?, false).ok()?;
    (command == "hook" && !io::stdin().is_terminal()).then(|| answer(agent))
}

/// Silence leaves the call to the agent's own permissions. An "allow" would lift them.
fn answer(agent: Agent) -> Answer {
    let objection = objection(agent).unwrap_or_else(|fault| Some(advice::broken(&fault)));
    let denial = objection.map(|reason| inert_json::to_line(&agent.denial(&reason)));
    Answer::text(denial.unwrap_or_default(), 0)
}

/// An error says what is wrong with the event.
fn objection(agent: Agent) -> Result<Option<String>, String> {
    let mut bytes = Vec::new();
    let mut stdin = io::stdin().take(LONGEST_EVENT + 1);
    (stdin.read_to_end(&mut bytes)).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > LONGEST_EVENT {
        return Err(format!("it is over {} MiB", LONGEST_EVENT >> 20));
    }
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let event: Value =
        serde_json::from_slice(json).map_err(|error| format!("it is not JSON: {error}"))?;
    Ok(agent.command(&event)?.and_then(|command| {
        let danger = handover::find(&command)?;
        Some(advice::denied(&danger, &command))
    }))
}
