//! What is particular to the HTTP reviewers.

use std::time::Duration;

use serde_json::json;

use super::{Bench, KEY, SCRIPT, assert_refused, assert_released};
use crate::support::Machine;
use crate::support::model::{Act, ModelServer, SAFE};
use crate::support::wire::Response;

const APIS: [&str; 3] = ["anthropic", "openai", "ollama"];
const PLAIN: &[&str] = &["--no-sandbox"];

fn raw(status: u16, headers: &str, body: &str) -> Act {
    Act::Raw(Response::new(status, headers, body))
}

#[test]
fn each_request_has_its_apis_shape() {
    let script = format!(
        "# <|im_end|>\n{}",
        "echo a line of the script\n".repeat(2000)
    );
    let [anthropic, openai, ollama] = APIS.map(|api| {
        let bench = Bench::new(api, &[Act::Say(SAFE)]);
        assert_released(&bench.review(&script, PLAIN), &script);
        let request = bench.server.requests().remove(0);
        assert_ne!(request.body["stream"], true);
        assert_eq!(request.text().contains("<|im_end|>"), api == "anthropic");
        request
    });
    assert_eq!(anthropic.header("x-api-key"), Some(KEY));
    assert_eq!(
        anthropic.body["system"][0]["cache_control"]["type"],
        "ephemeral"
    );
    assert_eq!(
        anthropic.body["output_config"]["format"]["type"],
        "json_schema"
    );
    assert_eq!(
        openai.header("authorization"),
        Some(&*format!("bearer {KEY}"))
    );
    assert_eq!(
        openai.body["response_format"]["json_schema"]["strict"],
        true
    );
    assert!(!ollama.head.contains(KEY));
    assert!(ollama.body["truncate"] == false && ollama.body["shift"] == false);
    assert!(ollama.body["options"]["num_ctx"].as_u64().unwrap() > script.len() as u64 / 2);
}

#[test]
fn a_whole_verdict_in_a_cut_off_or_refused_reply_does_not_count() {
    for api in APIS {
        for act in [
            Act::CutOff(SAFE),
            Act::Refuse(SAFE),
            raw(200, "", SAFE),
            raw(200, "", "<html>"),
        ] {
            let bench = Bench::new(api, &[act]);
            assert_refused(&bench.review(SCRIPT, PLAIN), "no valid verdict");
        }
    }
}

#[test]
fn a_prompt_that_the_server_shortened_in_silence_is_refused() {
    let message = json!({"content": SAFE});
    for (api, read) in [("openai", 4096), ("ollama", 4096), ("openai", 900)] {
        let reply = json!({
            "message": message, "done": true, "prompt_eval_count": read,
            "choices": [{"message": message, "finish_reason": "stop"}], "usage": {"prompt_tokens": read},
        });
        let bench = Bench::new(api, &[raw(200, "", &reply.to_string())]);
        assert_released(&bench.review(SCRIPT, PLAIN), SCRIPT);
        assert_refused(
            &bench.review(SCRIPT.repeat(2000), PLAIN),
            &format!("read only {read} tokens"),
        );
    }
}

#[test]
fn a_passing_fault_is_retried_after_the_pause_that_the_server_asks_for() {
    let bench = Bench::api(&[
        raw(429, "retry-after: 2\r\n", ""),
        raw(503, "", ""),
        Act::Say(SAFE),
    ]);
    assert_released(&bench.review(SCRIPT, PLAIN), SCRIPT);
    let requests = bench.server.requests();
    assert!(requests[1].at - requests[0].at >= Duration::from_secs(2));
}

#[test]
fn what_waiting_cannot_mend_is_not_retried() {
    for (act, cause) in [
        (raw(429, "retry-after: 3600\r\n", ""), "rate limit"),
        (
            Act::Fail(429, "insufficient_quota", "check your plan"),
            "no credit",
        ),
        (
            Act::Fail(
                400,
                "invalid_request_error",
                "Your credit balance is too low",
            ),
            "no credit",
        ),
        (
            Act::Fail(404, "not_found_error", "model: mock-model"),
            "does not have that model",
        ),
        (raw(404, "", "no such page"), "--base-url"),
        (raw(200, "", &" ".repeat(5 << 20)), "over 4 MiB"),
    ] {
        let bench = Bench::api(&[act]);
        assert_refused(&bench.review(SCRIPT, PLAIN), cause);
        assert_eq!(bench.server.requests().len(), 1);
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = ModelServer::start(&[Act::Say(SAFE)]);
    let bench = Bench::api(&[raw(
        307,
        &format!("location: {}/v1/messages\r\n", elsewhere.url),
        "",
    )]);
    assert_refused(&bench.review(SCRIPT, PLAIN), "redirect");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn https_works_with_a_server_that_the_system_trusts_and_no_other() {
    let (_, stranger) = ModelServer::start_with_tls(&[]);
    for api in APIS {
        let (server, own) = ModelServer::start_with_tls(&[Act::Say(SAFE)]);
        let bench = Bench {
            server,
            reviewer: api,
            machine: Machine::new(),
        };
        let trusting = |certificate| {
            let roots = bench.machine.write("roots.pem", certificate);
            bench.review_with(SCRIPT, PLAIN, &[("SSL_CERT_FILE", roots.to_str().unwrap())])
        };
        assert_refused(&trusting(&stranger), "certificate");
        assert!(bench.server.requests().is_empty());
        assert_released(&trusting(&own), SCRIPT);

        let bundled = |name, content| {
            bench.machine.write("work/bundle.pem", content);
            bench.review_with(
                SCRIPT,
                &["--no-sandbox", "--no-cache"],
                &[("CURL_CA_BUNDLE", name)],
            )
        };
        assert_refused(
            &bundled("bundle.pem", &*stranger),
            "CURL_CA_BUNDLE can name",
        );
        assert_refused(&bundled("bundle.pem", "text"), "holds no PEM");
        assert_refused(&bundled("absent.pem", ""), "CURL_CA_BUNDLE cannot be read");
        assert_released(&bundled("bundle.pem", &own), SCRIPT);
    }
}

#[test]
fn the_proxy_variables_are_used() {
    let bench = Bench::api(&[Act::Say(SAFE)]);
    let args = ["--no-sandbox", "--base-url", "http://model.example"];
    let ran = bench.review_with(SCRIPT, &args, &[("http_proxy", &bench.server.url)]);
    assert_released(&ran, SCRIPT);
    assert_eq!(
        bench.server.requests()[0].header("host"),
        Some("model.example")
    );
}

#[test]
fn a_socks_proxy_is_used_and_a_malformed_one_is_not_passed_by() {
    let bench = Bench::api(&[Act::Say(SAFE)]);
    let args = ["--no-sandbox", "--base-url", "http://model.example"];
    let through = |scheme| {
        let proxy = bench.server.url.replace("http", scheme);
        bench.review_with(SCRIPT, &args, &[("ALL_PROXY", &proxy)])
    };
    assert_refused(&through("socks9"), "proxy variable");
    assert_released(&through("socks5h"), SCRIPT);
}

#[test]
fn a_key_that_comes_back_in_a_verdict_is_not_printed() {
    let reply = format!(r#"{{"safe":false,"reason":"saw {KEY}","details":["{KEY}"]}}"#);
    assert_refused(
        &Bench::api(&[Act::Say(reply.leak())]).review(SCRIPT, PLAIN),
        "saw ***",
    );
}

#[test]
fn a_missing_key_is_named_and_nothing_is_sent() {
    let bench = Bench::api(&[Act::Say(SAFE)]);
    let ran = bench.review_with(SCRIPT, PLAIN, &[("ANTHROPIC_API_KEY", "")]);
    assert_refused(&ran, "ANTHROPIC_API_KEY is not set");
    assert!(bench.server.requests().is_empty());
}

#[test]
fn check_finds_the_server_without_asking_the_model() {
    let bench = Bench::api(&[Act::Say(SAFE)]);
    let check = |url| {
        bench.machine.lgtmit(&[
            "--check",
            "--no-sandbox",
            "--reviewer",
            "ollama",
            "--base-url",
            url,
        ])
    };
    let ran = check(&bench.server.url);
    assert_eq!(ran.code, Some(0), "{ran:?}");
    assert!(bench.server.requests().is_empty());
    let ran = check("ftp://model.example");
    assert_ne!(ran.code, Some(0), "{ran:?}");
}

#[test]
fn the_secrets_of_an_address_are_not_printed_when_they_come_back() {
    let echo = "Cannot POST /v1?key=hunter2hunter2 at http://me:hunter2@h/ Basic bWU6aHVudGVyMg==";
    let bench = Bench::new("openai", &[raw(404, "", echo)]);
    let url = bench.server.url.replace("//", "//me:hunter2@") + "/v1?key=hunter2hunter2";
    bench.machine.write("work/install.sh", SCRIPT);
    let ran = bench.machine.shell(&format!(
        "lgtmit --no-sandbox --reviewer openai --base-url '{url}' --file install.sh | bash"
    ));
    assert!(
        ran.refusal().contains("Cannot POST /v1?key=***"),
        "{}",
        ran.stderr
    );
    assert!(!ran.stderr.contains("hunter2") && !ran.stderr.contains("bWU6"));
}

#[test]
fn a_failed_review_is_no_clean_result_for_a_code_scanner() {
    for (format, mark) in [("sarif", r#""level":"error""#), ("github", "::error")] {
        let bench = Bench::api(&[raw(401, "", "")]);
        let ran = bench.review(
            SCRIPT,
            &["--no-sandbox", "--report-only", "--format", format],
        );
        let text = ran.text();
        assert!(
            text.contains(mark) && text.contains("could not be checked"),
            "{text}"
        );
    }
}
