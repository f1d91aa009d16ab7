//! Sleeps, signals and work in the background: the jail loses none of it without a word.

use serde_json::json;

use crate::support::Machine;
use crate::support::traced::Traced;

/// With a grace period that no load uses up.
fn patiently(script: &str) -> Traced {
    let machine = Machine::lived_in();
    machine.write("work/patient.toml", "limits.grace_millis = 20000");
    machine.traced(script, &["--profile", "patient.toml"])
}

fn trace(script: &str) -> Traced {
    Machine::lived_in().traced(script, &[])
}

fn early_signals(traced: &Traced) -> usize {
    let messages = traced
        .list("gaps")
        .iter()
        .map(|gap| gap["message"].to_string());
    messages
        .filter(|it| it.contains("signalled after a sleep"))
        .count()
}

#[test]
fn sleeps_are_skipped_and_recorded() {
    let traced = patiently(
        "sleep 1h; python3 -c 'import time; time.sleep(600)'; (sleep 1d; touch ~/late) &",
    );
    assert_eq!(*traced.outcome(), json!({"kind": "exited", "code": 0}));
    let lengths: Vec<_> = traced
        .list("sleeps")
        .iter()
        .map(|sleep| sleep["millis"].as_u64().unwrap().div_ceil(10_000))
        .collect();
    assert_eq!(lengths, [360, 60, 8640]);
    traced.find("files", json!({"path": "~/late"}));
    assert_eq!(traced.list("left_running").len(), 0);
}

#[test]
fn a_sleep_that_a_signal_interrupts_is_still_skipped_and_recorded_once() {
    let traced = trace("perl -e 'fork or exec qw(sleep 0.04); sleep 3600' & wait");
    assert_eq!(*traced.outcome(), json!({"kind": "exited", "code": 0}));
    assert_eq!(traced.list("sleeps").len(), 1);
}

#[test]
fn a_loop_in_the_background_is_reported_as_left_running() {
    let traced = trace("nohup sh -c 'while :; do sleep 60; done' >/dev/null 2>&1 &");
    assert_eq!(*traced.outcome(), json!({"kind": "exited", "code": 0}));
    traced.find(
        "left_running",
        json!({"argv": ["sh", "-c", "while :; do sleep 60; done"]}),
    );
    traced.find("gaps", json!({"kind": "left-running"}));
}

#[test]
fn a_watchdog_in_the_background_waits_and_a_wait_for_a_sleeper_does_not() {
    let traced = trace(
        "(sleep 300; kill $$) & watchdog=$!
        for n in {1..100}; do /bin/true; done; kill $watchdog
        (sleep 600; echo woke) & wait $!
        for n in {1..200}; do sleep 0.1; done; sleep 1h",
    );
    assert_eq!(*traced.outcome(), json!({"kind": "exited", "code": 0}));
    assert!(traced.output().ends_with("woke"));
    assert_eq!(early_signals(&traced), 0);
}

#[test]
fn work_that_is_ended_after_a_skipped_sleep_is_a_gap() {
    for timeout in [
        "(sleep 600; kill $job) & wait $job",
        "trap '' INT; (sleep 600; /bin/kill $job) & wait $job",
        "for n in 1 2 3; do sleep 10; done; kill $job",
        "(echo waiting; sleep 10; echo waited) | cat; kill $job",
        "read < <(exec perl -e '$| = 1; sleep 60; print qq(\\n); 1 until getppid == 1'); kill $job",
        "python3 -c \"import os, time; time.sleep(60); os.kill($job, 9)\"",
    ] {
        let traced = patiently(&format!("mkfifo calls; cat calls & job=$!\n{timeout}"));
        assert_eq!(early_signals(&traced), 1, "{timeout}");
    }
}

#[test]
fn the_scripts_end_hangs_up_on_no_child_that_is_just_being_forked() {
    // The ballast makes the fork last until the script has ended.
    let traced = patiently(
        "exec python3 -c '
import os
ready, say = os.pipe()
if os.fork():
    os.read(ready, 1)
    os._exit(0)
ballast = b\"x\" * (128 << 20)
os.sched_setaffinity(0, os.sched_getaffinity(0))
os.write(say, b\".\")
children = [os.fork() or os._exit(0) for _ in range(3)]
print([os.waitpid(child, 0)[1] for child in children])'",
    );
    assert_eq!(traced.output(), "[0, 0, 0]");
}

#[test]
fn the_terminal_outlasts_the_script() {
    let traced = patiently("(while kill -0 $$ 2>&-; do :; done; echo still here >/dev/tty) &");
    assert_eq!(traced.output(), "still here");
}

#[test]
fn a_terminal_of_the_scripts_own_can_hang_up() {
    let traced = trace(
        "python3 -c '
import os, pty, signal
child, terminal = pty.fork()
if not child:
    os.write(1, b\".\")
    signal.pause()
os.read(terminal, 1)
os.close(terminal)
print(os.waitpid(child, 0)[1])'",
    );
    assert_eq!(traced.output(), "1");
}

#[test]
fn a_signal_during_its_exec_hides_no_read_of_an_interpreter() {
    let traced = trace(
        r#"for n in {1..5}; do
            perl -e "open F, glob '~/.ssh/key$n'" &
            while kill -WINCH $! 2>&-; do :; done
        done"#,
    );
    for n in 1..=5 {
        traced.find("reads", json!({"path": format!("~/.ssh/key{n}")}));
    }
}

#[test]
fn the_search_for_a_menu_cuts_no_long_call_short() {
    let traced = trace(
        "until ((SECONDS > 2)); do
            dd if=/dev/urandom of=pool bs=32M count=1 status=none; stat -c %s pool
        done | sort -u",
    );
    assert_eq!(traced.output(), (32 << 20).to_string());
}

#[test]
fn a_watchdog_waits_in_whatever_way_it_was_started() {
    let work = "for _ in {1..100}; do /bin/true; done; touch ~/done";
    for watchdog in [
        "( (sleep 10; kill $$) & )",
        "set -m; (sleep 10; kill $$) &",
        "later() { (sleep 10; kill $$) >/dev/null & }; p=$(later)",
    ] {
        let traced = trace(&format!("{watchdog}\n{work}"));
        traced.find("changes", json!({"path": "~/done"}));
    }
    let traced = trace(
        "python3 -c 'import os, threading, time
threading.Thread(target=lambda: time.sleep(300) or os._exit(0), daemon=True).start()
for _ in range(50): os.system(\"true\")
print(\"done\")'",
    );
    assert_eq!(traced.output(), "done");
}
