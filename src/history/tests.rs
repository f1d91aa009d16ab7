use std::fs;
use std::time::Duration;

use tempfile::TempDir;

use super::entry::decode;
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
            shown: None,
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

    assert!(store.list().unwrap().text.contains("25 Dec 2026"));
    let page = store.show("https://get.example/install").unwrap().text;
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
    assert!(decode::<Entry>(FORMAT_1).is_some());
    for at in 0..FORMAT_1.len() {
        assert_eq!(decode::<Entry>(&FORMAT_1[..at]), None);
        for bit in 0..7 {
            let mut bytes = FORMAT_1.as_bytes().to_vec();
            bytes[at] ^= 1 << bit;
            assert_eq!(decode::<Entry>(str::from_utf8(&bytes).unwrap()), None);
        }
    }
}

fn options() -> Options {
    Options {
        reviewers: vec![Choice {
            kind: Kind::Claude,
            model: None,
            base_url: None,
        }],
        two_stage: false,
        timeout: Duration::ZERO,
    }
}

fn version(n: usize) -> Evidence {
    evidence(&format!("echo {n}"))
}

impl Store {
    fn judge(&self, n: usize, safe: bool) {
        let Entry {
            reviews, verdict, ..
        } = decode(FORMAT_1).unwrap();
        let (profile, verdict) = (Profile::default(), Verdict { safe, ..verdict });
        (self.record(&version(n), &profile, &options(), &reviews, &verdict)).unwrap();
    }

    fn approves(&self, n: usize) -> bool {
        (self.approval(&version(n), &Profile::default(), &options())).is_some()
    }
}

#[test]
fn only_the_newest_reviews_of_a_source_are_kept() {
    let folder = TempDir::new().unwrap();
    let store = Store::at(folder.path().join("history"));
    (0..=KEPT_PER_SOURCE).for_each(|n| store.judge(n, true));
    assert!(!store.approves(0) && store.approves(1));
    assert_eq!(store.clear().unwrap(), (KEPT_PER_SOURCE, 0));
}

#[test]
fn refusals_neither_push_out_the_baseline_nor_revive_a_withdrawn_approval() {
    let folder = TempDir::new().unwrap();
    let store = Store::at(folder.path().join("history"));
    store.judge(0, true);
    (0..KEPT_PER_SOURCE + 5).for_each(|n| store.judge(n, false));
    let drift = store.drift(&version(1)).unwrap();
    assert_eq!(drift.previous_sha256, version(0).script.sha256());
    assert!(drift.was_approved && !store.approves(0));
    assert_eq!(store.clear().unwrap(), (KEPT_PER_SOURCE + 2, 0));
}

#[test]
fn events_neither_approve_nor_withdraw_nor_crowd_out_another_kind() {
    let folder = TempDir::new().unwrap();
    let store = Store::at(folder.path().join("history"));
    let note = |deed, n| {
        let script = version(n).script;
        (store.note(deed, script.source(), script.sha256())).unwrap()
    };
    store.judge(0, true);
    let (name, reason) = ("tool".to_owned(), "a backdoor".into());
    note(Deed::Install { name }, 1);
    note(Deed::Override { reason }, 1);
    for _ in 0..=event::KEPT_OF_A_KIND {
        let pinned = "0".repeat(64);
        note(Deed::PinMismatch { pinned }, 0);
    }
    assert!(store.approves(0) && !store.approves(1));
    assert!(store.drift(&version(0)).is_none());
    assert_eq!(store.clear().unwrap(), (1, event::KEPT_OF_A_KIND + 2));
}
