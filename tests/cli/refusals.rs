//! Every cause of refusal, through a real pipe into bash.

use crate::support::{MARKER_SCRIPT, Machine, THIEF, assert_says};

/// Asserts that the pipeline fails as unchecked, and that stderr has the cause and a next step.
#[track_caller]
fn assert_unchecked(machine: &Machine, command: &str, cause: &[&str]) {
    let ran = machine.shell(&format!("{command} | bash"));
    assert_says(
        &ran.refusal(),
        &[&["could not be checked: "], cause].concat(),
    );
    assert_says(
        &ran.stderr,
        &["[lgtmit] Error: ", cause[0], "[lgtmit] Next: "],
    );
    assert_eq!(machine.marker(), None);
}

#[test]
fn an_unsafe_verdict_reads_the_same_in_every_interpreter() {
    let machine = Machine::approving();
    machine.claude_says(false, r#"It's 100% "bad": $HOME\n, é."#);
    for interpreter in ["bash", "dash", "zsh", "python3 -"] {
        let ran = machine.shell(&format!("lgtmit --file install.sh | {interpreter}"));
        assert_eq!(
            ran.refusal(),
            r#"It's 100% "bad": $HOME\n, é. (judged unsafe)"#
        );
        assert_says(
            &ran.stderr,
            &[
                "✗ unsafe\n",
                r#"[lgtmit] Reason: It's 100% "bad": $HOME\n, é."#,
            ],
        );
    }
    assert_eq!(machine.marker(), None);
}

#[test]
fn a_blocking_finding_overrules_the_reviewer_who_is_asked_all_the_same() {
    let machine = Machine::approving();
    machine.write("work/install.sh", THIEF);
    let refusal = || {
        machine
            .shell("lgtmit --file install.sh > out; grep -q '^curl' out || bash out")
            .refusal()
    };
    assert_says(&refusal(), &["collector.example", "judged unsafe"]);
    assert!(machine.sent_to_claude().contains("decoy-sent"));

    machine.claude_does("exit 1");
    assert_says(&refusal(), &["collector.example", "judged unsafe"]);
}

#[test]
fn a_failed_fetch_releases_none_of_what_it_printed() {
    let machine = Machine::approving();
    let half = "lgtmit -- sh -c 'cat install.sh; echo connection reset >&2; exit 56'";
    assert_unchecked(&machine, half, &["56", "connection reset"]);
    assert_unchecked(
        &machine,
        "lgtmit -- sh -c 'cat install.sh; kill -9 $$'",
        &["SIGKILL"],
    );
    assert_unchecked(
        &machine,
        "lgtmit -- no-such-program",
        &["no-such-program: not found"],
    );
    assert_unchecked(&machine, "lgtmit --file missing.sh", &["missing.sh"]);
    assert_unchecked(&machine, "lgtmit -- true", &["empty"]);
}

#[test]
fn a_fetch_has_a_deadline_and_a_size_limit() {
    let machine = Machine::approving();
    assert_unchecked(
        &machine,
        "lgtmit --fetch-timeout 0.2 -- sleep 600",
        &["timed out"],
    );
    assert_unchecked(
        &machine,
        "mkfifo never; lgtmit --fetch-timeout 0.2 --file never",
        &["timed out"],
    );
    assert_unchecked(&machine, "lgtmit -- yes", &["16 MiB"]);
    assert_unchecked(&machine, "lgtmit --file /dev/zero", &["16 MiB"]);
}

#[test]
fn other_bytes_than_the_pinned_ones() {
    let machine = Machine::approving();
    let other = "0".repeat(64);
    assert_unchecked(
        &machine,
        &format!("lgtmit --sha256 {other} --file install.sh"),
        &["--sha256 pins"],
    );
    assert_eq!(machine.sent_to_claude(), "");
    let pinned = machine.shell(
        "lgtmit --sha256 $(sha256sum < install.sh | tr -d ' -' | tr a-f A-F) --file install.sh",
    );
    assert_eq!(pinned.text(), MARKER_SCRIPT);
}

#[test]
fn a_jail_that_cannot_start() {
    let machine = Machine::approving();
    machine.install(
        "bwrap",
        "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n",
    );
    assert_unchecked(
        &machine,
        "lgtmit --file install.sh",
        &["uid map", "--no-sandbox"],
    );
    assert_eq!(machine.sent_to_claude(), "");
}

#[test]
fn a_missing_reviewer() {
    let machine = Machine::new();
    machine.write("work/install.sh", MARKER_SCRIPT);
    let command = "PATH=$HOME/../bin lgtmit --no-sandbox --file install.sh";
    assert_unchecked(
        &machine,
        command,
        &["Claude Code", "npm install -g @anthropic-ai/claude-code"],
    );
}

#[test]
fn a_reply_that_is_no_verdict() {
    let machine = Machine::approving();
    machine.claude_does(
        r#"echo '{"type": "result", "is_error": false, "result": "{\"safe\": true}"}'"#,
    );
    assert_unchecked(&machine, "lgtmit --file install.sh", &["verdict"]);
}

#[test]
fn either_timeout() {
    let machine = Machine::approving();
    machine.write("work/spin.sh", "while :; do :; done\n");
    let ran = machine.shell("lgtmit --trace-timeout 1 --file spin.sh | timeout 20 bash");
    assert_says(&ran.refusal(), &["time", "judged unsafe"]);

    machine.claude_does("sleep 600");
    assert_unchecked(
        &machine,
        "lgtmit --timeout 1 --file install.sh",
        &["Claude Code", "--timeout"],
    );
}

#[test]
fn bad_settings() {
    let machine = Machine::approving();
    assert_unchecked(
        &machine,
        "LGTMIT_TIMEOUT=soon lgtmit --file install.sh",
        &["LGTMIT_TIMEOUT"],
    );
    assert_unchecked(
        &machine,
        "lgtmit --profile nonesuch --file install.sh",
        &["nonesuch"],
    );
    machine.write("home/.config/lgtmit/config.toml", "reviewr = 'rules'\n");
    assert_unchecked(
        &machine,
        "lgtmit --file install.sh",
        &["config.toml", "reviewr"],
    );
}

#[test]
fn a_crash() {
    let machine = Machine::approving();
    for signal in ["ABRT", "KILL"] {
        let command =
            format!("ulimit -c 0; lgtmit -- sh -c 'cat install.sh; kill -{signal} $PPID'");
        assert_unchecked(&machine, &command, &["crashed", signal]);
    }
}

#[test]
fn a_stack_overflow() {
    // The reviewer's thread gets the smallest stack that there is.
    let command = "ulimit -c 0; RUST_MIN_STACK=1 lgtmit --no-sandbox -- cat install.sh | bash";
    let machine = Machine::approving();
    let ran = machine.shell(command);
    assert_says(&ran.stderr, &["has overflowed its stack"]);
    assert_says(&ran.refusal(), &["could not be checked", "crashed"]);
    assert_eq!(machine.marker(), None);
}

#[test]
fn a_usage_error_names_its_cause_and_the_next_step() {
    let machine = Machine::approving();
    for (args, said) in [
        ("curl https://get.example", ["curl", "put -- before"]),
        ("--yes install.sh", ["install.sh", "--file before"]),
        (
            "--allow-host localhost:80 --file x",
            ["--allow-host", "port"],
        ),
        ("history show", ["not provided: <ID>", "--help"]),
    ] {
        assert_says(
            &machine.shell(&format!("lgtmit {args} | bash")).refusal(),
            &said,
        );
    }
}

#[test]
fn a_missing_temporary_folder_is_named() {
    let ran = Machine::approving().shell("TMPDIR=/nonexistent lgtmit --file install.sh | bash");
    assert_says(&ran.refusal(), &["temporary folder"]);
    assert_says(&ran.stderr, &["set TMPDIR"]);
}
