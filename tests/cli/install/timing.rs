//! The run keeps real time, and the script's end leaves no plan with half of the work unsaid.

use super::*;
use crate::support::assert_says;

/// `work` makes no call that stops for longer than a trace would wait, and then leaves `log`.
const START: &str = "mkdir ~/.widget; cd ~/.widget
work() { local end=$((${EPOCHREALTIME/.} + 800000)); until ((${EPOCHREALTIME/.} > end)); do :; done; echo done >log; }
";

/// Returns the log, and what lgtmit said. To sit out the grace period fails it.
#[track_caller]
fn install(script: &str) -> (String, String) {
    let machine = Machine::with_home("");
    let limits = "[limits]\ngrace_millis = 300000\ntime_seconds = 120";
    machine.write("work/patient.toml", limits);
    let ran = machine.try_install(&format!("{START}{script}"), "--profile patient.toml");
    let said = ran.ended(0).stderr;
    let log = fs::read_to_string(machine.path("home/.widget/log"));
    (log.unwrap_or_default(), said)
}

#[test]
fn no_timeout_comes_before_the_work_is_done() {
    for script in [
        "work & job=$!; (sleep 600; kill $job) & wait $job",
        "work & job=$!; (sleep 600; kill $job) &",
        "set -m; work & job=$!; (sleep 600; kill $job) & wait $job",
        "trap '' INT; (sleep 600; kill $$ 2>&-) & work",
        "work & for n in {1..150}; do kill -0 $! && sleep 0.2; done; kill $! || :",
        "work &",
    ] {
        let (log, said) = install(script);
        assert_eq!(log, "done\n", "{script}\n{said}");
        assert!(!said.contains("signalled"), "{said}");
    }
}

#[test]
fn a_sleep_takes_its_time_also_after_the_script() {
    let (log, said) = install(
        "(perl -e 'alarm 1; exec @ARGV' sleep 100; echo $? >log; sleep 1; echo done >>log) &",
    );
    assert_eq!(log, "142\ndone\n");
    assert!(!said.contains("was stopped"), "{said}");
}

#[test]
fn a_sleep_that_a_signal_interrupts_is_still_waited_for() {
    let (log, said) =
        install("perl -e 'fork or exec qw(sleep 0.2); sleep 2; print qq(done\\n)' >log &");
    assert_eq!(log, "done\n", "{said}");
}

#[test]
fn a_sleep_that_another_threads_exec_ends_is_not_waited_for() {
    let (_, said) = install(
        "touch log; mkfifo /tmp/calls; python3 -c 'import os, threading, time
threading.Timer(1, os.execvp, [\"cat\", [\"cat\", \"/tmp/calls\"]]).start()
time.sleep(200)' &",
    );
    assert_says(&said, &["was stopped"]);
}

#[test]
fn a_menu_that_sleeps_is_given_up_after_a_few_rounds() {
    let machine = Machine::with_home("");
    let asks = |times: u32| {
        format!("mkdir ~/.widget; for n in {{1..{times}}}; do read -r choice; sleep 0.5; done")
    };
    let said = machine.leaves_alone(&asks(60), "--shell 'bash -s'", 2);
    assert_says(&said, &["kept asking"]);
    machine.try_install(&asks(9), "--shell 'bash -s'").ended(0);
}

#[test]
fn a_daemon_at_rest_is_not_waited_for_and_is_said_to_have_been_stopped() {
    let (log, said) = install("echo done >log; mkfifo /tmp/calls; cat /tmp/calls & sleep 1h &");
    assert_eq!(log, "done\n");
    assert_says(&said, &["was stopped"]);
}
