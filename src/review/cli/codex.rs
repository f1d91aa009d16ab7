//! The Codex CLI.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use lgtmit_sandbox::Moment;
use serde_json::Value;

use super::program::{Finished, Program, installed};
use crate::review::fault::Fault;
use crate::review::model::{About, Answer, Model, variable};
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
    fn about(&self) -> About {
        About {
            syntax: Syntax {
                skills: true,
                control_tokens: true,
                ..Syntax::default()
            },
            install: "run `npm install -g @openai/codex`, or choose another --reviewer",
            log_in: "run `codex login`; with --base-url, set OPENAI_API_KEY",
            settings: vec![variable("OPENAI_BASE_URL")],
        }
    }

    fn ask(&self, prompt: &Prompt, deadline: Moment) -> Result<Answer, Fault> {
        let mut program = Program::new("codex")?;
        if prompt.user.chars().count() > MAX_INPUT_CHARS {
            return Err(Fault::TooLong(format!(
                "it takes {MAX_INPUT_CHARS} characters"
            )));
        }
        let (schema, system) = (program.scratch("schema.json"), program.scratch("system.md"));
        fs::write(&schema, verdict::schema().to_string())?;
        fs::write(&system, &prompt.system)?;

        if let Some(own) = home_with_instructions() {
            let home = program.scratch("home");
            share_login(&own, &home)?;
            program.command.env("CODEX_HOME", home);
        }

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

    fn check(&self, _deadline: Moment) -> Result<String, Fault> {
        installed("codex")
    }
}

/// The user's Codex folder, if it holds instructions: no flag keeps those from the model.
fn home_with_instructions() -> Option<PathBuf> {
    let home = variable("CODEX_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".codex")))?;
    let has = |name| home.join(name).exists();
    (has("AGENTS.md") || has("AGENTS.override.md")).then(|| home.canonicalize().ok())?
}

/// By links: a token that Codex renewed in a copy would leave the user with a spent one.
fn share_login(own: &Path, home: &Path) -> io::Result<()> {
    #[cfg(not(unix))]
    use std::fs::hard_link as link;
    #[cfg(unix)]
    use std::os::unix::fs::symlink as link;

    fs::create_dir(home)?;
    (["auth.json", ".env"].iter())
        .filter(|name| own.join(name).exists())
        .try_for_each(|name| link(own.join(name), home.join(name)))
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
    let mut errors = finished.events("error");
    errors.extend(failed.iter().map(|event| event["error"].clone()));
    let errors: Vec<&str> = (errors.iter().filter_map(|error| error["message"].as_str())).collect();
    // It asks again after either, and may then succeed.
    if errors.iter().any(|said| said.contains("max_output_tokens")) {
        return Err(Fault::CutOff);
    }
    if errors.iter().any(|said| said.contains("content_filter")) {
        return Err(Fault::Declined);
    }
    if failed.is_some() || !finished.status.success() {
        return Err(
            (errors.last()).map_or_else(|| finished.fault(), |said| Fault::classify(None, said))
        );
    }
    // It does not show what the model had written by then.
    if errors
        .iter()
        .any(|said| said.contains("stream closed before"))
    {
        return Err(Fault::CutOff);
    }
    let messages: Vec<String> = (finished.events("item.completed").iter())
        .filter(|event| event["item"]["type"] == "agent_message")
        .filter_map(|event| event["item"]["text"].as_str().map(str::to_owned))
        .collect();
    let last = (messages.last()).ok_or_else(|| Fault::Invalid("it sent no message".to_owned()))?;
    let turn = finished.events("turn.completed").pop().unwrap_or_default();
    Ok(Answer {
        verdict: verdict::objection(&messages).unwrap_or_else(|| verdict::parse(last))?,
        model: None,
        usage: Usage {
            input_tokens: turn["usage"]["input_tokens"].as_u64(),
            output_tokens: turn["usage"]["output_tokens"].as_u64(),
            cost_usd: None,
        },
    })
}
