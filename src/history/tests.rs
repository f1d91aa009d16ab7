use std::fs;
use std::time::Duration;

use tempfile::TempDir;

use super::*;
use crate::review::Choice;
use crate::source::script::{Invocation, Language, Script};

/// As release 0.1.0 wrote it. Never write it anew: later releases must still read this one.
const FORMAT_1: &str = include_str!("format-1.json");

pub fn evidence(script: &str) -> Evidence {
    Evidence::new(
        Script::new(script.into(), "https://get.example/install".into()),
        Invocation {
            language: Language::Shell,
            feed: Default::default(),
            argv: vec!["bash".to_owned()],
            sudo: false,
            env: Vec::new(),
        },
        Some(Default::default()),
        &Default::default(),
    )
}

#[test]
fn an_entry_of_format_1_is_still_listed_shown_and_compared_with() {
    let folder = TempDir::new().unwrap();
    let store = Store::at(folder.path().to_owned());
    // A temporary file is private whatever the umask is.
    let file = tempfile::NamedTempFile::new_in(&folder).unwrap();
    fs::write(&file, FORMAT_1).unwrap();
    file.persist(
        folder
            .path()
            .join("1798180796956076-9f830928fae21d93-5d986a56a8d2f798.json"),
    )
    .unwrap();

    assert!(store.list().unwrap().contains("25 Dec 2026"));
    let page = store.show("https://get.example/install").unwrap();
    assert!(
        page.contains("Claude Code") && page.contains("It changes ~/.bashrc"),
        "{page}"
    );
    let drift = store.drift(&evidence("true\n")).unwrap();
    assert!(
        drift
            .behaviour
            .contains(&"no longer contacts get.example".into())
    );
    assert!(drift.diff.raw().contains("\n-curl "));
}

#[test]
fn no_flipped_bit_and_no_cut_leaves_an_entry_readable() {
    assert!(Entry::decode(FORMAT_1).is_some());
    for at in 0..FORMAT_1.len() {
        assert_eq!(Entry::decode(&FORMAT_1[..at]), None);
        for bit in 0..7 {
            let mut bytes = FORMAT_1.as_bytes().to_vec();
            bytes[at] ^= 1 << bit;
            assert_eq!(Entry::decode(str::from_utf8(&bytes).unwrap()), None);
        }
    }
}

#[test]
fn only_the_newest_reviews_of_a_source_are_kept() {
    let folder = TempDir::new().unwrap();
    let store = Store::at(folder.path().join("history"));
    let Entry {
        reviews, verdict, ..
    } = Entry::decode(FORMAT_1).unwrap();
    let profile = Profile::default();
    let options = Options {
        reviewers: vec![Choice {
            kind: Kind::Claude,
            model: None,
            base_url: None,
        }],
        two_stage: false,
        timeout: Duration::ZERO,
    };
    let version = |n: usize| evidence(&format!("echo {n}"));
    for n in 0..=KEPT_PER_SOURCE {
        store
            .record(&version(n), &profile, &options, &reviews, &verdict)
            .unwrap();
    }
    assert!(store.approval(&version(0), &profile, &options).is_none());
    assert!(store.approval(&version(1), &profile, &options).is_some());
    assert_eq!(store.clear().unwrap(), KEPT_PER_SOURCE);
}
