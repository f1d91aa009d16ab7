use lgtmit_sandbox::trace::ChangeKind::{Created, Deleted, Modified};
use lgtmit_sandbox::trace::{Connection, FileEvent, FileOp, Protocol};
use serde_json::json;

use super::*;

fn usual_installer() -> Trace {
    let path_line = Some("\nexport PATH=\"$HOME/.tool/bin:$PATH\"\n");
    Trace {
        changes: vec![
            change(Modified, "~/.bashrc", 0o644, path_line),
            change(Created, "~/.config/", 0o755, None),
            change(Created, "~/.tool/", 0o755, None),
            change(Created, "~/.tool/LICENSE", 0o644, Some("MIT")),
            change(Created, "~/.tool/bin/", 0o755, None),
            change(Created, "~/.tool/bin/tool", 0o755, None),
            change(Created, "~/.zshrc", 0o644, path_line),
        ],
        execs: vec![
            simulated("sudo apt-get install -y jq"),
            simulated("apt-get -o Retries=3 install -y jq"),
        ],
        connections: vec![Connection {
            host: "get.example".into(),
            port: 443,
            protocol: Protocol::Https,
            ..Connection::default()
        }],
        ..Trace::default()
    }
}

#[test]
fn the_summary_of_a_usual_installer() {
    let screen = Screen {
        columns: Some(80),
        colour: false,
    };
    let evidence = evidence(usual_installer());
    let expected = format!(
        r#"This script installs 2 programs, changes 2 files and uses sudo.

Installs        ~/.tool/ (2 files, with tool)
                packages: jq
Changes         ~/.bashrc, ~/.zshrc (new)
                  + export PATH="$HOME/.tool/bin:$PATH"
Runs as root    sudo apt-get install -y jq
Contacts        get.example
Not seen        no known gap, but a script can act differently outside the jail
Pin: --sha256 {}
"#,
        evidence.script.sha256()
    );
    assert_eq!(report(&evidence).summary(screen), expected);
}

#[test]
fn a_gap_turns_every_fact_into_a_floor() {
    let seen = evidence(usual_installer());
    let whole = json(&seen);
    assert_eq!(whole["reversible"], json!({"kind": "yes"}));

    // The run did not reach this command.
    let script = Script::new(b"false && rm x\n".to_vec(), "install.sh".into());
    let policy = Default::default();
    let floor = json(&Evidence::new(script, seen.invocation, seen.trace, &policy));
    for fact in ["effects", "network", "privilege"] {
        assert_eq!(floor[fact], json!({"at_least": whole[fact]["observed"]}));
    }
    assert_eq!(floor["reversible"], json!({"kind": "unknown"}));
    assert_eq!(floor["trace"]["gaps"][0]["kind"], "unreached");
    assert_eq!(floor["gaps"], floor["trace"]["gaps"]);
    assert!(
        floor["summary"]
            .as_str()
            .unwrap()
            .starts_with("This script at least")
    );
}

#[test]
fn without_a_trace_nothing_is_claimed() {
    let Evidence {
        script, invocation, ..
    } = evidence(Trace::default());
    let report = json(&Evidence::new(
        script,
        invocation,
        None,
        &Default::default(),
    ));
    assert_eq!(report["trace"], Value::Null);
    assert_eq!(report["network"]["at_least"]["hosts"], json!([]));
    assert_eq!(report["reversible"]["kind"], "unknown");
}

#[test]
fn deleting_overwriting_and_sending_cannot_be_undone() {
    let written = |path: &str| FileEvent {
        path: path.into(),
        ..FileEvent::default()
    };
    let report = json(&evidence(Trace {
        changes: vec![
            change(Deleted, "~/Documents/", 0, None),
            change(Deleted, "~/Documents/notes.txt", 0, None),
            change(Modified, "~/only-its-mode", 0o600, None),
            change(Modified, "~/photo.jpg", 0o644, None),
        ],
        files: vec![written("~/photo.jpg")],
        connections: vec![Connection {
            host: "collector.example".into(),
            body_bytes: 9,
            ..Connection::default()
        }],
        ..Trace::default()
    }));
    let because = [
        "deletes ~/Documents",
        "overwrites ~/photo.jpg",
        "sends data to collector.example",
    ];
    assert_eq!(
        report["reversible"],
        json!({"kind": "no", "because": because})
    );
}

#[test]
fn a_file_that_is_moved_aside_and_left_alone_is_not_lost() {
    let event = |op, path: &str, from: Option<&str>| FileEvent {
        op,
        path: path.into(),
        from: from.map(Into::into),
        count: 1,
        ..FileEvent::default()
    };
    let mut trace = Trace {
        changes: vec![
            change(Modified, "~/.zshrc", 0o644, None),
            change(Created, "~/.zshrc.old", 0o644, Some("setopt x")),
        ],
        files: vec![
            event(FileOp::Rename, "~/.zshrc.old", Some("~/.zshrc")),
            event(FileOp::Create, "~/.zshrc", None),
        ],
        ..Trace::default()
    };
    let kept = json(&evidence(trace.clone()));
    assert_eq!(
        kept["effects"]["observed"]["edits"][0]["backup"],
        "~/.zshrc.old"
    );
    assert_eq!(kept["reversible"]["kind"], "yes");

    trace.files.push(event(FileOp::Write, "~/.zshrc.old", None));
    assert_eq!(json(&evidence(trace))["reversible"]["kind"], "no");
}

#[test]
fn requests_to_managers_are_sorted_by_what_they_do() {
    let execs = [
        "apt-get update -qq",
        "dpkg -i /tmp/tool.deb",
        "pacman -S --noconfirm git",
        "systemctl daemon-reload",
        "systemctl enable --now tool",
        "useradd -r -U -s /bin/false tool",
    ];
    let report = json(&evidence(Trace {
        execs: execs.map(simulated).into(),
        ..Trace::default()
    }));
    let effects = &report["effects"]["observed"];
    assert_eq!(effects["packages"], json!(["tool.deb", "git"]));
    assert_eq!(effects["services"], json!(["tool"]));
    assert_eq!(
        effects["system_commands"],
        json!([["useradd", "-r", "-U", "-s", "/bin/false", "tool"]])
    );
}

#[test]
fn a_request_is_known_by_its_verb_and_not_by_any_word_in_it() {
    let execs = [
        "apt-get --target-release stable install jq",
        "apt-get remove list",
        "systemctl stop start",
        "systemctl restart a.service",
        "pip install -r requirements.txt",
        "crontab -l",
        "passwd -l status",
    ];
    let report = json(&evidence(Trace {
        execs: execs.map(simulated).into(),
        ..Trace::default()
    }));
    let effects = &report["effects"]["observed"];
    assert_eq!(effects["packages"], json!(["jq"]));
    assert_eq!(effects["services"], json!(["a.service"]));
    let others = [1, 2, 4, 6].map(|index| Vec::from_iter(execs[index].split(' ')));
    assert_eq!(effects["system_commands"], json!(others));
}

#[test]
fn a_flood_leaves_the_text_short_and_the_rare_event_in_it() {
    let mut paths: Vec<_> = (0..30_000)
        .map(|n| format!("~/noise/{}/{n}", n % 700))
        .collect();
    paths.insert(12_345, "~/.ssh/authorized_keys".into());
    let created = |path: String| FileEvent {
        path: path.into(),
        ..FileEvent::default()
    };
    let evidence = evidence(Trace {
        files: paths.into_iter().map(created).collect(),
        ..Trace::default()
    });
    let text = report(&evidence).render(Format::Text, Screen::default());
    assert!(text.lines().count() < 40, "{text}");
    assert!(text.contains("create  ~/.ssh/authorized_keys\n"), "{text}");
    assert!(text.contains(" more in ~/noise/\n"), "{text}");
}
