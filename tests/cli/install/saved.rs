//! `install --save`, and `apply`.

use super::*;
use crate::support::assert_says;

/// `sum` is the digest of whatever the file is by then.
pub const APPLY: &str = "lgtmit apply plan.tar --yes --sha256 $(sha256sum <plan.tar | cut -c-64)";

fn saved(script: &str) -> Machine {
    let machine = Machine::with_home("");
    let before = machine.home();
    let report = machine
        .try_install(script, "--save plan.tar --format json")
        .ended(0)
        .json();
    let sum = machine.shell("sha256sum plan.tar").text();
    assert_eq!(report["plan"]["sha256"], sum[..64]);
    assert_eq!(machine.home(), before);
    machine
}

#[test]
fn a_saved_plan_is_applied_with_no_jail_and_no_reviewer() {
    let script =
        format!("{WIDGET}ln ~/.widget/bin/widget ~/.widget/twin; mkdir -p ~/.config/widget");
    let (machine, direct) = (saved(&script), Machine::with_home("mkdir .config"));
    assert_eq!(
        machine.shell("tar -tf plan.tar | xargs").text(),
        "plan.json script files/0 files/1\n"
    );
    machine
        .shell("! grep -a '# mine' plan.tar && mkdir ~/.config")
        .ended(0);
    let before = machine.home();
    let bare = APPLY.replacen("lgtmit", "PATH=/nowhere ../bin/lgtmit", 1);
    machine.shell(&format!("rm ../bin/claude; {bare}")).ended(0);
    direct.try_install(&script, "").ended(0);
    assert_eq!(machine.home(), direct.home());
    machine.uninstall("");
    assert_eq!(machine.home(), before);
}

#[test]
fn a_saved_backup_counts_as_one() {
    let linked = "mkdir dot; mv .bashrc dot/bashrc; ln -s dot/bashrc .bashrc";
    for (setup, script) in [
        (":", "mv ~/.bashrc ~/.bashrc.old; echo new >~/.bashrc"),
        (":", "cp ~/.bashrc ~/.bashrc.old; ln -sf .new ~/.bashrc"),
        (
            "mkdir .ed; echo 1 >.ed/init",
            "mv ~/.ed ~/.ed.old; mkdir ~/.ed; echo 2 >~/.ed/new",
        ),
        (
            "mkdir .ed; echo 1 | tee .ed/init >.ed/more",
            "cp -a ~/.ed ~/.ed.old; echo 2 >~/.ed/init",
        ),
        (
            ":",
            "mkdir ~/.old; cp ~/.bashrc ~/.old; echo new >~/.bashrc",
        ),
        (linked, "cp ~/.bashrc ~/.bashrc.old; echo A=1 >>~/.bashrc"),
        (linked, "mkdir ~/.widget; cp ~/.bashrc ~/.widget/old"),
    ] {
        let (machine, direct) = (Machine::with_home(setup), Machine::with_home(setup));
        let losses = |ran: Ran| {
            let report = ran.ended(0).json();
            let findings = report["findings"].as_array().unwrap().iter();
            let losses = findings.filter(|it| it["check"] == "destruction");
            Vec::from_iter(losses.map(|it| (it["severity"].clone(), it["message"].clone())))
        };
        let saving = losses(machine.try_install(script, "--save plan.tar --format json"));
        let applying = losses(machine.shell(&format!("{APPLY} --format json")));
        assert_eq!(applying, saving, "{script}");
        direct.try_install(script, "").ended(0);
        assert_eq!(machine.home(), direct.home());
    }
}

#[test]
fn one_file_of_the_users_over_another_is_a_loss_saved_or_not() {
    for script in ["cp ~/.profile ~/.bashrc", "mv ~/.profile ~/.bashrc"] {
        let machine = Machine::with_home("echo other >.profile");
        let loss = ["overwrites your ~/.bashrc"];
        assert_says(&machine.leaves_alone(script, "", 1), &loss);
        let save = "--save plan.tar --allow destruction --allow hidden-code";
        machine.try_install(script, save).ended(0);
        assert_says(&machine.shell(APPLY).ended(1).stderr, &loss);
    }
}

#[test]
fn the_wish_to_keep_start_up_files_outlasts_saving() {
    let machine = Machine::with_home("");
    machine
        .try_install(WIDGET, "--save plan.tar --keep-start-up")
        .ended(0);
    machine.write("work/install.sh", format!("{WIDGET}touch ~/.widget/new"));
    machine
        .shell(&format!(
            "{APPLY} && lgtmit upgrade --yes widget --file install.sh"
        ))
        .ended(0);
    assert!(machine.path("home/.widget/new").exists());
    assert_eq!(machine.read("home/.bashrc"), "# mine\n");
}

#[test]
fn a_refused_plan_is_not_saved_and_no_file_is_replaced() {
    let machine = saved(WIDGET);
    assert_says(
        &machine.leaves_alone(WIDGET, "--save plan.tar", 2),
        &["exists already"],
    );
    machine.leaves_alone("echo key >>~/.ssh/authorized_keys", "--save other.tar", 1);
    assert!(!machine.path("work/other.tar").exists());
}

#[test]
fn a_bad_file_is_refused_before_any_change_even_with_its_own_digest() {
    let machine = saved(&format!("{WIDGET}ln -s /tmp ~/.widget/a"));
    machine.shell("mv plan.tar good.tar").ended(0);
    let before = machine.home();
    let edit = |how: &str| {
        format!(
            "rm -rf x; mkdir x; tar -xf good.tar -C x; (cd x; {how}); tar -cSf plan.tar -C x plan.json script files/0"
        )
    };
    let manifest = |sed: &str| edit(&format!("sed -i '{sed}' plan.json"));
    for (spoil, cause) in [
        ("head -c 1200 good.tar >plan.tar".to_owned(), "cut short"),
        ("gzip <good.tar >plan.tar".into(), "no saved plan"),
        (": >plan.tar".into(), "no saved plan"),
        (edit("sed -i s/hi/ho/ files/0"), "not what the plan has"),
        (edit("truncate -s 900G files/0"), "something else"),
        (edit("ln -sf /etc/passwd files/0"), "something else"),
        (
            edit("true") + "; tar -rf plan.tar install.sh",
            "more than its plan",
        ),
        (manifest(r#"s/"processor":"/&m68k/"#), "processor"),
        (manifest(r#"s/"home":"/&\/x/"#), "HOME"),
        (manifest(r#"s/"system":"/&x/"#), "system"),
        (
            manifest(
                r#"s,"steps":\[,&{"path":"'$HOME'/a/k"\,"root":false\,"op":{"copy":{"from":"'$HOME'/notes"\,"kind":"file"\,"mode":384}}}\,,"#,
            ),
            "copied out of its folder",
        ),
        (edit("yes {}, | head -c 9M >plan.json"), "too many steps"),
        (manifest(r#"s/"format":1/"format":2/"#), "later release"),
        (
            manifest(r"s,/\.bashrc,/../.bashrc,"),
            "no plain absolute path",
        ),
        (
            manifest(r"s,\.widget/bin/widget\x22,.widget/a/widget\x22,"),
            "out of place",
        ),
        (
            manifest(r"s,/\.widget,/.local/state/lgtmit/x,g"),
            "lgtmit's own",
        ),
        (
            manifest(r"s,/\.widget,/.ssh,g; s,\.ssh/bin,.ssh/authorized_keys.d,g"),
            "ssh-access",
        ),
        (
            manifest(r#"s,"tasks":\[,&{"group":"--root=/"},"#),
            "no step may",
        ),
    ] {
        let said = machine
            .shell(&format!("{spoil}; ulimit -v 1000000; {APPLY}"))
            .ended(1)
            .stderr;
        assert_says(&said, &[cause]);
        assert_eq!(machine.home(), before, "{spoil}");
    }
    let other = format!("lgtmit apply good.tar --yes --sha256 {}", "0".repeat(64));
    assert_says(&machine.shell(&other).ended(1).stderr, &["--sha256 pins"]);
    assert_eq!(machine.installed(), [""; 0]);
}
