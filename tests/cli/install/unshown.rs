//! What the jail hides or makes up gives no wrong plan in silence.

use super::truth::assert_true;
use super::*;
use crate::support::assert_says;

const OLD: &str = "mkdir -p .widget/data; echo 1 | tee .widget/{data/db,.hidden,w-1}";

#[test]
fn a_folder_that_is_picked_over_unseen_gives_no_plan() {
    for picking in [
        "for f in ~/.widget/*; do case $f in */data) ;; *) rm -rf $f;; esac; done",
        "rm -rf ~/.widget/*",
        "t=$(mktemp -d); mv ~/.widget/* $t; rm -r $t",
        "mv ~/.widget ~/.old; rm -r ~/.old/*; rmdir ~/.old || true",
        "find ~/.widget -maxdepth 1 -type f -delete",
        "rm -f ~/.widget/*; rmdir ~/.widget || true",
        "rm -f ~/.widget/*; [ \"$(ls -A ~/.widget)\" ] || rm -r ~/.widget",
        "find ~/.widget ! -name db -delete",
        "find ~/.widget -depth ! -name db -exec rm -d {} +",
    ] {
        let script = format!("{picking}; mkdir -p ~/.widget; echo 2 >~/.widget/w-2");
        let machine = Machine::with_home(OLD);
        let said = machine.leaves_alone(&script, "", 1);
        assert_says(&said, &["it deletes from ~/.widget", "--reveal"]);
        machine.try_install(&script, "--reveal ~/.widget").ended(0);
        assert_eq!(machine.read("home/.widget/w-2"), "2\n");
        assert!(!machine.path("home/.widget/w-1").exists(), "{picking}");
    }
    for whole in [
        "rm -r ~/.widget",
        "find ~/.widget -delete",
        "cp -a ~/.widget /tmp/copy; rm -r /tmp/copy/*",
        "cp -r ~/.widget/* $(mktemp -d); rm -r ~/.widget",
        "rm -r ~/.widget; chmod +x ~/.widget/w-*; cp ~/.widget/w-* /tmp",
        "d=~/.widget/d$(expr ata); mkdir -p $d; rm -r $d",
    ] {
        assert_true(
            OLD,
            &format!("{whole}; mkdir -p ~/.widget; touch ~/.widget/w"),
        );
    }
}

#[test]
fn a_cache_that_is_cleared_unseen_stays_full() {
    let machine = Machine::with_home("mkdir -p .cache/w; touch .cache/w/old");
    let ran = machine.try_install("rm -rf ~/.cache/w/*; touch ~/.cache/w/new", "");
    assert_says(
        &ran.ended(0).stderr,
        &["~/.cache/w: what you have there stays"],
    );
    assert_eq!(machine.shell("ls ~/.cache/w").text(), "new\nold\n");
    machine.uninstall("");
    let said = machine.leaves_alone("rm -f ~/.cache/w/*; rmdir ~/.cache/w; touch ~/w", "", 1);
    assert_says(&said, &["it deletes from ~/.cache/w"]);
}

#[test]
fn a_deletion_that_found_nothing_in_the_jail_is_repeated_or_named() {
    assert_true(OLD, "rm -f ~/.widget/w-$(expr 0 + 1); touch ~/.widget/w-2");
    for pattern in ["w-*", "*/db"] {
        let machine = Machine::with_home(OLD);
        let script = format!("rm -f ~/.widget/{pattern} ~/.widget/{{,*/}}x-*; touch ~/.widget/new");
        let said = machine.try_install(&script, "").ended(0).stderr;
        assert_says(
            &said,
            &[&format!("~/.widget/{pattern}: what you have there stays")],
        );
        assert!(
            !said.contains("deletes your") && !said.contains("x-*"),
            "{said}"
        );
    }
}

#[test]
fn a_deletion_in_a_folder_that_was_moved_or_copied_is_named() {
    for (taking, name) in [("mv", "data"), ("cp -a", "w-*")] {
        let script = format!("cd; {taking} .widget .old; rm -rf .old/$(expr '{name}') .old/none");
        let said = Machine::with_home(OLD).try_install(&script, "");
        let said = said.ended(0).stderr;
        assert_says(
            &said,
            &[&format!("~/.old/{name}: what you have there stays")],
        );
        assert!(!said.contains("none"), "{said}");
    }
}

#[test]
fn a_change_that_found_nothing_in_the_jail_is_repeated() {
    let setup = format!("{OLD}; ln -s .widget/data .link; echo a >.npmrc; chmod 644 .npmrc");
    for change in [
        "chmod 600 ~/.widget/$w",
        "cd ~/.widget; chmod 600 ./$w",
        "mv ~/.widget/$w ~/.widget/$w.old",
        "cp ~/.widget/$w ~/.widget/$w.old",
        "echo 2 >~/.widget/$d/new",
        "ln -s db ~/.widget/$d/link",
        "chmod 600 ~/.$(expr link)/db",
        "chmod 600 ~/.$(expr npmrc)",
        "chmod u+x ~/.$(expr npmrc)",
    ] {
        for start in ["", "set -e"] {
            let script = format!("{start}\nw=$(expr w-1) d=$(expr data); {change}; touch ~/new");
            assert_true(&setup, &script);
        }
    }
}

#[test]
fn a_run_that_missed_nothing_is_not_repeated() {
    for (script, code) in [
        ("d=~/.widget/$(expr data); mkdir -p $d; cp /bin/true $d", 0),
        ("cp /dev/null ~/a; cp ~/.$(expr none) ~/a; chmod 600 ~/a", 0),
        ("rm ~/.widget/$(expr none)", 2),
    ] {
        let said = Machine::with_home(OLD).try_install(script, "");
        let said = said.ended(code).stderr;
        assert!(!said.contains("Running it again"), "{said}");
    }
}

#[test]
fn a_pattern_that_found_nothing_to_change_is_named_and_one_to_save_gives_no_plan() {
    let machine = Machine::with_home(OLD);
    for saving in [
        "cp ~/.widget/w-* /tmp; rm -r ~/.widget; mkdir ~/.widget; cp /tmp/w-* ~/.widget",
        "mv ~/.widget ~/.old; mkdir ~/.widget; cp ~/.old/w-* ~/.widget; rm -r ~/.old",
        "cp -t /tmp ~/.widget/w-*; rm -r ~/.widget",
        "cd; cp .widget/w-* /tmp; rm -r .widget; mkdir .widget; touch .widget/w-2; cp .widget/w-2 .",
        "for f in ~/.widget/w-*; do [ -f $f ] && cp $f /tmp; done; rm -r ~/.widget",
    ] {
        let said = machine.leaves_alone(&format!("{saving}; :"), "", 1);
        assert_says(&said, &["it deletes from ~/.widget", "--reveal"]);
    }
    let ran = machine.try_install("chmod 600 ~/.widget/w-*; touch ~/new", "");
    let words = "~/.widget/w-*: what you have there is neither changed nor copied";
    assert_says(&ran.ended(0).stderr, &[words]);
}

#[test]
fn a_pattern_that_took_nothing_back_from_a_folder_set_aside_is_named() {
    let script = "mv ~/.widget ~/.old; mkdir ~/.widget; cp ~/.old/w-* ~/.widget; :";
    let said = Machine::with_home(OLD)
        .try_install(script, "")
        .ended(0)
        .stderr;
    assert_says(&said, &["~/.widget/w-*: what you have there is neither"]);
}

#[test]
fn a_pattern_for_the_new_files_or_for_a_backup_that_stays_is_no_obstacle() {
    let unpack = "mkdir ~/.widget; touch ~/.widget/w-2";
    for script in [
        format!("cd; rm -r .widget; {unpack}; cp ~/.widget/w-* ~"),
        format!("find ~/.widget -delete; {unpack}; cp ~/.widget/w-* ~"),
        format!("mv ~/.widget ~/.old; {unpack} || cp ~/.old/w-* ~/.widget"),
    ] {
        assert_true(OLD, &script);
    }
}

#[test]
fn a_file_that_is_taken_back_from_a_folder_set_aside_is_not_lost() {
    for name in ["w-1", "$(expr w-1)"] {
        let machine = Machine::with_home(OLD);
        let script = format!(
            "t=$(mktemp -d); mv ~/.widget $t; mkdir ~/.widget; cp $t/.widget/{name} ~/.widget; :"
        );
        assert_says(&machine.leaves_alone(&script, "", 1), &["--reveal"]);
        machine.try_install(&script, "--reveal ~/.widget").ended(0);
        assert_eq!(machine.shell("cat ~/.widget/*").text(), "1\n");
    }
}

#[test]
fn a_working_folder_whose_name_is_no_text_has_its_shape() {
    let machine = Machine::with_home("mkdir -p $'\\xe9'/in; touch $'\\xe9'/{a,in/b}");
    machine.write("work/install.sh", "[ -f ../a ] && [ -f b ] && touch ~/w");
    let line = "cd ~/*/in; lgtmit install --yes --name widget --file $OLDPWD/install.sh";
    machine.shell(line).ended(0);
    assert!(machine.path("home/w").exists());
}

#[test]
fn git_finds_the_settings_that_the_user_has() {
    let setup = "mkdir -p .config/git; printf '[user]\\n\\tname = Me\\n' >.config/git/config";
    assert_true(setup, "git config --global core.pager less");
}

#[test]
fn a_decoy_is_not_taken_for_a_file_of_the_users() {
    for script in [
        "d=~/.widget; [ -d ~/.cargo ] && d=~/.cargo/bin; mkdir -p $d; touch $d/w",
        "mkdir ~/.claude; touch ~/.claude/w ~/.npmrc",
        "[ -f ~/.kube/config ] || { mkdir ~/.kube; echo c >~/.kube/config; }",
        "umask 077; mkdir -p ~/.config/w",
    ] {
        assert_true("", script);
    }
    assert_true("echo a >.npmrc; chmod 644 .npmrc", "chmod 600 ~/.npmrc");
    let linked = "mkdir dots; echo a >dots/rc; chmod 644 dots/rc; ln -s dots/rc .npmrc";
    assert_true(linked, "chmod 600 ~/.npmrc");
    assert_true(linked, "cp ~/.npmrc ~/.npmrc.old; echo b >>~/.npmrc");
    assert_true(linked, "mv ~/.npmrc ~/.npmrc.old; echo b >~/.npmrc");
    let copied_back = "cd; mv .npmrc .npmrc.old; cp .npmrc.old .npmrc; echo b >>.npmrc";
    let said = Machine::with_home(linked).leaves_alone(copied_back, "", 1);
    assert_says(&said, &["what ~/.npmrc holds"]);
    let kube = "mkdir .kube; echo a >.kube/config; chmod 664 .kube/config";
    assert_true(kube, "chmod -R u+w ~/.kube; touch ~/.kube/w");
    let machine = Machine::with_home("mkdir dots; echo mine >dots/rc; ln -s dots/rc .npmrc");
    let script = "echo new >/tmp/n; rm ~/.npmrc; cp /tmp/n ~/.npmrc";
    machine.try_install(script, "--allow destruction").ended(0);
    assert_eq!(machine.read("home/dots/rc"), "mine\n");
    assert_eq!(machine.read("home/.npmrc"), "new\n");
}

#[test]
fn a_link_at_a_credential_path_is_a_gap() {
    let machine = Machine::with_home("mkdir keys; touch keys/w.conf; ln -s keys .ssh");
    let script = "[ -f ~/.ssh/w.conf ]; touch ~/w";
    let said = machine.try_install(script, "").ended(0).stderr;
    assert_says(&said, &["a credential path on the way is a link"]);
}

#[test]
fn the_jails_machine_id_is_never_applied() {
    let said = Machine::with_home("").leaves_alone("cat /etc/machine-id >~/.widget", "", 1);
    assert_says(&said, &["the jail's machine ID"]);
}

#[test]
fn the_jails_host_name_is_named_where_the_script_may_have_written_it() {
    for (script, path) in [
        ("echo \"node: $(uname -n)\" >~/.widget", "~/.widget"),
        ("echo \"export NODE=$HOSTNAME\" >>~/.bashrc", "~/.bashrc"),
        ("touch ~/\"$(cat /etc/hostname)\".log", "~/workstation.log"),
        ("ln -s \"$(uname --nodename)\" ~/.widget", "~/.widget"),
    ] {
        let ran = Machine::with_home("").try_install(script, "").ended(0);
        let note = format!("{path}: it holds the word that is the jail's host name");
        assert_says(&ran.stderr, &[&note]);
    }
    for script in [
        "uname -s; echo 'for a workstation' >~/.widget",
        "uname -n; printf 'workstation\\0' >~/.widget; { echo workstation; seq 99999; } >~/words",
    ] {
        let ran = Machine::with_home("").try_install(script, "").ended(0);
        assert!(!ran.stderr.contains("host name"), "{}", ran.stderr);
    }
}

#[test]
fn a_look_at_the_hardware_is_a_gap() {
    for (script, is_gap) in [
        ("lsblk", true),
        ("[ -e /dev/kvm ] && touch ~/fast", true),
        ("[[ -d /sys/module/amdgpu ]] && touch ~/fast", true),
        ("grep -q 0x1002 /sys/class/drm/card0/device/vendor", true),
        ("read -r id </sys/class/dmi/id/product_name", true),
        ("command -v lsblk; cat /proc/cpuinfo /dev/null", false),
        ("cat /proc/sys/kernel/ostype # not /sys/class\ntrue", false),
    ] {
        let ran = Machine::with_home("").try_install(&format!("{script}; touch ~/w"), "");
        let said = ran.ended(0).stderr;
        assert_eq!(said.contains("your hardware"), is_gap, "{script}: {said}");
    }
}

#[test]
fn a_folder_that_was_listed_unseen_is_named() {
    let setup = format!("{OLD}; touch .widgetrc");
    let said = |script: &str, options| {
        let script = format!("{script}; touch ~/new");
        let ran = Machine::with_home(&setup).try_install(&script, options);
        ran.ended(0).stderr
    };
    for (script, folder) in [
        (
            "for f in ~/.widget/w-*; do [ -f $f ] && echo >>$f; done",
            "~/.widget",
        ),
        (
            "find ~/.widget/data ~/.widget -name db -exec chmod 600 {} +",
            "~/.widget",
        ),
        (
            "touch ~/.widget/w-2; ls ~/.widget | grep w- >~/all",
            "~/.widget",
        ),
        ("cd; for f in .*rc; do echo '# new' >>$f; done", "~"),
    ] {
        let said = said(script, "");
        assert_says(&said, &[&format!("{folder}: the script listed")]);
        assert_eq!(said.matches("script listed").count(), 1, "{said}");
    }
    for (script, options) in [
        ("ls ~/.widget", "--reveal ~/.widget"),
        ("ls ~/.widget; rm -r ~/.widget", ""),
        ("cp -a ~/.widget ~/.widget.old", ""),
        ("rm -f ~/.widget/w-*", ""),
        ("perl -e 'opendir D, $ENV{HOME}; readdir D'", ""),
        (
            "cd ~/.widget; python3 -c 'import json'; mkdir own; ls own /usr/share",
            "",
        ),
    ] {
        let said = said(script, options);
        assert!(!said.contains("script listed"), "{said}");
    }
}

#[test]
fn a_file_is_not_joined_anew_without_the_users_parts() {
    let script =
        "cd ~/.widget; printf '# ours\\nNEW=1\\n' >parts/new.conf; grep -hv '#' parts/*.conf >all";
    let parts = "mkdir -p .widget/parts; cd .widget; echo MINE=1 >mine";
    for setup in [
        "cp mine parts/a.conf",
        "ln -s ../mine parts/a.conf",
        "cp mine parts/a.conf; echo OLD=1 >parts/new.conf",
    ] {
        let machine = Machine::with_home(&format!("{parts}; {setup}; cat parts/* >all"));
        let said = machine.leaves_alone(script, "", 1);
        assert_says(&said, &["what ~/.widget/parts holds", "--reveal"]);
        let options = "--reveal ~/.widget/parts --reveal ~/.widget/mine";
        machine.try_install(script, options).ended(0);
        assert_eq!(machine.read("home/.widget/all"), "MINE=1\nNEW=1\n");
        machine.write("work/install.sh", script.replace("NEW=1", "NEW=2"));
        let said = machine.shell("lgtmit upgrade --yes widget").ended(1).stderr;
        assert_says(&said, &["what ~/.widget/parts holds"]);
    }
    for (setup, script) in [
        ("echo OLD=1 | tee all >parts/backup", "echo NEW=1 >all"),
        (
            "echo a | tee all >parts/1",
            "echo b >parts/2; cp parts/2 all",
        ),
        (
            "echo 1.2 | tee all >parts/1.2",
            "echo 1.3 | tee all >parts/1.3",
        ),
        (
            "echo a >all; chmod +x all; cp all parts/1",
            "echo b >all; cp all parts/2",
        ),
    ] {
        assert_true(
            &format!("{parts}; {setup}"),
            &format!("cd ~/.widget; ls parts; {script}"),
        );
    }
    let setup = format!("{parts}; echo OLD=1 | tee all >all.bak; cp mine parts/README");
    assert_true(&setup, &format!("ls ~/.widget; {script}"));
}
