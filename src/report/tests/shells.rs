//! Pipes every form of the report into real shells. Each payload would only create a marker
//! file in a scratch folder.

use std::fs;
use std::process::{Command, Stdio};

use lgtmit_sandbox::trace::{Connection, Decoy, FileEvent, Gap, GapKind, Process, Question};
use lgtmit_sandbox::{Untrusted, is_hidden};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::checks::{Finding, Severity};
use crate::facts::Unreached;
use crate::review::Verdict;

const SHELLS: [&str; 3] = ["bash", "dash", "zsh"];
const FORMATS: [Format; 4] = [Format::Text, Format::Json, Format::Sarif, Format::Github];
const PAYLOADS: [&str; 7] = [
    "$(touch marker)",
    "`touch marker`",
    "; touch marker;",
    "\ntouch marker\n",
    " >marker ",
    "<(touch marker)",
    "*(e:touch marker:)",
];
const SYNTAX: [&str; 22] = [
    "\"", "'", "\\", "\n", "\r", " ", "{", "}", ",", "[", "]", "(", ")", "#", "|", "&", "\0",
    "\x1b[2J", "\u{85}", "\u{202e}", "\u{2028}", "漢",
];

/// Ways to run `../report`: whole, and line by line with and without its backslashes.
const READERS: [&str; 3] = [
    r#"cat ../report | "$0""#,
    r#"while IFS= read -r line; do (eval "$line"); done <../report"#,
    r#"while read line; do (eval "$line"); done <../report"#,
];

fn leaves_a_file(output: &str, shell: &str, reader: &str) -> bool {
    let scratch = tempfile::tempdir().unwrap();
    let work = scratch.path().join("work");
    fs::create_dir(&work).unwrap();
    fs::write(scratch.path().join("report"), output).unwrap();
    Command::new(shell)
        .args(["-c", reader, shell])
        .current_dir(&work)
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .stdin(Stdio::null())
        .output()
        .unwrap_or_else(|error| panic!("{shell}: {error}"));
    fs::read_dir(work).unwrap().next().is_some()
}

/// Evidence with `raw` wherever a script can put text.
fn saturated(raw: &str) -> Evidence {
    let text = || Untrusted::from(raw);
    let mut evidence = evidence(Trace {
        execs: vec![
            simulated(&format!("sudo {raw}")),
            simulated(&format!("apt install {raw}")),
        ],
        files: vec![FileEvent {
            path: text(),
            from: Some(text()),
            ..FileEvent::default()
        }],
        changes: [
            ChangeKind::Created,
            ChangeKind::Modified,
            ChangeKind::Deleted,
        ]
        .map(|kind| change(kind, raw, 0o755, Some(raw)))
        .into(),
        connections: vec![Connection {
            host: text(),
            method: Some(text()),
            url: Some(text()),
            body: Some(text()),
            body_bytes: 1,
            ..Connection::default()
        }],
        decoys: vec![Decoy {
            sent_to: vec![text()],
            ..Decoy::default()
        }],
        questions: vec![Question {
            prompt: text(),
            answer: String::new(),
        }],
        left_running: vec![Process {
            argv: vec![text()],
            ..Process::default()
        }],
        output: text(),
        ..Trace::default()
    });
    evidence.script = Script::new(Vec::new(), text());
    evidence.invocation.argv.push(raw.to_owned());
    let finding = Finding {
        check: "decoy-sent",
        severity: Severity::Block,
        message: text(),
        evidence: vec![text()],
        subject: Some(text()),
        line: Some(1),
        observed: true,
        allowed: false,
    };
    // Enough objects in a row to exhaust a shell that expands their braces.
    evidence.assessment.findings = vec![finding; 12];
    evidence.facts.unreached = vec![Unreached {
        command: text(),
        line: None,
    }];
    evidence.facts.gaps = vec![Gap::new(GapKind::UnseenDownload, text())];
    evidence
}

fn render(raw: &str, format: Format, screen: Screen) -> String {
    let verdict = Verdict {
        safe: false,
        reason: raw.into(),
        details: vec![raw.into()],
    };
    let evidence = saturated(raw);
    Report {
        verdict: Some(&verdict),
        ..report(&evidence)
    }
    .render(format, screen)
}

fn hostile_text() -> impl Strategy<Value = String> {
    let syntax = prop::collection::vec(prop::sample::select(&SYNTAX[..]), 0..3);
    prop::collection::vec(syntax, PAYLOADS.len()).prop_map(|glue| {
        let pieces = glue.iter().zip(PAYLOADS);
        pieces
            .map(|(glue, payload)| glue.concat() + payload)
            .collect()
    })
}

#[test]
fn the_payloads_do_run_from_ordinary_json() {
    let ordinary = serde_json::to_string(&PAYLOADS.concat()).unwrap() + "\n";
    for shell in SHELLS {
        for reader in READERS {
            assert!(leaves_a_file(&ordinary, shell, reader), "{shell}: {reader}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 20,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_format_runs_in_a_shell(raw in hostile_text()) {
        let outputs = FORMATS.map(|format| render(&raw, format, Screen::default()));
        for (output, shell) in outputs.iter().flat_map(|output| SHELLS.map(|shell| (output, shell))) {
            for reader in READERS {
                prop_assert!(!leaves_a_file(output, shell, reader), "{}: {}", shell, output);
            }
        }
    }

    #[test]
    fn no_format_acts_on_a_terminal(raw in hostile_text(), columns in 0..200_usize) {
        for format in FORMATS {
            let output = render(&raw, format, Screen { columns: Some(columns), colour: false });
            prop_assert!(!output.contains(|c| c != '\n' && is_hidden(c)), "{:?}", output);
        }
    }

    #[test]
    fn json_gives_the_text_back_unchanged(raw in hostile_text()) {
        prop_assert_eq!(&json(&saturated(&raw))["trace"]["output"], &raw);
    }
}
