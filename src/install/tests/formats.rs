//! Records of format 1, as installs write them. Every later release must open them whole.

use super::*;
use crate::install::saved::Saved;
use crate::install::transaction::Transaction;

const KEY: &str = "widget@8c5a6e8986245389";

#[test]
fn receipts_open_whole() {
    for text in [
        include_str!("format-1/receipt"),
        include_str!("format-1/roots-receipt"),
    ] {
        let machine = Machine::new(":");
        let (store, key) = (machine.open().store, Key::try_from(KEY.to_owned()).unwrap());
        let folder = machine.state.join("receipts").join(KEY);
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("receipt"), text).unwrap();
        assert_eq!(
            store.read(&key).unwrap().to_bytes(),
            text.trim_end().as_bytes()
        );
    }
}

#[test]
fn a_saved_plan_opens_whole() {
    let text = include_str!("format-1/plan.json").trim_end();
    let saved: Saved = serde_json::from_str(text).unwrap();
    assert_eq!(serde_json::to_string(&saved).unwrap(), text);
}

#[test]
fn a_journal_opens() {
    let machine = Machine::new(":");
    let (store, folder) = (machine.open().store, machine.state.join("journal"));
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("switching"), include_str!("format-1/switching")).unwrap();
    fs::write(folder.join("task-0"), include_str!("format-1/task-0")).unwrap();
    let with_links = include_str!("format-1/task-1");
    fs::write(folder.join("task-1"), with_links).unwrap();
    let transaction = Transaction::pending(&store).unwrap().unwrap();
    assert!(KEY.ends_with(transaction.id()) && transaction.waits_for_root().unwrap());
    assert_eq!(transaction.number(3), 3);
    let turns = transaction.turns().unwrap();
    assert_eq!(turns.len(), 2);
    assert_eq!(serde_json::to_string(&turns[1]).unwrap(), with_links);
}
