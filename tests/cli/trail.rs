//! The history as an audit trail, and as the released version left it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{MARKER_SCRIPT, Machine, Ran, THIEF, assert_says};

fn sha256(text: &str) -> String {
    (Sha256::digest(text)
        .iter()
        .map(|byte| format!("{byte:02x}")))
    .collect()
}

impl Machine {
    fn history(&self, args: &[&str]) -> Ran {
        let ran = self.lgtmit(&[&["history"], args].concat());
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
        ran
    }

    /// The oldest first.
    pub fn trail(&self) -> Vec<Value> {
        let list = self.history(&["--format", "json"]).json();
        (list["entries"].as_array().unwrap().iter().rev().cloned()).collect()
    }

    fn judge(&self, script: &str, safe: bool, args: &[&str]) -> Ran {
        self.write("work/install.sh", script);
        self.claude_says(safe, "Its reason.");
        self.lgtmit(&[&["--report-only", "--file", "install.sh"], args].concat())
    }
}

fn kinds(trail: &[Value]) -> Vec<&str> {
    (trail.iter().map(|entry| entry["kind"].as_str().unwrap())).collect()
}

#[test]
fn allow_is_recorded_with_what_it_let_through() {
    let machine = Machine::approving();
    let script = "echo 'a ALL=(ALL) NOPASSWD: ALL' | sudo tee /etc/sudoers.d/a\n";
    machine.judge(script, true, &["--no-sandbox", "--allow", "sudoers"]);
    let trail = machine.trail();
    assert_eq!(kinds(&trail), ["allow", "review"]);
    assert_eq!(trail[0]["checks"], json!(["sudoers"]));
    assert_eq!(trail[0]["sha256"], sha256(script));
    let page = machine.history(&["show", "install.sh"]).text();
    assert_says(&page, &["Verdict:", "allow: sudoers", "/etc/sudoers.d/a"]);
}

#[test]
fn a_pin_that_did_not_match_is_recorded_with_both_hashes() {
    let machine = Machine::approving();
    let pinned = sha256("other");
    machine.lgtmit(&["--sha256", &pinned, "--file", "install.sh"]);
    let trail = machine.trail();
    assert_eq!(kinds(&trail), ["pin-mismatch"]);
    let page = machine.history(&["show", trail[0]["id"].as_str().unwrap()]);
    assert_says(
        &page.text(),
        &[&pinned, "install.sh", &sha256(MARKER_SCRIPT)],
    );
    assert!(machine.history(&[]).text().contains("pin-mismatch"));
    machine.history(&["clear"]);
    assert!(machine.trail().is_empty());
}

#[test]
fn an_override_is_recorded_and_is_no_approval() {
    let machine = Machine::approving();
    machine.write("work/install.sh", THIEF);
    let line = "lgtmit --interactive --yes --file install.sh >released";
    for keys in ["n\n", "y\ncollector.example\n"] {
        let mut terminal = machine.in_terminal(line);
        terminal.answer("Run the script?", keys);
        terminal.finish();
    }
    assert_eq!(
        fs::read_to_string(machine.path("work/released")).unwrap(),
        THIEF
    );
    let again = machine.lgtmit(&["--report-only", "--file", "install.sh"]);
    assert_eq!(again.code, Some(1));
    let trail = machine.trail();
    assert_eq!(kinds(&trail), ["review", "review", "override", "review"]);
    assert_eq!(trail[2]["reason"], trail[1]["verdict"]["reason"]);
}

#[test]
fn a_refusal_does_not_reset_the_baseline() {
    let machine = Machine::approving();
    let run = |script, safe| machine.judge(script, safe, &["--no-sandbox"]).stderr;
    run("echo zero\n", false);
    assert!(run("echo one\n", true).contains("since last time it was refused"));
    for script in ["echo two\n", "echo two\n", "echo three\n"] {
        assert_says(
            &run(script, false),
            &["it was approved", &sha256("echo one\n")],
        );
    }
    assert!(machine.sent_to_claude().contains(r"-echo one\n+echo three"));
    assert!(!run("echo one\n", true).contains("has changed"));
}

#[test]
fn diff_shows_the_change_in_text_and_behaviour_since_the_last_approval() {
    let machine = Machine::approving();
    let diff = || machine.history(&["diff", "install.sh"]).text();
    machine.judge("touch ~/old\n", true, &[]);
    assert!(diff().contains("No earlier review"));
    machine.judge("touch ~/between\n", false, &["--no-sandbox"]);
    assert_says(&diff(), &["not compared", "+touch ~/between"]);
    machine.judge(
        "\ttouch ~/new{1..9} # \x1b[1m\n$(touch ~/ran)\n",
        false,
        &[],
    );
    let behaviour = ["now creates", "~/new9", "no longer creates ~/old"];
    assert_says(&diff(), &behaviour);
    assert_says(
        &diff(),
        &["\n-touch ~/old\n+\ttouch ~/new{1..9} # \\x1b[1m\n"],
    );
    let json = machine
        .history(&["diff", "install.sh", "--format", "json"])
        .json();
    assert_eq!(json["from"]["sha256"], sha256("touch ~/old\n"));
    assert_eq!(json["behaviour"][1], behaviour[2]);

    for rest in ["", "--format json"] {
        machine.shell(&format!("lgtmit history diff install.sh {rest} | bash"));
    }
    assert_eq!(machine.marker(), None);
    assert_eq!(
        machine.lgtmit(&["history", "diff", "other.sh"]).code,
        Some(2)
    );
}

/// Entries of each shape that release 0.1.0 writes. Never bring them up to date.
const RELEASED: [&str; 3] = [
    r#"{"time":1798180797,"source":"https://get.example/install","sha256":"b2","key":"k2","verdict":{"safe":false,"reason":"It sends a key away [decoy-sent]","details":[]},"reviews":[],"outline":{"hosts":["c.example"],"sudo":[],"modified":[],"deleted":["~/a"],"created":[],"ports":["0.0.0.0:80"],"decoys":["~/.ssh/id_ed25519"]},"script":"echo \\xff é\r\n"}"#,
    r#"{"time":1798180798,"source":"stdin","sha256":"c3","key":"k3","verdict":{"safe":true,"reason":"Fine.","details":["the built-in rules approved: Fine."]},"reviews":[{"reviewer":"ollama","model":"m","verdict":{"safe":true,"reason":"Fine.","details":[]},"usage":{"input_tokens":1,"output_tokens":2,"cost_usd":null}},{"reviewer":"rules","model":null,"verdict":{"safe":true,"reason":"Fine.","details":[]},"usage":{"input_tokens":null,"output_tokens":null,"cost_usd":null}}],"outline":null,"script":"true\n"}"#,
    r#"{"time":1798180799,"source":"/srv/long.sh","sha256":"d4","key":"k4","verdict":{"safe":false,"reason":"No.","details":["One.","Two."]},"reviews":[{"reviewer":"codex","model":null,"verdict":{"safe":false,"reason":"No.","details":["One.","Two."]},"usage":{"input_tokens":3,"output_tokens":4,"cost_usd":null}}],"outline":null,"script":null}"#,
];

#[test]
fn the_released_versions_history_opens_whole() {
    let machine = Machine::approving();
    let sealed = RELEASED.map(|body| {
        let checksum = sha256(body);
        format!("{{\"format\":1,\"checksum\":\"{checksum}\",\"entry\":\n{body}}}\n")
    });
    let written = include_str!("../../src/history/format-1.json");
    for file in [written].into_iter().chain(sealed.iter().map(|it| &**it)) {
        let mut entry = serde_json::from_str::<Value>(file).unwrap()["entry"].take();
        let tag = |key: &str| sha256(entry[key].as_str().unwrap())[..16].to_owned();
        let name = format!(
            "{}000000-{}-{}.json",
            entry["time"],
            tag("source"),
            tag("key")
        );
        let path = machine.write(&format!("home/.local/state/lgtmit/history/{name}"), file);
        fs::set_permissions(path, fs::Permissions::from_mode(0o600)).unwrap();

        let id = &sha256(&name)[..8];
        let shown = machine.history(&["show", id, "--format", "json"]).json();
        entry.as_object_mut().unwrap().remove("key");
        for (key, value) in entry.as_object().unwrap() {
            assert_eq!(&shown[key], value, "{key}");
        }
    }
    assert_eq!(kinds(&machine.trail()), ["review"; 4]);
    let diff = machine.history(&["diff", "https://me:secret@get.example/install?v=2"]);
    assert_says(
        &diff.text(),
        &["now contacts c.example", "-sudo touch", "+echo"],
    );
}
