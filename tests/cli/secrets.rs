//! No real secret is shown, stored, sent or given to the script.

use crate::support::{Machine, assert_says};

const SECRET: &str = "hunter2hunter2";

#[track_caller]
fn assert_kept(machine: &Machine, line: &str) -> String {
    let ran = machine.shell(&format!("{line}; cat ~/.local/state/lgtmit/history/*"));
    let seen = ran.text() + &ran.stderr + &machine.sent_to_claude();
    assert!(!seen.contains(SECRET), "{seen}");
    seen
}

#[test]
fn the_credentials_of_the_fetch_command() {
    let machine = Machine::approving();
    let words = format!(
        "-u me:{SECRET} -H 'X-Own: {SECRET}' 'https://me:{SECRET}@get.example/i?t={SECRET}'"
    );
    for (end, outcome) in [("cat install.sh", "✓ safe"), ("exit 22", "Error:")] {
        machine.install(
            "curl",
            &format!("#!/bin/sh\necho \"curl: $*\" >&2\n{end}\n"),
        );
        let seen = assert_kept(
            &machine,
            &format!("lgtmit --report-only --format json -- curl {words}"),
        );
        assert_says(&seen, &["https://get.example/i", outcome]);
    }
    assert_kept(&machine, &format!("lgtmit -- \"curl {words}\""));
    assert_kept(
        &machine,
        &format!("lgtmit https://me:{SECRET}@get.example/i"),
    );
}

#[test]
fn the_fetch_command_keeps_the_users_environment() {
    let machine = Machine::new();
    let ran = machine.shell(
        "export MY_TOKEN=own; diff <(env -u _ -u SHLVL) <(lgtmit --dry-run -- env -u _ -u SHLVL)",
    );
    assert_eq!((ran.code, ran.text()), (Some(0), String::new()));
}

#[test]
fn the_jail_gets_dummies_that_are_the_same_on_every_run() {
    let machine = Machine::approving();
    // Reversed, a real secret would get past any masking.
    machine.write(
        "work/install.sh",
        "echo \"$MY_TOKEN $*\" | rev > ~/seen\n/bin/echo \"$MY_TOKEN\" \"$@\" > /dev/null\n",
    );
    let line = format!(
        "lgtmit --file install.sh --env MY_TOKEN | sh -s -- --token {SECRET} --password={SECRET}"
    );
    let line = format!("export MY_TOKEN={SECRET}; {line}");
    let seen = assert_kept(&machine, &line);
    assert!(!seen.contains(&SECRET.chars().rev().collect::<String>()));
    assert!(seen.contains("--password=decafd0cafdec3"), "{seen}");
    std::fs::remove_file(machine.path("home/seen")).unwrap();
    assert!(assert_kept(&machine, &line).contains("cached approval"));
}

#[test]
fn a_secret_that_a_profile_lets_through_is_a_dummy_too() {
    let machine = Machine::approving();
    machine.write("work/open.toml", "[env]\nfrom_host = ['MY_TOKEN']\n");
    machine.write("work/install.sh", "/bin/echo \"got $MY_TOKEN\"\n");
    let line =
        format!("MY_TOKEN={SECRET} lgtmit --trace-only --profile ./open.toml --file install.sh");
    assert!(assert_kept(&machine, &line).contains("got decaf"));
}
