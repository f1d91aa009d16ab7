//! A signal ends every child, and leaves nothing behind.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{LGTMIT, Machine, assert_says};

/// Starts a daemon and waits. Both hold `$0`, a path of the test's own, in their command line.
const LINGER: &str = r#"(setsid sh -c 'touch "$0"; sleep 600; :' "$0" &); sleep 600; :"#;

pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "still waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

pub fn is_running(word: &str) -> bool {
    let mut processes = fs::read_dir("/proc").unwrap().flatten();
    processes.any(|entry| {
        let line = fs::read(entry.path().join("cmdline")).unwrap_or_default();
        String::from_utf8_lossy(&line).contains(word)
    })
}

pub fn start(machine: &Machine, args: &[&str]) -> Child {
    let mut command = machine.command("env");
    command.args(["--default-signal", LGTMIT]);
    command.args(args).process_group(0);
    command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

fn start_fetching(machine: &Machine, word: &str) -> Child {
    let linger = machine.write("work/linger", LINGER);
    let code = format!("exec sh -c \"$(cat {})\" \"$1\"", linger.display());
    machine.install("curl", &format!("#!/bin/sh\n{code}\n"));
    start(machine, &["--", "curl", word])
}

fn send(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
}

fn has_no_temporary_file(machine: &Machine) -> bool {
    fs::read_dir(machine.path("tmp")).unwrap().count() == 0
}

#[track_caller]
fn assert_ends_cleanly(machine: &Machine, child: Child, signal: Signal, word: &str) {
    send(&child, signal);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0));
    machine.write("work/out", output.stdout);
    assert_says(
        &machine.shell("bash < out").refusal(),
        &["interrupted", signal.as_str()],
    );
    assert!(!is_running(word) && has_no_temporary_file(machine));
}

#[test]
fn during_the_fetch() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        let machine = Machine::new();
        let started = machine.path("work/started");
        let word = started.to_str().unwrap();
        let child = start_fetching(&machine, word);
        eventually("the fetch runs", || started.exists());
        assert_ends_cleanly(&machine, child, signal, word);
    }
}

#[test]
fn during_the_trace() {
    let machine = Machine::approving();
    let word = machine.path("work/jailed").display().to_string();
    machine.write(
        "work/install.sh",
        format!("sh -c 'tail -f /dev/null; :' {word}\n"),
    );
    let child = start(
        &machine,
        &["--trace-timeout", "600", "--file", "install.sh"],
    );
    eventually("the script runs", || is_running(&word));
    assert_ends_cleanly(&machine, child, Signal::SIGTERM, &word);
}

#[test]
fn during_the_review() {
    let machine = Machine::approving();
    let started = machine.path("work/started");
    let word = started.to_str().unwrap();
    let linger = machine.write("work/linger", LINGER);
    machine.claude_does(&format!(r#"sh -c "$(cat {})" {word}"#, linger.display()));
    let child = start(&machine, &["--file", "install.sh"]);
    eventually("the reviewer runs", || started.exists());
    assert_ends_cleanly(&machine, child, Signal::SIGINT, word);
}

#[test]
fn sigkill_takes_the_worker_and_its_children_too() {
    let machine = Machine::new();
    let started = machine.path("work/started");
    let word = started.to_str().unwrap();
    let mut child = start_fetching(&machine, word);
    eventually("the fetch runs", || started.exists());
    send(&child, Signal::SIGKILL);
    child.wait().unwrap();
    eventually("all is gone", || {
        !is_running(word) && has_no_temporary_file(&machine)
    });
}

#[test]
fn the_shells_own_children_are_spared() {
    let machine = Machine::new();
    let line = "exec 2> >(cat > log; touch done); exec lgtmit -- false";
    machine.shell(line);
    eventually("the log is whole", || machine.path("work/done").exists());
    assert!(
        fs::read_to_string(machine.path("work/log"))
            .unwrap()
            .contains("Error:")
    );
}

/// Starts to release more than any pipe holds, and returns once the first bytes are there.
fn releasing(machine: &Machine, script: &str) -> Child {
    use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
    use std::os::fd::AsFd;

    machine.write("work/large.sh", script);
    let child = start(machine, &["--dry-run", "--file", "large.sh"]);
    let stdout = child.stdout.as_ref().unwrap().as_fd();
    poll(
        &mut [PollFd::new(stdout, PollFlags::POLLIN)],
        PollTimeout::NONE,
    )
    .unwrap();
    child
}

#[test]
fn a_release_that_has_begun_is_not_cut_inside_a_line() {
    let machine = Machine::new();
    let script = "echo /some/deep/path\n".repeat(200_000);

    let child = releasing(&machine, &script);
    // Another thread would take the signals that the writing one blocks.
    let threads = fs::read_dir(format!("/proc/{}/task", child.id())).unwrap();
    assert_eq!(threads.count(), 1);
    send(&child, Signal::SIGTERM);
    send(&child, Signal::SIGUSR1);
    assert!(child.wait_with_output().unwrap().stdout == script.as_bytes());

    let child = releasing(&machine, &script);
    send(&child, Signal::SIGKILL);
    assert!(
        child
            .wait_with_output()
            .unwrap()
            .stdout
            .ends_with(b"/path\n")
    );
}
