//! What `install` and `uninstall` ask on the terminal.

use super::*;
use crate::questions::polling_worker;
use crate::support::{Pty, assert_says};

/// Says yes to the plan, and asserts that the install succeeds.
#[track_caller]
fn apply(mut terminal: Pty) {
    terminal.answer("Apply?", "y\n");
    assert_eq!(terminal.finish().0, Some(0));
}

#[test]
fn only_a_typed_yes_applies_and_every_path_is_one_key_away() {
    let machine = Machine::with_home("");
    machine.write("work/install.sh", WIDGET);
    let before = machine.home();
    let mut terminal = machine.in_terminal(INSTALL);
    terminal.answer("Apply?", "p\n");
    assert_says(
        &terminal.answer("Apply?", "\n"),
        &["make ~/.widget/bin/widget"],
    );
    assert_eq!(
        (terminal.finish().0, machine.home()),
        (Some(1), before.clone())
    );

    let mut terminal = machine.in_terminal(INSTALL);
    terminal.answer("Apply?", "k\n");
    assert_eq!(terminal.finish().0, Some(0));
    assert_eq!(machine.read("home/.bashrc"), "# mine\n");

    let mut terminal = machine.in_terminal("lgtmit uninstall widget");
    terminal.answer("Remove widget", "y\n");
    assert_eq!((terminal.finish().0, machine.home()), (Some(0), before));
}

#[test]
fn with_no_terminal_and_no_yes_nothing_is_applied() {
    let machine = Machine::with_home("");
    machine.write("work/install.sh", WIDGET);
    let before = machine.home();
    let ran = machine.shell(&format!("setsid --wait {INSTALL}")).ended(2);
    assert_says(&ran.stderr, &["no terminal", "--yes"]);
    assert_eq!(machine.home(), before);
}

#[test]
fn a_question_is_marked_as_the_scripts_and_cannot_pose_as_sudo() {
    let machine = Machine::with_home("echo mine >.rarerc");
    // The last command has the run repeated, and the question must not come again.
    let script = r"printf '\033]0;x\a[sudo] password: '; read -s word </dev/tty; echo ${#word} >~/.widget
        echo x >>~/.$(echo crerar | rev)";
    machine.write("work/install.sh", script);
    let mut terminal = machine.in_terminal(&format!("{INSTALL} --allow credential-search"));
    let shown = terminal.answer("Your answer", "visible\n");
    assert_says(
        &shown,
        &["type no password", "script | ", "[sudo] password:"],
    );
    assert!(!shown.contains("\x1b]"));
    assert_says(&terminal.answer("Apply?", "y\n"), &["visible"]);
    assert_eq!(terminal.finish().0, Some(0));
    assert_eq!(machine.read("home/.widget"), "7\n");
}

#[test]
fn the_disk_is_watched_while_a_question_is_open() {
    let machine = Machine::with_home("");
    machine.write("work/small.toml", "[limits]\ndisk_mib = 8");
    // The writer needs no call that the tracer stops, and waits until the question is shown.
    let script = "exec 3>~/ready 4>~/large
        { until [ -s ~/ready ]; do :; done; for n in {1..999}; do printf %1000000s >&4; done; } &
        printf 'Name? '; read word </dev/tty";
    machine.write("work/install.sh", script);
    let mut terminal = machine.in_terminal(&format!("{INSTALL} --profile ./small.toml"));
    terminal.answer("Your answer", "");
    let staged = "~/.local/state/lgtmit/installs/staged";
    let size = machine.shell(&format!(
        "echo >>$(find {staged} -name ready); large=$(find {staged} -name large)
        until [ -s $large ] && [ $(stat -c%s $large) = \"$last\" ]; do last=$(stat -c%s $large); sleep 1; done
        echo $last"
    ));
    assert!(size.text().trim().parse::<u64>().unwrap() < 500_000_000);
    terminal.answer("", "x\n");
    let (code, shown) = terminal.finish();
    assert_says(&shown, &["limit", "no plan"]);
    assert_eq!(code, Some(1));
}

#[test]
fn a_file_that_changed_after_the_plan_applies_nothing() {
    let machine = Machine::with_home("");
    machine.write("work/install.sh", WIDGET);
    let mut terminal = machine.in_terminal(INSTALL);
    terminal.answer("Apply?", "");
    machine.write("home/.bashrc", "# edited meanwhile\n");
    let before = machine.home();
    terminal.answer("", "y\n");
    let (code, shown) = terminal.finish();
    assert_says(&shown, &[".bashrc", "changed since the plan"]);
    assert_eq!((code, machine.home()), (Some(2), before));
}

#[test]
fn the_users_answer_reaches_a_reader_of_keys_whole() {
    let machine = Machine::with_home("");
    let script = r"printf 'Folder? '
        while read -rn1 key </dev/tty && [ $key ]; do echo got $key; printf $key >>~/.widget; done";
    machine.write("work/install.sh", script);
    let mut terminal = machine.in_terminal(INSTALL);
    terminal.answer("Your key", "tools\n");
    apply(terminal);
    assert_eq!(machine.read("home/.widget"), "tools");
}

#[test]
fn a_program_that_polls_and_reports_its_work_is_left_to_finish() {
    let spinner = r"\x1b[2K\x1b[1GInstalling (this takes a while) ";
    for (frame, pause) in [(r"still working\n", 1.0), (spinner, 0.3)] {
        let machine = Machine::with_home("");
        let script = polling_worker(frame, pause, 10);
        machine.try_install(&script, "").ended(0);
        assert!(machine.path("home/done").exists());
    }
}

#[test]
fn a_late_answer_reaches_no_other_question() {
    for pause in ["", "sleep 1"] {
        let machine = Machine::with_home("");
        let script = format!(
            "read -t2 -p 'Edition? ' a </dev/tty; {pause}
            read -p 'Plugin? ' b </dev/tty; echo $a,$b >~/.widget; read -t2 -p 'Tips? ' </dev/tty; :"
        );
        machine.write("work/install.sh", script);
        let mut terminal = machine.in_terminal(INSTALL);
        terminal.answer("without an answer", "late\n");
        terminal.answer("Plugin?", "mine\n");
        terminal.answer("without an answer", "y\n");
        assert!(!machine.path("home/.widget").exists());
        apply(terminal);
        assert_eq!(machine.read("home/.widget"), ",mine\n");
    }
}

#[test]
fn a_countdown_takes_the_users_key_while_it_runs_and_none_of_the_jails() {
    let counting = |from: u32| {
        format!(
            r#"echo Press any key to stop; for n in {{{from}..1}}; do printf "\rIn $n "
            read -t1 -n1 key </dev/tty && break; done; echo "=$key$n" >~/.widget"#
        )
    };
    let machine = Machine::with_home("");
    machine.try_install(&counting(3), "").ended(0);
    assert_eq!(machine.read("home/.widget"), "=1\n");

    let machine = Machine::with_home("");
    machine.write("work/install.sh", counting(50));
    let mut terminal = machine.in_terminal(INSTALL);
    terminal.answer("Your key", "");
    machine.shell("sleep 2");
    terminal.answer("", "k\n");
    apply(terminal);
    assert!(machine.read("home/.widget").starts_with("=k"));
}

#[test]
fn an_answer_reaches_a_reader_amid_other_output_or_between_its_polls() {
    for reading in [
        "while sleep 0.2; do mktemp -u; done & read -p 'Name? ' a; kill $!",
        "printf 'Name? '; until read -t0.3 a; do sleep 0.3; done",
        "printf 'Name? '; until read -t0.3 a; do sleep 1.2; done",
    ] {
        let machine = Machine::with_home("");
        let script = format!("{{ {reading}; }} </dev/tty; echo $a >~/.widget");
        machine.write("work/install.sh", script);
        let mut terminal = machine.in_terminal(INSTALL);
        terminal.answer("Your answer", "");
        machine.shell("sleep 1");
        terminal.answer("", "mine\n");
        apply(terminal);
        assert_eq!(machine.read("home/.widget"), "mine\n");
    }
}

#[test]
fn a_late_answer_reaches_no_question_that_ends_alike_or_follows_another_lapse() {
    for asking in ["echo $q; printf 'Go on? '", "echo \"$q? (y/n)\""] {
        let machine = Machine::with_home("");
        let script = format!(
            "t=3; for q in One Two Delete; do [ $q = Delete ] && t=99
            {asking}; read -t$t a </dev/tty; echo $q=$a >>~/.widget; done"
        );
        machine.write("work/install.sh", script);
        let mut terminal = machine.in_terminal(INSTALL);
        terminal.answer("without an answer", "y\n");
        terminal.answer("without an answer", "y\n");
        terminal.answer("Delete", "n\n");
        apply(terminal);
        assert_eq!(machine.read("home/.widget"), "One=\nTwo=\nDelete=n\n");
    }
}

#[test]
fn a_repeated_run_gets_no_answer_that_was_for_another_question() {
    let machine = Machine::with_home("mkdir -p .w/data; touch .w/data/db");
    let script = "ask() { echo $1; read -p 'Go on? ' a </dev/tty; echo $1=$a >>~/.widget; }
        d=~/.w/$(expr data); [ -d $d ] && ask Delete; ask Install; touch $d/new";
    machine.write("work/install.sh", script);
    let mut terminal = machine.in_terminal(INSTALL);
    for (question, answer) in [("Install", "y\n"), ("Delete", "n\n"), ("Install", "y\n")] {
        terminal.answer(&format!("script | {question}"), answer);
    }
    apply(terminal);
    assert_eq!(machine.read("home/.widget"), "Delete=n\nInstall=y\n");
}

#[test]
fn a_late_answer_reaches_no_question_that_differs_only_in_a_number() {
    for (first, second) in [
        ("18", "20"),
        ("12", "11"),
        ("3.12", "3.11"),
        ("4.0.9", "5.3.2"),
    ] {
        let machine = Machine::with_home("");
        let script = format!(
            r#"t=2; for v in {first} {second}; do read -t$t -p "Remove $v? " a </dev/tty || echo
            echo $v=$a >>~/.widget; t=99; done"#
        );
        machine.write("work/install.sh", script);
        let mut terminal = machine.in_terminal(INSTALL);
        terminal.answer("without an answer", "y\n");
        terminal.answer(&format!("Remove {second}"), "n\n");
        apply(terminal);
        let answers = format!("{first}=\n{second}=n\n");
        assert_eq!(machine.read("home/.widget"), answers);
    }
}

#[test]
fn a_line_that_is_typed_ahead_approves_nothing() {
    let machine = Machine::with_home("");
    machine.write(
        "work/install.sh",
        "read -p 'Go on? ' </dev/tty; touch ~/.widget",
    );
    let mut terminal = machine.in_terminal(INSTALL);
    terminal.answer("Your answer", "y\ny\n");
    terminal.answer("Apply?", "n\n");
    assert_eq!(terminal.finish().0, Some(1));
    assert!(!machine.path("home/.widget").exists());
}

#[test]
fn an_upgrade_takes_another_answer_to_the_same_script() {
    let machine = Machine::with_home("");
    machine.write(
        "work/install.sh",
        "read -p 'Port? ' a </dev/tty; echo $a >~/.widget",
    );
    for (command, port) in [
        (INSTALL, "80\n"),
        ("lgtmit upgrade --reviewer rules widget", "81\n"),
    ] {
        let mut terminal = machine.in_terminal(command);
        terminal.answer("Your answer", port);
        apply(terminal);
        assert_eq!(machine.read("home/.widget"), port);
    }
}

#[test]
fn a_countdown_that_prints_each_number_anew_takes_the_answer() {
    for drawing in [
        "echo \"Port 80. In $n s. Another name?\"",
        "printf \"$n... \"",
        "echo \"In $((n * 5)) s. Another name?\"",
        "echo \"In $((n * 3 / 2)) s. Another name?\"",
    ] {
        let machine = Machine::with_home("");
        let script = format!(
            "echo Type a name; for n in {{50..1}}; do {drawing}; read -t1 a </dev/tty && break; done; echo $a >~/.widget"
        );
        machine.write("work/install.sh", script);
        let mut terminal = machine.in_terminal(INSTALL);
        terminal.answer("Your answer", "");
        machine.shell("sleep 1.5");
        terminal.answer("", "mine\n");
        apply(terminal);
        assert_eq!(machine.read("home/.widget"), "mine\n");
    }
}

#[test]
fn a_line_editors_question_is_shown_without_its_modes() {
    let machine = Machine::with_home("");
    let script = "TERM=xterm read -ep 'Name? ' a </dev/tty; echo $a >~/.widget";
    machine.write("work/install.sh", script);
    let mut terminal = machine.in_terminal(INSTALL);
    terminal.answer("script | Name?", "mine\n");
    apply(terminal);
    assert_eq!(machine.read("home/.widget"), "mine\n");
}

#[test]
fn questions_whose_numbers_fall_slowly_are_no_countdown() {
    for (rounds, last) in [
        ("9:4 4:1 1:99", "Keep 1"),
        ("20:1 18:1 17:5 16:99", "Keep 16"),
    ] {
        let machine = Machine::with_home("");
        let script = format!(
            r#"for it in {rounds}; do read -t${{it#*:}} -p "Keep ${{it%:*}}? " a </dev/tty || echo
            printf "$a" >>~/.widget; done"#
        );
        machine.write("work/install.sh", script);
        let mut terminal = machine.in_terminal(INSTALL);
        terminal.answer("without an answer", "");
        machine.shell("sleep 3");
        terminal.answer("", "late\n");
        terminal.answer(last, "mine\n");
        apply(terminal);
        assert_eq!(machine.read("home/.widget"), "mine");
    }
}
