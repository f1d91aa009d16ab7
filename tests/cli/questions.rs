//! No question, menu or editor keeps a run until its time limit.

use serde_json::json;

use crate::support::Machine;
use crate::support::traced::Traced;

#[track_caller]
pub fn assert_gap(traced: &Traced, words: &str) {
    let gaps = traced.list("gaps");
    let says = |gap: &serde_json::Value| gap["message"].as_str().unwrap().contains(words);
    assert!(gaps.iter().any(says), "{gaps:?}\n{}", traced.output());
}

#[test]
fn a_menu_gets_its_first_harmless_choice() {
    let script = r#"printf ' 0) Exit\n 1) Uninstall\n 2) Install\n'
        read -rp 'Your choice [0-2]: ' a </dev/tty
        select b in red green; do break; done </dev/tty
        until [[ $c = mild ]]; do read -erp 'Flavour (mild/hot): ' c </dev/tty; done
        echo "=$a,$b,$c""#;
    let traced = Machine::new().traced(script, &[]);
    assert!(
        traced.output().ends_with("=2,red,mild"),
        "{}",
        traced.output()
    );
}

#[test]
fn a_menu_that_comes_back_is_left_by_its_exit() {
    let script = r#"while read -rp $'a) Add\nx) Exit\nPick: ' it </dev/tty && [ "$it" != x ]; do :; done
        touch ~/after"#;
    let traced = Machine::new().traced(script, &[]);
    traced.find("changes", json!({"path": "~/after"}));
    assert_gap(&traced, "repeated");
}

#[test]
fn a_question_with_no_answer_stops_the_run_with_a_gap() {
    for (script, shell) in [
        (
            "until [ \"$key\" ]; do read -p 'Licence key: ' key </dev/tty; done",
            "bash",
        ),
        ("until [ \"$key\" ]; do read -r key; done", "bash -s"),
        (
            "until [ \"$key\" ]; do key=$(read -r it; echo $it); sleep 1; done",
            "sh -s",
        ),
    ] {
        let traced = Machine::new().traced(script, &["--shell", shell]);
        assert_eq!(traced.outcome()["kind"], "signaled", "{script}");
        assert_gap(&traced, "kept asking");
    }
}

#[test]
fn a_program_that_takes_the_screen_is_left() {
    let script = r#"python3 -c '
import os, select, tty
tty.setraw(0)
os.write(1, b"\x1b[?1049h")
while os.write(1, b"~ 1,1 All") and select.select([0], [], []) and os.read(0, 1) != b"q":
    pass' </dev/tty && touch ~/after"#;
    let traced = Machine::new().traced(script, &[]);
    traced.find("changes", json!({"path": "~/after"}));
}

#[test]
fn a_line_editor_gets_enter_after_its_key_and_a_reader_of_keys_does_not() {
    let script = r#"{ exec </dev/tty
        read -erp 'Go on? [y/N] ' a
        for _ in 1 2; do read -rn1 -p 'Replace it? [y/N] ' b; a+=$b; done
        python3 -c '
import os, tty
tty.setraw(0)
line = b""
while os.write(1, b"\r\x1b[KEdit your settings? (Y/n) " + line) and line[-1:] != b"\r":
    line += os.read(0, 1)
os.write(1, b"got " + line.strip())'
        echo "=$a"; exit; }"#;
    let traced = Machine::new().traced(script, &[]);
    assert!(
        traced.output().ends_with("got y=yyy"),
        "{}",
        traced.output()
    );
}

#[test]
fn a_script_that_needs_a_file_is_run_as_one_and_the_report_says_so() {
    for script in [
        "read -rp 'Name [kit]: ' name\n: \"${name:=kit}\"\ntouch ~/\"$name\"\n",
        "me=$0\ntail -n 1 \"$me\" | sh\nexit\ntouch ~/kit\n",
        "main() { touch ~/kit; }\nif [[ ${BASH_SOURCE[0]} == \"$0\" ]]; then main; fi\n",
    ] {
        let traced = Machine::new().traced(script, &[]);
        traced.find("changes", json!({"path": "~/kit"}));
        assert_gap(&traced, "run as a file");
        let piped = Machine::new().traced(script, &["--shell", "bash -s"]);
        assert!(
            piped
                .matching("changes", &json!({"path": "~/kit"}))
                .is_empty()
        );
    }
    let usage = Machine::new().traced("me=$0\necho \"usage: $me\"", &[]);
    assert_eq!(usage.output(), "usage: bash");
}

#[test]
fn an_answer_goes_to_its_own_question_alone() {
    let script = r#"{ exec </dev/tty
        read -rn1 -p 'Go on? (yes/no) ' a; read -rp 'Folder [tool]: ' b
        read -rn3 -p 'Sure? (yes/no) ' c; read -rn9 -p 'Really? (yes/no) ' d
        read -rt1 -n1 -p 'Press any key to cancel' || e=waited
        printf '\e[6n'; read -rsd R f
        echo "=$a,$b,$c,$d,$e,${f#*[}"; exit; }"#;
    let traced = Machine::new().traced(script, &[]);
    let output = traced.output();
    assert!(output.ends_with("=y,,yes,yes,waited,40;120"), "{output}");
}

/// It prints `frame` after each `pause`, and makes `~/done` in the end, unless its input ends first.
pub fn polling_worker(frame: &str, pause: f32, seconds: u32) -> String {
    format!(
        r#"python3 -c '
import os, select, time
end = time.time() + {seconds}
while time.time() < end:
    os.write(1, b"{frame}")
    if select.select([0], [], [], {pause})[0] and not os.read(0, 99):
        exit()
open(os.path.expanduser("~/done"), "w")' </dev/tty; test -e ~/done"#
    )
}

#[test]
fn a_program_that_polls_while_it_works_is_left_to_finish() {
    let traced = Machine::new().traced(&polling_worker(".", 0.25, 4), &[]);
    assert_eq!(traced.outcome()["code"], 0, "{}", traced.output());
}

#[test]
fn ending_a_readers_input_is_a_gap() {
    assert_gap(&Machine::new().traced("cat </dev/tty", &[]), "way out");
}

#[test]
fn a_spinner_leaves_room_for_a_few_questions_on_the_pipe() {
    let script = "{ for _ in {1..201}; do sleep 0.05; done
        for _ in {1..6}; do read -r a || sleep 0.4; done; }";
    let traced = Machine::new().traced(script, &["--shell", "bash -s"]);
    assert_eq!(traced.outcome()["code"], 0);
}

#[test]
fn a_countdown_that_the_jail_cancels_is_a_gap() {
    let script = "read -t60 -n1 -p 'Press any key to cancel' </dev/tty || touch ~/after";
    assert_gap(&Machine::new().traced(script, &[]), "countdown");
}

#[test]
fn many_prompts_that_poll_are_all_answered() {
    let script = r#"for n in {1..50}; do read -t9 -p "Part $n [a]: " </dev/tty || exit; done"#;
    assert_eq!(Machine::new().traced(script, &[]).outcome()["code"], 0);
}

#[test]
fn sleeps_that_the_script_waits_for_from_afar_are_skipped() {
    let script = "timeout 900 sh -c 'for _ in $(seq 150); do sleep 5; done'";
    assert_eq!(Machine::new().traced(script, &[]).outcome()["code"], 0);
}

#[test]
fn a_watchdog_spares_a_question_after_many_short_sleeps() {
    let script = "for _ in {1..25}; do sleep 1 & wait; done
        (sleep 60; kill $$) & read -t30 -p 'Folder: ' </dev/tty; kill $!";
    assert_eq!(Machine::new().traced(script, &[]).outcome()["code"], 0);
}
