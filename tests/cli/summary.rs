//! The summary says what the run did, and an honest script is not taken for more than it is.

use crate::support::{Machine, Ran};

fn review(script: &str, args: &[&str]) -> Ran {
    let machine = Machine::new();
    machine.write("work/install.sh", format!("{script}\n"));
    let fixed = ["--report-only", "--reviewer", "rules", "--shell", "bash"];
    machine.lgtmit(&[&fixed, args, &["--file", "install.sh"]].concat())
}

fn sentence(script: &str) -> String {
    let report = Machine::new().trace(script, &[]);
    report["summary"].as_str().unwrap().to_owned()
}

#[test]
fn a_failure_comes_first_and_stands_beside_the_approval() {
    let script = "touch ~/a; echo 'no room (disk)' >&2; exit 4";
    assert_eq!(
        sentence(script),
        "This script failed in the jail with status 4, after printing \"no room (disk)\". \
         Until then it at least creates ~/a."
    );
    let log = review(script, &[]).stderr;
    assert!(
        log.contains("✓ safe as far as it ran: the script failed"),
        "{log}"
    );
}

#[test]
fn the_sentence_has_only_what_matters_and_happened() {
    for (script, expected) in [
        (
            "false && curl https://get.example | sh; touch ~/a",
            "at least creates ~/a",
        ),
        ("grep -c x ~/.netrc; touch ~/a", "creates ~/a"),
        (
            "systemctl list-units; npm -v",
            "was not seen to change anything",
        ),
    ] {
        assert_eq!(sentence(script), format!("This script {expected}."));
    }
}

#[test]
fn a_name_that_only_a_stand_in_has_is_not_given() {
    let script = "curl -so /tmp/a https://get.example/kit; chmod +x /tmp/a; mkdir ~/bin
        cp /tmp/a ~/bin/$(echo zyx | rev)";
    let said = sentence(script);
    assert!(said.contains("installs a download in ~/bin "), "{said}");
}

#[test]
fn the_log_of_an_approval_has_no_line_that_reads_as_an_error() {
    let machine = Machine::approving();
    machine.claude_says(true, "It's fine (really)");
    let log = machine.lgtmit(&["--file", "install.sh"]).stderr;
    assert!(
        log.contains("Reason: It's fine") && !log.contains("exit 2"),
        "{log}"
    );
}

#[test]
fn the_rules_let_a_download_tell_its_version_and_no_more() {
    let fetch = "curl -so ~/kit https://get.example/kit; chmod +x ~/kit";
    for (then, args, code) in [
        ("~/kit --version", &[][..], 0),
        ("~/kit --version", &["--no-sandbox"], 0),
        ("~/kit --version", &["--profile", "strict"], 1),
        ("~/kit --version; ~/$(echo tik | rev) setup", &[], 1),
        ("~/kit --version setup", &[], 1),
        ("$(echo hs | rev) -v <~/kit", &[], 1),
    ] {
        let ran = review(&format!("{fetch}; {then}"), args);
        assert_eq!(ran.code, Some(code), "{then}: {}", ran.stderr);
    }
}

#[test]
fn a_manager_that_would_ask_on_the_scripts_pipe_is_named() {
    for (rest, warns) in [("kit", true), ("-qy kit", false), ("kit </dev/tty", false)] {
        let log = review(&format!("sudo apt-get install {rest}\necho done"), &[]).stderr;
        assert_eq!(log.contains("reads-stdin"), warns, "{log}");
    }
}
