//! Paths that cannot be looked at.

use serde_json::json;

use crate::support::Machine;

#[test]
fn a_path_that_cannot_be_shown_is_a_gap_and_the_rest_is_shown() {
    let machine = Machine::new();
    machine.write("home/locked/file", "text");
    machine.write("home/plain", "text");
    machine.link("home/.zshrc", "round");
    machine.link("home/round", ".zshrc");
    machine.chmod("home/locked", 0);
    let run = machine.traced_after(
        "mkfifo ~/pipe;",
        "cat ~/pipe ~/round ~/locked/file 2>&-; test -f ~/plain",
    );
    machine.chmod("home/locked", 0o700);
    assert_eq!(run.outcome(), &json!({"kind": "exited", "code": 0}));
    for gap in [
        "~/pipe: it is a FIFO",
        "~/.zshrc (and 1 more): its links form a loop",
        "~/locked/file: it is unreadable",
    ] {
        assert!(run.has_gap(gap), "{gap}: {:?}", run.list("gaps"));
    }
}

#[test]
fn a_file_may_stand_where_the_jail_would_make_a_folder() {
    let machine = Machine::new();
    machine.write("home/.config", "text");
    machine.write("home/.bashrc/entry", "text");
    machine.link("home/.cache", "/usr/lib");
    machine.link("home/.local", "/proc/self");
    machine.link("home/.ssh", "/nowhere");
    let script = "test -f ~/.config -a -d ~/.bashrc -a -L ~/.cache -a -f ~/.ssh/id_rsa && echo so";
    assert_eq!(machine.traced(script, &[]).output(), "so");
}
