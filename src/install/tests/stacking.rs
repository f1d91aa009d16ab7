//! Several receipts that list one path.

use super::*;

const MINE: &str = "echo mine >tool";

#[test]
fn installs_that_replace_each_other_go_newest_first() {
    for scripts in [
        ["echo a >tool", "echo b >tool"],
        ["echo a >tool", "echo a >tool"],
        ["echo a >new", "echo b >new"],
        ["mkdir d; echo a >d/f", "rm -r d; mkdir d; echo b >d/f"],
    ] {
        let machine = Machine::new(MINE);
        let installs = scripts.map(|it| (machine.snapshot(), machine.install(it)));
        for (before, key) in installs.iter().rev() {
            assert_eq!(machine.uninstall(key), [], "{scripts:?}");
            assert_eq!(machine.snapshot(), *before, "{scripts:?}");
        }
    }
}

#[test]
fn force_in_any_order_never_takes_an_original_that_was_put_back() {
    for since in [":", "echo updated >tool", "rm tool"] {
        for order in 0..16 {
            let machine = Machine::new(MINE);
            let keys = ["echo a >tool", "echo b >tool"].map(|it| machine.install(it));
            sh(&machine.home, since);
            let tries = (0..4).map(|at| (order >> at & 1, at > 0));
            for (which, force) in tries.chain([(1, true), (0, true)]) {
                if machine.open().store.has(&keys[which]).unwrap() {
                    let how = Removal { force, ..FORCE };
                    machine.remove(&keys[which], how);
                }
            }
            assert_eq!(machine.snapshot(), truth(MINE, ":"), "{since} {order}");
            assert_eq!(machine.open().store.keys().unwrap(), []);
        }
    }
}

#[test]
fn force_leaves_a_file_that_a_later_install_moved_to_a_listed_path() {
    let machine = Machine::new(MINE);
    let key = machine.install("echo a >new");
    machine.install("mv tool new");
    let why = Why::Needed("another install named widget".into());
    assert_eq!(machine.remove(&key, FORCE), [("new".to_owned(), why)]);
    assert_eq!(machine.read("new"), "mine\n");
}

#[test]
fn a_rollback_returns_a_file_that_an_earlier_install_lists_too() {
    let machine = Machine::new("");
    let [_, key] = ["echo a >tool", "echo b >tool"].map(|it| machine.install(it));
    let next = machine.upgrade_by(&key, "echo c >tool");
    assert_eq!(machine.remove(&next, ROLLBACK), []);
    assert_eq!(machine.read("tool"), "b\n");
}

#[test]
fn each_rollback_names_a_changed_file() {
    let machine = Machine::new("");
    let key = machine.install("echo a >tool");
    let versions = ["echo b >tool", "echo c >tool"].map(|it| machine.upgrade_by(&key, it));
    sh(&machine.home, "echo mine >tool");
    for version in versions.iter().rev() {
        let stayed = machine.remove(version, ROLLBACK);
        assert_eq!(stayed[0], ("tool".to_owned(), Why::Changed));
    }
    assert_eq!(machine.read("tool"), "mine\n");
}

#[test]
fn what_is_left_of_an_earlier_receipt_holds_no_folder_of_a_later_one() {
    let (machine, script) = (Machine::new(""), "mkdir w; echo 1 >w/f");
    let first = machine.install(script);
    sh(&machine.home, "echo 2 >w/f");
    machine.uninstall(&first);
    sh(&machine.home, "rm -r w");
    let second = machine.install(script);
    assert_eq!([second, first].map(|it| machine.uninstall(&it)), [[], []]);
    assert_eq!(machine.snapshot(), Snapshot::new());
    assert_eq!(machine.open().store.keys().unwrap(), []);
}

#[test]
fn receipts_whose_order_is_not_known_lose_no_original() {
    let machine = Machine::new(MINE);
    let keys = ["echo a >tool", "echo b >tool"].map(|it| machine.install(it));
    sh(
        &machine.state,
        r#"sed -i 's/,"turn":[12]//' receipts/*/receipt"#,
    );
    for key in &keys {
        assert_eq!(machine.open().store.about(key).unwrap().turn, 0);
        machine.remove(key, FORCE);
        assert_eq!(machine.read("tool"), "b\n");
    }
    sh(&machine.state, "grep -q mine receipts/*/kept/*");
}

#[test]
fn force_leaves_a_file_of_the_users_where_only_an_old_version_had_one() {
    for (setup, old) in [("", "old"), ("", "system"), ("echo original >old", "old")] {
        let machine = Machine::new(setup);
        let first = machine.install(&format!("echo 1 >{old}"));
        let second = machine.upgrade_by(&first, &format!("rm {old}; echo 2 >new"));
        let mine = format!("echo mine >{old}");
        sh(&machine.home, &mine);
        let stayed = machine
            .open()
            .uninstall_all(&[first, second], FORCE)
            .unwrap();
        assert_eq!(machine.snapshot(), truth(&mine, ":"), "{setup} {old}");
        let is_kept = |it: &Remark| matches!(it.why, Why::OriginalKept(_));
        assert_eq!(
            Vec::from_iter(stayed.iter().map(is_kept)),
            vec![true; setup.len().min(1)]
        );
    }
}

#[test]
fn an_upgrade_and_its_removal_leave_a_file_that_another_install_lists() {
    for upgrade in ["echo 2 >helper", "rm helper; echo 2 >a"] {
        let machine = Machine::new("");
        let [first, other] = ["echo 1 >helper"; 2].map(|it| machine.install(it));
        let versions = [machine.upgrade_by(&first, upgrade), first];
        machine.open().uninstall_all(&versions, FORCE).unwrap();
        assert_eq!(machine.snapshot(), truth("echo 1 >helper", ":"));
        assert_eq!(
            [&other, &versions[1]].map(|it| machine.uninstall(it)),
            [[], []]
        );
        assert_eq!(machine.snapshot(), Snapshot::new());
    }
}

#[test]
fn a_rollback_returns_files_to_a_folder_that_another_install_has_made_again() {
    let machine = Machine::new("");
    let first = machine.install("mkdir -p bin/d; echo 1 >bin/d/t");
    let second = machine.upgrade_by(&first, "rm -r bin; echo 2 >t");
    let other = machine.install("mkdir bin; echo b >bin/b");
    assert_eq!(machine.remove(&second, ROLLBACK), []);
    let both = "mkdir -p bin/d; echo 1 >bin/d/t; echo b >bin/b";
    assert_eq!(machine.snapshot(), truth(both, ":"));
    assert_eq!([first, other].map(|it| machine.uninstall(&it)), [[], []]);
    assert_eq!(machine.snapshot(), Snapshot::new());
}

#[test]
fn a_folder_of_the_users_that_an_upgrade_took_comes_back_without_the_installs_files() {
    for top in ["d", "system"] {
        for upgrades in [
            &["rm -r @"][..],
            &["rm -r @", "mkdir @; echo 3 >@/new", "rm -r @"],
        ] {
            let named = |script: &str| script.replace('@', top);
            let machine = Machine::new(&named("mkdir @; echo mine >@/conf"));
            let before = machine.snapshot();
            let mut keys = vec![machine.install(&named("echo 1 | tee @/new >@/conf"))];
            for script in upgrades {
                keys.push(machine.upgrade_by(&keys[0], &named(script)));
            }
            assert_eq!(machine.open().uninstall_all(&keys, FORCE).unwrap(), []);
            assert_eq!(machine.snapshot(), before, "{top} {upgrades:?}");
        }
    }
}

#[test]
fn what_a_rollback_had_to_leave_hides_no_file_that_it_brought_back() {
    let machine = Machine::new(MINE);
    let first = machine.install("echo 1 >tool");
    let second = machine.upgrade_by(&first, "echo 2 | tee tool >new");
    sh(&machine.home, "echo 3 >new");
    assert_ne!(machine.remove(&second, ROLLBACK), []);
    assert_eq!(
        machine
            .open()
            .uninstall_all(&[first, second], FORCE)
            .unwrap(),
        []
    );
    assert_eq!(machine.snapshot(), truth(MINE, ":"));
}
