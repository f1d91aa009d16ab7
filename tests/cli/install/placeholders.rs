//! A script that needs more of a user's file than its placeholder has.

use super::truth::assert_true;
use super::*;
use crate::support::assert_says;
use crate::support::site::{Site, ok};

const OLD: &str = "mkdir .widget; echo old >.widget/w; touch -d 2020-01-01 .widget/w";

#[test]
fn a_compressed_backup_of_placeholders_is_never_applied() {
    for backup in [
        "tar -czf ~/backup -C ~ .widget; rm -r ~/.widget",
        "gzip <~/.widget/w >~/backup",
    ] {
        let machine = Machine::with_home(OLD);
        assert_says(&machine.leaves_alone(backup, "", 1), &["--reveal"]);
        machine.try_install(backup, "--reveal ~/.widget").ended(0);
        assert_says(&machine.shell("zcat <~/backup").text(), &["old\n"]);
    }
    assert_true(OLD, "seq 999 | gzip -n >~/a; head -c 99 ~/a >~/torn");
}

const SETTINGS: &str = "mkdir .widget; echo MINE=1 >.widget/w";

#[test]
fn settings_are_not_merged_with_a_placeholder() {
    for merge in [
        ". ./w; echo \"MINE=$MINE NEW=1\" >w",
        "{ grep = w; echo NEW=1; } >t; mv t w",
        "old=$(cat w); { echo \"$old\" | grep =; echo NEW=1; } >w",
        "cp w w.bak; perl -e 'open F, q(+<w); @a = grep /=/, <F>; truncate F, 0; seek F, 0, 0; print F @a, qq(NEW=1)'",
        // Only inotify sees a read that starts from an open folder.
        "grep -rh = . >/tmp/t; echo NEW=1 | cat /tmp/t - >w",
        "cp w w.bak; { grep = w.bak; echo NEW=1; } >w",
        "mv w old; { sed -n /=/p old; echo NEW=1; } >w",
        "cp w w.bak; { cat w.bak | grep =; echo NEW=1; } >w",
        "cp w w.bak; { grep = <w.bak; echo NEW=1; } >w",
        "t=$(mktemp); cp w $t; exec >w; . $t; echo MINE=$MINE NEW=1",
        "t=$(mktemp -d); cp -a . $t; read -r l <$t/w; echo ${l%%#*} NEW=1 >w",
        "touch -c w.old; cp w w.old; { tr -d a-z <w.old; echo NEW=1; } >w",
        "install -m 644 w w.bak; { grep = w.bak; echo NEW=1; } >w",
        "t=$(mktemp -d); cp w $t; { grep -rh = $t; echo NEW=1; } >w",
        "grep -q = w || rm w; echo MINE=1 NEW=1 >>v",
    ] {
        let (machine, script) = (
            Machine::with_home(&format!("{SETTINGS}; touch .widget/w.old")),
            format!("cd ~/.widget; {merge}"),
        );
        let said = machine.leaves_alone(&script, "", 1);
        assert_says(
            &said,
            &["what ~/.widget/w holds", "--reveal", "move it aside"],
        );
        machine
            .try_install(&script, "--reveal ~/.widget/w")
            .ended(0);
        let left = machine.shell("cat ~/.widget/w ~/.widget/v").text();
        assert_says(&left, &["MINE=1", "NEW=1"]);
    }
    let linked = Machine::with_home(&format!("{SETTINGS}; ln -s .widget/w .widgetrc"));
    let said = linked.leaves_alone("cd; grep = .widgetrc >t; mv t .widgetrc", "", 1);
    assert_says(&said, &["what ~/.widget/w holds"]);
    for (setup, name) in [
        ("seq 8080 8081 >ports", "ports"),
        ("echo a >w.json; chmod +x w.json", "w.json"),
    ] {
        let script = format!("cd; grep -v '#' {name} >t; mv t {name}");
        assert_says(
            &Machine::with_home(setup).leaves_alone(&script, "", 1),
            &["--reveal"],
        );
    }
    let decoyed = Machine::with_home("mkdir .docker; echo MINE=1 >.docker/config.json");
    let script = "cd ~/.docker; { grep MINE config.json; echo NEW=1; } >t; mv t config.json";
    let said = decoyed.leaves_alone(script, "", 1);
    assert_says(&said, &["what ~/.docker/config.json holds"]);
}

#[test]
fn lines_that_may_repeat_a_key_of_the_users_settings_are_refused() {
    let setup = "printf '[tools]\\r\\nmine = 1\\r\\n' >w.toml; printf 'tools:\\n  mine: 1' >w.yml
        echo '# none yet' >new.toml; printf '[tools] ; mine\\n' >w.ini";
    for script in [
        // As an editor does that keeps comments.
        "{ cat w.toml; echo 'version = 1'; } >t; mv t w.toml",
        "grep -q tools w.toml || printf '[tools]\\nnew = 1\\n' >>w.toml",
        "grep -q mine w.toml || echo '  mine = 2' >>w.toml",
        "grep -q tools w.yml || printf 'tools:\\n  new: 1\\n' >>w.yml",
        "grep -q tools w.ini || printf '[tools]\\nnew = 1\\n' >>w.ini",
        "grep -q tools w.yml || echo '\"tools\": 1' >>w.yml",
    ] {
        let (machine, script) = (Machine::with_home(setup), format!("cd; {script}; touch a"));
        assert_says(&machine.leaves_alone(&script, "", 1), &["--reveal"]);
        let revealed = "--reveal ~/w.toml --reveal ~/w.yml --reveal ~/w.ini";
        machine.try_install(&script, revealed).ended(0);
    }
    for script in [
        "grep -q widget w.toml || printf '[widget]\\nmine = 1\\n' >>w.toml",
        "grep -q tools w.toml || printf '[tools]\\r\\nmine = 1\\r\\n' >>w.toml; touch a",
        "printf '[tools]\\nnew = 1\\n' >>w.toml",
        "grep -q widget w.ini || printf '[widget]\\nmine = 1\\n' >>w.ini",
        "{ cat new.toml; echo 'version = 1'; } >t; mv t new.toml",
    ] {
        assert_true(setup, &format!("cd; {script}"));
    }
}

#[test]
fn a_failed_run_is_not_put_down_to_a_file_that_the_script_has_replaced() {
    let machine = Machine::with_home(&format!("{SETTINGS}; echo old >.widget/tool"));
    let script = "cd ~/.widget; printf '#!/bin/sh\\ngrep MINE <w' >tool; sh ./tool";
    let said = machine.leaves_alone(script, "", 2);
    assert_says(&said, &["come upon your ~/.widget/w,"]);
}

#[test]
fn a_file_is_replaced_after_a_read_that_carries_nothing_over() {
    for (setup, script) in [
        ("", "cp w w.bak; echo NEW=1 >w; grep = w"),
        ("", "echo NEW=1 >t; cmp t w || mv t w; grep -r = ."),
        ("", "echo NEW=1 >t; diff t w >/dev/null || mv t w"),
        ("", "cp w /tmp; echo NEW=1 >w; cd /tmp; echo a | grep ."),
        ("", "cp w t; echo NEW=1 >w; cmp t w; echo a >t; cat <t"),
        ("", "printf %38s >t; cat <t; cp w t; echo NEW=1 >w"),
        ("touch .widget/env", "echo NEW=1 >w; cp w env; . ./env"),
        (
            "",
            "install -d . ../b; echo a >../b/w; grep a ../b/w; echo NEW=1 >w",
        ),
        (
            "mkdir .old; touch .old/a",
            "cp w ~/.old; ls ~/.old; rm ~/.old/w; echo NEW=1 >w",
        ),
        ("", "grep -q NEW w || printf 'MINE=1\\nNEW=1\\n' >w"),
        ("echo v1.2.3 >.widget/w", "cat w; echo v2.0.0 >w"),
        ("chmod +x .widget/w", "./w --version; echo NEW=1 >w"),
        (
            "mv .widget .cache; ln -s .cache .widget",
            "cat w; echo NEW=1 >w",
        ),
    ] {
        assert_true(
            &format!("{SETTINGS}\n{setup}"),
            &format!("cd ~/.widget; {script}"),
        );
    }
}

#[test]
fn a_placeholder_that_the_script_went_by_is_named() {
    let script = "grep -q MINE ~/.widget/w ~/.bashrc || touch ~/default";
    let machine = Machine::with_home(SETTINGS);
    let said = machine.try_install(script, "").ended(0).stderr;
    assert_says(&said, &["~/.widget/w: the script read a placeholder"]);
    assert!(!said.contains(".bashrc: the script read"), "{said}");
    machine.uninstall("");
    let said = machine.try_install(script, "--reveal ~/.widget/w").ended(0);
    assert!(
        !said.stderr.contains("read a placeholder"),
        "{}",
        said.stderr
    );
    assert!(!machine.path("home/default").exists());
}

#[test]
fn a_plan_that_lacks_what_the_users_own_manager_installs_is_refused() {
    let setup = "mkdir -p tools/bin; echo 'touch ~/got' >tools/real; chmod +x tools/real
        ln -s ../real tools/bin/widgetup";
    let install = |machine: &Machine, path: &str, call: &str, code| {
        let own =
            "mkdir ~/own; echo 'touch ~/got' >~/own/widgetup; chmod +x ~/own/*; PATH=~/own:$PATH";
        let script = format!("command -v widgetup || {{ {own}; }}; widgetup {call}; touch ~/w");
        machine.write("work/install.sh", &script);
        machine
            .shell(&format!("PATH=$PATH{path} {INSTALL} --yes"))
            .ended(code)
            .stderr
    };
    for call in ["install a", "tool install a", "--quiet add -g a", "i a"] {
        let machine = Machine::with_home(setup);
        let said = install(&machine, ":~/tools/bin", call, 1);
        assert_says(&said, &["with your ~/tools/real", "shorter PATH"]);
        assert!(!machine.path("home/w").exists());
        install(&machine, "", call, 0);
        assert!(machine.path("home/got").exists());
    }
    let machine = Machine::with_home(setup);
    machine
        .try_install("~/tools/real install a", "--reveal ~/tools/real")
        .ended(0);
    assert!(machine.path("home/got").exists());
    for call in [
        "--version",
        "list --installed",
        "install --help",
        "help install",
    ] {
        let said = install(&Machine::with_home(setup), ":~/tools/bin", call, 0);
        assert_says(&said, &["a placeholder ran in its place"]);
    }
}

#[test]
fn more_reads_of_placeholders_than_inotify_holds_are_no_reads_of_decoys() {
    let script = "cd ~/.widget; : a b; grep -r x $(yes . | head -9000); touch new";
    assert_true("mkdir .widget; echo 1 | tee .widget/a >.widget/b", script);
}

#[test]
fn an_index_that_would_lack_the_users_entries_is_refused() {
    let script = "mkdir -p ~/.icons/a /tmp/bin; cd ~/.icons; touch a/new
        echo 'exec find $1/a -fprintf $1/index %f\\\\n' >/tmp/bin/gtk-update-icon-cache
        chmod +x /tmp/bin/*; /tmp/bin/gtk-update-icon-cache ~/.icons";
    assert_true("", script);
    let machine = Machine::with_home("mkdir -p .icons/a; touch .icons/a/mine");
    let said = machine.leaves_alone(script, "", 1);
    assert_says(&said, &["what ~/.icons holds", "--reveal"]);
    machine.try_install(script, "--reveal ~/.icons").ended(0);
    assert_eq!(
        machine.shell("sort ~/.icons/index").text(),
        "a\nmine\nnew\n"
    );
}

#[test]
fn an_update_that_goes_by_time_is_named_or_has_the_revealed_time() {
    let script =
        "echo new >/tmp/w; touch -d 2024-01-01 /tmp/w; cp -u /tmp/w ~/.widget/w; touch ~/a";
    let machine = Machine::with_home(OLD);
    let said = machine.try_install(script, "").ended(0).stderr;
    assert_says(&said, &["~/.widget/w: what you have there seemed new"]);
    machine.uninstall("");
    let said = machine.try_install(script, "--reveal ~/.widget/w").ended(0);
    assert!(!said.stderr.contains("seemed new"), "{}", said.stderr);
    assert_eq!(machine.read("home/.widget/w"), "new\n");
    let beside = "ls ~/.widget/w; touch /tmp/v; cp -u /tmp/v ~/.widget";
    let said = Machine::with_home(OLD).try_install(beside, "").ended(0);
    assert!(!said.stderr.contains("seemed new"), "{}", said.stderr);
}

#[test]
fn a_download_is_not_continued_from_a_placeholders_size() {
    let site = Site::start(|_| {
        Some(
            "HTTP/1.1 206 Partial Content\r\nContent-Range: bytes 38-41/42\r\nContent-Length: 4\r\n\r\nrest",
        )
    });
    for script in [
        format!("curl -C - -o ~/.widget/w {}", site.url),
        r"printf 'a\0b' >>~/.widget/w".to_owned(),
    ] {
        let said = Machine::with_home(OLD).leaves_alone(&script, "", 1);
        assert_says(&said, &["what ~/.widget/w holds", "--reveal"]);
    }
    let site = Site::start(|_| ok("whole"));
    let logged = format!("curl -sC - -o ~/new {} -w done >>~/.widget/w", site.url);
    assert_true(OLD, &logged);
    let anew = format!("cd ~/.widget; mv w v; touch w; wget -qc {} -O w", site.url);
    assert_true(OLD, &anew);
}

#[test]
fn a_failed_run_names_the_placeholder_that_it_met() {
    let setup = format!("{OLD}; git init -q .widget; chmod +x .widget/w");
    for (script, path) in [
        ("git --git-dir=$HOME/.widget/.git status", "~/.widget/.git,"),
        ("cd ~/.widget; git status", "~/.widget,"),
        ("~/.widget/w --version | grep 1", "~/.widget/w,"),
        (
            "export W=~/.widget/w; perl -e 'open F, $ENV{W}; exit(<F> !~ /^old/)'",
            "~/.widget/w,",
        ),
    ] {
        let said = Machine::with_home(&setup).leaves_alone(script, "", 2);
        assert_says(&said, &[path, "move it aside", "--reveal"]);
    }
    for script in [
        "ls ~ /tmp . /bin/ /none",
        "mkdir -p ~/.widget; chmod +x ~/.widget/w; grep w ~/.bashrc",
    ] {
        let said = Machine::with_home(OLD).leaves_alone(script, "", 2);
        assert!(!said.contains("--reveal"), "{said}");
    }
}

#[test]
fn a_revealed_file_behind_a_link_can_be_edited_in_place() {
    let linked = r"mkdir dots; printf 'a=1\nb=2\n' >dots/rc; ln -sf dots/rc .bashrc";
    for (edit, text, stays_a_link) in [
        ("/none/d", "a=1\nb=2\n", false),
        ("/b=/d", "a=1\n", false),
        ("$ac=3", "a=1\nb=2\nc=3\n", true),
    ] {
        let machine = Machine::with_home(linked);
        let before = machine.home();
        let script = format!("sed -i '{edit}' ~/.bashrc");
        let options = "--reveal ~/.bashrc --allow destruction";
        machine.try_install(&script, options).ended(0);
        assert_eq!(machine.path("home/.bashrc").is_symlink(), stays_a_link);
        assert_eq!(machine.read("home/.bashrc"), text);
        machine.uninstall("");
        assert_eq!(machine.home(), before);
    }
}

#[test]
fn a_link_that_is_moved_aside_is_its_own_backup() {
    assert_true(
        "mkdir -p dots .config/zsh; echo a >dots/rc; ln -s ../../dots/rc .config/zsh/.zshrc",
        "cd ~/.config/zsh; mv .zshrc .zshrc.pre; echo new >.zshrc",
    );
}

#[test]
fn downloaded_code_is_told_where_the_user_wants_its_files() {
    let site =
        Site::start(|_| ok(b"mkdir $WIDGET_HOME; echo $ODD_HOME$OTHER$JAVA_HOME >$WIDGET_HOME/w"));
    let machine = Machine::with_home("");
    machine.write("work/install.sh", format!("curl {} | sh", site.url));
    let variables = "WIDGET_HOME=~/tools ODD_HOME=hunter2 OTHER=/opt JAVA_HOME=/opt";
    (machine.shell(&format!("{variables} {INSTALL} --yes"))).ended(0);
    assert_eq!(machine.read("home/tools/w"), "\n");
}
