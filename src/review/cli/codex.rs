//! The Codex CLI.

use std::fs;
use std::time::Instant;

use serde_json::Value;

use super::program::{Finished, Program, locate};
use crate::review::fault::{Advice, Fault};
use crate::review::model::{Answer, Model, variable};
use crate::review::prompt::{Prompt, Syntax};
use crate::review::{Choice, Usage, verdict};

#[rustfmt::skip]
const FLAGS: &[&str] = &[
    "exec", "--skip-git-repo-check", "--ephemeral", "--ignore-user-config", "--ignore-rules",
    "-s", "read-only", "--color", "never",
];

#[rustfmt::skip]
const DISABLED_FEATURES: &[&str] = &[
    "shell_tool", "view_image", "multi_agent", "apps", "plugins", "hooks", "goals",
    "image_generation", "sleep_tool", "shell_snapshot", "code_mode_host",
];

const SETTINGS: &[&str] = &[
    r#"web_search="disabled""#,
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    r#"approval_policy="never""#,
    "agents.enabled=false",
];

const MAX_INPUT_CHARS: usize = 1 << 20;

pub struct Codex<'a>(pub &'a Choice);

impl Model for Codex<'_> {
    fn syntax(&self) -> Syntax {
        Syntax {
            skills: true,
            control_tokens: true,
            ..Syntax::default()
        }
    }

    fn ask(&self, prompt: &Prompt, deadline: Instant) -> Result<Answer, Fault> {
        let mut program = Program::new("codex")?;
        if prompt.user.chars().count() > MAX_INPUT_CHARS {
            return Err(Fault::TooLong(format!(
                "it takes {MAX_INPUT_CHARS} characters"
            )));
        }
        let (schema, system) = (program.scratch("schema.json"), program.scratch("system.md"));
        fs::write(&schema, verdict::schema().to_string())?;
        fs::write(&system, &prompt.system)?;

        let mut settings: Vec<String> = SETTINGS.iter().map(|&s| s.to_owned()).collect();
        settings.push(setting(
            "model_instructions_file",
            &system.to_string_lossy(),
        ));
        settings.extend(self.0.base_url.iter().flat_map(|url| provider(url)));
        (program.command.args(FLAGS))
            .arg("--output-schema")
            .arg(schema)
            .args(
                DISABLED_FEATURES
                    .iter()
                    .flat_map(|name| ["--disable", name]),
            )
            .args(settings.iter().flat_map(|setting| ["-c", setting]))
            .args(self.0.model.iter().flat_map(|model| ["--model", model]))
            .args(["--json", "-"]);
        read(&program.run(prompt.user.clone(), deadline)?)
    }

    fn check(&self, _deadline: Instant) -> Result<String, Fault> {
        let path = locate("codex")?;
        Ok(format!(
            "is installed at {}; its login was not tried",
            path.display()
        ))
    }

    fn advice(&self) -> Advice {
        Advice {
            install: "run `npm install -g @openai/codex`, or choose another --reviewer",
            log_in: "run `codex login`; with --base-url, set OPENAI_API_KEY",
        }
    }

    fn settings(&self) -> Vec<Option<String>> {
        vec![variable("OPENAI_BASE_URL")]
    }
}

/// Codex reads the value of `-c` as TOML, of whose strings JSON's are a subset.
fn setting(key: &str, value: &str) -> String {
    format!("{key}={}", Value::from(value))
}

/// The user's configuration is ignored, so another server has to be named here.
fn provider(url: &str) -> Vec<String> {
    let key = variable("OPENAI_API_KEY").map(|_| ("env_key", "OPENAI_API_KEY"));
    [
        ("name", "lgtmit"),
        ("base_url", url),
        ("wire_api", "responses"),
    ]
    .into_iter()
    .chain(key)
    .map(|(name, value)| setting(&format!("model_providers.lgtmit.{name}"), value))
    .chain([setting("model_provider", "lgtmit")])
    .collect()
}

fn read(finished: &Finished) -> Result<Answer, Fault> {
    let failed = finished.events("turn.failed").pop();
    if failed.is_some() || !finished.status.success() {
        let error =
            (failed.map(|event| event["error"].clone())).or_else(|| finished.events("error").pop());
        return Err(
            match error.as_ref().and_then(|error| error["message"].as_str()) {
                Some(said) if said.contains("max_output_tokens") => Fault::CutOff,
                Some(said) => Fault::classify(None, said),
                None => finished.fault(),
            },
        );
    }
    let items = finished.events("item.completed");
    let message = (items.iter().map(|event| &event["item"]))
        .rfind(|item| item["type"] == "agent_message")
        .and_then(|item| item["text"].as_str())
        .ok_or_else(|| Fault::Invalid("it sent no message".to_owned()))?;
    let turn = finished.events("turn.completed").pop().unwrap_or_default();
    Ok(Answer {
        verdict: verdict::parse(message)?,
        model: None,
        usage: Usage {
            input_tokens: turn["usage"]["input_tokens"].as_u64(),
            output_tokens: turn["usage"]["output_tokens"].as_u64(),
            cost_usd: None,
        },
    })
}
