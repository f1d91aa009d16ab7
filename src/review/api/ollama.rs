//! Ollama, through its own API: its `/v1` route silently drops what exceeds a small context.

use std::time::Instant;

use serde_json::json;

use super::endpoint::Endpoint;
use super::{OPEN_MODEL, REPLY_TOKENS};
use crate::review::fault::{Advice, Fault, quote};
use crate::review::model::{Answer, Model};
use crate::review::prompt::{Prompt, Syntax};
use crate::review::{Choice, Usage, verdict};

const PORT: u16 = 11434;
const MODEL: &str = "gpt-oss:20b";

pub struct Ollama<'a>(pub &'a Choice);

impl Ollama<'_> {
    /// Like Ollama's own client, this takes a bare host, with or without a port.
    fn address(&self) -> String {
        let named = self.0.own_address("OLLAMA_HOST");
        let address = named.as_deref().unwrap_or("localhost");
        match address.trim_end_matches('/').trim_end_matches("/v1") {
            url if url.contains("://") => url.to_owned(),
            host if host.contains(':') && !host.ends_with(']') => format!("http://{host}"),
            host => format!("http://{host}:{PORT}"),
        }
    }

    fn endpoint(&self) -> Result<Endpoint, Fault> {
        Endpoint::new(&self.address(), Vec::new())
    }
}

impl Model for Ollama<'_> {
    fn syntax(&self) -> Syntax {
        OPEN_MODEL
    }

    fn ask(&self, prompt: &Prompt, deadline: Instant) -> Result<Answer, Fault> {
        let model = self.0.model.as_deref().unwrap_or(MODEL);
        // Two bytes a token is ample for code. Each new size reloads the model, hence the steps.
        let bytes = (prompt.system.len() + prompt.user.len()) as u64;
        let context = (bytes / 2 + REPLY_TOKENS).next_multiple_of(8192);
        let request = json!({
            "model": model,
            "messages": prompt.messages(),
            "stream": false,
            "format": verdict::bounded_schema(),
            "truncate": false,
            "shift": false,
            "options": {"num_ctx": context, "num_predict": REPLY_TOKENS},
        });
        let reply = self.endpoint()?.post("api/chat", &request, deadline)?;
        let usage = Usage {
            input_tokens: reply["prompt_eval_count"].as_u64(),
            output_tokens: reply["eval_count"].as_u64(),
            cost_usd: None,
        };
        // Older versions ignore `truncate`.
        prompt.was_read_whole(usage.input_tokens)?;
        if usage.input_tokens.is_some_and(|read| read >= context) {
            return Err(Fault::TooLong(format!("it filled all {context} tokens")));
        }
        match (reply["done"].as_bool(), reply["done_reason"].as_str()) {
            (Some(true), Some("stop") | None) => {}
            (Some(false), _) | (_, Some("length")) => return Err(Fault::CutOff),
            _ => return Err(Fault::Invalid(quote(&reply.to_string()))),
        }
        Ok(Answer {
            verdict: verdict::parse(reply["message"]["content"].as_str().unwrap_or_default())?,
            model: Some(model.to_owned()),
            usage,
        })
    }

    fn check(&self, deadline: Instant) -> Result<String, Fault> {
        self.endpoint()?.probe("api/tags", deadline)
    }

    fn advice(&self) -> Advice {
        Advice {
            install: "install Ollama and start it with `ollama serve`, or name its address with --base-url",
            log_in: "run `ollama signin`, or choose a local --model",
        }
    }

    fn settings(&self) -> Vec<Option<String>> {
        vec![Some(MODEL.to_owned()), Some(self.address())]
    }
}
