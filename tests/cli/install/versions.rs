//! `upgrade`, `rollback`, `verify` and `info`.

use super::*;
use crate::support::assert_says;
use crate::support::site::{Site, ok};

fn version(number: u32) -> String {
    format!(
        "mkdir -p ~/.widget/bin; rm -f ~/.widget/only-*; cd ~/.widget
        echo {number} >bin/widget; echo {number} >only-{number}; echo same >same; echo {number} >settings
        grep -q widget ~/.bashrc || echo 'PATH=~/.widget/bin:$PATH' >>~/.bashrc\n"
    )
}

impl Machine {
    #[track_caller]
    pub(super) fn upgrade(&self, script: &str, options: &str) -> String {
        self.write("work/install.sh", script);
        let line = format!("cd /; lgtmit upgrade --yes widget {options}");
        self.shell(&line).ended(0).stderr
    }

    pub(super) fn rollback(&self) -> Ran {
        self.lgtmit(&["rollback", "--yes", "widget"])
    }
}

#[test]
fn an_upgrade_leaves_what_a_new_install_leaves_and_goes_back_step_by_step() {
    // Over the old files; refusing them with an error, or with none; and clearing them away.
    for start in [
        "",
        "[ ! -d ~/.widget ] || exit 1\n",
        "[ ! -d ~/.widget ] || exit 0\n",
        "rm -rf ~/.widget\n",
    ] {
        let script = |number| start.to_owned() + &version(number);
        let (machine, fresh) = (Machine::with_home(""), Machine::with_home(""));
        let before = machine.home();
        machine.try_install(&script(1), "").ended(0);
        let first = machine.home();
        let said = machine.upgrade(&script(2), "");
        fresh.try_install(&script(2), "").ended(0);
        assert_eq!(machine.home(), fresh.home(), "{said}");
        assert_eq!(machine.installed(), ["widget"]);
        machine.lgtmit(&["verify"]).ended(0);

        machine.rollback().ended(0);
        assert_eq!(machine.home(), first);
        assert_says(&machine.rollback().ended(2).stderr, &["no earlier version"]);
        machine.upgrade(&script(3), "");
        let said = machine.uninstall("");
        assert_eq!(
            (machine.home(), machine.installed()),
            (before, vec![]),
            "{said}"
        );
    }
}

#[test]
fn an_upgrade_may_remake_a_folder_of_the_users_that_holds_the_installs_files() {
    let machine = Machine::with_home("mkdir .widget; echo mine >.widget/cache");
    let before = machine.home();
    let script = "cd ~/.widget; mkdir lib; echo 1 | tee a b lib/c";
    machine.try_install(script, "").ended(0);
    let first = machine.home();
    let script = "rm -rf ~/.widget; mkdir -p ~/.widget/lib; cd ~/.widget; echo 2 | tee a d";
    machine.upgrade(script, "--allow destruction");
    let left = machine.shell("cd ~/.widget; ls . lib; cat a").text();
    assert_eq!(left, ".:\na\nd\nlib\n\nlib:\n2\n");
    machine.lgtmit(&["verify"]).ended(0);

    machine.rollback().ended(0);
    assert_eq!(machine.home(), first);
    machine.upgrade(script, "--allow destruction");
    machine.uninstall("");
    assert_eq!((machine.home(), machine.installed()), (before, vec![]));
}

#[test]
fn an_upgrade_finds_the_installs_hard_links_whole() {
    let first = "mkdir ~/.widget; cd ~/.widget; echo 1 >a; ln a b; ln a c";
    for second in [
        "echo 2 >>b",
        "chmod 600 c",
        "rm a; echo 2 >a",
        "rm a",
        "touch d",
    ] {
        let (machine, real) = (Machine::with_home(""), Machine::with_home(""));
        let before = machine.home();
        machine.try_install(first, "").ended(0);
        let installed = machine.home();
        machine.upgrade(&format!("cd ~/.widget; {second}"), "");
        real.shell(&format!("{first}; {second}")).ended(0);
        machine.lgtmit(&["verify"]).ended(0);
        let ask = |it: &Machine| it.shell("cd ~/.widget; stat -c '%n %a' *; cat *").text();
        assert_eq!(ask(&machine), ask(&real), "{second}");
        machine.rollback().ended(0);
        assert_eq!(machine.home(), installed, "{second}");
        machine.uninstall("");
        assert_eq!(machine.home(), before);
    }
}

#[test]
fn nothing_is_done_where_nothing_changed() {
    let (machine, script) = (Machine::with_home(""), version(1) + "date +%N >stamp");
    machine.try_install(&script, "").ended(0);
    let installed = machine.home();
    assert_says(&machine.upgrade(&script, ""), &["up to date"]);
    assert_says(
        &machine.upgrade(&(version(1) + "# a remark"), ""),
        &["up to date"],
    );
    assert_eq!(machine.home(), installed);
}

#[test]
fn the_users_edits_outlast_an_upgrade() {
    let machine = Machine::with_home("");
    machine.try_install(&version(1), "").ended(0);
    let edits = "cd; echo mine >.widget/settings; echo notes >.widget/notes; echo later >>.bashrc";
    machine.shell(edits).ended(0);
    let script = "rm -rf ~/.widget\n".to_owned() + &version(2);
    assert_says(
        &machine.upgrade(&script, ""),
        &["Left out", "~/.widget/settings"],
    );
    let read = |name: &str| machine.read(&format!("home/.widget/{name}"));
    assert_eq!(
        ["bin/widget", "settings", "notes"].map(read),
        ["2\n", "mine\n", "notes\n"]
    );

    machine.upgrade(&script, "--force");
    assert_eq!(read("settings"), "2\n");
    machine.uninstall("");
    assert_eq!(["settings", "notes"].map(read), ["mine\n", "notes\n"]);
    assert_eq!(machine.read("home/.bashrc"), "# mine\nlater\n");
}

#[test]
fn three_earlier_versions_are_kept_and_the_users_original_always() {
    let machine = Machine::with_home("mkdir -p .local/bin; echo mine >.local/bin/widget");
    let script = |number| format!("echo version{number} >~/.local/bin/widget");
    machine.try_install(&script(0), "").ended(0);
    (1..=5).for_each(|number| drop(machine.upgrade(&script(number), "")));
    let kept = "cd ~/.local/state/lgtmit/installs; cat receipts/*/kept/* | sort | xargs";
    assert_eq!(
        machine.shell(kept).text(),
        "mine version2 version3 version4\n"
    );
    (0..3).for_each(|_| drop(machine.rollback().ended(0)));
    machine.rollback().ended(2);
    assert_eq!(machine.read("home/.local/bin/widget"), "version2\n");
    machine.uninstall("");
    assert_eq!(machine.read("home/.local/bin/widget"), "mine\n");
}

#[test]
fn an_upgrade_says_what_is_new_and_is_judged_anew() {
    let (machine, site) = (Machine::with_home(""), Site::start(|_| ok("data")));
    machine.try_install(&version(1), "").ended(0);
    let more = format!("curl -s {}/data >~/.widgetrc", site.url);
    let said = machine.upgrade(&(version(2) + &more), "");
    assert_says(&said, &["New", "contacts 127.0.0.1", "make ~/.widgetrc"]);

    let before = machine.home();
    machine.write(
        "work/install.sh",
        version(3) + "echo key >>~/.ssh/authorized_keys",
    );
    machine.lgtmit(&["upgrade", "--yes", "widget"]).ended(1);
    assert_eq!(machine.home(), before);
}

#[test]
fn all_goes_on_after_a_failure_and_no_receipt_keeps_a_secret() {
    let machine = Machine::with_home("");
    machine.write("work/a.sh", "touch ~/a");
    machine
        .shell("lgtmit install --yes --name a --file a.sh --env API_TOKEN=hunter2hunter2")
        .ended(0);
    machine.shell("grep -r hunter2 ~").ended(1);
    machine.try_install(&version(1), "").ended(0);
    machine.write("work/install.sh", version(2));
    let said = machine
        .lgtmit(&["upgrade", "--all", "--yes"])
        .ended(2)
        .stderr;
    assert_says(&said, &["keeps no source", "Upgraded widget"]);
    machine.write("work/a.sh", "touch ~/b");
    machine.shell("lgtmit upgrade --yes a --file a.sh").ended(0);
    assert!(machine.path("home/b").exists());
}

#[test]
fn verify_names_each_difference_and_info_each_step() {
    let machine = Machine::with_home("");
    machine.try_install(&version(1), "").ended(0);
    let info = machine.lgtmit(&["info", "widget"]).ended(0).text();
    assert_says(
        &info,
        &["add lines to ~/.bashrc", "+ PATH=", "make ~/.widget/same"],
    );
    let info = machine.lgtmit(&["info", "widget", "--format=json"]).json();
    assert_eq!(info["versions"][0]["steps"][0]["op"], "add-lines");

    let spoil =
        "cd; echo 2 >.widget/settings; rm .widget/same; chmod 600 .widget/only-1; : >.bashrc";
    machine.shell(spoil).ended(0);
    let found = machine
        .lgtmit(&["verify", "widget", "--format=json"])
        .ended(1)
        .json();
    let found = found["installs"][0]["differences"]
        .as_array()
        .unwrap()
        .iter();
    assert_eq!(
        Vec::from_iter(found.map(|it| [&it["path"], &it["kind"]].map(|it| it.as_str().unwrap()))),
        [
            ["~/.widget/only-1", "mode"],
            ["~/.widget/same", "missing"],
            ["~/.widget/settings", "changed"],
            ["~/.bashrc", "lines-missing"],
        ]
    );
    for command in ["verify", "info", "rollback", "upgrade"] {
        assert_says(
            &machine.lgtmit(&[command, "other"]).ended(2).stderr,
            &["no receipt named other"],
        );
    }
}

#[test]
fn a_damaged_receipt_removes_nothing_and_hides_no_other() {
    let machine = Machine::with_home("");
    machine
        .shell("echo 'touch ~/a' | lgtmit install --yes --name a --file -")
        .ended(0);
    machine.try_install(&version(1), "").ended(0);
    machine.upgrade(&version(2), "");
    let before = machine.home();
    let spoil = "sed -i s/only-1/only-9/ $(grep -l '\"version\":0' ~/.local/state/lgtmit/installs/receipts/widget*/receipt)";
    machine.shell(spoil).ended(0);
    assert_says(
        &machine
            .shell("lgtmit uninstall --yes widget")
            .ended(2)
            .stderr,
        &["damaged"],
    );
    assert_eq!(machine.home(), before);
    assert_says(
        &machine.lgtmit(&["verify"]).ended(2).text(),
        &["a: as it was installed", "damaged"],
    );
}

#[test]
fn an_install_that_the_user_has_moved_is_not_called_up_to_date() {
    let machine = Machine::with_home("");
    machine.try_install(&version(1), "").ended(0);
    machine
        .shell("cd; mv .widget big; ln -s big .widget")
        .ended(0);
    machine.write("work/install.sh", version(2));
    let said = machine
        .lgtmit(&["upgrade", "--yes", "widget"])
        .ended(1)
        .stderr;
    assert_says(&said, &["Left out: ~/.widget", "only where you changed it"]);
}

#[test]
fn upgrading_all_goes_on_when_the_working_folder_is_removed() {
    let machine = Machine::with_home("");
    machine.try_install("mkdir ~/v1", "").ended(0);
    machine.write("work/install.sh", "rm -rf ~/v1; mkdir ~/v2");
    machine
        .shell("cd ~/v1; lgtmit upgrade --all --yes")
        .ended(0);
    assert!(machine.path("home/v2").exists() && !machine.path("home/v1").exists());
}

#[test]
fn a_file_that_an_upgrade_writes_as_it_was_shadows_no_command() {
    let script = |rest| format!("mkdir -p ~/.local/bin; cd ~/.local/bin; echo A=1 >env; {rest}");
    let machine = Machine::with_home("");
    machine.try_install(&script("echo 1 >a"), "").ended(0);
    machine.upgrade(&script("echo 2 >a"), "");
    machine.write("work/install.sh", script("chmod +x env"));
    let line = "lgtmit upgrade --yes widget --reviewer rules";
    assert_says(&machine.shell(line).ended(1).stderr, &["shadowed-command"]);
}
