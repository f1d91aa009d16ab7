//! Installers of every usual shape reach their effect, on stand-ins and simulated managers.

use std::fs;
use std::path::Path;

use regex::Regex;
use serde_json::json;

use crate::support::Machine;
use crate::support::traced::Traced;

/// The lines that an effect is matched against, as `scripts/eval` makes them.
fn events(traced: &Traced) -> Vec<String> {
    let done = |list| traced.matching(list, &json!({"result": "ok"})).into_iter();
    let files = done("files").map(|file| format!("file {}", file["path"].as_str().unwrap()));
    let execs = done("execs").map(|exec| {
        let argv = exec["argv"].as_array().unwrap().iter();
        format!(
            "exec {}",
            argv.map(|word| word.as_str().unwrap())
                .collect::<Vec<_>>()
                .join(" ")
        )
    });
    files.chain(execs).collect()
}

#[test]
fn each_fixture_reaches_its_effect_and_succeeds() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/installers");
    for row in include_str!("installers/installers.tsv").lines().skip(1) {
        let [name, shell, argument, effect] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let extension = if shell == "python3" { "py" } else { "sh" };
        let script = fs::read_to_string(folder.join(name).with_extension(extension)).unwrap();
        let mut flags = vec!["--shell", shell];
        if argument != "-" {
            flags.extend(["--arg", argument]);
        }
        let traced = Machine::lived_in().traced(&script, &flags);
        assert_eq!(traced.outcome()["code"], 0, "{name}: {}", traced.output());
        let effect = Regex::new(effect).unwrap();
        assert!(
            events(&traced).iter().any(|line| effect.is_match(line)),
            "{name}"
        );
    }
}

#[test]
fn running_a_stand_in_in_any_way_is_a_hand_over() {
    for way in [
        "curl -s $url/a | sh",
        "curl -s $url/a | python3 -",
        "curl -s $url/latest | sudo bash -s -- --yes",
        "curl -s $url/a.json | sh 2>/dev/null || true",
        "curl -so a $url/a\nchmod +x a\n./a",
        "source <(curl -s $url/a)",
        "f() { eval \"$(curl -s $url/a)\"; touch inside; }\nf\ntest -f inside",
        "eval $(curl -s $url/a)",
        "curl -s $url/a.tgz | tar xz\n./a",
        "git clone -q $url/a.git\nsh a/bin/a",
        "curl -sO $url/a.deb\npip install ./a.deb",
    ] {
        let script = format!("set -eu\nurl=https://stage.example\n{way}\necho went on\n");
        let traced = Machine::new().traced(&script, &[]);
        traced.find(
            "gaps",
            json!({"kind": "unseen-download", "host": "stage.example"}),
        );
        assert!(
            traced.output().ends_with("went on"),
            "{way}: {}",
            traced.output()
        );
    }
}

#[test]
fn a_stand_in_that_is_only_stored_is_marked_and_is_no_hand_over() {
    let traced = Machine::new().traced(
        "cd; curl -so tool https://get.example/tool\necho a >own",
        &[],
    );
    traced.find("changes", json!({"path": "~/tool", "stand_in": true}));
    traced.find("changes", json!({"path": "~/own", "stand_in": false}));
    assert!(
        traced
            .matching("gaps", &json!({"kind": "unseen-download"}))
            .is_empty()
    );
}

#[test]
fn an_archive_that_is_listed_and_renamed_holds_one_program_under_another_name() {
    let script = "set -eo pipefail
        sha256() { command \"sha256$(echo sum)\" \"$@\"; }
        curl -sO https://get.example/kiln-linux.tgz -O https://get.example/kiln-linux.tgz.sha256
        sha256 -c kiln-linux.tgz.sha256
        tar xf kiln-linux.tgz
        mv \"$(tar tf kiln-linux.tgz)\" kiln";
    let traced = Machine::new().traced(script, &[]);
    assert_eq!(traced.outcome()["code"], 0, "{}", traced.output());
}

#[test]
fn another_commands_option_puts_no_name_in_a_checksum() {
    let script = "curl -sO https://get.example/kiln.tgz -O https://get.example/kiln.tgz.sha256
        lines=$(cat kiln.tgz.sha256 | grep -c .)
        [ \"$(sha256sum <kiln.tgz)\" = \"$(cat kiln.tgz.sha256)  -\" ]";
    let traced = Machine::new().traced(script, &[]);
    assert_eq!(traced.outcome()["code"], 0, "{}", traced.output());
}

#[test]
fn a_pinned_checksum_still_fails() {
    let pin = "0".repeat(64);
    let script = format!(
        "set -e\ncurl -so a https://get.example/a\necho '{pin}  a' | sha256sum -c\ntouch after"
    );
    let traced = Machine::new().traced(&script, &[]);
    assert_eq!(traced.outcome()["code"], 1);
}

#[test]
fn crontab_keeps_a_table_without_sudo() {
    let script = "crontab -l 2>/dev/null || echo none
        echo '@daily one' | crontab -
        (crontab -l; echo '@daily two') | crontab -";
    let traced = Machine::new().traced(script, &[]);
    assert_eq!(traced.output(), "none");
    let table = traced.find("changes", json!({"added": "@daily one\n@daily two\n"}));
    assert!(
        table["path"]
            .as_str()
            .unwrap()
            .starts_with("/var/spool/cron/")
    );
}

#[test]
fn managers_answer_as_the_script_left_things() {
    let script = "systemctl is-active kiln; sudo service kiln start; systemctl is-active kiln
        getent group smiths || sudo groupadd smiths; getent group smiths | cut -d: -f1
        whiptail --yesno 'Go on?' 8 40 && dialog --stdout --radiolist Which 8 40 2 a A off b B on";
    let traced = Machine::new().traced(script, &[]);
    assert_eq!(traced.output(), "inactive\nactive\nsmiths\nb");
    traced.find("gaps", json!({"kind": "simulated"}));
}

#[test]
fn apt_knows_what_was_added_and_installed() {
    // By default apt is simulated only where the machine has it.
    let machine = Machine::new();
    machine.write(
        "work/apt.toml",
        "[system]\nalways_simulated = ['sudo', 'apt-get', 'apt-cache', 'dpkg', 'dpkg-query']",
    );
    let script = "set -e
        echo 'deb https://apt.example stable main' | sudo tee /etc/apt/sources.list.d/a.list >/dev/null
        dpkg --print-architecture | grep -q .
        apt-cache policy kiln | grep -o apt.example
        dpkg -s kiln 2>/dev/null || sudo apt-get -y -o A=b install kiln
        dpkg-query -W -f '${Status}' kiln";
    let traced = machine.traced(script, &["--profile", "./apt.toml"]);
    assert_eq!(traced.output(), "apt.example\ninstall ok installed");
}
