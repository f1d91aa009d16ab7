//! The manual's recipes, run as they are written.

use crate::support::{MARKER_SCRIPT, Machine};

/// The page's shell lines that call lgtmit with curl, which here serves a harmless script.
fn follow(page: &str) -> Machine {
    let machine = Machine::approving();
    machine.write("work/install.sh", "");
    machine.write("work/served", MARKER_SCRIPT);
    machine.install("curl", "#!/bin/sh\ncat served\n");
    // The one use of jq in these lines, and the placeholder for its answer.
    machine.install("jq", "#!/bin/sh\nsha256sum served | cut -c-64\n");
    let lines = page
        .lines()
        .filter(|line| line.starts_with("url=") || line.starts_with("lgtmit "));
    let recipe = Vec::from_iter(lines).join("\n").replace("HASH", "$(jq)");
    let ran = machine.shell(&format!("set -e\n{recipe}"));
    assert_eq!(ran.code, Some(0), "{}{}", ran.text(), ran.stderr);
    machine
}

#[test]
fn reviewing_and_then_pinning_installs_with_one_review() {
    let machine = follow(include_str!("../../docs/automation.md"));
    assert!(machine.marker().is_some());
    let reviews = machine.sent_to_claude();
    assert_eq!(reviews.matches("Review this install script").count(), 1);
}

#[test]
fn the_skill_saves_the_script_and_then_installs_it() {
    let machine = follow(include_str!("../../docs/skill/SKILL.md"));
    let saved = std::fs::read_to_string(machine.path("work/install.sh")).unwrap();
    assert_eq!(saved, MARKER_SCRIPT);
    assert!(machine.marker().is_some());
}

#[test]
fn every_test_that_the_threat_model_names_exists() {
    let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli");
    let mut grep = std::process::Command::new("grep");
    let found = grep.args(["-rhA1", r"#\[test\]", tests]).output().unwrap();
    let found = String::from_utf8(found.stdout).unwrap();
    let rows = include_str!("../../docs/threat-model.md").lines();
    let cells = rows.filter_map(|row| row.strip_suffix('|')?.rsplit('|').next());
    let named: Vec<&str> = (cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)))
        .filter(|name| name.contains('_'))
        .collect();
    assert!(!named.is_empty());
    for name in named {
        assert!(found.contains(&format!("fn {name}(")), "{name}");
    }
}
