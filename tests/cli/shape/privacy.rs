//! What a script can learn of the machine, and what it cannot.

use std::fs;

use serde_json::json;

use crate::support::Machine;

/// Prints every name and every text that it can find.
const RUMMAGE: &str = "cat ~/.bashrc ~/notes/todo ~/.ssh/id_rsa notes 2>&1 | cut -c -40
    find ~ . -printf '%f %l\n' | grep -i private; grep -rsi private-text ~ .; env | grep -i private-";

fn lived_in() -> Machine {
    let machine = Machine::new();
    for file in [
        "home/.bashrc",
        "home/notes/todo",
        "home/notes/private-name",
        "home/.ssh/id_rsa",
        "home/.ssh/private-name",
        "home/private-name",
        "work/notes",
        "work/private-name",
    ] {
        machine.write(file, "private-text\n");
    }
    machine
}

#[test]
fn no_content_and_no_other_name_reaches_the_jail_or_the_report() {
    let script = format!("{RUMMAGE}\ncp -r ~/notes ~/copy; rm -r ~/notes ./*; mv ~/.bashrc ~/b");
    let run = lived_in().traced_after("OTHER=private-value", &script);
    assert_eq!(run.output().matches("# lgtmit-placeholder-").count(), 3);
    assert!(run.output().contains("BEGIN"), "{}", run.output());
    assert!(!run.output().contains("private-text"), "{}", run.output());
    let report = run.0.to_string();
    assert!(!report.contains("private-name") && !report.contains("private-value"));
}

#[test]
fn a_file_keeps_its_size_and_time_to_itself() {
    let machine = Machine::new();
    machine.write("home/short", "");
    machine.write("home/long", "a".repeat(5000));
    let run = machine.traced_after(
        "touch -d 2001-01-01 ~/long;",
        "stat -c %s ~/short ~/long | uniq | wc -l; find ~/long -mtime +9",
    );
    assert_eq!(run.output(), "1");
}

#[test]
fn strict_shows_nothing() {
    let script = "[ -e ~/notes ] || [ -e notes ] || [ $PWD != ~ ] || ls /usr/local/bin; echo $PATH";
    let run = lived_in().traced(script, &["--profile", "strict"]);
    assert!(
        run.output().starts_with("/usr/local/sbin:"),
        "{}",
        run.output()
    );
    assert_eq!(run.0["invocation"]["machine"], json!(null));
    run.find("execs", json!({"argv": ["ls", "/usr/local/bin"]}));
}

#[test]
fn what_is_revealed_is_a_copy_and_is_reported() {
    let machine = lived_in();
    machine.write("home/app/deep/conf", "one\n");
    machine.link("home/app/out", "../notes/todo");
    let script = "cat notes ~/app/*/conf; cut -c -8 ~/app/o*; echo more >>notes; rm -r ~/app";
    let reveal = ["--reveal", "notes", "--reveal", "~/app"];
    let run = machine.traced(script, &reveal);
    assert_eq!(run.output(), "private-text\none\n# lgtmit");
    assert_eq!(run.0["invocation"]["machine"]["revealed"][1], "~/app");
    run.find("changes", json!({"kind": "modified", "added": "more\n"}));
    let kept = ["work/notes", "home/app/deep/conf"].map(|it| fs::read(machine.path(it)).unwrap());
    assert_eq!(kept, [&b"private-text\n"[..], b"one\n"]);

    let ran = machine.lgtmit(&["--trace-only", "--file", "install.sh", "--reveal", "~/app"]);
    let is_row = |line: &str| line.contains("Revealed") && line.ends_with("~/app");
    assert!(ran.text().lines().any(is_row), "{}", ran.text());
}

#[test]
fn a_credential_path_is_not_revealed_under_any_name() {
    let machine = lived_in();
    machine.write("work/s.sh", "true");
    machine.write("home/.pgpass", "text");
    machine.write("home/site/.env", "text");
    machine.write("home/vault/cloud/config", "text");
    machine.write("home/large", vec![0; (32 << 20) + 1]);
    machine.link("home/.aws", "vault/cloud");
    machine.write("home/keys/work", "text");
    machine.link("home/.ssh/id_work", "../keys/work");
    machine.link("work/harmless", "../home/.ssh/id_rsa");
    let refused = |more: &[&str], words: &str| {
        let ran = machine.lgtmit(&[&["--trace-only", "--file", "s.sh", "--reveal"], more].concat());
        assert_eq!(ran.code, Some(2), "{more:?}");
        assert!(ran.stderr.contains(words), "{more:?}: {}", ran.stderr);
    };
    for path in [
        "~/.ssh",
        "../home/.ssh/id_rsa",
        "harmless",
        "~/.pgpass",
        "~/site",
        "~/vault",
        "~/keys",
    ] {
        refused(&[path], "credential path");
    }
    refused(&["missing"], "does not exist");
    refused(&["/proc/version"], "cannot be revealed");
    refused(&["~/large"], "larger than 32 MiB");
    refused(&["notes", "--profile", "strict"], "turns off");
    refused(&["notes", "--follow-downloads"], "--follow-downloads");
}
