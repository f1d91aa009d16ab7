//! `--interactive`, in a real terminal.

use std::fs;

use crate::support::{Machine, THIEF, assert_says};

const MENU: &str = "Run the script? ";

#[test]
fn it_opens_with_the_summary_and_enter_accepts_a_safe_verdict() {
    let machine = Machine::approving();
    let mut pty = machine.in_terminal("PAGER=cat lgtmit --interactive --file install.sh | bash");
    let opening = pty.answer(MENU, "j\n");
    assert_says(&opening, &["~/ran", "✓ safe"]);
    assert!(!opening.contains("bwrap") && opening.lines().count() < 24);
    assert_says(&pty.answer(MENU, "\n"), &["HOME=", "bwrap"]);
    assert_eq!(pty.finish().0, Some(0));
    assert!(machine.marker().is_some());
}

#[test]
fn no_and_the_end_of_input_refuse() {
    let machine = Machine::approving();
    for (options, prompt, keys) in [
        ("", MENU, "n\n"),
        ("--yes", MENU, "n\n"),
        ("--yes", MENU, "\x04"),
    ] {
        let mut pty = machine.in_terminal(&format!(
            "lgtmit --interactive {options} --file install.sh | bash"
        ));
        pty.answer(prompt, keys);
        let (code, shown) = pty.finish();
        assert!(
            code == Some(1) && shown.contains("Reason: you refused it"),
            "{shown}"
        );
    }
    assert_eq!(machine.marker(), None);
}

#[test]
fn an_unsafe_verdict_is_overridden_only_by_someone_who_read_it() {
    let machine = Machine::approving();
    machine.write("work/install.sh", THIEF);
    let released = |first: &str, second: Option<&str>| {
        let mut pty =
            machine.in_terminal("lgtmit --interactive --yes --file install.sh > out 2> log");
        assert_says(&pty.answer(MENU, first), &["collector.example", "✗ unsafe"]);
        if let Some(second) = second {
            let question = pty.answer("were sent to: ", second);
            assert!(!question.contains("collector.example"));
        }
        assert_eq!(pty.finish().0, Some(0));
        fs::read_to_string(machine.path("work/out")).unwrap() == THIEF
    };
    assert!(!released("\n", None));
    assert!(!released("y\n", Some("y\n")));
    assert!(released("y\n", Some("collector.example\n")));
}

#[test]
fn the_script_is_paged_escaped_and_marked_and_the_trace_can_be_read() {
    let machine = Machine::approving();
    let script = format!(
        "# \x1b[2J\u{202e}\n{THIEF}{}# the end\n",
        "true\n".repeat(30)
    );
    machine.write("work/install.sh", script);
    let mut pty =
        machine.in_terminal("NO_COLOR=1 lgtmit --interactive --yes --file install.sh > out");
    pty.answer(MENU, "s\n");
    let page = pty.answer("Enter for more", "\n");
    assert_says(
        &page,
        &[r"1  # \x1b[2J\u{202e}", "!    2  curl", "^ decoy-sent"],
    );
    assert!(!page.contains("the end") && !page.contains('\x1b'));
    assert_says(&pty.answer(MENU, "t\n"), &["the end"]);
    pty.answer("https://collector.example/k", "q\nq\n");
    assert_eq!(pty.finish().0, Some(0));
}

#[test]
fn the_users_pager_gets_escaped_text_and_less_runs_nothing() {
    let machine = Machine::approving();
    let script = format!("# \x1b]0;title\x07\n{}", "true\n".repeat(60));
    machine.write("work/install.sh", script);
    machine.install("own-pager", "#!/bin/sh\ncat > \"$1\"\n");
    let line = |variables: &str| {
        format!("{variables} TERM=xterm lgtmit --interactive --file install.sh > out")
    };
    let mut pty = machine.in_terminal(&line("PAGER='own-pager \"the page\"'"));
    pty.answer(MENU, "s\n");
    pty.answer(MENU, "n\n");
    pty.finish();
    let page = fs::read_to_string(machine.path("work/the page")).unwrap();
    assert!(page.contains(r"# \x1b]0;title\x07") && !page.contains('\x1b'));

    let mut pty = machine.in_terminal(&line("LESS=-Psready LESSOPEN='|-touch opened; cat %s'"));
    pty.answer(MENU, "s\n");
    pty.answer("ready", "!");
    pty.answer("not available", "q");
    pty.answer(MENU, "n\n");
    pty.finish();
    assert!(!machine.path("work/opened").exists());

    let mut pty = machine.in_terminal(&line("PAGER=no-such-pager"));
    pty.answer(MENU, "s\n");
    assert_says(
        &pty.answer("Enter for more", "q\nn\n"),
        &["cannot be started"],
    );
    pty.finish();
}

#[test]
fn an_interrupt_in_the_pager_leaves_the_terminal_as_it_was() {
    let machine = Machine::approving();
    let pager = "#!/bin/sh\nstty -echo < /dev/tty; echo paging; exec cat /dev/tty\n";
    machine.install("own-pager", pager);
    let mut pty = machine.in_terminal(
        "trap : INT; PAGER=own-pager lgtmit --interactive --file install.sh > out; stty -a",
    );
    pty.answer(MENU, "s\n");
    pty.answer("paging", "\x03");
    assert_says(&pty.finish().1, &["interrupted by SIGINT", " echo "]);
}

#[test]
fn with_no_terminal_it_refuses_and_says_so() {
    let machine = Machine::approving();
    let ran = machine.shell("setsid --wait lgtmit --interactive --yes --file install.sh | bash");
    assert_says(&ran.refusal(), &["no terminal"]);
}
