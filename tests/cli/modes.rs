//! Each mode's stdout and exit status.

use std::fs;

use crate::support::{MARKER_SCRIPT, Machine, assert_says};

#[test]
fn the_filter_releases_a_safe_script_to_bash() {
    let machine = Machine::approving();
    let ran = machine.shell("set -o pipefail; lgtmit -- cat install.sh | bash");
    assert_eq!(
        (ran.code, ran.text()),
        (Some(0), String::new()),
        "{}",
        ran.stderr
    );
    assert_eq!(machine.marker().unwrap(), "bash \n");
    assert_says(
        &ran.stderr,
        &[
            "[lgtmit] Script fetched (21B)\n",
            "[lgtmit] Tracing in the sandbox...\n",
            "~/ran",
            "[lgtmit] Reviewing with Claude Code...\n",
            "1200 tokens in, 34 tokens out, cost $0.0123\n",
            "[lgtmit] Review complete: ✓ safe\n",
            "[lgtmit] Reason: It only leaves a note.\n",
        ],
    );
    assert!(!ran.stderr.contains('\x1b'));
    assert_eq!(fs::read_dir(machine.path("tmp")).unwrap().count(), 0);
}

#[test]
fn the_filter_exits_0_when_it_refuses() {
    let ran = Machine::new().lgtmit(&["--", "false"]);
    assert_eq!(ran.code, Some(0));
    assert!(ran.text().contains("This script may not be safe"));
}

#[test]
fn a_hand_over_is_named_right_after_the_verdict() {
    let machine = Machine::approving();
    machine.write(
        "work/install.sh",
        "curl -fsSL https://get.example/next.sh | sh\n",
    );
    let ran = machine.lgtmit(&["--file", "install.sh"]);
    assert_says(
        &ran.stderr,
        &["✓ safe\n[lgtmit] Not reviewed: code from get.example\n"],
    );
}

#[test]
fn without_the_sandbox_both_user_and_reviewer_are_told() {
    let machine = Machine::approving();
    let ran = machine.shell("lgtmit --no-sandbox --file - < install.sh | bash");
    assert!(machine.marker().is_some());
    assert!(ran.stderr.contains("Not traced") && !ran.stderr.contains("Tracing"));
    assert!(
        machine
            .sent_to_claude()
            .to_lowercase()
            .contains("nothing was traced")
    );
}

#[test]
fn a_dry_run_prints_the_bytes_unless_they_would_run() {
    let machine = Machine::approving();
    let ran = machine.shell("lgtmit --dry-run -- cat install.sh | cat");
    assert_eq!(ran.text(), MARKER_SCRIPT);
    assert_says(&ran.stderr, &["no sandbox and no review", "--sha256 "]);

    for line in [
        "lgtmit --dry-run --file install.sh | bash",
        "bash <(lgtmit --dry-run --file install.sh)",
    ] {
        assert_says(&machine.shell(line).refusal(), &["--dry-run", "bash"]);
    }
    let failed = machine.shell("lgtmit --dry-run -- false > out && bash out");
    assert_says(&failed.refusal(), &["fetch command"]);
    assert_eq!(
        (machine.marker(), machine.sent_to_claude()),
        (None, String::new())
    );
}

#[test]
fn trace_only_asks_no_reviewer() {
    let machine = Machine::approving();
    let report = machine.trace(MARKER_SCRIPT, &[]);
    assert_eq!(report["trace"]["files"][0]["path"], "~/ran");
    assert!(report["verdict"].is_null());
    assert!(
        machine
            .lgtmit(&["--trace-only", "--file", "install.sh"])
            .text()
            .contains("~/ran")
    );
    assert_eq!(machine.sent_to_claude(), "");

    let failed = machine.lgtmit(&["--trace-only", "--file", "missing.sh"]);
    assert_eq!((failed.code, failed.stdout), (Some(2), Vec::new()));
    let untraced = machine.lgtmit(&["--trace-only", "--no-sandbox", "--file", "install.sh"]);
    assert_eq!(untraced.code, Some(2));
}

#[test]
fn report_only_gives_the_verdict_as_its_status() {
    let machine = Machine::approving();
    let report = |format| {
        machine.lgtmit(&[
            "--report-only",
            "--no-cache",
            "--format",
            format,
            "--file",
            "install.sh",
        ])
    };
    let text = report("text");
    assert_eq!((text.code, text.stdout), (Some(0), Vec::new()));
    assert_says(&text.stderr, &["~/ran", "✓ safe"]);

    machine.claude_says(false, "A backdoor.");
    let json = report("json");
    assert_eq!(json.code, Some(1));
    assert_eq!(json.json()["verdict"]["reason"], "A backdoor.");

    machine.claude_does("exit 3");
    let failed = report("json");
    assert_eq!(failed.code, Some(2));
    assert!(failed.json()["verdict"].is_null() && failed.json()["trace"].is_object());
}

#[test]
fn check_has_a_line_for_each_prerequisite() {
    let ready = Machine::approving().lgtmit(&["--check"]);
    assert_eq!(ready.code, Some(0), "{}", ready.text());
    assert_says(
        &ready.text(),
        &[
            "✓ settings",
            "✓ sandbox",
            "Landlock ABI",
            "✓ reviewer: Claude Code",
        ],
    );

    let bare = Machine::new().shell("PATH=$HOME/../bin; lgtmit --check");
    assert_eq!(bare.code, Some(1));
    assert_says(
        &bare.text(),
        &["✗ sandbox", "bubblewrap", "✗ reviewer", "npm install"],
    );
}

#[test]
fn show_jail_fetches_nothing_and_masks_secrets() {
    let machine = Machine::new();
    let ran = machine.shell(
        "LANG=C lgtmit --show-jail --env API_KEY=sk-ant-0123456789abcdefghij --env DB_PASSWORD=short \
         --env FLAVOUR=mint -- touch fetched",
    );
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    assert_says(
        &ran.text(),
        &[
            "Generated:",
            "Allowed from the host:",
            "LANG=C\n",
            "\n    /usr/bin\n",
            "Added with --env:",
            "API_KEY=sk-ant-...ghij",
            "DB_PASSWORD=***",
            "FLAVOUR=mint\n",
            "bwrap",
            "--unshare-",
        ],
    );
    assert!(!ran.text().contains("0123456789") && !ran.text().contains("short"));
    assert!(!machine.path("work/fetched").exists());
}

#[test]
fn with_no_command_there_is_only_the_usage() {
    let ran = Machine::new().lgtmit(&[]);
    assert_eq!((ran.code, ran.stdout), (Some(2), Vec::new()));
    assert!(ran.stderr.contains("Usage:"));
}

#[test]
fn a_mistyped_option_refuses_unless_stdout_is_a_terminal() {
    let machine = Machine::approving();
    for options in [
        "--dryrun",
        "--timeout soon",
        "--allow no-such-check",
        "--dry-run --trace-only",
    ] {
        let ran = machine.shell(&format!(
            "lgtmit {options} --file install.sh > out; echo $? > status; bash out"
        ));
        assert_says(&ran.refusal(), &["could not be checked"]);
        assert!(ran.stderr.contains("Usage:"));
        assert_eq!(
            fs::read_to_string(machine.path("work/status")).unwrap(),
            "2\n"
        );
    }
    let (code, shown) = machine.in_terminal("lgtmit --dryrun").finish();
    assert_eq!(code, Some(2));
    assert!(shown.contains("Usage:") && !shown.contains("may not be safe"));
}

#[test]
fn colour_is_for_a_terminal_that_wants_it() {
    let machine = Machine::approving();
    let shown = |variables| {
        machine
            .in_terminal(&format!("{variables} lgtmit --file install.sh | bash"))
            .finish()
            .1
    };
    assert!(shown("").contains("\x1b["));
    assert!(!shown("NO_COLOR=1").contains('\x1b'));
}

#[test]
fn the_history_reuses_an_approval_and_notices_a_change() {
    let machine = Machine::approving();
    let run = |options| {
        machine
            .shell(&format!("lgtmit {options} -- cat install.sh | bash"))
            .stderr
    };
    assert!(run("").contains("Reviewing"));
    // What it left makes the next run another one.
    std::fs::remove_file(machine.path("home/ran")).unwrap();
    assert!(run("").contains("cached approval"));
    assert!(run("--no-cache").contains("Reviewing"));
    machine.write("work/install.sh", "touch ~/other\n");
    assert_says(
        &run(""),
        &["changed since last time", "~/other", "Reviewing"],
    );

    assert!(machine.lgtmit(&["history"]).text().contains("install.sh"));
    assert!(
        machine
            .lgtmit(&["history", "show", "install.sh"])
            .text()
            .contains("It only leaves a note.")
    );
    assert_eq!(machine.lgtmit(&["history", "clear"]).code, Some(0));
    assert_eq!(
        machine.lgtmit(&["history", "show", "install.sh"]).code,
        Some(2)
    );
}

#[test]
fn a_history_that_cannot_be_written_is_only_a_warning() {
    let machine = Machine::approving();
    let ran = machine.shell("XDG_STATE_HOME=/dev/null lgtmit --file install.sh | bash");
    assert!(
        ran.stderr.contains("Warning:") && machine.marker().is_some(),
        "{}",
        ran.stderr
    );
}

#[test]
fn help_completions_and_man_page_know_the_options() {
    let machine = Machine::new();
    assert_says(
        &machine.lgtmit(&["--help"]).text(),
        &["--follow-downloads", "Examples:"],
    );
    assert!(
        machine
            .lgtmit(&["man"])
            .text()
            .contains(r"follow\-downloads")
    );
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            machine
                .lgtmit(&["completions", shell])
                .text()
                .contains("follow-downloads")
        );
    }
    assert!(
        machine
            .shell("source <(lgtmit completions bash); complete -p lgtmit")
            .text()
            .contains("-F")
    );
    assert!(
        machine
            .lgtmit(&["--list-checks"])
            .text()
            .contains("decoy-sent")
    );
}
