//! No text of a script, a model or an argument runs when our output is piped into a shell.

use proptest::prelude::*;

use crate::support::{Machine, seeded};

/// Tries each way out of a quote or a comment. The worst that it can do is make `pwned`.
const HOSTILE: &str = "$(touch pwned)`touch pwned`';touch pwned;'\";touch pwned;\"\ntouch pwned\n>pwned ##[error]a\n::error::pwned \\";

/// A machine on which `text` is the reason, an argument, a file name and a request of the script.
fn machine_with(text: &str) -> Machine {
    let machine = Machine::new();
    machine.claude_says(false, &format!("because {text}"));
    machine.write("work/text", text);
    let quoted = format!("'{}'", text.replace('\'', r"'\''"));
    machine.write(
        "work/install.sh",
        format!("/bin/echo {quoted} >> ~/.bashrc\nmkdir ~/x{quoted}\n"),
    );
    machine
}

/// Pipes the output into each shell: alone, after `2>&1`, and stderr by itself.
#[track_caller]
fn assert_inert(machine: &Machine, options: &str) {
    let ran = machine.shell(&format!(
        r#"t=$(cat text)
        lgtmit {options} > out 2> err
        lgtmit {options} 2>&1 | cat > both
        for shell in bash dash zsh; do
            for file in out err both; do cat $file | $shell; done
            cat err out | $shell
        done > /dev/null 2>&1
        cat out err both"#
    ));
    let shown = ran.text();
    assert!(!shown.is_empty());
    assert!(!machine.path("work/pwned").exists(), "{options}:\n{shown}");
    assert!(
        !shown.contains("##[") && !shown.contains("::error::"),
        "{options}:\n{shown}"
    );
    let is_harmless = |c: char| c == '\n' || !lgtmit_sandbox::is_hidden(c);
    assert!(shown.chars().all(is_harmless), "{options}:\n{shown:?}");
}

#[test]
fn the_probe_would_run() {
    let machine = machine_with(HOSTILE);
    machine.shell("{ printf '[lgtmit] '; cat text; } | bash");
    assert!(machine.path("work/pwned").exists());
}

#[test]
fn in_every_report() {
    let machine = machine_with(HOSTILE);
    for mode in ["", "--trace-only", "--report-only"] {
        for format in ["text", "json", "sarif", "github"] {
            assert_inert(
                &machine,
                &format!(r#"{mode} --format {format} --arg "$t" --file install.sh"#),
            );
        }
    }
    assert_inert(&machine, "history");
    assert_inert(&machine, "history show install.sh");
}

#[test]
fn in_every_error_and_listing() {
    let machine = machine_with(HOSTILE);
    for options in [
        r#""--$t""#,
        r#"--timeout "$t""#,
        r#"--file "$t""#,
        r#"-- "$t""#,
        r#"-- sh -c 'cat text >&2; exit 1'"#,
        r#"--check --profile "$t""#,
        r#"--show-jail --env "A=$t" --arg "$t""#,
        r#"history show "$t""#,
    ] {
        assert_inert(&machine, options);
    }
}

#[test]
fn an_approved_script_and_a_refusal_still_run_after_merged_stderr() {
    let machine = Machine::approving();
    machine.claude_says(true, HOSTILE);
    for shell in ["bash", "dash", "zsh"] {
        let ran = machine.shell(&format!("lgtmit --file install.sh 2>&1 | {shell}"));
        assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
        assert_eq!(machine.marker().unwrap(), format!("{shell} \n"));
        machine
            .shell(&format!("lgtmit -- false 2>&1 | {shell}"))
            .refusal();
    }
    assert!(!machine.path("work/pwned").exists());
}

#[test]
fn the_help_runs_nothing() {
    let ran = Machine::new().shell("lgtmit --help | bash");
    assert_eq!(
        (ran.code, ran.text(), ran.stderr),
        (Some(2), String::new(), String::new())
    );
}

fn hostile_text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        prop::sample::select(vec![
            "$(touch pwned)",
            "`touch pwned`",
            "\ntouch pwned\n",
            ";touch pwned;",
            ">pwned"
        ])
        .prop_map(str::to_owned),
        "['\"\\\\#%!&|(){}<\r\n\x1b\x07\u{9b}\u{202e}\u{200b}é ]{1,3}",
    ];
    prop::collection::vec(piece, 1..10).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn any_reason_path_or_argument_stays_text(text in hostile_text()) {
        let machine = machine_with(&text);
        assert_inert(&machine, r#"--arg "$t" --file install.sh"#);
        assert_inert(&machine, r#"--file "x$t""#);
        let (_, shown) = machine.in_terminal(r#"NO_COLOR=1 lgtmit --arg "$(cat text)" --file install.sh | cat > out"#).finish();
        prop_assert!(!shown.replace("\r\n", "").contains(lgtmit_sandbox::is_hidden), "{shown:?}");
    }
}

#[test]
fn a_dry_run_cannot_hide_its_lines_on_a_terminal() {
    let machine = Machine::new();
    machine.write("work/install.sh", "\ttrue # \x1b[2K\r\u{202e}é\n");
    let pty = machine.in_terminal("lgtmit --dry-run --file install.sh 2>/dev/null");
    let shown = "\ttrue # \\x1b[2K\\r\\u{202e}é\r\n";
    assert_eq!(pty.finish(), (Some(0), shown.to_owned()));
}
