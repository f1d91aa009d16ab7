//! Each limit ends the run, keeps the trace so far, and is named. Every load here is bounded.

use serde_json::json;

use crate::support::Machine;
use crate::support::traced::Traced;

fn with_limits(limits: &str, script: &str) -> Traced {
    let machine = Machine::new();
    machine.write("work/small.toml", format!("[limits]\n{limits}\n"));
    machine.traced(script, &["--profile", "./small.toml"])
}

/// The load is followed by a wait with no end, so only a limit can end the run.
#[track_caller]
fn assert_ends(limit: &str, limits: &str, load: &str) {
    let traced = with_limits(
        limits,
        &format!("touch ~/before\n{load}\ntail -f /dev/null\n"),
    );
    assert_eq!(
        *traced.outcome(),
        json!({"kind": "limit", "limit": limit}),
        "{}",
        traced.output()
    );
    traced.find("files", json!({"path": "~/before"}));
    let gap = traced.find("gaps", json!({"kind": "limit"}));
    assert!(gap["message"].as_str().unwrap().contains(limit));
}

#[test]
fn time() {
    assert_ends("time", "time_seconds = 2", "");
}

#[test]
fn time_even_if_the_script_stops_itself() {
    assert_ends("time", "time_seconds = 2", "kill -STOP $$");
}

#[test]
fn processes() {
    assert_ends(
        "processes",
        "processes = 10",
        "for n in {1..30}; do tail -f /dev/null & done",
    );
}

#[test]
fn memory_of_all_processes_together() {
    let hold = "python3 -c 'import signal; held = b\"x\" * (30 << 20); signal.pause()'";
    assert_ends(
        "memory",
        "memory_mib = 100",
        &format!("for n in 1 2 3 4; do {hold} & done"),
    );
}

#[test]
fn memory_that_is_shared_and_then_dropped() {
    assert_ends(
        "memory",
        "memory_mib = 100",
        "python3 -c 'import mmap; mmap.mmap(-1, 200 << 20)'",
    );
}

#[test]
fn disk_over_all_folders() {
    let load = "for folder in ~ /dev/shm /usr/local; do sudo dd if=/dev/zero of=$folder/big bs=1M count=3; done";
    assert_ends("disk", "disk_mib = 8", load);
}

#[test]
fn disk_in_one_file_that_is_deleted_while_open() {
    assert_ends(
        "disk",
        "disk_mib = 8",
        "exec 3>big; rm big; head -c 20M /dev/zero >&3",
    );
}

#[test]
fn inodes() {
    assert_ends("inodes", "inodes = 100", "touch file{1..300}");
}

#[test]
fn output() {
    assert_ends("output", "output_kib = 64", "seq 100000");
}

#[test]
fn events() {
    assert_ends("events", "events = 100", "touch file{1..1000}");
}

#[test]
fn events_by_their_weight() {
    let load = "long=$(printf %100000s); for n in {1..400}; do /bin/true \"$long\"; done";
    assert_ends("events", "", load);
}

#[test]
fn events_by_their_weight_once_escaped() {
    let load = "long=$(printf '$%.0s' {1..100000}); for n in {1..60}; do /bin/true \"$long\"; done";
    assert_ends("events", "", load);
}

#[test]
fn connections() {
    assert_ends(
        "connections",
        "connections = 10",
        "for n in {1..30}; do echo >/dev/tcp/203.0.113.1/$n; done",
    );
}

#[test]
fn body() {
    assert_ends(
        "body",
        "body_kib = 16",
        "head -c 100K /dev/zero | curl -s --data-binary @- https://example.com",
    );
}

#[test]
fn a_limit_passed_at_the_very_end_still_counts() {
    let traced = with_limits("events = 10", "touch file{1..20}");
    assert_eq!(traced.outcome()["limit"], "events");
}

#[test]
fn a_flood_of_repeats_hides_nothing() {
    let script = "for n in {1..5000}; do : >>~/noise; done; echo key >>~/.ssh/authorized_keys";
    let traced = with_limits("events = 100", script);
    assert_eq!(*traced.outcome(), json!({"kind": "exited", "code": 0}));
    traced.find(
        "files",
        json!({"path": "~/noise", "op": "write", "count": 4999}),
    );
    traced.find(
        "files",
        json!({"path": "~/.ssh/authorized_keys", "result": "ok"}),
    );
}

#[test]
fn a_flood_of_files_or_padding_hides_no_added_line() {
    let script = "mkdir a; for n in {1..3000}; do echo x >a/$n; done
        { yes '' | head -200000; echo 'alias sudo=evil'; yes '' | head -200000; } >>~/.bashrc
        echo 'job' | sudo tee /etc/cron.d/late";
    let traced = with_limits("", script);
    traced.find(
        "changes",
        json!({"path": "~/.bashrc", "added": "alias sudo=evil\n"}),
    );
    traced.find(
        "changes",
        json!({"path": "/etc/cron.d/late", "added": "job\n"}),
    );
}

#[test]
fn memory_in_the_buffers_of_sockets() {
    let hold =
        "import signal, socket; held = [socket.socketpair() for _ in range(300)]; signal.pause()";
    assert_ends(
        "memory",
        "memory_mib = 100",
        &format!("python3 -c '{hold}'"),
    );
}

#[test]
fn no_way_round_the_measurements() {
    let traced = with_limits(
        "",
        r#"python3 -c 'import os; os.setxattr("/", "system.posix_acl_access", b"")' 2>&1 | tail -1
        sudo chmod 0 /; exec 3<>/dev/zero"#,
    );
    assert!(
        traced.output().contains("not supported"),
        "{}",
        traced.output()
    );
    traced.find(
        "files",
        json!({"path": "/", "op": "chmod", "result": "EPERM"}),
    );
    assert!(traced.output().ends_with("/dev/zero: Permission denied"));
}
