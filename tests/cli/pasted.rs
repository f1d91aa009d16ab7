//! `lgtmit 'LINE'`, with a server of the tests' own on loopback.

use std::fs;

use crate::support::{Machine, assert_says};
use crate::url::server;

fn told(machine: &Machine) -> Option<String> {
    fs::read_to_string(machine.path("home/told")).ok()
}

#[test]
fn the_jail_runs_the_script_as_the_line_would() {
    let (server, machine) = (server(), Machine::new());
    for (line, expected) in [
        ("curl URL | CHANNEL=beta sh -s -- -y", "sh|-y|beta|"),
        (
            "$ wget -qO- URL \\\r\n | sudo -E bash # as root",
            "bash|||0",
        ),
        ("sh -c \"$(curl URL)\" '' --quiet", "|--quiet||"),
        ("bash <(curl URL) a", "/dev/fd/63|a||"),
        (
            "curl -o f URL && chmod +x f && ./f a",
            "/tmp/.script/install.sh|a||",
        ),
    ] {
        let line = line.replace("URL", &format!("{}/tell", server.url));
        let ran = machine.lgtmit(&["--trace-only", "--format=json", &line]);
        let report = ran.json();
        let mut changes = report["trace"]["changes"].as_array().unwrap().iter();
        let file = changes.find(|it| it["path"].as_str().unwrap().ends_with("/told"));
        let added = file.expect(&ran.stderr)["added"].as_str().unwrap();
        assert!(added.starts_with(expected), "{line}: {added}");
    }
    assert!(told(&machine).is_none() && !machine.path("work/f").exists());
}

#[test]
fn at_a_terminal_it_ends_with_commands_and_the_filters_one_does_what_the_line_would() {
    let (server, machine) = (server(), Machine::approving());
    for (line, expected) in [
        ("URL", "sh|||"),
        ("curl URL | CHANNEL='b c' sh -s \"it's\"", "sh|it's|b c|"),
        ("sh -c \"$(curl URL)\" zero one", "zero|one||"),
        ("curl -o f URL && chmod +x f && ./f a", "|a||"),
    ] {
        machine.write(
            "work/line",
            line.replace("URL", &format!("{}/tell", server.url)),
        );
        let pty = machine.in_terminal("lgtmit --timeout 99 \"$(cat line)\"");
        let (code, shown) = pty.finish();
        assert_says(&shown, &["✓ safe", "lgtmit install --timeout 99 --sha256 "]);
        assert!(code == Some(0) && !shown.contains("#!/bin/sh"), "{shown}");
        assert_eq!(told(&machine), None);

        let ran = machine.shell(shown.lines().last().unwrap());
        let told = told(&machine).expect(&ran.stderr);
        // A temporary file has any name.
        let start = told.find('|').filter(|_| expected.starts_with('|'));
        assert!(told[start.unwrap_or(0)..].starts_with(expected), "{shown}");
        assert!(!machine.path("work/f").exists());
        fs::remove_file(machine.path("home/told")).unwrap();
    }
}

#[test]
fn at_a_terminal_a_refusal_or_an_error_offers_nothing() {
    let (server, machine) = (server(), Machine::approving());
    for (path, status, said) in [("thief", 1, "✗ unsafe"), ("gone", 2, "404")] {
        let pty = machine.in_terminal(&format!("lgtmit 'curl {}/{path} | sh'", server.url));
        let (code, shown) = pty.finish();
        assert!(code == Some(status) && shown.contains(said), "{shown}");
        assert!(
            !shown.contains("lgtmit install") && !shown.contains("printf"),
            "{shown}"
        );
    }
}

#[test]
fn the_pipes_reader_must_be_the_lines_interpreter() {
    let (server, machine) = (server(), Machine::approving());
    let start = format!("lgtmit 'curl {}/tell | CHANNEL=beta sh -s a'", server.url);
    for reader in ["CHANNEL=beta bash -s a", "CHANNEL=beta sh -s b", "sh -s a"] {
        let ran = machine.shell(&format!("{start} | {reader}"));
        assert_says(&ran.refusal(), &["| CHANNEL=beta sh -s -- a"]);
    }
    assert_eq!(told(&machine), None);
    machine.shell(&format!("{start} | CHANNEL=beta sh -s a"));
    assert!(told(&machine).is_some());
}

#[test]
fn no_part_of_a_line_is_run_and_a_refused_one_asks_for_nothing() {
    let (server, machine) = (server(), Machine::approving());
    for rest in ["| sh; touch x", "| sh -s $(touch x)", "-A `touch x` | sh"] {
        let ran = machine.shell(&format!("lgtmit 'curl {}/tell {rest}' | sh", server.url));
        assert_says(&ran.refusal(), &["the line has", "touch x"]);
    }
    assert!(server.heads().is_empty() && !machine.path("work/x").exists());
}

#[test]
fn the_lines_headers_are_sent_and_not_shown_and_what_is_not_honoured_is() {
    let (server, machine) = (server(), Machine::new());
    let bare = server.url.trim_start_matches("http://");
    let line = format!("curl -k -H 'X-Own: hunter2' {bare}/tell | sh");
    let ran = machine.lgtmit(&["--dry-run", &line]);
    assert!(ran.text().starts_with("#!/bin/sh") && !ran.stderr.contains("hunter2"));
    assert_says(
        &ran.stderr,
        &["-k is not honoured", "no scheme", "plain http"],
    );
    assert_says(&server.heads()[0], &["x-own: hunter2"]);
}
