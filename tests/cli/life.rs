//! What a terminal, a shell or a parent does to any process: Ctrl-C, Ctrl-Z, and their kin.

use std::process::Child;
use std::time::Duration;
use std::{fs, thread};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use crate::signals::{eventually, is_running, start};
use crate::support::model::{Act, ModelServer, SAFE};
use crate::support::site::{Site, ok};
use crate::support::{MARKER_SCRIPT, Machine, Ran, assert_says};

/// Asks as sudo does, and then becomes its command.
const SUDO: &str = "#!/bin/bash\nread -rsp 'Password: ' word </dev/tty 2>/dev/tty\n\
                    [ \"$word\" = sesame ] && exec \"$@\"\n";

fn group(child: &Child) -> Pid {
    Pid::from_raw(child.id() as i32)
}

fn output(child: Child) -> String {
    Ran::from(child.wait_with_output().unwrap()).text()
}

#[test]
fn ctrl_c_is_no_crash_whichever_process_it_reaches_first() {
    for to_group in [true, false] {
        let machine = Machine::approving();
        let note = machine.path("work/worker");
        let wait = format!("echo $PPID >{0}~; mv {0}~ {0}; sleep 600", note.display());
        machine.install("curl", &format!("#!/bin/sh\n{wait}\n"));
        let child = start(&machine, &["--", "curl", "https://example.com/x"]);
        eventually("the fetch runs", || note.exists());
        let worker = fs::read_to_string(note).unwrap().trim().parse().unwrap();
        match to_group {
            true => killpg(group(&child), Signal::SIGINT).unwrap(),
            false => kill(Pid::from_raw(worker), Signal::SIGINT).unwrap(),
        }
        assert_says(&output(child), &["interrupted by SIGINT"]);
    }
}

/// Each run is suspended in another stage, and for longer than that stage may take.
#[test]
fn ctrl_z_counts_against_no_time_limit() {
    const LIMIT: u64 = 6;
    let suspend = |machine: &Machine, flags: &str, has_begun: &dyn Fn() -> bool, go: &dyn Fn()| {
        let flags = flags.replace('N', &LIMIT.to_string());
        let child = start(machine, &flags.split(' ').collect::<Vec<_>>());
        eventually(&flags, has_begun);
        killpg(group(&child), Signal::SIGSTOP).unwrap();
        thread::sleep(Duration::from_secs(LIMIT));
        killpg(group(&child), Signal::SIGCONT).unwrap();
        // The run gets the time to notice, if it is going to.
        thread::sleep(Duration::from_millis(200));
        go();
        let text = output(child);
        assert!(text.ends_with(MARKER_SCRIPT), "{flags}: {text}");
    };
    let at_a_gate = |flags: &str| {
        let machine = Machine::approving();
        let (begun, gate) = (machine.path("work/begun"), machine.path("work/gate"));
        let wait = format!("touch {begun:?}; until [ -e {gate:?} ]; do sleep 0.05; done");
        machine.install("curl", &format!("#!/bin/sh\n{wait}; cat install.sh\n"));
        machine.claude_does(&format!("{wait}; cat {:?}", machine.path("claude/reply")));
        suspend(&machine, flags, &|| begun.exists(), &|| {
            drop(machine.write("work/gate", ""))
        });
    };
    thread::scope(|scope| {
        scope.spawn(|| at_a_gate("--no-sandbox --fetch-timeout N -- curl https://example.com/x"));
        scope.spawn(|| at_a_gate("--no-sandbox --timeout N --file install.sh"));
        scope.spawn(|| {
            let machine = Machine::approving();
            let server = ModelServer::start(&[Act::Hang, Act::Say(SAFE)]);
            let reviewer = format!("--reviewer openai:m --base-url {}/v1", server.url);
            let flags = format!("--no-sandbox {reviewer} --timeout N --file install.sh");
            suspend(&machine, &flags, &|| !server.requests().is_empty(), &|| {});
        });
        scope.spawn(|| {
            let mut replies = [None, ok(MARKER_SCRIPT)].into_iter();
            let site = Site::start(move |_| replies.next().flatten());
            let flags = format!("--no-sandbox --fetch-timeout N {}/x", site.url);
            let has_asked = || !site.heads().is_empty();
            suspend(&Machine::approving(), &flags, &has_asked, &|| {});
        });
        // A client that has connected speaks only once lgtmit is back.
        scope.spawn(|| {
            let machine = Machine::approving();
            let word = format!("connected-{}", std::process::id());
            let script = format!(
                "#!/bin/bash\nset -e; exec 3<>/dev/tcp/example.com/80; w={word}
                bash -c 'read -rt 7 <> <(:); :' $w-$w
                printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3; head -n 1 <&3\n{MARKER_SCRIPT}"
            );
            machine.write("work/install.sh", script);
            let has_connected = || is_running(&format!("{word}-{word}"));
            suspend(&machine, "--file install.sh", &has_connected, &|| {});
            assert_says(&machine.sent_to_claude(), &["HTTP/1.0 200 OK"]);
        });
        // The request is answered from outside the jail, so the script cannot end meanwhile.
        let machine = Machine::approving();
        let word = format!("suspended-{}", std::process::id());
        let wait = "read -rt 1 <> <(:); curl -s https://example.com >/dev/null";
        let script = format!("bash -c '{wait}; :' {word}\n{MARKER_SCRIPT}");
        machine.write("work/install.sh", script);
        let flags = "--trace-timeout N --file install.sh";
        suspend(&machine, flags, &|| is_running(&word), &|| {});
    });
}

#[test]
fn signals_that_the_caller_ignores_or_blocks_change_nothing() {
    let machine = Machine::approving();
    machine.write(
        "work/install.sh",
        format!("sh -c 'exit 3' || {MARKER_SCRIPT}"),
    );
    for state in ["--ignore-signal=CHLD", "--ignore-signal", "--block-signal"] {
        let ran = machine.shell(&format!("env {state} lgtmit --no-cache -- cat install.sh"));
        assert!(ran.text().ends_with(MARKER_SCRIPT), "{}", ran.stderr);
        assert_says(&ran.stderr, &["~/ran"]);
        let ran = machine.shell(&format!("env {state} lgtmit -- cat missing.sh"));
        assert_says(&ran.stderr, &["cat failed with exit status: 1"]);
    }
}

#[test]
fn under_nohup_a_hang_up_ends_nothing() {
    let machine = Machine::approving();
    let reply = machine.path("claude/reply");
    machine.claude_does(&format!(
        "kill -HUP $(ps -o ppid= $PPID) $PPID; cat {reply:?}"
    ));
    let ran = machine.shell("nohup lgtmit --file install.sh");
    assert!(ran.text().ends_with(MARKER_SCRIPT), "{}", ran.stderr);
    let ran = machine.shell("env --default-signal lgtmit --no-cache --file install.sh");
    assert_says(&ran.stderr, &["interrupted by SIGHUP"]);
}

#[test]
fn the_last_line_says_that_sudo_is_waiting() {
    for safe in [true, false] {
        let machine = Machine::approving();
        machine.claude_says(safe, "So it seems.");
        machine.install("sudo", SUDO);
        let mut pty = machine.in_terminal("lgtmit --file install.sh | sudo bash");
        let shown = pty.answer("press Ctrl-C to run nothing\r\n", "sesame\n");
        assert_says(
            &shown,
            &["So it seems.", "sudo is waiting for your password"],
        );
        assert_eq!(pty.finish().0, Some(i32::from(!safe)));
        assert_eq!(machine.marker().is_some(), safe);
    }
    let machine = Machine::approving();
    machine.install("sudo", "#!/bin/bash\n\"$@\"; exit\n");
    let pty = machine.in_terminal("lgtmit --file install.sh | sudo bash");
    assert!(!pty.finish().1.contains("password") && machine.marker().is_some());
}

#[test]
fn no_question_competes_with_sudo_for_the_terminal() {
    let machine = Machine::approving();
    machine.install("sudo", SUDO);
    let mut pty = machine.in_terminal("lgtmit --interactive --yes --file install.sh | sudo bash");
    assert!(
        !pty.answer("type it first", "sesame\n")
            .contains("Run the script?")
    );
    pty.answer("Run the script? ", "\n");
    assert_eq!(pty.finish().0, Some(0));
    assert!(machine.marker().is_some());
}
