//! The user's half and root's, which commit together or not at all.

use super::*;

const HOME: &str = "mkdir system; echo 1 >system/tool; echo 2 >system/other; echo 3 >.bashrc";
const SCRIPT: &str =
    "echo new >system/tool; mkdir system/w; echo w >system/w/w; echo x >>.bashrc; echo w >w";

/// Returns whether the fault came.
fn commits_together(removes: bool, in_root: bool, fault: Fault, changes: usize) -> bool {
    let machine = Machine::new(HOME);
    let without = machine.snapshot();
    let proposal = machine.propose(SCRIPT);
    let key = match removes {
        true => machine.apply(&proposal),
        false => Key::new("widget", &new_id()).unwrap(),
    };
    let (tell, told) = std::sync::mpsc::channel();
    let installs = machine.open_with(in_root.then_some((fault, changes, tell)));
    let work = || match removes {
        true => drop(installs.uninstall(&key, Removal::default())),
        false => drop(installs.install(
            &key,
            About::default(),
            &Approved::unreviewed(&proposal),
            &|_| {},
        )),
    };
    let tripped = match in_root {
        true => (work(), told.recv().unwrap()).1,
        false => trip::with(fault, changes, work),
    };
    installs.settle().unwrap();
    let has_receipt = installs.store.has(&key).unwrap();
    drop(installs);
    if has_receipt {
        assert_eq!(machine.snapshot(), truth(HOME, SCRIPT), "{changes}");
        assert_eq!(machine.uninstall(&key), []);
    }
    assert_eq!(machine.snapshot(), without, "{changes}");
    tripped
}

#[test]
fn a_kill_of_either_half_at_any_change_leaves_all_or_nothing() {
    for (removes, in_root) in [(false, false), (false, true), (true, false), (true, true)] {
        let kills = (0..).take_while(|&at| commits_together(removes, in_root, Fault::Kill, at));
        assert!(kills.count() > 20);
    }
}

#[test]
fn halves_that_work_in_one_folder_keep_their_originals_apart() {
    let (setup, script) = (
        "echo 1 >tool; echo 2 >system",
        "echo 3 >tool; echo 4 >system",
    );
    let machine = Machine::new(setup);
    let key = machine.install(script);
    assert_eq!(machine.snapshot(), truth(setup, script));
    assert_eq!(machine.uninstall(&key), []);
    assert_eq!(machine.snapshot(), truth(setup, ":"));
}

#[test]
fn root_copies_and_never_takes_the_users_file() {
    let machine = Machine::new(HOME);
    let proposal = machine.propose(SCRIPT);
    let path = machine.home.join("system/w/w");
    let staged = proposal.stage.place_of(&path).metadata().unwrap();
    machine.apply(&proposal);
    assert_ne!(path.metadata().unwrap().ino(), staged.ino());
}

#[test]
fn root_never_copies_a_folder_that_the_users_half_has_changed() {
    let machine = Machine::new("mkdir tool; echo 1 >tool/f");
    let mut plan = machine.propose("cp -a tool tool.bak; echo 2 >>tool/f").plan;
    for step in &mut plan.steps {
        step.root = step.source().is_some();
    }
    let refusal = plan.fits_machine(&[]).unwrap_err().to_string();
    assert!(refusal.contains("only after a step of yours"), "{refusal}");
    plan.steps.iter_mut().for_each(|step| step.root = true);
    plan.fits_machine(&[]).unwrap();
}

#[test]
fn an_edited_receipt_of_the_users_does_not_steer_root() {
    let machine = Machine::new(HOME);
    let before = machine.snapshot();
    let key = machine.install(SCRIPT);
    let mut receipt = machine.open().store.read(&key).unwrap();
    receipt.plan.steps.last_mut().unwrap().path = machine.home.join("system/other").into();
    fs::write(
        machine.state.join(format!("receipts/{key}/receipt")),
        receipt.to_bytes(),
    )
    .unwrap();
    machine.remove(
        &key,
        Removal {
            force: true,
            ..Removal::default()
        },
    );
    assert_eq!(machine.snapshot(), before);
}

#[test]
fn root_takes_only_the_request_that_its_argument_names() {
    let machine = Machine::new("");
    let mut said = Vec::new();
    let served = root::serve_store(&machine.state, &"0".repeat(64), &b"{}\n"[..], &mut said);
    assert!(
        served
            .unwrap_err()
            .to_string()
            .contains("not the one that was approved")
    );
}

#[test]
fn root_touches_nothing_for_a_user_who_has_gone() {
    for removes in [false, true] {
        let machine = Machine::new(HOME);
        let proposal = machine.propose(SCRIPT);
        let (key, job) = match removes {
            true => (
                machine.apply(&proposal),
                root::Job::Remove(Removal::default(), Default::default()),
            ),
            false => (
                Key::new("widget", &new_id()).unwrap(),
                root::Job::Install {
                    about: Default::default(),
                    plan: proposal.plan.half(true),
                    stage: proposal.stage.clone(),
                    guarded: Vec::new(),
                },
            ),
        };
        let id = new_id();
        let request = serde_json::to_string(&root::Request { id, key, job }).unwrap() + "\n";
        let folder = fs::File::open(machine.home.join("system")).unwrap();
        folder.set_modified(std::time::UNIX_EPOCH).unwrap();

        let mut first_word = *b"{\"Idle\":null}\n";
        let served = root::serve_store(
            &machine.top.join("root/system"),
            &crate::source::script::sha256_hex(request.as_bytes()),
            request.as_bytes(),
            &mut first_word[..],
        );
        assert_eq!(folder.metadata().unwrap().mtime(), 0);
        assert_eq!(served.unwrap_err().kind(), std::io::ErrorKind::Interrupted);
    }
}
