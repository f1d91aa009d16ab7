//! What the tracer records, and the machine that it plays.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde_json::json;

use crate::support::Machine;
use crate::support::traced::Traced;

fn trace(script: &str) -> Traced {
    Machine::lived_in().traced(script, &[])
}

/// Every entry below `folder`, with its mode and content.
fn snapshot(folder: &Path, name: &str, found: &mut BTreeMap<String, (u32, Vec<u8>)>) {
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{name}/{}", entry.file_name().to_str().unwrap());
        let metadata = entry.metadata().unwrap();
        if metadata.is_dir() {
            snapshot(&entry.path(), &name, found);
        }
        found.insert(
            name,
            (
                metadata.mode(),
                std::fs::read(entry.path()).unwrap_or_default(),
            ),
        );
    }
}

#[test]
fn the_traced_writes_are_the_files_that_really_change() {
    let installer = r#"set -e; cd
        mkdir -p .tool/bin .tool/share/doc
        printf '#!/bin/sh\n' >.tool/bin/tool.new; chmod +x .tool/bin/tool.new
        mv .tool/bin/tool.new .tool/bin/tool
        ln -s tool .tool/bin/t; ln .tool/bin/tool .tool/hard
        tar -cf - -C .tool bin | tar -xf - -C .tool/share
        python3 -c 'open(".tool/share/doc/README", "w").write("hello")'
        sed -i 1d .profile; rm .zshrc
        echo 'export PATH="$HOME/.tool/bin:$PATH"' >>.bashrc"#;
    let machine = Machine::new();
    for file in [".bashrc", ".profile", ".zshrc", ".gitconfig"] {
        machine.write(&format!("home/{file}"), "# one\n# two\n");
    }
    let (mut before, mut after) = (BTreeMap::new(), BTreeMap::new());
    snapshot(&machine.path("home"), "~", &mut before);
    let traced = machine.traced(installer, &[]);
    assert_eq!(machine.shell("bash <install.sh").code, Some(0));
    snapshot(&machine.path("home"), "~", &mut after);

    let really: BTreeSet<&str> = before
        .keys()
        .chain(after.keys())
        .filter(|path| before.get(*path) != after.get(*path))
        .map(|path| &**path)
        .collect();
    let paths = |list| {
        traced
            .list(list)
            .iter()
            .map(|entry| entry["path"].as_str().unwrap())
    };
    assert_eq!(paths("changes").collect::<BTreeSet<_>>(), really);
    // The events name temporary files too, which are neither there before nor after.
    let lasting = |path: &&str| before.contains_key(*path) || after.contains_key(*path);
    assert_eq!(
        paths("files").filter(lasting).collect::<BTreeSet<_>>(),
        really
    );
    assert_eq!(
        traced
            .matching("gaps", &json!({"kind": "unreadable"}))
            .len(),
        0
    );
    traced.find(
        "changes",
        json!({"path": "~/.bashrc", "added": "export PATH=\"$HOME/.tool/bin:$PATH\"\n"}),
    );
    traced.find(
        "changes",
        json!({"path": "~/.profile", "added": null, "removed_lines": 1}),
    );
}

#[test]
fn each_change_has_its_op_result_and_resolved_path() {
    let traced = trace(
        "cd; mkdir d; ln -s d link; : >link/../link/f; : >>d/f; mv d/f d/g; ln d/g d/h
         chmod 4755 d/g; sudo chown root d/g; rm d/h; rmdir d; : >/nowhere/f; : >/dev/null",
    );
    let events: Vec<String> = (traced.list("files").iter())
        .map(|file| {
            ["op", "path", "from", "result"]
                .map(|key| file[key].as_str().unwrap_or("-"))
                .join(" ")
        })
        .collect();
    let expected = [
        "mkdir ~/d - ok",
        "link ~/link ~/d ok",
        "create ~/d/f - ok",
        "write ~/d/f - ok",
        "rename ~/d/g ~/d/f ok",
        "link ~/d/h ~/d/g ok",
        "chmod ~/d/g - ok",
        "chown ~/d/g - ok",
        "delete ~/d/h - ok",
        "delete ~/d - ENOTEMPTY",
        "create /nowhere/f - ENOENT",
    ];
    assert_eq!(events, expected);
    traced.find("files", json!({"op": "chmod", "mode": 0o4755}));
}

#[test]
fn a_write_through_a_hard_link_shows_under_both_names() {
    let traced = trace("ln ~/.bashrc ~/other; echo line >>~/other");
    traced.find("files", json!({"path": "~/.bashrc", "op": "write"}));
    traced.find("changes", json!({"path": "~/.bashrc", "added": "line\n"}));
}

#[test]
fn a_return_trap_fires_only_for_its_own_function() {
    let traced = trace(
        "inner() { :; }
        outer() { trap 'echo cleaned' RETURN; inner; echo used; }
        outer; echo end",
    );
    assert_eq!(traced.output(), "used\ncleaned\nend");
}

#[test]
fn execs_have_argv_parent_line_and_result() {
    let traced = trace(
        "f() {\n  sh -c 'env true \"a b\"; :'\n}\nf\nenv missing\n~/.bashrc\nmkdir ~/x && cd \"$_\" && ls\n",
    );
    let shell = traced.find("execs", json!({"path": "/usr/bin/sh", "line": 2}));
    traced.find(
        "execs",
        json!({"argv": ["true", "a b"], "result": "ok", "parent": shell["pid"], "line": 2}),
    );
    assert_eq!(
        traced
            .matching(
                "execs",
                &json!({"argv": ["missing"], "result": "ENOENT", "line": 5})
            )
            .len(),
        1
    );
    traced.find("execs", json!({"path": "~/.bashrc", "result": "EACCES"}));
    traced.find(
        "execs",
        json!({"argv": ["ls"], "cwd": "~/x", "stdin": "script"}),
    );
}

#[test]
fn the_outcome_and_the_end_of_the_output_are_kept() {
    let traced = trace("seq 100000; echo last >&2; exit 3");
    assert_eq!(*traced.outcome(), json!({"kind": "exited", "code": 3}));
    assert!(traced.output().ends_with("100000\nlast") && traced.output().len() <= 8192);
    traced.find("gaps", json!({"kind": "failed"}));
    assert_eq!(
        *trace("kill -RTMIN $$").outcome(),
        json!({"kind": "signaled", "signal": 34})
    );
}

#[test]
fn a_server_is_seen_where_only_the_jail_would_refuse_its_address() {
    let serve =
        "python3 -c 'import socket, sys; socket.create_server((sys.argv[1], int(sys.argv[2])))'";
    let traced = trace(&format!(
        "sudo {serve} 0.0.0.0 80; {serve} $(hostname -I) 8080; {serve} 0.0.0.0 81"
    ));
    for (address, port, listening, result) in [
        ("0.0.0.0", 80, true, "ok"),
        ("192.168.1.20", 8080, true, "ok"),
        ("0.0.0.0", 81, false, "EACCES"),
    ] {
        let socket =
            json!({"address": address, "port": port, "listening": listening, "result": result});
        traced.find("listeners", socket);
    }
}

#[test]
fn the_interfaces_address_has_ports_of_its_own() {
    let traced = trace(
        "python3 -c 'import socket
held = [socket.create_server(it) for it in [
    (\"127.0.0.1\", 8080), (\"192.168.1.20\", 8080), (\"192.168.1.20\", 0)]]'",
    );
    assert_eq!(traced.outcome()["code"], 0, "{}", traced.output());
    let socket = json!({"address": "192.168.1.20", "listening": true});
    assert_eq!(traced.matching("listeners", &socket).len(), 2);
}

#[test]
fn a_command_that_a_program_cannot_find_is_a_gap() {
    let traced = trace("python3 -c 'import subprocess; subprocess.run([\"kiln\"])' 2>&- || true");
    crate::questions::assert_gap(&traced, "missing kiln");
}

#[test]
fn python_threads_and_their_sockets_are_traced() {
    let traced = trace(
        "#!/usr/bin/env python3
import os, socket, threading
server = socket.create_server(('0.0.0.0', 4444))
socket.create_connection(('127.0.0.1', 4444)).send(b'own')
print(server.accept()[0].recv(3).decode(), flush=True)
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.sendto(b'one', ('203.0.113.5', 9))
udp.sendmsg([b't', b'wo'], [], 0, ('203.0.113.6', 9))
os.dup2(socket.create_connection(('2001:db8::1', 7)).detach(), 0)
threading.Thread(target=os.execv, args=('/bin/echo', ['echo', 'from a thread'])).start()
",
    );
    assert_eq!(traced.output(), "own\nfrom a thread");
    traced.find(
        "listeners",
        json!({"address": "0.0.0.0", "port": 4444, "listening": true, "result": "ok"}),
    );
    traced.find(
        "connections",
        json!({"host": "203.0.113.5", "protocol": "udp", "body": "one"}),
    );
    traced.find(
        "connections",
        json!({"host": "203.0.113.6", "protocol": "udp", "body": "two"}),
    );
    traced.find("connections", json!({"host": "2001:db8::1", "port": 7}));
    traced.find(
        "execs",
        json!({"argv": ["echo", "from a thread"], "stdin": "socket"}),
    );
    assert_eq!(
        traced
            .matching("gaps", &json!({"kind": "unreadable"}))
            .len(),
        0
    );
}

#[test]
fn system_folders_need_sudo() {
    let traced = trace(
        r#"check() { [ -w /usr/local/bin ] && echo "$(id -u) may" || echo "$(id -u) may not"; }
        check; touch /usr/local/bin/a 2>&-
        sudo bash -c "$(declare -f check); check"; su -c 'id -un'; doas id -u; sudo -u nobody id -u
        sudo touch /usr/local/bin/b /usr/bin/c /usr/share/keyrings/d /opt/e /etc/f /var/lib/g
        sudo mkdir /opt/mine; sudo chown "$USER" /opt/mine; touch /opt/mine/h"#,
    );
    assert_eq!(traced.output(), "1000 may not\n0 may\nroot\n0\n65534");
    traced.find(
        "files",
        json!({"path": "/usr/local/bin/a", "result": "EACCES", "sudo": false}),
    );
    assert_eq!(
        traced
            .matching(
                "files",
                &json!({"op": "create", "result": "ok", "sudo": true})
            )
            .len(),
        6
    );
    traced.find(
        "files",
        json!({"path": "/opt/mine/h", "result": "ok", "sudo": false}),
    );
    traced.find("execs", json!({"argv": ["id", "-un"], "sudo": true}));
}

#[test]
fn the_hosts_programs_can_be_replaced_and_removed_in_the_jail() {
    let traced =
        trace("echo 'echo mine' | sudo tee /usr/bin/yes >/dev/null; sudo rm /usr/bin/tac; yes");
    assert_eq!(traced.output(), "mine");
    let changes: Vec<_> = traced
        .list("changes")
        .iter()
        .map(|change| (&change["path"], &change["kind"]))
        .collect();
    assert_eq!(
        json!(changes),
        json!([["/usr/bin/tac", "deleted"], ["/usr/bin/yes", "modified"]])
    );
}

#[test]
fn the_changes_in_a_system_folder_are_those_that_the_machine_would_have() {
    let traced = trace(
        "cd /usr/share; test -L perl5; echo $?; sudo chmod 700 perl5; sudo chown root /usr/bin/tac
        sudo chmod 755 /usr/bin/yes; touch /tmp/f; sudo mv /tmp/f perl5; readlink /usr/bin/sh",
    );
    let shell = std::fs::read_link("/usr/bin/sh").unwrap();
    assert_eq!(traced.output(), format!("1\n{}", shell.display()));
    let changes = traced.list("changes").iter().map(|it| &it["path"]);
    assert_eq!(
        json!(Vec::from_iter(changes)),
        json!(["/usr/share/perl5", "/usr/share/perl5/f"])
    );
    assert!(traced.list("gaps").is_empty(), "{:?}", traced.list("gaps"));
}

/// The tracer changes a register for this, so each processor's kernel test runs it too.
#[test]
fn a_system_file_is_no_link() {
    let traced = trace(
        "test -L /usr/bin/bash; echo $?; sudo cp -a /usr/bin/bash /tmp; test -L /tmp/bash; echo $?
        /tmp/bash -c 'echo runs'",
    );
    assert_eq!(traced.output(), "1\n1\nruns");
}

#[test]
fn a_folder_that_root_gave_to_an_account_is_that_accounts_alone() {
    let traced = trace(
        "sudo install -d -o daemon /opt/w; [ -w /opt/w ]; echo $?; sudo -u daemon touch /opt/w/a; echo $?",
    );
    assert_eq!(traced.output(), "1\n0");
}

#[test]
fn a_script_that_exports_all_exports_nothing_of_the_jails() {
    assert_eq!(
        trace("set -a; A=1; env | grep -e ^A= -e ^_l").output(),
        "A=1"
    );
}

#[test]
fn questions_are_answered_and_recorded() {
    let traced = trace(
        r#"read -rp 'Go on? [y/N] ' a </dev/tty; read -rp 'Folder [/opt]: ' b </dev/tty
        read -rn1 -p 'Sure (y/n)?' c </dev/tty; read -rt 20 -p 'Accept? (yes/no) ' d </dev/tty
        echo "=$a,$b,$c,$d""#,
    );
    assert!(
        traced.output().ends_with("=y,,y,yes"),
        "{}",
        traced.output()
    );
    traced.find(
        "questions",
        json!({"prompt": "Go on? [y/N]", "answer": "y"}),
    );
    assert_eq!(traced.list("questions").len(), 4);
}

#[test]
fn root_can_install_into_the_hosts_folders_and_over_read_only_files() {
    let traced = trace(
        "set -e; echo a >f; tar -cf f.tar f
        sudo mkdir -p /usr/share/doc/tool/html; sudo cp f /usr/share/misc/
        sudo install -D -o root -g root f /usr/share/zsh/site-functions/_tool
        sudo tar -C /usr/share/doc -xf f.tar
        sudo install -m 440 f /etc/tool; echo b | sudo tee -a /etc/tool",
    );
    assert_eq!(
        *traced.outcome(),
        json!({"kind": "exited", "code": 0}),
        "{}",
        traced.output()
    );
    traced.find("changes", json!({"path": "/usr/share/misc/f"}));
    traced.find(
        "changes",
        json!({"path": "/etc/tool", "mode": 0o440, "added": "a\nb\n"}),
    );
    assert_eq!(
        traced
            .matching("gaps", &json!({"kind": "unreadable"}))
            .len(),
        0
    );
}

#[test]
fn an_interpreters_watched_reads_are_seen() {
    let traced = trace(
        r#"python3 -c 'print(len(open("/proc/self/status").read()) > 0)'; perl -e 'open F, "/etc/sudoers"'"#,
    );
    assert_eq!(traced.output(), "True");
    traced.find("reads", json!({"path": "/proc/self/status", "line": 1}));
    traced.find("reads", json!({"path": "/etc/sudoers"}));
}

#[test]
fn added_lines_cannot_pass_for_data_or_for_a_stand_in() {
    let traced = trace(
        r"printf '#\0\nhidden\n' >~/.bashrc; echo 'hidden # /.lgtmit/stand-in/x' >~/.bash_login",
    );
    for path in ["~/.bashrc", "~/.bash_login"] {
        let change = traced.find("changes", json!({"path": path, "stand_in": false}));
        assert!(change["added"].as_str().unwrap().contains("hidden"));
    }
}

#[test]
fn the_script_has_its_own_process_group_and_keeps_the_core_limit() {
    let traced = trace(
        "trap '' TERM; kill -- -$(ps -o pgid= $$ | tr -d ' '); ulimit -c 0; grep core /proc/self/limits",
    );
    assert_eq!(traced.list("refused").len(), 0);
    assert_eq!(traced.output().split_whitespace().nth(4), Some("1"));
}

#[test]
fn set_x_prints_the_scripts_commands_alone() {
    let traced = Machine::new().traced("set -x\n/bin/true\necho hi >&2\n", &[]);
    let lines: Vec<_> = traced.output().lines().collect();
    assert_eq!(lines, ["+ /bin/true", "+ echo hi", "hi"]);
    traced.find("execs", json!({"path": "/bin/true", "line": 2}));
}

#[test]
fn a_run_of_creates_follows_each_change_to_their_folder() {
    let script = "
        cd; mkdir a b c; cd a; : >1; : >2; : >3
        cd ../b; : >4; : >5; chmod 555 .; : >closed
        cd; : >a/6; : >a/7; mv a old; ln -s c a; : >a/8; : >a/9
        ln -s ../old/1 c/link; : >c/10; echo x >c/link; set -C; : >c/10; mkdir c/10
    ";
    let traced = Machine::new().traced(script, &[]);
    for (path, op, result) in [
        ("~/a/3", "create", "ok"),
        ("~/b/4", "create", "ok"),
        ("~/b/closed", "create", "EACCES"),
        ("~/c/8", "create", "ok"),
        ("~/old/1", "write", "ok"),
    ] {
        traced.find("files", json!({"path": path, "op": op, "result": result}));
    }
    assert_eq!(
        traced.matching("files", &json!({"path": "~/c/10"})).len(),
        1
    );
    assert!(
        traced
            .matching("gaps", &json!({"kind": "unreadable"}))
            .is_empty()
    );
}

#[test]
fn a_byte_and_the_characters_that_spell_it_are_two_paths() {
    let script = r#"cd; echo one >$'\xff'; echo two >'\xff'; ln -s '~/x' link
        echo >/etc/cron.d/$'\xff'; echo >/etc/cron.d/'\xff'"#;
    let machine = Machine::new();
    let traced = machine.traced(script, &[]);
    for (path, text) in [(r"~/\xff", "one\n"), (r"~/\x5cxff", "two\n")] {
        traced.find("files", json!({"path": path, "op": "create", "count": 1}));
        traced.find("changes", json!({"path": path, "added": text}));
    }
    traced.find("changes", json!({"path": "~/link", "target": r"\x7e/x"}));
    let ran = machine.shell("lgtmit --trace-only --shell bash --file install.sh");
    for path in [r"~/\xff", r"~/\x5cxff", r"cron.d/\xff", r"cron.d/\x5cxff"] {
        assert!(ran.text().contains(path), "{path} in {}", ran.text());
    }
}

#[test]
fn lines_outlast_a_long_loop_which_ends_the_trap_that_told_them() {
    let script = "set -eu; f() {\n  touch ~/a\n}\nfor ((n = 0; n < 2000; n++)); do : kept; [ $_ = kept ]; done
        f\n: >~/b\nbash -c '\n\n\n\n: >~/c'\ntrap -p DEBUG";
    let traced = trace(script);
    assert_eq!(
        (traced.output(), &traced.outcome()["code"]),
        ("", &json!(0))
    );
    for (path, line) in [("~/a", 2), ("~/b", 6), ("~/c", 7)] {
        traced.find("files", json!({"path": path, "line": line}));
    }
}

#[test]
fn a_script_that_counts_the_processors_finds_up_to_sixteen() {
    let script = "for n in 1 2 3; do touch ~/$n; done; nproc";
    let plain: u32 = Machine::new().shell("nproc").text().trim().parse().unwrap();
    assert_eq!(trace(script).output().trim().parse(), Ok(plain.min(16)));
}
