//! Several receipts that list one path.

use super::*;

const MINE: &str = "echo mine >tool";
const ROLLBACK: Removal = Removal {
    force: false,
    purge: false,
    to_earlier: true,
};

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
