//! Anthropic's Messages API.

use lgtmit_sandbox::Moment;
use serde_json::{Value, json};

use super::REPLY_TOKENS;
use super::endpoint::Endpoint;
use crate::review::fault::{Fault, quote};
use crate::review::model::{About, Answer, Model, variable};
use crate::review::prompt::{Prompt, Syntax};
use crate::review::{Choice, Usage, verdict};

const ADDRESS: &str = "https://api.anthropic.com";
const MODEL: &str = "claude-sonnet-4-6";
const SERVER: &str = "ANTHROPIC_BASE_URL";
const KEY: &str = "ANTHROPIC_API_KEY";

pub struct Anthropic<'a>(pub &'a Choice);

impl Anthropic<'_> {
    fn endpoint(&self) -> Result<Endpoint, Fault> {
        let key = variable(KEY).ok_or_else(|| Fault::NotLoggedIn(format!("{KEY} is not set")))?;
        let address = self.0.own_address(SERVER);
        let address = address.as_deref().unwrap_or(ADDRESS);
        Endpoint::new(
            // Clients disagree on whether the version belongs to the base.
            address.trim_end_matches('/').trim_end_matches("/v1"),
            vec![
                ("x-api-key", key),
                ("anthropic-version", "2023-06-01".to_owned()),
            ],
        )
    }
}

impl Model for Anthropic<'_> {
    fn about(&self) -> About {
        About {
            syntax: Syntax::default(),
            install: "check the network, the proxy variables and --base-url",
            log_in: "set ANTHROPIC_API_KEY to a valid key",
            settings: vec![Some(MODEL.to_owned()), self.0.own_address(SERVER)],
        }
    }

    fn ask(&self, prompt: &Prompt, deadline: Moment) -> Result<Answer, Fault> {
        let model = self.0.model.as_deref().unwrap_or(MODEL);
        let request = json!({
            "model": model,
            "max_tokens": REPLY_TOKENS,
            "system": [{"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": prompt.user}],
            "output_config": {"format": {"type": "json_schema", "schema": verdict::schema()}},
        });
        let reply = self.endpoint()?.post("v1/messages", &request, deadline)?;
        ending(&reply)?;
        if reply["stop_reason"] != "end_turn" {
            return Err(Fault::Invalid(quote(&reply.to_string())));
        }
        let text: String = (reply["content"].as_array().into_iter().flatten())
            .filter(|block| block["type"] == "text")
            .filter_map(|block| block["text"].as_str())
            .collect();
        Ok(Answer {
            verdict: verdict::parse(&text)?,
            model: Some(reply["model"].as_str().unwrap_or(model).to_owned()),
            usage: usage(&reply["usage"]),
        })
    }

    fn check(&self, deadline: Moment) -> Result<String, Fault> {
        let endpoint = self.endpoint()?;
        match self.0.own_address(SERVER) {
            Some(_) => endpoint.probe("v1/models", deadline),
            None => Ok(format!("has a key in {KEY}, which was not tried")),
        }
    }
}

/// Fails for a message that was cut off or refused.
pub fn ending(message: &Value) -> Result<(), Fault> {
    match message["stop_reason"].as_str() {
        Some("max_tokens" | "model_context_window_exceeded") => Err(Fault::CutOff),
        Some("refusal") => Err(Fault::Declined),
        _ => Ok(()),
    }
}

/// The API counts cached input apart from the rest.
pub fn usage(usage: &Value) -> Usage {
    let input = [
        "input_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
    ];
    Usage {
        input_tokens: (input.iter().filter_map(|key| usage[key].as_u64()))
            .reduce(u64::saturating_add),
        output_tokens: usage["output_tokens"].as_u64(),
        cost_usd: None,
    }
}
