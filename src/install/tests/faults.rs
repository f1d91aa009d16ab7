//! A kill or an error at every change of the disk, and at random ones of random plans.

use fastrand::Rng;

use super::*;

const HOME: &str =
    "echo 1 >.bashrc; echo 2 >tool; echo 3 >.zshrc; echo 4 >script; mkdir old; echo 5 >old/secret";
const SCRIPT: &str = "mkdir -p w/bin; echo w >w/bin/w; { echo top; cat .bashrc; } >t; mv t .bashrc; echo new >tool; \
    mv .zshrc .zshrc.bak; echo new >.zshrc; rm -r old; cp script script.bak; chmod 755 script";

/// Installs or uninstalls with a fault, and then lets the next command settle it, with a kill of
/// its own after `again` changes. Returns whether the first fault came.
pub fn survives(
    setup: &str,
    script: &str,
    removes: bool,
    fault: Fault,
    changes: usize,
    again: usize,
) -> bool {
    let machine = Machine::new(setup);
    let (without, with) = (machine.snapshot(), truth(setup, script));
    let mut proposal = machine.propose(script);
    proposal.stage.seals.retain(|_, _| again.is_multiple_of(2));
    let key = match removes {
        true => machine.apply(&proposal),
        false => Key::new("widget", &new_id()).unwrap(),
    };
    let (installs, mut result) = (machine.open(), None);
    let tripped = trip::with(fault, changes, || {
        result = Some(match removes {
            true => installs.uninstall(&key, Removal::default()),
            false => installs.install(
                &key,
                About::default(),
                &Approved::unreviewed(&proposal),
                &|_| {},
            ),
        });
    });
    trip::with(Fault::Kill, again, || drop(installs.settle()));
    let settled = installs.settle().unwrap();
    assert_eq!(settled.map(|it| it.remarks).unwrap_or_default(), []);
    let has_receipt = installs.store.has(&key).unwrap();
    drop(installs);

    let case = format!("{setup}\n{script}\n{removes} {fault:?} {changes} {again} {result:?}");
    match &result {
        Some(Ok(_)) => assert_eq!(has_receipt, !removes, "{case}"),
        Some(Err(stopped)) if stopped.unsettled.is_none() => {
            assert_eq!(has_receipt, removes, "{case}")
        }
        _ => {}
    }
    // An error after the commit may leave a hidden name, which the user is told of.
    let mut now = machine.snapshot();
    if let Some(Ok(remarks)) = &result {
        let told = |name: &Path| {
            remarks
                .iter()
                .any(|it| machine.home.join(name).starts_with(&it.path))
        };
        now.retain(|name, _| !told(name));
        if now != machine.snapshot() && removes {
            assert_eq!(now, without, "{case}");
            return tripped;
        }
    }
    assert_eq!(now, *if has_receipt { &with } else { &without }, "{case}");
    if has_receipt {
        machine.uninstall(&key);
        let mut now = machine.snapshot();
        now.retain(|name, _| {
            matches!(fault, Fault::Kill) || !name.to_string_lossy().contains(".old")
        });
        assert_eq!(now, without, "{case}");
    }
    tripped
}

fn at_every_change(removes: bool, fault: Fault) {
    let faults = (0..).take_while(|&at| survives(HOME, SCRIPT, removes, fault, at, at % 23));
    assert!(faults.count() > 30);
}

#[test]
fn a_kill_at_any_change_of_an_install_leaves_all_or_nothing() {
    at_every_change(false, Fault::Kill);
}

#[test]
fn a_kill_at_any_change_of_a_removal_leaves_all_or_nothing() {
    at_every_change(true, Fault::Kill);
}

#[test]
fn an_error_at_any_change_leaves_all_or_nothing() {
    at_every_change(false, Fault::Error);
    at_every_change(true, Fault::Error);
    at_every_change(false, Fault::Errors);
}

/// Leaves all in place, and nothing committed.
fn switch_and_die(installs: &Installs, key: &Key, proposal: &Proposal) {
    let half = crate::install::apply::Half {
        key,
        about: &about(key),
        plan: &proposal.plan,
        stage: &proposal.stage,
        guarded: &[],
        follows_root: false,
        go_on: &|| Ok(()),
        progress: &|_| {},
    };
    half.apply(&installs.store).unwrap();
}

/// What the next command says of `script`'s install, if the user has run `then` since its kill.
fn settled_after(machine: &Machine, script: &str, then: &str) -> Vec<Remark> {
    let proposal = machine.propose(script);
    let (installs, key) = (machine.open(), Key::new("widget", &new_id()).unwrap());
    switch_and_die(&installs, &key, &proposal);
    sh(&machine.home, then);
    installs.settle().unwrap().unwrap().remarks
}

#[test]
fn what_was_changed_after_a_kill_is_kept_beside_the_original() {
    let machine = Machine::new("echo original >tool; echo one >.bashrc");
    let remarks = settled_after(
        &machine,
        "echo new >tool; echo two >>.bashrc",
        "echo mine >>tool; echo mine >>.bashrc",
    );
    let both = |it: &Remark| match &it.why {
        Why::BothKept(beside) => [&it.path, beside].map(|it| fs::read_to_string(it).unwrap()),
        why => panic!("{why:?}"),
    };
    let kept: Vec<_> = remarks.iter().map(both).collect();
    assert_eq!(
        kept,
        [["new\nmine\n", "original\n"], ["one\ntwo\nmine\n", "one\n"]]
    );
}

#[test]
fn an_original_that_cannot_be_put_back_after_a_kill_is_named() {
    for hide in ["mv bin other", "mv bin other; mkdir bin"] {
        let machine = Machine::new("mkdir bin; echo original >bin/tool");
        let remarks = settled_after(&machine, "echo new >bin/tool", hide);
        let [
            Remark {
                why: Why::Astray(names),
                ..
            },
        ] = &remarks[..]
        else {
            panic!("{remarks:?}")
        };
        sh(&machine.home, &format!("grep -qx original other/{names}"));
    }
}

#[test]
fn a_moved_file_that_was_edited_after_a_kill_is_named() {
    let machine = Machine::new("echo original >conf");
    let script = "mv conf conf.old; echo new >conf";
    assert_eq!(
        settled_after(&machine, script, "sed -i s/o/O/ conf.old"),
        [Remark::new(&machine.home.join("conf.old"), Why::Changed)]
    );
    assert_eq!(machine.snapshot(), truth("true", "echo Original >conf.old"));
}

#[test]
fn a_folder_in_a_files_place_never_gets_its_mode() {
    for is_killed in [false, true] {
        let machine = Machine::new("echo 1 >tool");
        let proposal = machine.propose("chmod 755 tool");
        let (installs, key) = (machine.open(), Key::new("widget", &new_id()).unwrap());
        if is_killed {
            switch_and_die(&installs, &key, &proposal);
        } else {
            let approved = Approved::unreviewed(&proposal);
            installs
                .install(&key, about(&key), &approved, &|_| {})
                .unwrap();
        }
        sh(&machine.home, "rm tool; mkdir tool");
        let remarks = match is_killed {
            true => installs.settle().unwrap().unwrap().remarks,
            false => installs.uninstall(&key, Removal::default()).unwrap(),
        };
        assert_eq!(
            remarks,
            [Remark::new(&machine.home.join("tool"), Why::Changed)]
        );
        assert_eq!(machine.snapshot(), truth("true", "mkdir tool"));
    }
}

/// Commands that make a random tree at `path`.
fn random_tree(rng: &mut Rng, path: &str, depth: u32) -> String {
    match rng.u8(..if depth == 0 { 3 } else { 5 }) {
        0 => format!("ln -s ../nowhere{} {path}", rng.u8(..)),
        1 | 2 => format!(
            "echo {} >{path}; chmod {} {path}",
            rng.u32(..),
            [644, 755, 600][rng.usize(..3)]
        ),
        _ => (0..rng.u8(..4)).fold(format!("mkdir {path}"), |all, child| {
            format!(
                "{all}; {}",
                random_tree(rng, &format!("{path}/{child}"), depth - 1)
            )
        }),
    }
}

#[test]
fn random_plans_on_random_trees_apply_and_undo_through_random_faults() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let (mut setup, mut script) = ("true".to_owned(), "true".to_owned());
        for name in ["a", "b", "c", "d", "e"] {
            let (old, new) = (random_tree(rng, name, 2), random_tree(rng, name, 2));
            let (is_file, is_there) = (old.starts_with("echo"), rng.u8(..5) > 0);
            setup += &format!("; {}", if is_there { &old } else { "true" });
            script += &match rng.u8(..7) {
                _ if !is_there => format!("; {new}"),
                0 => format!("; rm -r {name}"),
                1 => format!("; rm -r {name}; {new}"),
                2 => format!("; mv {name} {name}.bak; {new}"),
                3 => format!("; cp -a {name} {name}.bak"),
                4 | 5 if is_file => format!("; echo added >>{name}; chmod 640 {name}"),
                4 | 5 if old.starts_with("mkdir") => {
                    format!("; {}", random_tree(rng, &format!("{name}/new"), 1))
                }
                _ => String::new(),
            };
        }
        let fault = [Fault::Kill, Fault::Error, Fault::Errors][rng.usize(..3)];
        survives(
            &setup,
            &script,
            rng.bool(),
            fault,
            rng.usize(..90),
            rng.usize(..30),
        );
    }
}
