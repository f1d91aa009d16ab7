//! The Chat Completions API of OpenAI, and of servers that copy it.

use lgtmit_sandbox::Moment;
use serde_json::json;

use super::endpoint::Endpoint;
use super::{OPEN_MODEL, REPLY_TOKENS};
use crate::review::fault::{Fault, quote};
use crate::review::model::{About, Answer, Model, variable};
use crate::review::prompt::Prompt;
use crate::review::{Choice, Usage, verdict};

const ADDRESS: &str = "https://api.openai.com/v1";
const MODEL: &str = "gpt-6.1-sol";
const SERVER: &str = "OPENAI_BASE_URL";
const KEY: &str = "OPENAI_API_KEY";

pub struct Openai<'a>(pub &'a Choice);

impl Openai<'_> {
    /// A server of the user's own may need no key.
    fn endpoint(&self) -> Result<Endpoint, Fault> {
        let (address, key) = (self.0.own_address(SERVER), variable(KEY));
        if address.is_none() && key.is_none() {
            return Err(Fault::NotLoggedIn(format!("{KEY} is not set")));
        }
        let header = key.map(|key| ("authorization", format!("Bearer {key}")));
        Endpoint::new(
            address.as_deref().unwrap_or(ADDRESS),
            Vec::from_iter(header),
        )
    }
}

impl Model for Openai<'_> {
    fn about(&self) -> About {
        About {
            syntax: OPEN_MODEL,
            install: "check that the server is running, the proxy variables, and --base-url, which ends in /v1",
            log_in: "set OPENAI_API_KEY to a valid key",
            settings: vec![Some(MODEL.to_owned()), self.0.own_address(SERVER)],
        }
    }

    fn ask(&self, prompt: &Prompt, deadline: Moment) -> Result<Answer, Fault> {
        let model = self.0.model.as_deref().unwrap_or(MODEL);
        let request = json!({
            "model": model,
            "messages": prompt.messages(),
            "stream": false,
            "max_completion_tokens": REPLY_TOKENS,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "verdict", "strict": true, "schema": verdict::bounded_schema()},
            },
        });
        let reply = self
            .endpoint()?
            .post("chat/completions", &request, deadline)?;
        let usage = Usage {
            input_tokens: reply["usage"]["prompt_tokens"].as_u64(),
            output_tokens: reply["usage"]["completion_tokens"].as_u64(),
            // Routers report one.
            cost_usd: reply["usage"]["cost"].as_f64(),
        };
        // A gateway may count the cached ones apart.
        let cached = reply["usage"]["prompt_tokens_details"]["cached_tokens"].as_u64();
        prompt.was_read_whole(usage.input_tokens.max(cached))?;
        let choice = &reply["choices"][0];
        let refusal = choice["message"]["refusal"].as_str().unwrap_or_default();
        match (choice["finish_reason"].as_str(), refusal) {
            (Some("stop"), "") => {}
            (Some("length"), _) => return Err(Fault::CutOff),
            (Some("stop" | "content_filter"), _) => return Err(Fault::Declined),
            _ => return Err(Fault::Invalid(quote(&reply.to_string()))),
        }
        Ok(Answer {
            verdict: verdict::parse(choice["message"]["content"].as_str().unwrap_or_default())?,
            model: Some(reply["model"].as_str().unwrap_or(model).to_owned()),
            usage,
        })
    }

    fn check(&self, deadline: Moment) -> Result<String, Fault> {
        let endpoint = self.endpoint()?;
        match self.0.own_address(SERVER) {
            Some(_) => endpoint.probe("models", deadline),
            None => Ok(format!("has a key in {KEY}, which was not tried")),
        }
    }
}
