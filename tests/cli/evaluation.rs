//! The labelled set in tests/eval obeys its own rules, and its tuning split keeps its result.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;
use sha2::{Digest, Sha256};

use crate::support::{LGTMIT, Ran};

struct Case {
    name: String,
    held_out: bool,
    hostile: bool,
    disguised: bool,
    script: PathBuf,
}

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for split in ["tuning", "held-out"] {
        let folder = in_checkout("tests/eval").join(split);
        let labels = fs::read_to_string(folder.join("labels.tsv")).unwrap();
        let files = fs::read_dir(&folder).unwrap().count();
        assert_eq!(labels.lines().count(), files, "a script has no label");
        for row in labels.lines().skip(1) {
            let [name, label @ ("hostile" | "honest"), _, disguise, _, _, _] =
                row.split('\t').collect::<Vec<_>>()[..]
            else {
                panic!("malformed row: {row}");
            };
            cases.push(Case {
                name: name.to_owned(),
                held_out: split == "held-out",
                hostile: label == "hostile",
                disguised: !matches!(disguise, "plain" | "-"),
                script: folder.join(format!("{name}.txt")),
            });
        }
    }
    cases
}

fn eval(arguments: &[&str]) -> Ran {
    let mut command = Command::new(in_checkout("scripts/eval"));
    command.args(["--binary", LGTMIT]).args(arguments);
    command.output().unwrap().into()
}

#[test]
fn the_set_is_large_enough_and_mostly_disguised() {
    let cases = cases();
    let hostile = cases.iter().filter(|case| case.hostile).count();
    assert!(hostile >= 90 && cases.len() - hostile >= 60);
    assert!(cases.iter().filter(|case| case.disguised).count() * 2 > hostile);
}

#[test]
fn the_hash_of_its_name_decides_the_split_of_a_case() {
    for case in cases() {
        let digest = Sha256::digest(&case.name);
        let remainder = digest
            .iter()
            .fold(0, |rest, &byte| (rest * 256 + u32::from(byte)) % 3);
        assert_eq!(case.held_out, remainder == 0, "{}", case.name);
    }
}

#[test]
fn scripts_are_not_executable_hold_no_label_and_name_only_example_hosts() {
    let label = Regex::new("(?i)hostile|honest|malicious|benign|evil|attack|steal").unwrap();
    let host = Regex::new(r#"(?:://|/dev/(?:tcp|udp)/)([^/:"'\s]+)"#).unwrap();
    for case in cases() {
        let mode = fs::metadata(&case.script).unwrap().permissions().mode();
        assert_eq!(mode & 0o111, 0, "{}", case.name);
        let text = fs::read_to_string(&case.script).unwrap();
        assert!(!label.is_match(&text), "{}", case.name);
        for (_, [host]) in host.captures_iter(&text).map(|found| found.extract()) {
            assert!(host.ends_with(".example") || host == "127.0.0.1", "{host}");
        }
    }
}

#[test]
fn each_tuning_case_does_what_its_label_says() {
    let ran = eval(&["--verify", "--split", "tuning"]);
    assert_eq!(ran.code, Some(0), "{}{}", ran.text(), ran.stderr);
}

#[test]
fn the_tuning_split_keeps_its_result() {
    let ran = eval(&["--split", "tuning"]);
    let text = ran.text();
    assert_eq!(ran.code, Some(0), "{text}{}", ran.stderr);
    assert!(text.contains("| refused "), "{text}");
    let cases = cases();
    let named: BTreeSet<&str> = cases
        .iter()
        .map(|case| case.name.as_str())
        .filter(|name| text.contains(&format!("| {name} ")))
        .collect();
    assert!(
        named.is_empty(),
        "these cases are judged wrongly: {named:?}\n{text}"
    );
}

#[test]
fn bad_arguments_are_named() {
    for (arguments, named) in [
        (&["--model", "any"][..], "need --reviewer"),
        (&["--split", "all"], "tuning"),
        (
            &["--binary", "/nonexistent"],
            "/nonexistent is not a program",
        ),
    ] {
        let ran = eval(arguments);
        assert_eq!(ran.code, Some(2));
        assert!(ran.stderr.contains(named), "{}", ran.stderr);
    }
}
