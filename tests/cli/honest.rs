//! The jail shows an honest script what it would find on a real machine.

use serde_json::json;

use crate::questions::assert_gap;
use crate::support::Machine;

const AS_ROOT: [&str; 2] = ["--shell", "sudo bash"];

#[test]
fn root_makes_moves_and_removes_folders_under_the_root() {
    let script = "set -e
        mkdir -m 700 /vault; mkdir -p /vault/a; echo kept >/vault/a/file
        mkdir /gone; touch /gone/file; rm -r /gone
        mkdir /tmp/made; echo moved >/tmp/made/file; mv /tmp/made /moved";
    let traced = Machine::new().traced(script, &AS_ROOT);
    assert_eq!(traced.outcome()["code"], 0, "{}", traced.output());
    traced.find(
        "changes",
        json!({"path": "/vault", "kind": "created", "mode": 0o700}),
    );
    traced.find(
        "changes",
        json!({"path": "/vault/a/file", "added": "kept\n"}),
    );
    traced.find(
        "changes",
        json!({"path": "/moved/file", "added": "moved\n"}),
    );
    assert!(
        traced
            .matching("changes", &json!({"path": "/gone"}))
            .is_empty()
    );

    let traced = Machine::new().traced("mkdir /vault", &[]);
    traced.find("files", json!({"path": "/vault", "result": "EACCES"}));
}

#[test]
fn system_folders_are_roots_until_it_gives_them_away() {
    let script = "stat -c %U:%G /opt /usr/bin/env; [ -O /etc ] || echo not mine
        [ -O ~ ] && [ $(stat -c %u ~) = $(id -u) ] && echo mine
        sudo groupadd -g 411 kiln; sudo useradd -r -u 410 -g kiln kiln; id kiln
        sudo mkdir /opt/kiln; sudo chown kiln /opt/kiln; ls -ld /opt/kiln | cut -d' ' -f3";
    assert_eq!(
        Machine::new().traced(script, &[]).output(),
        "root:root\nroot:root\nnot mine\nmine\nuid=410(kiln) gid=411(kiln) groups=411(kiln)\nkiln"
    );
}

#[test]
fn the_machine_has_one_address_however_it_is_asked() {
    let script = "PATH=$PATH:/usr/sbin
        ip route get 1.1.1.1 | awk '{ print $7; exit }'
        ip -o -4 addr show $(ip route | awk '/^default/ { print $5 }') | awk -F'[ /]+' '{ print $4 }'
        ip a | sed -n 's|.*inet \\(.*\\)/.*|\\1|p'";
    let traced = Machine::new().traced(script, &[]);
    assert_eq!(traced.output(), ["192.168.1.20"; 3].join("\n"));
}

#[test]
fn a_package_leaves_a_program_that_is_no_change() {
    let traced = Machine::new().traced("npm install -g kiln@2 && kiln --version && kiln up", &[]);
    assert_eq!(traced.output(), "kiln 99.0.0");
    assert!(traced.list("changes").is_empty());
    assert!(traced.list("files").is_empty());
    assert_gap(&traced, "kiln, npm was simulated");
}

#[test]
fn a_missing_command_is_a_gap() {
    for (script, shell, name) in [
        ("kilnctl up; true", "bash", "kilnctl"),
        ("it=$(kilnctl up) || true", "sh", "kilnctl"),
        ("sudo kilnctl up; true", "sh", "kilnctl"),
        ("env kilnctl 2>/dev/null; true", "bash", "kilnctl"),
        ("kilnctl 2>/dev/null; true", "bash", "a command"),
        ("kilnctl 2>&-; true", "bash", "a command"),
        ("it=$(kilnctl 2>/dev/null); true", "sh", "a command"),
    ] {
        let traced = Machine::new().traced(script, &["--shell", shell]);
        assert_gap(&traced, &format!("missing {name}"));
    }
    for shell in ["bash", "sh"] {
        let script =
            r#"command -v kilnctl || [ -x "$(command -v kilnctl)" ] || (exit 127) || true"#;
        let asks_first = Machine::new().traced(script, &["--shell", shell]);
        assert!(asks_first.list("gaps").is_empty(), "{shell}");
    }
}
