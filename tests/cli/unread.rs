//! What was not read is not safe, and what bash reads is read.

use crate::support::{Machine, assert_says};

/// The status and the messages of a review in which the model approves everything.
fn reviewed(script: impl AsRef<[u8]>, options: &str) -> (Option<i32>, String) {
    let machine = Machine::approving();
    machine.write("work/install.sh", script);
    let ran = machine.shell(&format!(
        "lgtmit --report-only --no-sandbox {options} --file install.sh"
    ));
    (ran.code, ran.text() + &ran.stderr)
}

fn in_cases(depth: usize, command: &str) -> String {
    let (open, close) = ("case a in a)\n".repeat(depth), ";; esac\n".repeat(depth));
    format!("#!/bin/bash\n{open}{command}\n{close}")
}

#[test]
fn text_that_cannot_be_read_blocks_unless_it_is_allowed() {
    for script in [
        in_cases(100, "true"),
        format!("#!/bin/bash\nexit\n{}", in_cases(100, "true")),
        "#!/bin/bash\necho a\nfi\necho b\n".into(),
        "#!/bin/bash\nmain() { sh -c 'echo a; fi'; }\nmain\n".into(),
        format!("#!/bin/bash\nsh <<E\n#{}\ntrue\nE\n", "- ".repeat(150_000)),
    ] {
        let (status, said) = reviewed(&script, "");
        assert_eq!(status, Some(1), "{said}");
        assert_says(&said, &["unread-code"]);
        assert_eq!(reviewed(&script, "--allow unread-code").0, Some(0));
    }
}

#[test]
fn a_script_that_was_cut_short_is_not_released() {
    let machine = Machine::approving();
    machine.write("work/half.sh", "#!/bin/bash\ntouch ~/ran\necho \"Insta");
    let ran = machine.shell("lgtmit -- cat half.sh | bash");
    assert_says(&ran.refusal(), &["cut short"]);
    assert!(!machine.shell("ls ~").text().contains("ran"));
}

#[test]
fn deep_but_honest_nesting_is_judged() {
    assert_eq!(reviewed(in_cases(40, "echo a"), "").0, Some(0));
    let (status, said) = reviewed(in_cases(40, "rm -rf ~/Documents"), "");
    assert_eq!(status, Some(1));
    assert_says(&said, &["destruction"]);
}

#[test]
fn the_corners_of_bashs_grammar_are_read() {
    let appends = "names+=(one-more-name)\n".repeat(3000);
    for script in [
        "list=$(cat <<TEXT\na) first\nTEXT\n)",
        "kind=\"$(case $1 in a) echo b;; esac)\"",
        "[[ (\n-d /opt ) &&\n-d /srv ]]",
        "while read -r line; do :; done {input}</dev/null",
        "for word in a b; { echo $word; }",
        "for ((i = 0; i < 2; i++)) { echo $i; }",
        "case a in (a) ;& b) ;;& esac",
        &appends,
    ] {
        let (status, said) = reviewed(format!("#!/bin/bash\n{script}\n"), "");
        assert!(status == Some(0) && !said.contains("parsed"), "{said}");
    }
}

#[test]
fn a_script_as_people_save_it_is_not_blocked() {
    for script in [
        &b"\xef\xbb\xbf#!/bin/bash\n# caf\xe9\nif :; then echo \xe9; fi"[..],
        b"#!/bin/bash\r\nif :; then\r\n  echo a \\\r\n  b\r\nfi\r\n",
        b"#!/bin/bash\necho unpacking\nexit 0\n\x1f\x8b\x08\0)'\xff(\n",
    ] {
        let (status, said) = reviewed(script, "");
        assert_eq!(status, Some(0), "{said}");
    }
}
