//! The GitHub Copilot CLI.

use std::fs;

use lgtmit_sandbox::Moment;

use super::program::{Program, installed};
use crate::review::fault::Fault;
use crate::review::model::{About, Answer, Model, variable};
use crate::review::prompt::{Prompt, Syntax};
use crate::review::{Choice, Usage, verdict};

const FLAGS: &[&str] = &[
    "-s",
    "--no-custom-instructions",
    "--disable-builtin-mcps",
    "--no-ask-user",
    "--no-auto-update",
    "--no-color",
    // An empty list leaves every tool on. A name that no tool has leaves none.
    "--available-tools=lgtmit_none",
];

pub struct Copilot<'a>(pub &'a Choice);

impl Model for Copilot<'_> {
    fn about(&self) -> About {
        About {
            syntax: Syntax {
                mentions: true,
                control_tokens: true,
                ..Syntax::default()
            },
            install: "run `npm install -g @github/copilot`, or choose another --reviewer",
            log_in: "run `gh auth login` or set COPILOT_GITHUB_TOKEN: Copilot runs without your ~/.copilot, so a login that is kept there is not seen",
            settings: vec![
                variable("COPILOT_MODEL"),
                variable("COPILOT_PROVIDER_BASE_URL"),
            ],
        }
    }

    fn ask(&self, prompt: &Prompt, deadline: Moment) -> Result<Answer, Fault> {
        let mut program = Program::new("copilot")?;
        // The hooks and MCP servers in the user's own folder would run.
        let home = program.scratch("home");
        fs::create_dir(&home)?;
        (program.command.env("COPILOT_HOME", home))
            .args(FLAGS)
            .args(self.0.model.iter().flat_map(|model| ["--model", model]))
            .envs((self.0.base_url.iter()).map(|url| ("COPILOT_PROVIDER_BASE_URL", url)));
        // It takes neither a system prompt nor a schema.
        let input = format!("{}\n{}", prompt.system, prompt.user);
        let finished = program.run(input, deadline)?;
        if !finished.status.success() || finished.stdout.trim().is_empty() {
            return Err(finished.fault());
        }
        Ok(Answer {
            verdict: verdict::parse(&finished.stdout)?,
            model: None,
            usage: Usage::default(),
        })
    }

    fn check(&self, _deadline: Moment) -> Result<String, Fault> {
        installed("copilot")
    }
}
