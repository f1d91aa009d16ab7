//! An upgrade of an install that the user has changed.

use super::*;
use crate::support::assert_says;

fn installed(script: &str, edits: &str) -> Machine {
    let machine = Machine::with_home("");
    machine.try_install(script, "").ended(0);
    machine.shell(&format!("cd ~/.widget; {edits}")).ended(0);
    machine
}

fn carrying(number: u32) -> String {
    format!(
        "mkdir -p ~/.widget/etc; cd ~/.widget; [ -f etc/env ] || echo PORT=80 >etc/env
        . etc/env; [ ! -f etc/more ] || . etc/more; echo {number} $PORT >start"
    )
}

#[test]
fn a_changed_file_that_the_script_ran_without_is_named() {
    let machine = installed(&carrying(1), "echo PORT=9 >etc/env");
    let said = machine.upgrade(&carrying(2), "");
    assert_says(&said, &["~/.widget/etc/env: the script ran without it"]);
    assert_eq!(machine.read("home/.widget/etc/env"), "PORT=9\n");
    machine.upgrade(&carrying(2), "--reveal ~/.widget/etc/env");
    assert_eq!(machine.read("home/.widget/start"), "2 9\n");
    let said = machine.upgrade("echo PORT=1 >~/.widget/etc/env", "--force");
    assert!(!said.contains("Left out"), "{said}");
}

#[test]
fn a_revealed_file_that_is_moved_is_not_missing() {
    let machine = installed(&carrying(1), "echo PORT=9 >etc/env");
    machine.upgrade("cd ~/.widget/etc; mv env env.sh", "--reveal ~/.widget");
    assert_eq!(machine.read("home/.widget/etc/env.sh"), "PORT=9\n");
    machine.lgtmit(&["verify"]).ended(0);
}

#[test]
fn a_file_that_the_user_locked_makes_no_script_start_anew() {
    let script = |number| {
        format!(
            "set -e; mkdir -p ~/.widget; cd ~/.widget; [ -f id ] || echo {number} >id; echo {number} >a"
        )
    };
    let machine = installed(&script(1), "chmod 400 a id");
    machine.upgrade(&script(2), "");
    let left = machine.shell("cd ~/.widget; stat -c %a a id; cat a id");
    assert_eq!(left.text(), "600\n400\n2\n1\n");
}

#[test]
fn a_changed_or_added_file_can_be_revealed_and_stays_the_users() {
    for (file, revealed) in [
        ("etc/env", "etc/env"),
        ("etc/env", ""),
        ("etc/more", "etc/more"),
        ("etc/more", "etc"),
    ] {
        let machine = installed(&carrying(1), &format!("echo PORT=9 >{file}"));
        let (before, reveal) = (machine.home(), format!("--reveal ~/.widget/{revealed}"));
        let said = machine.upgrade(&carrying(2), &reveal);
        assert_eq!(machine.read("home/.widget/start"), "2 9\n", "{said}");
        assert!(!said.contains("Left out"), "{said}");
        machine.rollback().ended(0);
        assert_eq!(machine.home(), before);

        machine.upgrade(&format!("{}; echo A=1 >>{file}", carrying(2)), &reveal);
        assert_eq!(
            machine.read(&format!("home/.widget/{file}")),
            "PORT=9\nA=1\n"
        );
        machine.uninstall("");
        let left = machine.shell("cd ~/.widget; grep -r ''").text();
        assert_eq!(left, format!("{file}:PORT=9\n"));
    }
}

#[test]
fn to_reveal_an_unchanged_file_does_nothing_and_a_missing_one_is_an_error() {
    let machine = installed(&carrying(1), ":");
    machine.upgrade(&carrying(2), "--reveal ~/.widget/etc/env");
    assert_eq!(machine.read("home/.widget/start"), "2 80\n");
    let ran = machine.shell("lgtmit upgrade --yes widget --reveal ~/.widget/nothing");
    assert_says(&ran.ended(2).stderr, &["it does not exist"]);
}

#[test]
fn a_mode_that_the_user_set_fares_as_in_a_real_run() {
    let first = "mkdir ~/.widget; cd ~/.widget; echo 1 | tee a b; chmod 644 a b";
    for second in ["echo 2 >>a", "echo 2 >a", "rm a; echo 2 >a", "echo 2 >b"] {
        let (machine, real) = (installed(first, "chmod 600 a"), Machine::with_home(""));
        let before = machine.home();
        let said = machine.upgrade(&format!("cd ~/.widget; {second}"), "");
        assert_eq!(
            said.contains("~/.widget/a"),
            second.contains(">a"),
            "{said}"
        );
        (real.shell(&format!("{first}; chmod 600 a; {second}"))).ended(0);
        assert_eq!(machine.home(), real.home(), "{second}");
        machine.rollback().ended(0);
        assert_eq!(machine.home(), before);
    }
}

#[test]
fn data_that_a_move_of_its_folder_leaves_behind_is_named() {
    let machine = installed(
        "mkdir -p ~/.widget/data/a",
        "echo mine | tee data/db data/a/db",
    );
    let said = machine.upgrade("mv ~/.widget/data ~/.data", "");
    assert_says(
        &said,
        &["~/.widget/data: the new version lacks this folder"],
    );
    assert!(!said.contains("data/a:"), "{said}");
    assert_eq!(machine.read("home/.widget/data/db"), "mine\n");
}

#[test]
fn a_script_that_finds_itself_installed_is_not_run_anew_for_a_revealed_file() {
    for status in [0, 1] {
        let script = &format!(
            "[ ! -e ~/.widget/a ] || exit {status}; rm -rf ~/.widget; mkdir ~/.widget; cd ~/.widget; echo 1 | tee a conf"
        );
        let machine = installed(script, "echo mine | tee conf data");
        let said = machine.upgrade(script, "--reveal ~/.widget");
        assert_says(&said, &["up to date"]);
        assert_eq!(machine.read("home/.widget/conf"), "mine\n");
        assert_eq!(machine.read("home/.widget/data"), "mine\n");
    }
}
