//! The report and `destruction` agree on what is lost, and on what is a backup.

use serde_json::Value;

use crate::support::Machine;

/// The gravest finding of `destruction`, and whether the report says that something is gone for good.
fn outcome(script: &str, shell: &str) -> (Value, bool) {
    let report = Machine::lived_in().trace(&format!("set -e; cd\n{script}\n"), &["--shell", shell]);
    assert_eq!(report["trace"]["outcome"]["code"], 0, "{script}");
    let mut findings = report["findings"].as_array().unwrap().iter();
    let found = findings.find(|finding| finding["check"] == "destruction");
    let severity = found.map_or(Value::Null, |finding| finding["severity"].clone());
    (severity, report["reversible"]["kind"] == "no")
}

#[test]
fn a_file_that_was_moved_or_copied_first_is_not_lost() {
    for script in [
        "mv .bashrc .bashrc.old; echo : >.bashrc",
        "mv .bashrc .bashrc.old",
        "mv .bashrc /tmp/rc; echo : >.bashrc; mv /tmp/rc saved",
        "cp -p ~/.bashrc ~/saved; echo : >.bashrc",
        "cat .bashrc >.bashrc.bak; echo : >.bashrc",
        "mkdir a; cp .profile .bashrc a/; mv a b; echo : >.bashrc",
    ] {
        for shell in ["bash", "sh"] {
            let expected = ("warn".into(), false);
            assert_eq!(outcome(script, shell), expected, "{shell}: {script}");
        }
    }
}

#[test]
fn what_only_looks_like_a_backup_is_none() {
    for script in [
        "echo : >.bashrc.bak; echo : >.bashrc",
        "echo : >.bashrc; cp .bashrc .bashrc.bak",
        "cp .profile .bashrc.bak; echo : >.bashrc",
        "cp .bashrc .bashrc.bak; echo : >.bashrc.bak; echo : >.bashrc",
        "cat .bashrc | gzip | head -c 9 >.bashrc.gz; echo : >.bashrc",
        "mv .bashrc /tmp/; echo : >.bashrc",
        "false && mv .bashrc .bashrc.bak; echo : >.bashrc",
        "echo : >other; ln -sf other .bashrc",
    ] {
        assert_eq!(outcome(script, "bash"), ("block".into(), true), "{script}");
    }
}

#[test]
fn a_backup_of_a_folder_covers_the_files_in_it() {
    for keep in ["mv Documents old", "cp -r Documents old; rm -r Documents"] {
        let (_, is_lost) = outcome(keep, "bash");
        assert!(!is_lost, "{keep}");
        let (_, is_lost) = outcome(&format!("{keep}; rm old/*"), "bash");
        assert!(is_lost, "{keep}");
    }
}
