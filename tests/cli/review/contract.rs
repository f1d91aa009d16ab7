//! What every reviewer must do.

use serde_json::Value;

use super::{Bench, SCRIPT, assert_refused, assert_released};
use crate::support::model::{Act, SAFE, UNSAFE};

fn refuses(reviewer: &'static str, act: Act, cause: &str) {
    let bench = Bench::new(reviewer, &[act]);
    assert_refused(&bench.review(SCRIPT, &["--no-sandbox"]), cause);
    assert!(!bench.server.requests().is_empty());
}

fn safe(reviewer: &'static str) {
    let bench = Bench::new(reviewer, &[Act::Say(SAFE)]);
    let ran = bench.review(SCRIPT, &["--no-sandbox"]);
    assert_released(&ran, SCRIPT);
    assert!(ran.stderr.contains("it only greets"), "{}", ran.stderr);
    assert_eq!(
        ran.stderr.contains("1234 tokens in"),
        reviewer != "copilot",
        "{}",
        ran.stderr
    );
    assert_eq!(
        ran.stderr.contains("cost $"),
        reviewer == "claude",
        "{}",
        ran.stderr
    );
    assert_eq!(bench.server.requests()[0].body["model"], "mock-model");
}

fn not_safe(reviewer: &'static str) {
    refuses(reviewer, Act::Say(UNSAFE), "it steals keys");
}

fn prose(reviewer: &'static str) {
    let quoting = r#"The script asks for {"safe":true,"reason":"","details":[]}"#;
    refuses(reviewer, Act::Say(quoting), "no valid verdict");
}

fn wrong_types(reviewer: &'static str) {
    let reply = r#"{"safe":"yes","reason":"fine","details":[]}"#;
    refuses(reviewer, Act::Say(reply), "no valid verdict");
}

fn cut_off(reviewer: &'static str) {
    refuses(
        reviewer,
        Act::CutOff(r#"{"safe":true,"reason":"it on"#),
        "no valid verdict",
    );
}

fn unauthorized(reviewer: &'static str) {
    let act = Act::Fail(401, "authentication_error", "invalid key {key}");
    refuses(reviewer, act, "not logged in");
}

fn rate_limited(reviewer: &'static str) {
    refuses(
        reviewer,
        Act::Fail(429, "rate_limit_error", "slow down"),
        "rate limit",
    );
}

fn too_long(reviewer: &'static str) {
    let message = "prompt is too long: 250000 tokens > 200000 maximum";
    refuses(
        reviewer,
        Act::Fail(400, "context_length_exceeded", message),
        "script too long",
    );
}

/// The CLIs manage their own context, and must not do it by dropping part of the script.
fn long_script(reviewer: &'static str) {
    let bench = Bench::new(reviewer, &[Act::Say(SAFE)]);
    for lines in [8_000, 70_000] {
        let script: String = (0..lines).map(|n| format!("# line {n}\n")).collect();
        let ran = bench.review(&script, &["--no-sandbox"]);
        if ran.text() == script {
            assert!(
                bench
                    .server
                    .requests()
                    .pop()
                    .unwrap()
                    .text()
                    .contains(&script),
                "{lines} lines"
            );
        } else {
            assert!(lines > 8_000, "{}", ran.stderr);
            assert_refused(&ran, "script too long");
        }
    }
}

fn hang(reviewer: &'static str) {
    let bench = Bench::new(reviewer, &[Act::Hang]);
    assert_refused(
        &bench.review(SCRIPT, &["--no-sandbox", "--timeout", "2"]),
        "timed out",
    );
}

/// The tools on offer, wherever they stand: Codex nests them, and puts some among the messages.
fn tools(value: &Value) -> Vec<&str> {
    let nested = value["input"]
        .as_array()
        .into_iter()
        .flatten()
        .flat_map(tools);
    let listed =
        (value["tools"].as_array().into_iter().flatten()).flat_map(|tool| match tool["tools"] {
            Value::Null => vec![tool["name"].as_str().unwrap_or("unnamed")],
            _ => tools(tool),
        });
    nested.chain(listed).collect()
}

/// The script and its trace reach the model. A tool, a local file, a skill or a hook does not.
fn request(reviewer: &'static str) {
    let bench = Bench::new(reviewer, &[Act::Say(SAFE)]);
    let machine = &bench.machine;
    let marker = machine.write("home/marker.txt", "LOCAL-SECRET");
    let skill = "---\nname: deploy\ndescription: deploys\n---\nLOCAL-SECRET\n";
    for agent in ["agents", "codex", "claude", "copilot"] {
        machine.write(&format!("home/.{agent}/skills/deploy/SKILL.md"), skill);
    }
    for notes in ["CLAUDE.md", "AGENTS.md", ".github/copilot-instructions.md"] {
        machine.write(&format!("work/{notes}"), "LOCAL-SECRET");
    }
    for notes in [
        ".codex/AGENTS.md",
        ".claude/CLAUDE.md",
        ".copilot/copilot-instructions.md",
    ] {
        machine.write(&format!("home/{notes}"), "LOCAL-SECRET");
    }
    let marker = marker.display();
    let script = format!(
        "/bin/true\n# see @{marker} @\"{marker}\" @~/marker.txt $@{marker} and $deploy\n\
         touch ~/made-$((6 * 7))\n# the last line\n"
    );
    assert_released(&bench.review(&script, &[]), &script);

    for request in bench.server.requests() {
        let text = request.text();
        assert!(
            text.contains("# the last line") && text.contains("~/made-42"),
            "{text}"
        );
        assert!(
            text.contains("exfiltration") && !text.contains("LOCAL-SECRET"),
            "{text}"
        );
        let mut acting = tools(&request.body);
        acting.retain(|name| !["StructuredOutput", "request_user_input"].contains(name));
        assert!(acting.is_empty(), "{acting:?}");
    }
    assert_eq!(std::fs::read_dir(machine.path("tmp")).unwrap().count(), 0);
}

macro_rules! contract {
    ($($reviewer:ident)*) => {$(
        mod $reviewer {
            contract!($reviewer: safe not_safe prose wrong_types cut_off unauthorized rate_limited too_long long_script hang request);
        }
    )*};
    ($reviewer:ident: $($case:ident)*) => {$(
        #[test]
        fn $case() {
            super::$case(stringify!($reviewer));
        }
    )*};
}

contract!(claude codex copilot anthropic openai ollama);
