//! Claude Code.

use std::fs;

use lgtmit_sandbox::Moment;
use serde_json::{Map, Value, json};

use super::program::{Finished, Program, locate};
use crate::review::fault::{Fault, quote};
use crate::review::model::{About, Answer, Model, variable};
use crate::review::prompt::{Prompt, Syntax};
use crate::review::{Choice, Usage, api, verdict};

/// No tools, hooks, MCP servers, commands or saved session. `--bare` would be shorter, but
/// it turns off logging in with a subscription.
#[rustfmt::skip]
const FLAGS: &[&str] = &[
    "-p", "--safe-mode", "--setting-sources", "user", "--tools", "", "--strict-mcp-config",
    "--disable-slash-commands", "--no-session-persistence",
    "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
    // Only the partial messages say why each reply ended.
    "--include-partial-messages", "--max-turns", "8",
];

/// Its predecessor goes on asking the model after it has a verdict.
const OLDEST: [u32; 3] = [2, 1, 187];

const VARIABLES: [(&str, &str); 4] = [
    ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("CLAUDE_CODE_DISABLE_REFUSAL_RETRY", "1"),
    // By default a bad key is retried for three minutes.
    ("CLAUDE_CODE_MAX_RETRIES", "2"),
];

/// Each of these would outrank `--base-url`.
#[rustfmt::skip]
const OTHER_ROUTES: [&str; 8] = [
    "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_MANTLE", "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_GATEWAY", "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "ANTHROPIC_UNIX_SOCKET",
];

const HOW_TO_ANSWER: &str =
    "\nGive that object by calling StructuredOutput, your only tool, once.\n";

pub struct Claude<'a>(pub &'a Choice);

impl Claude<'_> {
    fn program(&self) -> Result<Program, Fault> {
        let mut program = Program::new("claude")?;
        let mut variables = VARIABLES.to_vec();
        if let Some(url) = &self.0.base_url {
            variables.push(("ANTHROPIC_BASE_URL", url));
            variables.extend(OTHER_ROUTES.map(|name| (name, "")));
        }
        // The `env` of the user's settings outranks the environment, and `--settings` outranks that.
        let env: Map<_, _> = (variables
            .iter()
            .map(|&(name, value)| (name.into(), value.into())))
        .collect();
        let settings = program.scratch("settings.json");
        fs::write(&settings, json!({"env": env}).to_string())?;
        program
            .command
            .envs(variables)
            .arg("--settings")
            .arg(settings);
        Ok(program)
    }
}

impl Model for Claude<'_> {
    fn about(&self) -> About {
        About {
            syntax: Syntax {
                mentions: true,
                ..Syntax::default()
            },
            install: "run `npm install -g @anthropic-ai/claude-code --allow-scripts=@anthropic-ai/claude-code` for 2.1.187 or later, or choose another --reviewer (`rules` needs no model)",
            log_in: "run `claude` and log in with /login, or set ANTHROPIC_API_KEY",
            settings: vec![variable("ANTHROPIC_MODEL"), variable("ANTHROPIC_BASE_URL")],
        }
    }

    fn ask(&self, prompt: &Prompt, deadline: Moment) -> Result<Answer, Fault> {
        let mut program = self.program()?;
        // npm installs a batch file on Windows, whose arguments cannot hold a line break.
        let system = (prompt.system.clone() + HOW_TO_ANSWER)
            .replace('\n', if cfg!(windows) { " " } else { "\n" });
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

    fn check(&self, deadline: Moment) -> Result<String, Fault> {
        let run = |args: &[&str]| {
            let mut program = self.program()?;
            program.command.args(args);
            program.run(String::new(), deadline)
        };
        let version = run(&["--version"])?;
        if !version.status.success() {
            return Err(version.fault());
        }
        recent_enough(&version.stdout)?;
        let status = run(&["auth", "status"])?.stdout;
        if serde_json::from_str::<Value>(&status).is_ok_and(|status| status["loggedIn"] == false) {
            return Err(Fault::NotLoggedIn(String::new()));
        }
        Ok(format!("is installed at {}", locate("claude")?.display()))
    }
}

/// `version` starts with three numbers. One that does not is given the benefit of the doubt.
fn recent_enough(version: &str) -> Result<(), Fault> {
    let numbers = version
        .split(['.', ' ', '-', '\n'])
        .map_while(|number| number.parse().ok());
    match <[u32; 3]>::try_from(numbers.collect::<Vec<_>>()) {
        Ok(found) if found < OLDEST => Err(Fault::Outdated(quote(version))),
        _ => Ok(()),
    }
}

/// All that the model wrote. The CLI asks again after a reply that was refused or cut off, and
/// its result does not tell of that.
fn replies(finished: &Finished) -> Result<Vec<String>, Fault> {
    let (messages, parts) = (
        finished.events("assistant"),
        finished.events("stream_event"),
    );
    let results = finished.events("result");
    let messages = messages.iter().map(|event| &event["message"]);
    let parts = parts.iter().map(|event| &event["event"]);
    let deltas = parts.clone().map(|part| &part["delta"]);
    for end in messages.clone().chain(deltas).chain(&results) {
        api::anthropic_ending(end)?;
    }
    // Its messages lack what it could not parse, what came twice, and what a dropped stream held.
    let mut written = Vec::<String>::new();
    for part in parts {
        let delta = &part["delta"];
        let piece = delta["text"].as_str().or(delta["partial_json"].as_str());
        match (part["type"] == "content_block_start", written.last_mut()) {
            (false, Some(block)) => block.extend(piece),
            _ => written.push(piece.unwrap_or_default().to_owned()),
        }
    }
    let blocks = messages.flat_map(|message| message["content"].as_array().into_iter().flatten());
    written.extend(blocks.map(|block| {
        (block["text"].as_str()).map_or_else(|| block["input"].to_string(), str::to_owned)
    }));
    Ok(written)
}

/// `subtype` says `success` on most errors, so it is not consulted.
fn read(finished: &Finished) -> Result<Answer, Fault> {
    for event in finished.events("system") {
        recent_enough(event["claude_code_version"].as_str().unwrap_or_default())?;
    }
    let [result] = &finished.events("result")[..] else {
        return Err(finished.fault());
    };
    let said = result["result"].as_str().unwrap_or_default();
    if let Some("prompt_too_long" | "blocking_limit") = result["terminal_reason"].as_str() {
        return Err(Fault::TooLong(quote(said)));
    }
    let objection = verdict::objection(&replies(finished)?).transpose()?;
    if result["is_error"] != false || !finished.status.success() {
        return Err(match (said, &result["errors"][0]) {
            ("", Value::String(error)) => Fault::classify(None, error),
            _ => Fault::classify(result["api_error_status"].as_u64(), said),
        });
    }
    let verdict = match (objection, &result["structured_output"]) {
        (Some(verdict), _) => verdict,
        (_, Value::Null) => return Err(Fault::Invalid(format!("it said \"{}\"", quote(said)))),
        (_, output) => verdict::parse(&output.to_string())?,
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
