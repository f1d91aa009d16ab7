//! The jail runs the interpreter that will really run the script.

use serde_json::json;

use crate::support::{MARKER_SCRIPT, Machine, assert_says};

/// What stderr says was used, when `rest` follows the command.
fn interpreter(machine: &Machine, rest: &str) -> String {
    let stderr = machine
        .shell(&format!("lgtmit --file install.sh {rest}"))
        .stderr;
    let line = stderr
        .lines()
        .find_map(|line| line.strip_prefix("[lgtmit] Interpreter: "));
    line.unwrap_or_else(|| panic!("{stderr}")).to_owned()
}

#[test]
fn the_readers_arguments_and_variables_reach_the_jail() {
    let machine = Machine::approving();
    machine.write("work/install.sh", "touch ~/made-by-$0$1-$CHANNEL\n");
    let ran = machine.shell("lgtmit --file install.sh | env CHANNEL=beta sh -s -- -y");
    assert_says(
        &ran.stderr,
        &[
            "Interpreter: sh -s -- -y, which reads the pipe",
            "~/made-by-sh-y-beta",
        ],
    );
    assert!(machine.path("home/made-by-sh-y-beta").exists());
}

#[test]
fn a_slow_reader_is_waited_for() {
    let machine = Machine::approving();
    for reader in [
        "(sleep 0.5; exec dash -s x)",
        "{ sleep 0.5; dash -s x; :; }",
        "sh -c 'sleep 0.5; dash -s x'",
    ] {
        assert_says(
            &interpreter(&machine, &format!("| {reader}")),
            &["dash -s -- x, which reads"],
        );
    }
}

#[test]
fn a_reader_is_found_behind_a_relay_or_a_path() {
    let machine = Machine::approving();
    for (line, reader) in [
        (
            "lgtmit --file install.sh | tee copy | cat | dash -s x",
            "dash -s -- x",
        ),
        ("dash <(lgtmit --file install.sh) y", "dash /dev/fd/63 y"),
        ("bash <(lgtmit --file install.sh) z; :", "bash /dev/fd/63 z"),
    ] {
        assert_says(
            &machine.shell(line).stderr,
            &[&format!("{reader}, which reads")],
        );
    }
    let unreviewed = machine.shell("lgtmit --dry-run --file install.sh | tee copy | sh");
    assert_says(&unreviewed.refusal(), &["--dry-run"]);
}

#[test]
fn a_reader_that_appears_during_the_trace_is_traced_in_its_turn() {
    let machine = Machine::approving();
    // The first jail is held up until the reader has started. Till then the subshell waits on a
    // pipe, as if it were the reader itself.
    let gate = machine.path("work/gate");
    machine.install(
        "bwrap",
        &format!(
            "#!/bin/sh\nif [ -p {0} ]; then echo > {0}; /bin/cat {0} > /dev/null; /bin/rm {0}; fi\n\
             exec /usr/bin/bwrap \"$@\"\n",
            gate.display()
        ),
    );
    let ran = machine.shell(
        "mkfifo gate; echo 'echo > gate' > rc
         lgtmit --file install.sh | (: $(cat gate); BASH_ENV=./rc bash -s late)",
    );
    assert_says(
        &ran.stderr,
        &["bash, assumed", "bash -s -- late, which reads"],
    );
    assert_eq!(machine.marker().unwrap(), "bash late\n");
}

#[test]
fn a_reader_that_appears_during_the_review_is_not_given_an_untraced_script() {
    let machine = Machine::approving();
    let (gate, reply) = (machine.path("work/gate"), machine.path("claude/reply"));
    machine.claude_does(&format!(
        "echo > {0}; cat {0} > /dev/null; cat {1}",
        gate.display(),
        reply.display()
    ));
    // The subshell waits on a pipe, as if it were the reader itself.
    let ran = machine.shell(
        "mkfifo gate; echo 'echo > gate' > rc
         lgtmit --file install.sh | (: $(cat gate); BASH_ENV=./rc bash -s late)",
    );
    assert_says(&ran.refusal(), &["bash -s -- late"]);
}

#[test]
fn a_reader_whose_descriptors_are_private_is_known_by_its_command_line() {
    let machine = Machine::approving();
    // A program that cannot be read runs as privately as a setuid one. This `cat` is given
    // the command line of sudo, and blocks on its first operand.
    let ran = machine.shell(
        "cp /bin/cat hidden; chmod 111 hidden; mkfifo sh
         { lgtmit --file install.sh; echo > sh; } | (exec -a sudo ./hidden -E sh -s -- x)",
    );
    assert_says(
        &ran.stderr,
        &["Interpreter: sudo sh -s -- x, which reads the pipe"],
    );
}

#[test]
fn only_an_interpreter_of_the_pipe_counts() {
    let machine = Machine::approving();
    for rest in [
        "| cat",
        "> out",
        "| python3 -c 'import sys; sys.stdin.read()'",
        "| while read -r l; do :; done",
    ] {
        assert_says(&interpreter(&machine, rest), &["bash, assumed"]);
    }
    let captured =
        machine.shell(r#"echo 'x=$(lgtmit --dry-run --file install.sh); echo "$x"' | dash"#);
    assert_eq!(captured.text(), MARKER_SCRIPT);
}

#[test]
fn shell_and_arg_must_agree_with_the_reader() {
    let machine = Machine::approving();
    for rest in [
        "--shell dash | bash",
        "--shell 'sudo bash' | bash",
        "--arg -y | bash -s -- -n",
    ] {
        assert_says(
            &machine
                .shell(&format!("lgtmit --file install.sh {rest}"))
                .refusal(),
            &["--shell"],
        );
    }
    assert_eq!(machine.marker(), None);
    machine.shell("lgtmit --file install.sh --shell /bin/bash --arg -y | bash -s -- -y");
    assert_eq!(machine.marker().unwrap(), "bash -y\n");
}

#[test]
fn shell_and_arg_say_it_by_hand() {
    let report = Machine::new().trace(
        "/bin/echo \"$@\" $(id -u)\n",
        &["--shell", "sudo sh", "--arg", "-y", "--arg", "a b"],
    );
    let execs = report["trace"]["execs"].as_array().unwrap();
    assert_eq!(
        execs.last().unwrap()["argv"],
        json!(["/bin/echo", "-y", "a b", "0"])
    );
}

#[test]
fn a_shebang_decides_only_where_nothing_is_piped() {
    let machine = Machine::approving();
    let python = "#!/usr/bin/env python3\nopen('from-python', 'w')\n";
    assert!(
        machine.trace(python, &[])["trace"]["files"]
            .to_string()
            .contains("/work/from-python")
    );
    assert_says(
        &machine
            .shell("lgtmit --file install.sh > out; bash out")
            .refusal(),
        &["python3", "--shell"],
    );
    assert_says(
        &interpreter(&machine, "| python3 -"),
        &["python3 -, which reads"],
    );
    assert!(machine.path("work/from-python").exists());
    assert_says(
        &interpreter(&machine, "| bash"),
        &["bash, which reads", "shebang asks for python3"],
    );

    machine.write("work/install.sh", "#!/bin/dash\ntrue\n");
    assert_says(&interpreter(&machine, "> out"), &["bash, assumed"]);
}

#[test]
fn a_virtual_environments_python_is_traced_with_the_systems() {
    let machine = Machine::approving();
    machine.write("work/install.py", "open('note', 'w')\n");
    let ran = machine.shell(
        "mkdir v; ln -s /usr/bin/python3 v/python3.99; lgtmit --file install.py | v/python3.99 -",
    );
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    assert!(ran.stderr.contains("/work/note"), "{}", ran.stderr);
    assert!(machine.path("work/note").exists());
}

#[test]
fn the_jail_is_fed_as_the_real_run_is() {
    let machine = Machine::approving();
    let script = "read -r answer\ntouch ~/swallowed\n: > ~/last\n";
    machine.write("work/install.sh", script);
    let lgtmit = "lgtmit --format json --file install.sh";
    for (line, swallows) in [
        (format!("{lgtmit} | bash"), true),
        (format!("bash <({lgtmit})"), false),
        (format!("bash -c \"$({lgtmit})\""), false),
    ] {
        let ran = machine.shell(&line);
        let said = &ran.stderr;
        // Each is a case of its own for the history.
        assert_says(said, &["Reviewing with", "✓ safe"]);
        let report = &said[said.find("\n{").unwrap()..];
        let report: serde_json::Value = serde_json::from_str(report).unwrap();
        let files = report["trace"]["files"].as_array().unwrap();
        assert_eq!(files.len(), if swallows { 1 } else { 2 }, "{line}: {said}");
        assert_eq!(files[0]["line"], 2, "{line}");
        assert_eq!(said.contains("reads-stdin"), swallows, "{line}: {said}");
        let really_ran = std::fs::remove_file(machine.path("home/swallowed")).is_ok();
        assert_eq!(really_ran, !swallows, "{line}");
    }
}

#[test]
fn a_long_captured_script_is_traced_whole() {
    let machine = Machine::approving();
    for lines in [2_000, 4_000] {
        let padding = "# fifty bytes of comment, to make the script long.\n".repeat(lines);
        machine.write("work/install.sh", padding + "read -r x\ntouch ~/end\n");
        let ran = machine.shell("text=$(lgtmit --file install.sh)");
        assert_says(&ran.stderr, &["~/end", "✓ safe"]);
        assert!(!ran.stderr.contains("could not be read"), "{}", ran.stderr);
    }
}

#[test]
fn a_reader_that_proc_may_hide_must_be_named() {
    let machine = Machine::approving();
    // A program that cannot be read is hidden as a setuid one is.
    machine.shell("cp /bin/bash hidden; chmod 111 hidden");
    for mounts in [
        "mount -t proc -o hidepid=ptraceable proc /proc",
        "mount -t proc -o hidepid=ptraceable,subset=pid proc /proc",
        // Leaves the `/proc` of the outer namespace.
        "true",
    ] {
        let run =
            |rest| machine.shell_with_mounts(mounts, &format!("lgtmit --file install.sh {rest}"));
        assert_says(&run("| ./hidden").refusal(), &["/proc hides", "--shell"]);
        assert_says(&run("| tee | ./hidden").refusal(), &["--shell"]);
        assert_says(&run("--dry-run | ./hidden").refusal(), &["--dry-run"]);
        assert_eq!(machine.marker(), None);
        assert_says(&run("--no-sandbox > out").stderr, &["✓ safe"]);
        run("--no-sandbox --shell 'sudo bash' | ./hidden");
        std::fs::remove_file(machine.path("home/ran")).unwrap();
    }
    let seen = machine.shell_with_mounts(
        "mount -t proc -o hidepid=2 proc /proc",
        "lgtmit --no-sandbox --file install.sh | dash",
    );
    assert_says(&seen.stderr, &["dash, which reads the pipe", "✓ safe"]);
}
