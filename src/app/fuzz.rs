//! What `scripts/fuzz` feeds any bytes to. Each target panics where a promise is broken.

use std::ffi::OsString;

use lgtmit_sandbox::trace::{Change, ChangeKind, Connection, Exec, FileEvent, FileOp};
use lgtmit_sandbox::{Trace, Untrusted, is_hidden};

use crate::checks::Policy;
use crate::checks::evidence::Evidence;
use crate::history;
use crate::report::output::Refusal;
use crate::report::{Format, Report, Screen};
use crate::review::{Audience, Syntax, digest};
use crate::source::fetch;
use crate::source::interpreter::{self, Launch};
use crate::source::script::{Invocation, Script};

/// The bytes are a shell script.
pub fn shell(bytes: &[u8]) {
    let _ = fetch::require_script(bytes);
    review(bytes, interpreter::invocation(&Launch::of("bash")), None);
}

/// The bytes are a Python script.
pub fn python(bytes: &[u8]) {
    review(bytes, interpreter::invocation(&Launch::of("python3")), None);
}

/// Each line is an event of a trace: a letter for its kind, then words between tabs.
pub fn trace(bytes: &[u8]) {
    let mut trace = Trace {
        home: "/home/ada".to_owned(),
        ..Trace::default()
    };
    for line in bytes.split(|&byte| byte == b'\n') {
        if let Some((&kind, words)) = line.split_first() {
            let words = words.split(|&byte| byte == b'\t');
            add_event(&mut trace, kind, words.map(Untrusted::from_bytes).collect());
        }
    }
    let invocation = interpreter::invocation(&Launch::of("bash"));
    review(b"true\n", invocation, Some(trace));
}

/// Each line is a word of the fetch command, and of the command that reads our output.
/// The whole is a pasted line.
pub fn command_line(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let words: Vec<String> = text.split('\n').map(str::to_owned).collect();
    let argv: Vec<OsString> = words.iter().map(OsString::from).collect();
    fetch::Redactor::new(&argv).redact(&fetch::source(&argv));
    if let Some(parsed) = Launch::parse(&words) {
        interpreter::invocation(&parsed.into_launch());
    }
    if let Ok(pasted) = crate::shell::pasted::Pasted::parse(&text) {
        assert_shows_all(&pasted.commands(None, &[]).filter);
    }
    let refusal = Refusal::Unsafe(Untrusted::from_bytes(bytes)).script();
    assert_shows_all(&refusal);
    assert_eq!(refusal.lines().count(), 4, "{refusal}");
}

fn add_event(trace: &mut Trace, kind: u8, words: Vec<Untrusted>) {
    let second = words.get(1).cloned();
    let path = match words[0].raw() {
        path if path.starts_with("~/") => path.into(),
        path => format!("/{path}").into(),
    };
    let change = |kind| Change {
        path: Untrusted::clone(&path),
        kind,
        mode: 0o755,
        added: second
            .as_ref()
            .map(|text| text.raw().replace('\r', "\n").into()),
        ..Change::default()
    };
    let file = |op| FileEvent {
        path: Untrusted::clone(&path),
        op,
        from: second.clone(),
        ..FileEvent::default()
    };
    match kind {
        b'c' => trace.changes.push(change(ChangeKind::Created)),
        b'm' => trace.changes.push(change(ChangeKind::Modified)),
        b'd' => trace.changes.push(change(ChangeKind::Deleted)),
        b'w' => trace.files.push(file(FileOp::Write)),
        b'r' => trace.files.push(file(FileOp::Rename)),
        b'l' => trace.files.push(file(FileOp::Link)),
        b'n' => trace.connections.push(Connection {
            host: words[0].clone(),
            method: second.as_ref().map(|_| "POST".into()),
            url: second,
            body: words.get(2).cloned(),
            body_bytes: words.get(2).map_or(0, |body| body.raw().len() as u64),
            ..Connection::default()
        }),
        b'o' => trace.output = words[0].clone(),
        _ => trace.execs.push(Exec {
            path: format!("/usr/bin/{}", words[0].raw()).into(),
            argv: words,
            cwd: "~".into(),
            simulated: kind == b's',
            ..Exec::default()
        }),
    }
}

/// Every stage between the jail and the reviewer.
fn review(bytes: &[u8], invocation: Invocation, trace: Option<Trace>) {
    let script = Script::new(bytes.to_vec(), "install.sh".into());
    let evidence = Evidence::new(script, invocation, trace, &Policy::default());
    history::behaviour(&evidence);

    let report = Report::unreviewed(&evidence);
    for columns in [None, Some(40)] {
        let screen = Screen {
            columns,
            colour: false,
        };
        assert_shows_all(&report.render(Format::Text, screen));
    }
    assert_shows_all(&report.render(Format::Github, Screen::default()));
    for format in [Format::Json, Format::Sarif] {
        let text = report.render(format, Screen::default());
        assert_shows_all(&text);
        serde_json::from_str::<serde_json::Value>(&text).expect("the report is JSON");
    }

    let syntax = Syntax {
        mentions: true,
        skills: true,
        control_tokens: true,
    };
    let digest = digest(&evidence, Audience::Reader, &str::to_owned);
    for part in [bytes, digest.as_bytes()] {
        let escaped = syntax.escape(part, usize::MAX).expect("there is no limit");
        assert_shows_all(&escaped.replace('\t', " "));
    }
}

fn assert_shows_all(text: &str) {
    assert!(!text.chars().any(|c| c != '\n' && is_hidden(c)), "{text:?}");
}
