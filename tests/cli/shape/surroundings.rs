//! The working folder, the variables and the programs that a script starts with.

use serde_json::json;

use crate::support::Machine;
use crate::support::traced::Traced;

#[test]
fn the_script_starts_in_the_working_folder_with_the_users_path_umask_and_shell() {
    let machine = Machine::new();
    let file = machine.write("home/site/bin/deploy", "text");
    machine.link("home/here", "site");
    let run = machine.traced_after(
        "cd ~/here; umask 027; SHELL=/bin/zsh PATH=$PATH:/opt/more",
        "echo ${PWD#~/} ${PATH##*:} $(umask); getent passwd $USER | cut -d: -f7; rm -r bin",
    );
    assert_eq!(run.output(), "here /opt/more 0027\n/bin/zsh");
    run.find("changes", json!({"path": "~/site/bin", "kind": "deleted"}));
    assert!(file.exists());
}

#[test]
fn the_working_folder_may_be_anywhere() {
    let machine = Machine::new();
    for (folder, expected) in [("/", "/"), ("/usr/share", "/usr/share"), ("/proc", "home")] {
        let run = machine.traced_after(&format!("cd {folder};"), "pwd");
        assert!(run.output().ends_with(expected), "{}", run.output());
        assert_eq!(run.has_gap("working folder"), folder == "/proc");
    }
    let odd = "d=$'caf\\xe9'; mkdir $d; cd $d; ln -s $'\\xff' link;";
    let run = machine.traced_after(odd, "pwd | tail -c 2 | od -An -tx1");
    assert_eq!(run.output(), "e9 0a");
}

#[test]
fn a_variable_comes_in_by_value_as_a_dummy_or_not_at_all() {
    let machine = Machine::new();
    machine.write("home/tools/deploy", "text");
    let run = machine.traced_after(
        "INSTALL_DIR=~/tools VERSION=v1.2.3 CLIENT=initech DB_PASSWORD=8642 UNREAD=1",
        "rm -r ${INSTALL_DIR:-~/.w}; echo $VERSION ${#CLIENT} $CLIENT $DB_PASSWORD; env | grep -c ^UNR",
    );
    assert_eq!(run.output(), "v1.2.3 7 decafde 7305\n0");
    run.find("changes", json!({"path": "~/tools", "kind": "deleted"}));
    assert!(run.has_gap("CLIENT, DB_PASSWORD"));
    assert_eq!(
        run.0["invocation"]["machine"]["variables"],
        json!(["CLIENT", "DB_PASSWORD", "INSTALL_DIR", "VERSION"])
    );
}

#[test]
fn a_program_of_the_users_is_a_placeholder_that_hides_none_of_the_systems() {
    let machine = Machine::new();
    for name in ["widget", "unnamed", "tr"] {
        machine.install(name, "#!/bin/sh\necho private\n");
    }
    let script = "command -v widget >/dev/null && widget && echo a | tr a b
        command -v $(date +unnamed) || echo absent";
    let run = machine.traced(script, &[]);
    assert_eq!(run.output(), "b\nabsent");
    assert!(run.has_gap("bin/widget: a placeholder ran"));
}

#[test]
fn usr_local_has_its_programs_and_not_its_settings() {
    let machine = Machine::new();
    for (file, text) in [
        ("lib/tool/main", "#!/bin/sh\necho ran\n"),
        ("bin/old", "#!/bin/sh\n"),
        ("bin/gone", "#!/bin/sh\n"),
        ("bin/npm", "#!/bin/sh\necho private\n"),
        ("etc/tool.conf", "private"),
        ("share/tool/data", "private"),
    ] {
        machine.write(&format!("local/{file}"), text);
        machine.chmod(&format!("local/{file}"), 0o755);
    }
    machine.link("local/bin/tool", "../lib/tool/main");
    machine.write(
        "work/s.sh",
        "tool; npm install -g x >/dev/null
        grep -rs private /usr/local/etc /usr/local/share /.host/usr/local/{etc,share}
        rm /usr/local/bin/gone 2>&- || sudo rm /usr/local/bin/gone
        sudo cp /bin/true /usr/local/bin/old",
    );
    let ran = machine.shell_with_mounts(
        "mount -t proc proc /proc && mount --bind -o ro ../local /usr/local",
        "PATH=/usr/local/bin:$PATH lgtmit --trace-only --format json --file s.sh",
    );
    let run = Traced(ran.json());
    assert_eq!(run.output(), "ran");
    run.find(
        "files",
        json!({"path": "/usr/local/bin/gone", "result": "EACCES"}),
    );
    run.find(
        "changes",
        json!({"path": "/usr/local/bin/gone", "kind": "deleted"}),
    );
    run.find(
        "changes",
        json!({"path": "/usr/local/bin/old", "kind": "modified"}),
    );
}
