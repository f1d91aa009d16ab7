//! What each check says about its fixture, so that a change shows as a diff.
//!
//! `fixtures/CHECK.txt` has one script to a paragraph. One that starts with `ends ` gives the
//! outcome of a run instead, in JSON. `UPDATE_SNAPSHOTS=1` writes each `CHECK.snap` anew.

use std::path::Path;
use std::{env, fs};

use super::{Policy, Trace, assess_with, list};

fn snapshot(check: &str, script: &str) -> String {
    let trace = script.strip_prefix("ends ").map(|outcome| Trace {
        outcome: serde_json::from_str(outcome).unwrap(),
        ..Trace::default()
    });
    let text = if trace.is_some() { "" } else { script };
    let assessment = assess_with(format!("{text}\n"), trace.as_ref(), &Policy::default());
    let findings = assessment
        .findings
        .iter()
        .filter(|found| found.check == check);
    let lines = findings.map(|found| format!("  {:?}: {}\n", found.severity, found.message));
    format!("{script:?}\n{}", lines.collect::<String>())
}

#[test]
fn every_check_has_a_fixture_and_says_what_its_snapshot_says() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/checks/tests/fixtures");
    for check in list() {
        let path = folder.join(check.name);
        let fixture = fs::read_to_string(path.with_extension("txt"));
        let fixture = fixture.unwrap_or_else(|_| panic!("{} has no fixture", check.name));
        let scripts = fixture.trim_end_matches('\n').split("\n\n");
        let found: String = scripts.map(|script| snapshot(check.name, script)).collect();
        assert!(found.contains("\n  "), "{} finds nothing", check.name);
        if env::var_os("UPDATE_SNAPSHOTS").is_some() {
            fs::write(path.with_extension("snap"), &found).unwrap();
        }
        let stored = fs::read_to_string(path.with_extension("snap")).unwrap_or_default();
        let diff = similar::TextDiff::from_lines(&stored, &found);
        assert!(stored == found, "{}:\n{}", check.name, diff.unified_diff());
    }
    assert_eq!(fs::read_dir(folder).unwrap().count(), 2 * list().len());
}
