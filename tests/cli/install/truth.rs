//! An install leaves what a real run leaves, and `uninstall` takes it back.

use super::*;
use crate::support::assert_says;
use crate::support::site::{Site, ok};

#[track_caller]
pub(super) fn assert_true(setup: &str, script: &str) {
    let real = Machine::with_home(setup);
    real.write("work/install.sh", script);
    real.shell("bash <install.sh").ended(0);

    let machine = Machine::with_home(setup);
    let before = machine.home();
    let said = machine.try_install(script, "").ended(0).stderr;
    assert_eq!(machine.home(), real.home(), "{said}");
    assert_eq!(machine.installed(), ["widget"]);
    let said = machine.uninstall("");
    assert_eq!(machine.home(), before, "{said}");
    assert_eq!(machine.installed(), [""; 0]);
}

#[test]
fn every_kind_of_thing_is_made() {
    let more = r#"cd ~/.widget; mkdir empty locked; ln -s bin/widget link; ln -s ~/nowhere dangling
        ln bin/widget twin; echo x >$'\xff\n'; echo y >locked/y; chmod 400 locked/y
        echo scrap >/tmp/scrap; mkdir -p ~/.config/widget; : >~/.config/widget/empty"#;
    assert_true("", &format!("{WIDGET}{more}"));
}

#[test]
fn a_copy_of_the_systems_files_is_no_link_to_them() {
    assert_true(
        "",
        "mkdir ~/.widget; cd ~/.widget; cp -a /usr/bin/tac .; cp -r /usr/share/base-files .
        echo more >>base-files/motd; find /usr/share/common-licenses -type f | sort >found",
    );
}

#[test]
fn a_moved_folder_is_known_whatever_comes_first_in_it() {
    assert_true(
        "mkdir -p .w/a/0 .w/b .w/c/0; cd .w; ln -s z b/0; for f in a/z b/z c/0/z; do echo $f >$f; done",
        "cd ~/.w; : a/0 a/z b/0 b/z c/0/z; mv a a.old; cp -a b b.old; mv c c.old; mkdir a; ln -s z a/0",
    );
}

#[test]
fn a_file_that_its_owner_cannot_read_has_that_mode_under_each_name() {
    let machine = Machine::with_home("");
    let script = "mkdir ~/.widget; cd ~/.widget; echo 1 >a; ln a b; chmod 111 a";
    machine.try_install(script, "").ended(0);
    let left = machine.shell("stat -c '%a %h' ~/.widget/*").text();
    assert_eq!(left, "111 2\n111 2\n");
}

#[test]
fn the_users_files_are_moved_copied_replaced_and_deleted() {
    let setup = "echo mine >.zshrc; echo mine >.profile; mkdir -p .widget/old .local/bin
        echo 1 >.widget/old/a; echo old >.local/bin/widget; echo 2 >.widgetrc";
    let script = "mv ~/.zshrc ~/.zshrc.bak; echo theirs >~/.zshrc; cp ~/.profile ~/.profile.bak
        { echo first; cat ~/.profile; } >/tmp/p; cat /tmp/p >~/.profile
        rm -r ~/.widget; echo now a file >~/.widget; chmod 600 ~/.widgetrc
        echo new >~/.local/bin/widget; chmod 755 ~/.local/bin/widget";
    assert_true(setup, script);
}

#[test]
fn a_start_up_file_may_be_backed_up_in_a_new_hidden_folder_and_no_other_file() {
    let backup = "mkdir -p ~/.widget/old; cp ~/.bashrc ~/.widget/old/rc; echo : >>~/.bashrc";
    assert_true("chmod 600 .bashrc", backup);
    let machine = Machine::with_home("echo mine >notes");
    for script in [
        backup.replace(".widget", "site"),
        backup.replacen(".bashrc", "notes", 1),
    ] {
        assert_says(&machine.leaves_alone(&script, "", 1), &["--reveal"]);
    }
}

#[test]
fn a_script_that_knows_about_pipes_is_piped_and_may_end_in_a_shell() {
    assert_true(
        "",
        "if [ ! -t 0 ]; then word=piped; else read word; fi; echo $word >~/.widget",
    );
    Machine::with_home("")
        .try_install("touch ~/.widget; echo exit | bash -i", "")
        .ended(0);
}

#[test]
fn links_of_the_users_stay_links() {
    let setup = "mkdir dots disk; mv .bashrc dots/bashrc; ln -s dots/bashrc .bashrc
        ln -s disk .config; ln -s dots/missing .zshrc; chmod 750 disk";
    let more = "mkdir -p ~/.config/widget; echo a >~/.config/widget/a; echo z >>~/.zshrc";
    assert_true(setup, &format!("{WIDGET}{more}"));
}

#[test]
fn a_path_that_only_a_download_names_is_shown_in_a_second_run() {
    let site = Site::start(|_| ok("echo added >>~/.rarerc\n"));
    assert_true(
        "echo mine >.rarerc",
        &format!("curl -fsS {}/stage | sh", site.url),
    );
    assert_eq!(site.heads().len(), 2, "once for real, and once for lgtmit");
}

#[test]
fn a_program_that_finds_its_own_path_finds_the_machines() {
    assert_true(
        "",
        "mkdir ~/.widget; cd ~/.widget; p=$(readlink /proc/self/exe); echo $p ${p%/bin/*} >paths; ln -s $p link",
    );
}

#[test]
fn a_clone_is_real() {
    let machine = Machine::with_home("");
    let make = "git init -q src; cd src; echo hi >f; git add f
        git -c user.name=a -c user.email=a@example.com commit -qm one; git update-server-info";
    machine.shell(make).ended(0);
    let folder = machine.path("work/src/.git");
    let site = Site::start(move |target| {
        let path = target.split('?').next().unwrap().trim_start_matches('/');
        let missing = b"HTTP/1.1 404 No\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
        fs::read(folder.join(path)).map_or(Some(missing.to_vec()), ok)
    });
    let script = format!("git clone -q {} ~/.widget", site.url);
    machine.try_install(&script, "").ended(0);
    assert_eq!(machine.read("home/.widget/f"), "hi\n");
    machine.shell("git -C ~/.widget fsck").ended(0);
}

#[test]
fn the_script_may_be_a_url_and_names_its_install() {
    let (machine, site) = (Machine::with_home(""), Site::start(|_| ok(WIDGET)));
    let url = format!("{}/install", site.url);
    machine.lgtmit(&["install", "--yes", &url]).ended(0);
    assert_eq!(machine.shell("~/.widget/bin/widget").text(), "hi\n");
    assert_says(
        &machine.lgtmit(&["list"]).text(),
        &["widget", "1 file", &url],
    );
    let again = machine.try_install("touch ~/other", "").ended(2);
    assert_says(&again.stderr, &["widget is installed already"]);
}

#[test]
fn what_the_user_changed_since_is_kept_and_named() {
    let machine = Machine::with_home("");
    machine.try_install(WIDGET, "").ended(0);
    let edits =
        "cd; echo later >>.bashrc; echo notes >.widget/notes; echo '#' >>.widget/bin/widget";
    machine.shell(edits).ended(0);
    let said = machine.uninstall("");
    assert_says(
        &said,
        &["~/.widget/bin/widget", "changed", "~/.widget/notes"],
    );
    assert_eq!(machine.read("home/.bashrc"), "# mine\nlater\n");
    machine.uninstall("--force");
    assert!(!machine.path("home/.widget/bin").exists());
    assert_eq!(machine.read("home/.widget/notes"), "notes\n");
}

#[test]
fn a_name_with_no_receipt_gets_the_way_on() {
    let ran = Machine::new().lgtmit(&["uninstall", "--yes", "widget"]);
    assert_says(
        &ran.ended(2).stderr,
        &["no receipt named widget", "lgtmit list"],
    );
}

#[test]
fn the_history_takes_a_name_for_the_install_before_the_start_of_a_hash() {
    let machine = Machine::with_home("");
    machine.write("work/other.sh", "echo other");
    let name = machine.shell("sha256sum other.sh | head -c2").text();
    machine
        .try_install(WIDGET, &format!("--name {name}"))
        .ended(0);
    machine.lgtmit(&["--file", "other.sh"]);
    let shown = machine.lgtmit(&["history", "show", &name]).text();
    assert!(
        shown.contains("install.sh") && !shown.contains("other.sh"),
        "{shown}"
    );
}
