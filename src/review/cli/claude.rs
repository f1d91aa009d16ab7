//! Claude Code.

use std::time::Instant;

use serde_json::{Value, json};

use super::program::{Finished, Program, locate};
use crate::review::fault::{Advice, Fault, quote};
use crate::review::model::{Answer, Model, variable};
use crate::review::prompt::{Prompt, Syntax};
use crate::review::{Choice, Usage, api, verdict};

/// No tools, hooks, MCP servers, commands or saved session. `--bare` would be shorter, but
/// it turns off logging in with a subscription.
#[rustfmt::skip]
const FLAGS: &[&str] = &[
    "-p", "--safe-mode", "--setting-sources", "user", "--tools", "", "--strict-mcp-config",
    "--disable-slash-commands", "--no-session-persistence",
    "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
];

pub struct Claude<'a>(pub &'a Choice);

impl Claude<'_> {
    fn program(&self) -> Result<Program, Fault> {
        let mut program = Program::new("claude")?;
        program.command.envs([
            ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            // By default a bad key is retried for three minutes.
            ("CLAUDE_CODE_MAX_RETRIES", "2"),
        ]);
        if let Some(url) = &self.0.base_url {
            program.command.env("ANTHROPIC_BASE_URL", url);
        }
        Ok(program)
    }
}

impl Model for Claude<'_> {
    fn syntax(&self) -> Syntax {
        Syntax {
            mentions: true,
            ..Syntax::default()
        }
    }

    fn ask(&self, prompt: &Prompt, deadline: Instant) -> Result<Answer, Fault> {
        let mut program = self.program()?;
        // npm installs a batch file on Windows, whose arguments cannot hold a line break.
        let system = (prompt.system).replace('\n', if cfg!(windows) { " " } else { "\n" });
        (program.command.args(FLAGS))
            .args(["--system-prompt", &system])
            .args(["--json-schema", &verdict::schema().to_string()])
            .args(self.0.model.iter().flat_map(|model| ["--model", model]));
        // `client_composed` is a third guard against attachments, after the variable and
        // the escaping: each of the others fails on some version or with some settings.
        let message = json!({
            "type": "user",
            "client_composed": true,
            "message": {"role": "user", "content": prompt.user},
        });
        read(&program.run(format!("{message}\n"), deadline)?)
    }

    fn check(&self, deadline: Instant) -> Result<String, Fault> {
        let mut program = self.program()?;
        program.command.args(["auth", "status"]);
        let status = program.run(String::new(), deadline)?.stdout;
        // Versions with no such command are given the benefit of the doubt.
        if serde_json::from_str::<Value>(&status).is_ok_and(|status| status["loggedIn"] == false) {
            return Err(Fault::NotLoggedIn(String::new()));
        }
        Ok(format!("is installed at {}", locate("claude")?.display()))
    }

    fn advice(&self) -> Advice {
        Advice {
            install: "run `npm install -g @anthropic-ai/claude-code`, or choose another --reviewer (`rules` needs no model)",
            log_in: "run `claude` and log in with /login, or set ANTHROPIC_API_KEY",
        }
    }

    fn settings(&self) -> Vec<Option<String>> {
        vec![variable("ANTHROPIC_MODEL"), variable("ANTHROPIC_BASE_URL")]
    }
}

/// `subtype` says `success` on most errors, so it is not consulted.
fn read(finished: &Finished) -> Result<Answer, Fault> {
    let [result] = &finished.events("result")[..] else {
        return Err(finished.fault());
    };
    let said = result["result"].as_str().unwrap_or_default();
    match (
        result["terminal_reason"].as_str(),
        result["stop_reason"].as_str(),
    ) {
        (Some("prompt_too_long" | "blocking_limit"), _) => return Err(Fault::TooLong(quote(said))),
        (_, Some("refusal")) => return Err(Fault::Declined),
        (_, Some("max_tokens")) => return Err(Fault::CutOff),
        _ => {}
    }
    if result["is_error"] != false || !finished.status.success() {
        return Err(match (said, &result["errors"][0]) {
            ("", Value::String(error)) => Fault::classify(None, error),
            _ => Fault::classify(result["api_error_status"].as_u64(), said),
        });
    }
    let verdict = match &result["structured_output"] {
        Value::Null => return Err(Fault::Invalid(format!("it said \"{}\"", quote(said)))),
        output => verdict::parse(&output.to_string())?,
    };
    let models = result["modelUsage"].as_object();
    Ok(Answer {
        verdict,
        model: (models.into_iter().flatten())
            .max_by_key(|(_, used)| used["outputTokens"].as_u64())
            .map(|(name, _)| name.clone()),
        usage: Usage {
            cost_usd: result["total_cost_usd"].as_f64(),
            ..api::anthropic_usage(&result["usage"])
        },
    })
}
