//! What is said of a plan, and of a run that gives none.

use serde_json::json;

use super::*;
use crate::support::assert_says;
use crate::support::site::{Site, ok};

#[test]
fn the_view_fits_a_screen_and_every_path_can_be_had() {
    let site = Site::start(|_| ok("\x7fELF\0"));
    let machine = Machine::with_home("mkdir bin; echo old >bin/tool; chmod 755 bin/tool");
    let more = format!(
        "cd ~/.widget; touch {{1..500}}; curl -fsSo ~/bin/tool {}/t",
        site.url
    );
    let before = machine.home();
    let ran = machine
        .try_install(&format!("{WIDGET}{more}"), "--plan-only")
        .ended(0);
    assert_eq!(machine.home(), before);
    let from = format!("from {}/t", site.url);
    let rows = [
        "Adds",
        "~/.widget/ (501 files",
        "Replaces",
        "~/bin/tool",
        &from,
    ];
    assert_says(&ran.stderr, &rows);
    assert_says(
        &ran.stderr,
        &["Start-up lines", "~/.bashrc", "+ export PATH"],
    );
    assert!(ran.stderr.lines().count() <= 24, "{}", ran.stderr);
    assert_says(&ran.text(), &["make ~/.widget/499 (mode 644, 0 bytes)"]);
}

#[test]
fn the_json_has_the_steps_and_neither_it_nor_the_reviewer_gets_the_users_text() {
    let machine = Machine::with_home("echo 'alias secretive=1' >>.bashrc");
    let ran = machine.try_install(WIDGET, "--format json").ended(0);
    let plan = ran.json()["plan"].take();
    let lines = json!({"op": "add-lines", "root": false, "path": "~/.bashrc", "type": "file",
        "added": "export PATH=$HOME/.widget/bin:$PATH\n", "started_by": "shell"});
    assert_eq!(plan["steps"][0], lines);
    assert_eq!(plan["steps"][3]["path"], "~/.widget/bin/widget");
    assert_eq!(
        (&plan["applied"], &plan["name"]),
        (&json!(true), &json!("widget"))
    );
    let list = machine.lgtmit(&["list", "--format=json"]).json();
    assert_eq!(list["installs"][0]["plan_sha256"], plan["sha256"]);
    crate::report::assert_valid(&machine, ran.text());

    let sent = machine.sent_to_claude();
    assert_says(&sent, &["The plan", "~/.widget"]);
    assert!(!(sent + &ran.text()).contains("secretive"));
}

#[test]
fn a_reviewers_objection_applies_nothing() {
    let machine = Machine::with_home("");
    machine.claude_says(false, "It looks odd.");
    assert_says(&machine.leaves_alone(WIDGET, "", 1), &["It looks odd."]);
}

#[test]
fn a_run_that_fails_gives_no_plan_and_says_why() {
    for (script, named) in [
        (
            "echo it broke; exit 3",
            &["script | it broke", "status 3"][..],
        ),
        (
            "curl -fsS http://127.0.0.1:1/tool",
            &["127.0.0.1", "--allow-host"],
        ),
        (
            "sudo apt-get install -y no-such; no-such",
            &["likely cause", "no-such"],
        ),
    ] {
        let script = format!("set -e; {WIDGET}{script}");
        assert_says(&Machine::with_home("").leaves_alone(&script, "", 2), named);
    }
}

#[test]
fn a_tree_past_its_limit_gives_no_plan_and_leaves_nothing() {
    let machine = Machine::with_home("");
    for (limit, script) in [
        (
            "disk_mib = 8",
            "for n in {1..64}; do head -c1M /dev/zero >~/$n; done",
        ),
        ("inodes = 300", "mkdir ~/w; cd ~/w; touch {1..5000}"),
    ] {
        machine.write("work/small.toml", format!("[limits]\n{limit}"));
        // The tree is counted only now and then.
        let script = format!("{script}; sleep 30");
        let said = machine.leaves_alone(&script, "--profile ./small.toml", 1);
        assert_says(&said, &["limit", "no plan"]);
        let staged = machine.path("home/.local/state/lgtmit/installs/staged");
        assert_eq!(snapshot(&staged), Snapshot::new());
    }
}

#[test]
fn an_edit_inside_a_file_of_the_users_needs_it_revealed() {
    let machine = Machine::with_home("echo 'theme=dark' >.widgetrc");
    let script = "sed -i s/dark/light/ ~/.widgetrc; touch ~/.widget";
    assert_says(
        &machine.leaves_alone(script, "", 1),
        &["~/.widgetrc", "--reveal"],
    );
    let said = machine
        .try_install(script, "--reveal ~/.widgetrc")
        .ended(0)
        .stderr;
    assert_says(&said, &["- theme=dark", "+ theme=light"]);
    assert_eq!(machine.read("home/.widgetrc"), "theme=light\n");
    machine.uninstall("");
    assert_eq!(machine.read("home/.widgetrc"), "theme=dark\n");
}

#[test]
fn a_managers_call_with_no_step_refuses_the_whole_plan_and_a_query_does_not() {
    let machine = Machine::with_home("");
    let said = machine.leaves_alone(&format!("{WIDGET}sudo apt-get remove -y nano"), "", 1);
    assert_says(&said, &["no step", "apt-get remove -y nano"]);
    let script = format!("{WIDGET}dpkg -s nano; systemctl is-active cron; :");
    machine.try_install(&script, "").ended(0);
}

#[test]
fn start_up_files_can_be_left_alone() {
    let machine = Machine::with_home("");
    let said = machine
        .try_install(WIDGET, "--keep-start-up")
        .ended(0)
        .stderr;
    assert_says(&said, &["Left out", "~/.bashrc"]);
    assert_eq!(machine.read("home/.bashrc"), "# mine\n");
    assert!(machine.path("home/.widget/bin/widget").exists());
}

#[test]
fn the_filter_points_to_install_where_it_did_not_see_the_downloads() {
    let machine = Machine::approving();
    let review = |script| {
        machine.write("work/install.sh", script);
        machine
            .lgtmit(&["--file", "install.sh", "--shell=sh"])
            .stderr
    };
    let pointer = "lgtmit install";
    assert!(review("curl -fsSo ~/tool https://get.example/tool").contains(pointer));
    assert!(!review("touch ~/tool").contains(pointer));
}

#[test]
fn keeping_the_start_up_files_keeps_those_that_would_be_moved_too() {
    let machine = Machine::with_home("echo mine >.zshrc; echo older >.zshrc.pre");
    let script = "mv ~/.zshrc ~/.zshrc.pre; echo : >~/.zshrc; touch ~/.widget";
    machine.try_install(script, "--keep-start-up").ended(0);
    assert_eq!(
        machine.shell("cd; cat .zshrc .zshrc.pre .widget").text(),
        "mine\nolder\n"
    );
}

#[test]
fn a_backup_of_a_revealed_file_is_a_copy_and_is_never_saved() {
    let machine = Machine::with_home("echo secret=1 >.widgetrc; chmod 600 .widgetrc");
    let script = "cd; cat .widgetrc >.widgetrc.bak; sed -i s/1/2/ .widgetrc";
    machine.leaves_alone(script, "--reveal ~/.widgetrc --save plan.tar", 2);
    let plan = machine
        .try_install(script, "--reveal ~/.widgetrc --format json")
        .ended(0)
        .json();
    let steps = plan["plan"]["steps"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(steps.iter().map(|it| &it["op"])),
        ["rewrite", "copy"]
    );
    assert!(steps.iter().all(|it| it["sha256"].is_null()));
    assert_eq!(machine.shell("stat -c %a ~/.widgetrc.bak").text(), "600\n");
}

#[test]
fn the_status_tells_of_the_machine_even_if_the_report_cannot_be_written() {
    let machine = Machine::with_home("");
    machine
        .try_install(WIDGET, "--format json --plan-only >/dev/full")
        .ended(2);
    machine
        .try_install(WIDGET, "--format json >/dev/full")
        .ended(0);
}

#[test]
fn a_manager_that_could_run_a_file_of_the_plan_counts_as_unseen_code() {
    let machine = Machine::with_home("");
    for (script, code) in [
        (
            "sudo touch /usr/local/bin/widget; sudo useradd -r widget",
            0,
        ),
        ("sudo touch /usr/sbin/nscd-2; sudo useradd -r widget", 1),
        ("sudo touch /usr/local/lib/libwidget.so; sudo ldconfig", 0),
        (
            "sudo touch /usr/local/lib/libwidget.so; sudo ldconfig; sudo apt-get install jq",
            1,
        ),
        (
            "sudo mkdir -p /etc/dpkg/dpkg.cfg.d; echo x | sudo tee /etc/dpkg/dpkg.cfg.d/x",
            1,
        ),
        ("sudo touch /usr/bin/widget; sudo mandb", 0),
        (
            "sudo update-alternatives --install /etc/cron.d/widget widget /bin/true 1",
            1,
        ),
        (
            "sudo update-alternatives --install /usr/local/bin/sudo widget /bin/true 1",
            1,
        ),
    ] {
        let ran = machine.try_install(script, "--plan-only --reviewer rules");
        assert_eq!(ran.code, Some(code), "{script}: {}", ran.stderr);
        assert!(!ran.text().contains("index of manuals"));
    }
}

#[test]
fn a_new_mode_and_owner_add_no_lines_to_a_start_up_file() {
    let machine = Machine::with_home("");
    let script = "chown \"$USER\" ~/.bashrc; chmod 600 ~/.bashrc";
    let said = machine.try_install(script, "").ended(0).stderr;
    assert!(!said.contains("hidden-code"), "{said}");
}

#[test]
fn a_mode_for_a_folder_that_the_jail_lacked_is_said_to_be_left_out() {
    let site = Site::start(|_| ok("widget gadget"));
    let machine = Machine::with_home("mkdir -m 700 widget gadget");
    let script = &format!(
        "cd; set -- $(curl -fsS {}); mkdir -p $1 $2; chmod 750 $1; touch $1/tool $2/tool",
        site.url
    );
    let said = machine.try_install(script, "").ended(0).stderr;
    assert_says(
        &said,
        &["~/widget: it is there already, and keeps its mode"],
    );
    assert!(!said.contains("gadget: "), "{said}");
}
