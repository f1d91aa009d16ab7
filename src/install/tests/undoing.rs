use super::*;

#[test]
fn what_the_user_changed_or_added_stays_and_force_takes_only_what_is_listed() {
    let machine = Machine::new("");
    let key = machine.install("mkdir -p w/bin; echo 1 >w/bin/w; echo 1 >w/conf; echo 1 >w/gone");
    sh(
        &machine.home,
        "echo 2 >w/conf; echo mine >w/notes; rm w/gone",
    );
    let added = ("w/notes".to_owned(), Why::Added);
    assert_eq!(
        machine.uninstall(&key),
        [("w/conf".to_owned(), Why::Changed), added.clone()]
    );
    assert_eq!(
        machine.snapshot(),
        truth("mkdir w", "echo 2 >w/conf; echo mine >w/notes")
    );
    assert!(machine.open().store.about(&key).unwrap().removed);

    assert_eq!(machine.remove(&key, FORCE), [added]);
    assert_eq!(machine.snapshot(), truth("mkdir w", "echo mine >w/notes"));
    assert_eq!(machine.open().store.keys().unwrap(), []);
}

#[test]
fn a_folder_waits_for_what_a_later_version_had_to_leave_in_it() {
    let machine = Machine::new("");
    let first = machine.install("mkdir w; echo 1 >w/old");
    let second = machine.upgrade_by(&first, "echo 2 >w/new");
    sh(&machine.home, "echo 3 >w/new; echo mine >w/notes");
    let stayed = [&second, &first].map(|it| machine.uninstall(it)).concat();
    let expected = [("w/new", Why::Changed), ("w/notes", Why::Added)];
    assert_eq!(stayed, expected.map(|(path, why)| (path.to_owned(), why)));

    sh(&machine.home, "rm w/notes");
    assert_eq!(
        [&second, &first]
            .map(|it| machine.remove(it, FORCE))
            .concat(),
        []
    );
    assert_eq!(machine.snapshot(), Snapshot::new());
    assert_eq!(machine.open().store.keys().unwrap(), []);
}

#[test]
fn a_folder_that_was_out_of_reach_goes_at_the_next_try() {
    for (closed, mode) in [("d", "555"), ("d/w", "000")] {
        let machine = Machine::new("mkdir d");
        let key = machine.install("mkdir d/w; echo 1 >d/w/f");
        sh(&machine.home, &format!("chmod {mode} {closed}"));
        assert_eq!(
            machine.uninstall(&key),
            [("d/w".to_owned(), Why::OutOfReach)]
        );
        sh(&machine.home, &format!("chmod 755 {closed}"));
        assert_eq!(machine.uninstall(&key), []);
        assert_eq!(machine.snapshot(), truth("mkdir d", ":"));
    }
}

#[test]
fn a_folder_that_has_become_a_link_is_not_emptied() {
    for script in ["mkdir w; echo 1 >w/f", "echo 1 >w/f"] {
        let machine = Machine::new(if script.starts_with("mkdir") {
            ""
        } else {
            "mkdir w"
        });
        let key = machine.install(script);
        sh(&machine.home, "mv w elsewhere; ln -s elsewhere w");
        let before = machine.snapshot();
        machine.remove(&key, FORCE);
        assert_eq!(machine.snapshot(), before);
    }
}

#[test]
fn a_start_up_file_keeps_later_edits_even_if_it_has_moved_into_a_repository() {
    let machine = Machine::new("echo one >.bashrc");
    let key = machine.install("printf '\\nexport W=1\\n' >>.bashrc");
    sh(
        &machine.home,
        "sed -i s/one/uno/ .bashrc; echo two >>.bashrc; mv .bashrc rc; ln -s rc .bashrc",
    );
    assert_eq!(machine.uninstall(&key), []);
    assert_eq!(machine.read("rc"), "uno\ntwo\n");
}

#[test]
fn a_line_that_the_user_had_already_is_neither_doubled_nor_removed() {
    let machine = Machine::new("echo 'export W=1' >.bashrc");
    let key = machine.install("echo 'export W=1' >>.bashrc");
    assert_eq!(machine.read(".bashrc"), "export W=1\n");
    machine.uninstall(&key);
    assert_eq!(machine.read(".bashrc"), "export W=1\n");
}

#[test]
fn two_installs_that_share_a_folder_and_a_line_go_in_either_order() {
    for (first, second) in [(0, 1), (1, 0)] {
        let machine = Machine::new("echo mine >.bashrc");
        let before = machine.snapshot();
        let script = |name| {
            format!("mkdir -p .local/bin; echo {name} >.local/bin/{name}; echo PATH >>.bashrc")
        };
        let keys = [machine.install(&script(0)), machine.install(&script(1))];
        assert_eq!(machine.uninstall(&keys[first]), []);
        assert_eq!(
            machine.snapshot(),
            truth("echo mine >.bashrc", &script(second))
        );
        assert_eq!(machine.uninstall(&keys[second]), []);
        assert_eq!(machine.snapshot(), before);
    }
}

#[test]
fn an_original_waits_in_the_store_until_its_place_is_free() {
    let machine = Machine::new("echo original >tool");
    let key = machine.install("echo new >tool");
    sh(&machine.home, "echo updated >tool");
    let [(_, Why::Changed), (_, Why::OriginalKept(kept))] = &machine.uninstall(&key)[..] else {
        panic!("it must say where the original is");
    };
    assert_eq!(fs::read(kept).unwrap(), b"original\n");
    assert_eq!(machine.read("tool"), "updated\n");
    assert_eq!(machine.remove(&key, FORCE), []);
    assert_eq!(machine.read("tool"), "original\n");
}

#[test]
fn originals_are_kept_whole_on_another_disk() {
    let mut machine =
        Machine::new("mkdir -p d/ro; echo 1 >d/f; ln d/f d/g; ln -s f d/l; chmod 500 d/ro");
    machine.state = tempfile::tempdir().unwrap().keep();
    assert_ne!(
        machine.state.metadata().unwrap().dev(),
        machine.home.metadata().unwrap().dev()
    );
    let before = machine.snapshot();
    let key = machine.install("rm -rf d");
    assert_eq!(machine.snapshot(), Snapshot::new());
    assert_eq!(machine.uninstall(&key), []);
    assert_eq!(machine.snapshot(), before);
    assert_eq!(machine.home.join("d/g").metadata().unwrap().nlink(), 2);
}

#[test]
fn a_damaged_receipt_removes_nothing_and_hides_no_other() {
    let machine = Machine::new("");
    let (damaged, sound) = (machine.install("echo 1 >a"), machine.install("echo 1 >b"));
    sh(
        &machine.state,
        &format!("sed -i 's,/a\",/b\",' receipts/{damaged}/receipt"),
    );
    let stopped = machine.open().uninstall(&damaged, FORCE).unwrap_err();
    assert!(stopped.cause.to_string().contains("damaged"));
    assert_eq!(machine.snapshot().len(), 2);
    assert_eq!(machine.uninstall(&sound), []);
    assert_eq!(machine.snapshot(), truth("true", "echo 1 >a"));
}

#[test]
fn what_lies_behind_a_new_link_is_named_and_waits() {
    for script in [
        "mkdir d/w; echo 1 >d/w/f",
        "mv d/mine d/mine.bak",
        "chmod 600 d/mine",
    ] {
        let machine = Machine::new("mkdir d; echo mine >d/mine");
        let (before, key) = (machine.snapshot(), machine.install(script));
        sh(&machine.home, "mv d elsewhere; ln -s elsewhere d");
        let stayed = Vec::from_iter(machine.uninstall(&key).into_iter().map(|it| it.1));
        assert_eq!(stayed, [Why::FolderGone], "{script}");
        sh(&machine.home, "rm d; mv elsewhere d");
        assert_eq!(machine.uninstall(&key), []);
        assert_eq!(machine.snapshot(), before);
    }
}

#[test]
fn a_moved_folder_goes_back_once_the_one_in_its_place_is_empty() {
    let machine = Machine::new("mkdir d; echo mine >d/mine");
    let (before, key) = (machine.snapshot(), machine.install("mv d d.bak; mkdir d"));
    sh(&machine.home, "echo log >d/log");
    assert_ne!(machine.uninstall(&key), []);
    sh(&machine.home, "rm d/log");
    assert_eq!(machine.uninstall(&key), []);
    assert_eq!(machine.snapshot(), before);
}

#[test]
fn purge_deletes_an_original_that_could_not_be_stowed() {
    let mut machine = Machine::new("mkdir d");
    machine.state = tempfile::tempdir().unwrap().keep();
    let proposal = machine.propose("rmdir d; echo 1 >d");
    let key = machine.apply(&proposal);
    // As a failed copy to the store leaves it.
    let kept = machine.open().store.kept(&key, 0).unwrap();
    kept.remove().unwrap();
    let place = Entry::at(&machine.home.join("d")).unwrap();
    let hidden = crate::install::transaction::aside(&place, key.id(), 0);
    hidden.make_folder().unwrap();
    sh(&machine.home, "echo mine >d");
    let purge = Removal {
        purge: true,
        ..Removal::default()
    };
    assert_eq!(
        machine.remove(&key, purge),
        [("d".to_owned(), Why::Changed)]
    );
    assert_eq!(machine.snapshot(), truth("echo mine >d", ":"));
}
