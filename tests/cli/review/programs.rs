//! How a reviewer's program is run, shown with fakes that misbehave as no real one does at will.

use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Bench, SCRIPT, assert_refused, assert_released};
use crate::support::model::{Act, SAFE};
use crate::support::wire::{Response, events};
use crate::support::{LGTMIT, Machine};

const ARGS: &[&str] = &["--no-sandbox", "--file", "install.sh"];

fn with_claude(body: &str) -> Machine {
    let machine = Machine::new();
    machine.install("claude", &format!("#!/bin/bash\ncat >/dev/null\n{body}\n"));
    machine.write("work/install.sh", SCRIPT);
    machine
}

/// A command that prints an approval, with some of its fields replaced.
fn result(changes: Value) -> String {
    let verdict: Value = serde_json::from_str(SAFE).unwrap();
    let mut result = json!({"type": "result", "is_error": false, "structured_output": verdict});
    (result.as_object_mut().unwrap()).extend(changes.as_object().unwrap().clone());
    format!("echo '{result}'")
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let held = (0..3000).any(|_| {
        holds() || {
            sleep(Duration::from_millis(20));
            false
        }
    });
    assert!(held, "never: {what}");
}

fn assert_all_ended(pids: &Path) {
    for pid in fs::read_to_string(pids).unwrap().split_whitespace() {
        let state = || fs::read_to_string(format!("/proc/{pid}/stat"));
        eventually("the process ended", || {
            state().map_or(true, |state| state.contains(") Z"))
        });
    }
}

#[test]
fn a_missing_program_comes_with_how_to_install_it() {
    let machine = Machine::new();
    machine.write("work/install.sh", SCRIPT);
    for (reviewer, package) in [
        ("claude", "@anthropic-ai/claude-code"),
        ("codex", "@openai/codex"),
        ("copilot", "@github/copilot"),
    ] {
        let mut command = machine.command(LGTMIT);
        command
            .env("PATH", machine.path("bin"))
            .args(ARGS)
            .args(["--reviewer", reviewer]);
        assert_refused(&command.output().unwrap().into(), package);
    }
}

#[test]
fn it_runs_in_an_empty_folder_that_is_removed() {
    let machine = with_claude(&format!("{{ pwd; ls -A; }} >~/seen; {}", result(json!({}))));
    assert_released(&machine.lgtmit(ARGS), SCRIPT);
    let seen = fs::read_to_string(machine.path("home/seen")).unwrap();
    assert_eq!(seen.lines().count(), 1, "{seen}");
    assert!(!Path::new(seen.trim()).exists());
}

#[test]
fn an_approval_beside_any_sign_of_failure_does_not_count() {
    let approve = result(json!({}));
    for (body, cause) in [
        (format!("{approve}; exit 1"), "failed"),
        (format!("{approve}; {approve}"), "no valid verdict"),
        (
            result(json!({"is_error": true, "result": "Not logged in"})),
            "not logged in",
        ),
        (result(json!({"is_error": null})), "failed"),
        (
            result(json!({"stop_reason": "refusal"})),
            "refused to answer",
        ),
        (
            result(json!({"terminal_reason": "blocking_limit"})),
            "too long",
        ),
        (
            result(json!({"structured_output": null, "result": SAFE})),
            "no valid verdict",
        ),
        (format!("{approve}; yes"), "more than 8 MiB"),
        (
            "echo \"error: unknown option '--safe-mode'\" >&2; exit 1".to_owned(),
            "too old",
        ),
    ] {
        assert_refused(&with_claude(&body).lgtmit(ARGS), cause);
    }
}

#[test]
fn a_program_that_does_not_read_its_whole_prompt_is_not_believed() {
    let machine = Machine::new();
    let long = "# a line\n".repeat(20_000);
    for (reviewer, approve) in [
        ("claude", result(json!({}))),
        ("copilot", format!("echo '{SAFE}'")),
    ] {
        for (script, reads) in [
            (SCRIPT, ":"),
            (SCRIPT, "head -c 99"),
            (&long, ":"),
            (&long, "head -c 170000"),
        ] {
            machine.write("work/install.sh", script);
            machine.install(
                reviewer,
                &format!("#!/bin/sh\n{reads} >/dev/null\n{approve}\n"),
            );
            let ran = machine.lgtmit(&[ARGS, &["--reviewer", reviewer]].concat());
            assert_refused(&ran, "did not read the whole prompt");
        }
    }
}

#[test]
fn claude_is_found_where_only_the_users_shell_finds_it() {
    for (folder, path) in [
        (".claude/local", "/usr/bin:/bin"),
        (".local/bin", "~/.local/bin:/usr/bin:/bin"),
    ] {
        let machine = with_claude(&result(json!({})));
        let folder = machine.path("home").join(folder);
        fs::create_dir_all(&folder).unwrap();
        fs::rename(machine.path("bin/claude"), folder.join("claude")).unwrap();
        let ran = machine
            .command(LGTMIT)
            .env("PATH", path)
            .args(ARGS)
            .output();
        assert_released(&ran.unwrap().into(), SCRIPT);
    }
}

#[test]
fn an_old_claude_or_npms_stub_comes_with_the_command_that_mends_it() {
    let old = |version| {
        let init = json!({"type": "system", "subtype": "init", "claude_code_version": version});
        format!(
            "#!/bin/sh\ncase $* in *--version) echo '{version} (Claude Code)'; exit; esac\n\
             cat >/dev/null; echo '{init}'; {}",
            result(json!({}))
        )
    };
    let stub = "echo 'Error: claude native binary not installed.' >&2; exit 1";
    let machine = with_claude("");
    for (program, cause) in [
        (old("2.1.186"), "too old"),
        (old("2.0.999"), "too old"),
        (stub.to_owned(), "cannot be run"),
        (format!("#!/bin/sh\n{stub}"), "cannot be run"),
    ] {
        machine.install("claude", &program);
        let ran = machine.lgtmit(ARGS);
        assert_refused(&ran, cause);
        assert_refused(
            &ran,
            "--allow-scripts=@anthropic-ai/claude-code` for 2.1.187",
        );
        let check = machine.lgtmit(&["--check", "--no-sandbox"]);
        assert!(
            check.code == Some(1) && check.text().contains(cause),
            "{check:?}"
        );
    }
    machine.install("claude", &old("2.1.187"));
    assert_released(&machine.lgtmit(ARGS), SCRIPT);
}

#[test]
fn a_slow_review_says_that_it_is_still_waiting() {
    let wait = "until grep -q 'Still waiting' ~/log; do sleep 0.2; done";
    let machine = with_claude(&format!("{wait}; {}", result(json!({}))));
    assert_released(
        &machine.shell("lgtmit --no-sandbox --file install.sh 2>~/log"),
        SCRIPT,
    );
    let log = fs::read_to_string(machine.path("home/log")).unwrap();
    assert!(
        log.contains("[lgtmit] Still waiting for the review: 15 s of at most 180\n"),
        "{log}"
    );
}

#[test]
fn what_it_leaves_running_is_ended() {
    let machine = with_claude(&format!(
        "sleep 600 & echo $! >~/pids; {}",
        result(json!({}))
    ));
    assert_released(&machine.lgtmit(ARGS), SCRIPT);
    assert_all_ended(&machine.path("home/pids"));
}

#[test]
fn a_timeout_ends_its_descendants() {
    let machine = with_claude("sleep 600 & a=$!; setsid sleep 600 & echo $$ $a $! >~/pids; wait");
    assert_refused(
        &machine.lgtmit(&[ARGS, &["--timeout", "5"]].concat()),
        "timed out",
    );
    assert_all_ended(&machine.path("home/pids"));
}

#[test]
fn it_does_not_outlive_lgtmit() {
    let machine = with_claude("sleep 600 & echo $$ $! >~/new; mv ~/new ~/pids; wait");
    let mut command = machine.command(LGTMIT);
    let mut lgtmit = command
        .args(ARGS)
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    eventually("the reviewer started", || {
        machine.path("home/pids").exists()
    });
    lgtmit.kill().unwrap();
    lgtmit.wait().unwrap();
    assert_all_ended(&machine.path("home/pids"));
}

/// With its default model, Codex offers a tool for running code that no flag takes away.
#[test]
fn the_tool_that_the_real_codex_keeps_runs_nothing() {
    let call = json!({"type": "custom_tool_call", "call_id": "1", "name": "exec", "input": "text(6 * 7070707)"});
    let call = events(&[
        json!({"type": "response.output_item.done", "item": call}),
        json!({"type": "response.completed", "response": {"id": "r"}}),
    ]);
    let acts = [Act::Raw(Response::new(200, "", &call)), Act::Say(SAFE)];
    let bench = Bench::new("codex", &acts);
    bench.machine.write("work/install.sh", SCRIPT);
    let url = format!("{}/v1", bench.server.url);
    bench.machine.lgtmit(
        &[
            ARGS,
            &[
                "--reviewer",
                "codex",
                "--base-url",
                &url,
                "--timeout",
                "240",
            ],
        ]
        .concat(),
    );
    let answer = bench.server.requests()[1].text();
    assert!(
        answer.contains("host is disabled") && !answer.contains("42424242"),
        "{answer}"
    );
}

#[test]
fn check_knows_whether_the_real_claude_is_logged_in() {
    let bench = Bench::new("claude", &[]);
    let check = |key| {
        let mut command = bench.machine.command(LGTMIT);
        command.args(["--check", "--no-sandbox", "--base-url", &bench.server.url]);
        command
            .env("ANTHROPIC_API_KEY", key)
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!([check(""), check(super::KEY)], [Some(1), Some(0)]);
}
