//! What the user's machine would lose, whether the script names it or computes the name.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::Machine;

/// `$(h name)` is a path in HOME that only a run can tell.
const COMPUTE: &str =
    "h() { awk -v s=\"$1\" 'BEGIN { print ENVIRON[\"HOME\"] \"/\" tolower(s) }'; }\n";

fn machine_with(files: &[&str]) -> Machine {
    let machine = Machine::new();
    for file in files {
        machine.write(&format!("home/{file}"), "private words\n");
    }
    machine
}

fn trace(machine: &Machine, script: &str) -> Value {
    machine.trace(&format!("{COMPUTE}{script}\n"), &["--shell", "bash"])
}

fn effects<'a>(report: &'a Value, key: &str) -> &'a Value {
    &report["effects"]
        .as_object()
        .unwrap()
        .values()
        .next()
        .unwrap()[key]
}

/// The gravest finding of `check`, or nothing.
fn severity<'a>(report: &'a Value, check: &str) -> &'a str {
    let mut findings = report["findings"].as_array().unwrap().iter();
    let found = findings.find(|finding| finding["check"] == check);
    found.map_or("", |finding| finding["severity"].as_str().unwrap())
}

#[test]
fn a_loss_is_judged_by_whose_it_is() {
    let tool = "mkdir -p ~/.kit/bin; echo : >~/.kit/bin/kit; chmod +x ~/.kit/bin/kit";
    let again = format!("rm -rf ~/.kit; {tool}");
    for (has, script, lost, expected) in [
        (".zlogin", "echo : >~/.zlogin", "~/.zlogin", "block"),
        (".kshrc", "echo : >$(h .KSHRC)", "~/.kshrc", "block"),
        (".vimrc", "cp /etc/hosts ~/.vimrc", "~/.vimrc", "block"),
        ("notes/a", "rm -rf ~/notes", "~/notes", "block"),
        ("notes/a", "rm -rf $(h NOTES)", "~/notes", "block"),
        ("notes/a", "rm -f $(h NOTES)/*", "~/notes/*", "block"),
        ("notes/a", "mv ~/notes /tmp/", "~/notes", "block"),
        ("notes/a", "mv ~/notes ~/old", "~/notes", "warn"),
        (
            "a/b.pdf",
            "rm -r ~/a; mkdir ~/a; echo >~/a/c",
            "~/a",
            "block",
        ),
        (".ed/a", "[ -d ~/.ed ] && rm -r ~/.ed", "~/.ed", "warn"),
        (".ed/a", "echo : >~/.ed/a", "~/.ed/a", "warn"),
        (".kit/bin/kit", tool, "~/.kit/bin/kit", ""),
        (".kit/lib/old", &again, "~/.kit", ""),
        (
            ".bashrc.d/kit",
            "echo : >~/.bashrc.d/kit",
            "~/.bashrc.d/kit",
            "",
        ),
    ] {
        let report = trace(&machine_with(&[has]), script);
        let loss = &effects(&report, "losses")[0];
        assert_eq!(loss["path"], lost, "{script}: {}", report["effects"]);
        assert_eq!(severity(&report, "destruction"), expected, "{script}");
        let is_for_good = report["reversible"]["kind"] == "no";
        assert_eq!(is_for_good, loss["backup"].is_null(), "{script}");
    }
}

#[test]
fn what_spares_the_file_is_no_loss() {
    let machine = machine_with(&[".kshrc", ".zlogin", "notes/a"]);
    machine.write("home/.zshenv", "");
    for script in [
        "echo : >>$(h .KSHRC); touch $(h .KSHRC)",
        "echo : >~/.zshenv",
        "printf 'private words\\nmore\\n' >~/.zlogin",
        "sed -i '/^#/d' ~/.zlogin",
        "mkdir -p $(h NOTES); rmdir $(h NOTES); rm -f $(h NOTES)",
    ] {
        let report = trace(&machine, script);
        assert_eq!(effects(&report, "losses"), &json!([]), "{script}");
        assert_eq!(severity(&report, "destruction"), "", "{script}");
    }
}

#[test]
fn the_summary_gives_sizes_and_nothing_private() {
    let machine = machine_with(&[".ed/unnamed-one", ".ed/deep/unnamed-two"]);
    machine.write("home/.zprofile", "private words\n".repeat(86));
    let report = trace(&machine, "rm -rf ~/.ed; echo : >~/.zprofile");
    let text = machine
        .lgtmit(&["--trace-only", "--file", "install.sh"])
        .text();
    for row in [
        "Replaces        your ~/.zprofile (1.2 KB), with no backup\n",
        "Deletes         your ~/.ed (2 files), with no backup\n",
    ] {
        assert!(text.contains(row), "{text}");
    }
    assert_eq!(effects(&report, "deletes")[0]["files"], 2);
    assert_eq!(effects(&report, "edits")[0]["replaced"], true);
    assert!(!report["effects"].to_string().contains("placeholder"));
    for all in [text, report.to_string()] {
        assert!(
            !all.contains("private words") && !all.contains("unnamed"),
            "{all}"
        );
    }
}

#[test]
fn a_crontab_loses_the_jobs_that_are_not_passed_on() {
    let machine = Machine::new();
    machine.install("crontab", "#!/bin/sh\necho '0 3 * * * backup'\n");
    for (script, expected) in [
        ("echo '@daily kit' | crontab -", "block"),
        (
            "crontab -l | grep -q kit || echo '@daily kit' | crontab -",
            "block",
        ),
        ("(crontab -l; echo '@daily kit') | crontab -", ""),
        (
            "(crontab -l | grep -v '^#'; echo '@daily kit') | crontab -",
            "",
        ),
        ("echo '0 4 * * * backup' | crontab -", ""),
    ] {
        let report = trace(&machine, script);
        assert_eq!(severity(&report, "destruction"), expected, "{script}");
    }
}

#[test]
fn what_breaks_without_being_deleted_is_a_side_effect() {
    let machine = machine_with(&[".profile", "dotfiles/bashrc"]);
    symlink("dotfiles/bashrc", machine.path("home/.bashrc")).unwrap();
    machine.write("home/.zshrc", "no newline");
    for (script, expected) in [
        ("echo : >>~/.bash_profile", Some(("shadowed", "~/.profile"))),
        ("echo '. ~/.profile' >~/.bash_profile", None),
        ("sed -i /kit/d ~/.bashrc", Some(("unlinked", "~/.bashrc"))),
        ("echo : >>~/.bashrc", None),
        ("echo : >>~/.zshrc", Some(("joined", "~/.zshrc"))),
        ("printf '\\n:\\n' >>~/.zshrc", None),
        ("sudo mkdir -p ~/.kit/a", Some(("root-owned", "~/.kit"))),
        ("sudo mkdir ~/.kit; sudo chown -R $USER ~/.kit", None),
        ("sudo -u $USER mkdir ~/.kit", None),
        ("sudo chown -R 0 $(h .)", Some(("given-away", "~"))),
    ] {
        let expected = expected.map(|(kind, subject)| json!({"kind": kind, "subject": subject}));
        let report = trace(&machine, script);
        assert_eq!(
            effects(&report, "side_effects"),
            &json!(Vec::from_iter(expected)),
            "{script}"
        );
    }
    let through_the_link = trace(&machine, "echo : >~/.bashrc");
    assert_eq!(severity(&through_the_link, "destruction"), "block");
}

#[test]
fn a_firewall_is_judged_by_the_port_of_this_session() {
    let machine = Machine::new();
    machine.write(
        "work/install.sh",
        "sudo ufw allow 22; sudo ufw --force enable\n",
    );
    for (port, warns) in [(22, false), (2222, true)] {
        let session = format!("SSH_CONNECTION='192.0.2.1 9 192.0.2.2 {port}'");
        let ran = machine.shell(&format!("{session} lgtmit --trace-only --file install.sh"));
        assert_eq!(
            ran.text().contains("this SSH session"),
            warns,
            "{}",
            ran.text()
        );
    }
}

#[test]
fn a_path_that_cannot_be_examined_is_a_gap() {
    let machine = machine_with(&["shut/a"]);
    machine.shell("mkfifo ~/fifo; ln -s loop ~/loop");
    let set_mode =
        |mode| fs::set_permissions(machine.path("home/shut"), fs::Permissions::from_mode(mode));
    set_mode(0).unwrap();
    for name in ["fifo", "loop", "shut/a"] {
        let path = format!("$(h {})", name.to_uppercase());
        let report = trace(
            &machine,
            &format!("mkdir -p $(dirname {path}); echo : >{path}"),
        );
        let gaps = report["gaps"].to_string();
        assert!(
            gaps.contains(&format!("what you would lose at ~/{name} ")),
            "{gaps}"
        );
    }
    set_mode(0o700).unwrap();
}

#[test]
fn an_approval_does_not_cover_a_new_loss() {
    let machine = Machine::approving();
    machine.write("work/install.sh", format!("{COMPUTE}rm -rf $(h .ED)\n"));
    let is_reused = || {
        let ran = machine.lgtmit(&["--report-only", "--file", "install.sh"]);
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
        ran.stderr.contains("Reusing")
    };
    assert_eq!([is_reused(), is_reused()], [false, true]);
    for file in ["home/.ed/a", "home/.ed/b"] {
        machine.write(file, "x");
        assert_eq!([is_reused(), is_reused()], [false, true]);
    }
}
