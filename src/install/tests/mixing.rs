//! Installs, upgrades and removals of random scripts, held against real runs of them.

use fastrand::Rng;
use regex::regex;

use super::faults::survives;
use super::random::{CHANGING, MAKING, for_each_seed, random_script};
use super::*;
use crate::install::derive::Omission;

/// A HOME, a script for it, and a second one that follows the first.
fn random_story(rng: &mut Rng, is_wanted: impl Fn(&str) -> bool) -> [String; 3] {
    let mut forms = [MAKING, CHANGING].concat();
    forms.retain(|it| is_wanted(it));
    let lengths = [6, 8, 5].map(|most| rng.usize(1..most));
    let setup = random_script(rng, "true", MAKING, lengths[0]);
    let first = random_script(rng, &setup, &forms, lengths[1]);
    let second = random_script(rng, &format!("{setup}; {first}"), &forms, lengths[2]);
    // For a failure in a helper, which does not know the case.
    println!("{setup}\n{first}\n{second}\n");
    [setup, first, second]
}

/// `None` for a refusal, and where the names would put one file in both halves, as no real plan does.
fn plan_of(machine: &Machine, earlier: &Earlier, script: &str) -> Option<Proposal> {
    let is_apart = |Proposal { plan, .. }: &Proposal| {
        let sources = (plan.steps.iter()).filter_map(|it| Some((&it.path, it.source()?)));
        let twins = (plan.contents()).filter_map(|(path, it)| Some((path, it.twin.as_ref()?)));
        (sources.chain(twins)).all(|(one, other)| machine.is_roots(one) == machine.is_roots(other))
    };
    match machine.derive_over(earlier, &machine.run_over(earlier, script)) {
        Err(Obstacle::EditedPlaceholder(_) | Obstacle::Unsound(_)) => None,
        proposal => Some(proposal.expect(script)).filter(is_apart),
    }
}

fn whole_plan_of(machine: &Machine, script: &str) -> Option<Proposal> {
    plan_of(machine, &Earlier::default(), script).filter(|it| it.omissions.is_empty())
}

/// Whether a second script still has the user's access, and sees one file under each name.
fn can_be_followed(form: &str) -> bool {
    !regex!("444|555|ln -T").is_match(form)
}

fn without_modes(snapshot: Snapshot) -> Snapshot {
    let content = |(path, it): (_, String)| (path, it.split_once(' ').unwrap().1.to_owned());
    snapshot.into_iter().map(content).collect()
}

#[test]
fn a_script_is_refused_or_applied_as_told_and_then_undone() {
    for_each_seed(|rng| {
        let [setup, script, _] = random_story(rng, |_| true);
        let (machine, case) = (Machine::new(&setup), format!("{setup}\n{script}"));
        let before = machine.snapshot();
        let Some(proposal) = plan_of(&machine, &Earlier::default(), &script) else {
            return false;
        };
        let key = machine.apply(&proposal);
        let (now, real) = (machine.snapshot(), truth(&setup, &script));
        assert_eq!(machine.uninstall(&key), [], "{case}");
        assert_eq!(machine.snapshot(), before, "{case}");

        let is_a_mode =
            |it: &(_, Omission)| matches!(it.1, Omission::ImagesAccess | Omission::Lock);
        if proposal.omissions.is_empty() {
            assert_eq!(now, real, "{case}");
            let (changes, again) = (rng.usize(..60), rng.usize(..30));
            survives(&setup, &script, rng.bool(), Fault::Kill, changes, again);
        } else if proposal.omissions.iter().all(is_a_mode) {
            assert_ne!(now, real, "{case}");
            assert_eq!(without_modes(now), without_modes(real), "{case}");
        }
        proposal.omissions.is_empty()
    });
}

#[test]
fn an_upgrade_is_refused_or_applied_as_told_and_then_undone() {
    for_each_seed(|rng| {
        let story = random_story(rng, can_be_followed);
        let ([setup, first, second], case) = (&story, story.join("\n"));
        let machine = Machine::new(setup);
        let before = machine.snapshot();
        let Some(key) = whole_plan_of(&machine, first).map(|it| machine.apply(&it)) else {
            return false;
        };
        let installed = machine.snapshot();
        let Some(proposal) = plan_of(&machine, &machine.earlier(&key), second) else {
            return false;
        };
        let next = machine.upgrade(&key, &proposal);
        if proposal.omissions.is_empty() {
            let real = truth(setup, &format!("{first}; {second}"));
            assert_eq!(machine.snapshot(), real, "{case}");
        }

        let how = Removal {
            to_earlier: rng.bool(),
            ..Removal::default()
        };
        let mut stayed = machine.remove(&next, how);
        if how.to_earlier {
            assert_eq!(
                (&stayed, machine.snapshot()),
                (&vec![], installed),
                "{case}"
            );
        }
        stayed.extend(machine.uninstall(&key));
        // A backup that the upgrade has edited is no longer known to be the install's.
        let has_backup = regex!("cp |cat ").is_match(first);
        let is_named = has_backup && stayed.iter().any(|it| it.1 == Why::Changed);
        assert!(
            machine.snapshot() == before || is_named,
            "{case}\n{stayed:?}"
        );
        !is_named
    });
}

#[test]
fn force_takes_back_any_run_of_upgrades_edits_and_rollbacks() {
    // A backup that has been edited is no longer known to be the install's.
    let is_wanted = |it: &str| can_be_followed(it) && !regex!("cp |cat ").is_match(it);
    let mut forms = [MAKING, CHANGING].concat();
    forms.retain(|it| is_wanted(it));
    for_each_seed(|rng| {
        let [setup, first, _] = random_story(rng, is_wanted);
        let machine = Machine::new(&setup);
        let before = machine.snapshot();
        let Some(key) = whole_plan_of(&machine, &first).map(|it| machine.apply(&it)) else {
            return false;
        };
        let (mut versions, mut scripts) = (vec![key.clone()], vec![setup, first]);
        for _ in 0..3 {
            let (script, earlier) = (
                random_script(rng, &scripts.join("; "), &forms, 3),
                machine.earlier(&key),
            );
            println!("{script}");
            let Some(proposal) =
                plan_of(&machine, &earlier, &script).filter(|it| it.omissions.is_empty())
            else {
                break;
            };
            versions.push(machine.upgrade(&key, &proposal));
            scripts.push(script);
        }
        let made = machine.earlier(&key).own.made.into_keys();
        for file in made.filter(|it| it.is_file() && !it.is_symlink() && rng.bool()) {
            println!("{} updates itself", file.display());
            fs::write(file, "updated").unwrap();
        }
        for version in versions[1..].iter().rev().take(rng.usize(..3)) {
            println!("rollback");
            machine.remove(version, ROLLBACK);
        }
        let keys = machine.open().store.keys().unwrap();
        let stayed = machine.open().uninstall_all(&keys, FORCE).unwrap();
        assert_eq!((machine.snapshot(), stayed), (before, vec![]));
        versions.len() > 1
    });
}

#[test]
fn uninstalling_loses_nothing_that_the_user_wrote_before_or_since() {
    let numbers = |files: Snapshot| {
        let texts = files.into_values().filter(|it| it.starts_with("100"));
        let found = |it: &str| {
            Vec::from_iter(
                regex!(r"\d{7,}")
                    .find_iter(it)
                    .map(|it| it.as_str().to_owned()),
            )
        };
        Vec::from_iter(texts.flat_map(|it| found(&it)))
    };
    for_each_seed(|rng| {
        // A backup goes with its install, even if the user has since deleted its original.
        let story = random_story(rng, |it| {
            can_be_followed(it) && !regex!(r"cp |cat \$old >").is_match(it)
        });
        let ([setup, script, users], case) = (&story, story.join("\n"));
        let machine = Machine::new(setup);
        let Some(key) = whole_plan_of(&machine, script).map(|it| machine.apply(&it)) else {
            return false;
        };
        sh(&machine.home, users);
        let kept = || {
            let mut files = snapshot(&machine.state);
            files.retain(|path, _| path.iter().any(|it| it == "kept"));
            numbers(files)
        };
        let mut written = [numbers(machine.snapshot()), kept()].concat();
        written.retain(|it| !script.contains(it));

        let stayed = machine.uninstall(&key);
        let mut found = numbers(machine.snapshot());
        if stayed.iter().any(|it| matches!(it.1, Why::OriginalKept(_))) {
            found.extend(kept());
        }
        written.retain(|it| !found.contains(it));
        assert!(written.is_empty(), "{written:?}\n{case}\n{stayed:?}");
        true
    });
}

#[test]
fn two_installs_are_undone_in_any_order() {
    for_each_seed(|rng| {
        let story = random_story(rng, can_be_followed);
        let ([setup, scripts @ ..], case) = (&story, story.join("\n"));
        let (machine, mut installs) = (Machine::new(setup), Vec::new());
        for script in scripts {
            let Some(proposal) = whole_plan_of(&machine, script) else {
                return false;
            };
            installs.push((machine.snapshot(), machine.apply(&proposal)));
        }
        if rng.bool() {
            let force = rng.bool();
            machine.remove(&installs[0].1, Removal { force, ..FORCE });
        } else {
            assert_eq!(machine.uninstall(&installs[1].1), [], "{case}");
            assert_eq!(machine.snapshot(), installs[1].0, "{case}");
        }
        for (_, key) in installs.iter().rev() {
            if machine.open().store.has(key).unwrap() {
                assert_eq!(machine.remove(key, FORCE), [], "{case}");
            }
        }
        assert_eq!(machine.snapshot(), installs[0].0, "{case}");
        true
    });
}
