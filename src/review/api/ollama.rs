//! Ollama, through its own API: its `/v1` route silently drops what exceeds a small context.

use std::net::IpAddr;

use lgtmit_sandbox::Moment;
use serde_json::json;

use super::endpoint::Endpoint;
use super::{OPEN_MODEL, REPLY_TOKENS};
use crate::review::fault::{Fault, quote};
use crate::review::model::{About, Answer, Model};
use crate::review::prompt::Prompt;
use crate::review::{Choice, Usage, verdict};

const MODEL: &str = "gpt-oss:20b";

pub struct Ollama<'a>(pub &'a Choice);

impl Ollama<'_> {
    fn address(&self) -> String {
        address(&self.0.own_address("OLLAMA_HOST").unwrap_or_default())
    }

    fn endpoint(&self) -> Result<Endpoint, Fault> {
        Endpoint::new(&self.address(), Vec::new())
    }
}

/// Reads `OLLAMA_HOST` as Ollama's own client does, where every part is optional. But a port that
/// is no port is kept, and so refused: the default one may be another server's.
fn address(named: &str) -> String {
    let named = named.trim_matches(['"', '\'']).trim();
    let (scheme, rest, usual_port) = match named.split_once("://") {
        None if named == "ollama.com" => ("https", named, "443"),
        None => ("http", named, "11434"),
        Some(("https", rest)) => ("https", rest, "443"),
        Some((scheme, rest)) => (scheme, rest, "80"),
    };
    let rest = rest.trim_end_matches('/').trim_end_matches("/v1");
    let (place, path) = rest.split_once('/').unwrap_or((rest, ""));
    let ip = |host: &str| host.trim_matches(['[', ']']).parse::<IpAddr>().ok();
    let (host, port) = (place.rsplit_once(':'))
        .filter(|(_, port)| ip(place).is_none() && !port.contains('@'))
        .unwrap_or((place, ""));
    // The variable also tells the server where to listen, which may be everywhere.
    let host = match ip(host) {
        Some(IpAddr::V6(ip)) if ip.is_unspecified() => "[::1]".to_owned(),
        Some(IpAddr::V6(ip)) => format!("[{ip}]"),
        _ if matches!(host, "" | "0.0.0.0") => "127.0.0.1".to_owned(),
        _ => host.to_owned(),
    };
    let port = if port.is_empty() { usual_port } else { port };
    format!("{scheme}://{host}:{port}/{path}")
}

impl Model for Ollama<'_> {
    fn about(&self) -> About {
        About {
            syntax: OPEN_MODEL,
            install: "install Ollama and start it with `ollama serve`, or name its address with --base-url",
            log_in: "run `ollama signin`, or choose a local --model",
            settings: vec![Some(MODEL.to_owned()), Some(self.address())],
        }
    }

    fn ask(&self, prompt: &Prompt, deadline: Moment) -> Result<Answer, Fault> {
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

    fn check(&self, deadline: Moment) -> Result<String, Fault> {
        self.endpoint()?.probe("api/tags", deadline)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_host_is_read_as_ollama_reads_it() {
        for (named, expected) in [
            ("", "http://127.0.0.1:11434/"),
            (":8000", "http://127.0.0.1:8000/"),
            ("0.0.0.0", "http://127.0.0.1:11434/"),
            ("[::]:8000", "http://[::1]:8000/"),
            ("::1", "http://[::1]:11434/"),
            ("[fd00::2]", "http://[fd00::2]:11434/"),
            ("\" gpu.example \"", "http://gpu.example:11434/"),
            ("'gpu.example:'", "http://gpu.example:11434/"),
            ("gpu.example/ollama/", "http://gpu.example:11434/ollama"),
            ("gpu.example:8000/v1", "http://gpu.example:8000/"),
            ("http://gpu.example", "http://gpu.example:80/"),
            ("https://a:b@gpu.example/x", "https://a:b@gpu.example:443/x"),
            ("ollama.com", "https://ollama.com:443/"),
        ] {
            assert_eq!(super::address(named), expected, "{named}");
        }
    }
}
