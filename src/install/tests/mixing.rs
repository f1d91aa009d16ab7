//! Random scripts in which each command works on what the earlier ones left, at any depth.

use fastrand::Rng;

use super::faults::survives;
use super::*;
use crate::install::derive::Omission;

const NAMES: [&str; 5] = ["a", "b", "a.bak", "a b", "é"];

/// Commands that make something at `$new`.
const MAKING: &[&str] = &[
    "mkdir $new",
    "mkdir $new; mkdir $new/b; echo $n >$new/b/a",
    "test -e $old; ln -sT $up$old $new",
    "mkdir $new; echo $n >$new/a",
    "echo $n >$new",
    ": >$new",
    "ln -s nowhere$n $new",
];

/// Commands that change `$old`.
const CHANGING: &[&str] = &[
    "test -f $old; ln -T $old $new",
    "test -f $old; chmod 444 $old",
    "test -d $old; chmod 555 $old",
    "cp -rT $old $old.bak",
    "test -f $old; cat $old >$new",
    "rm -r $old; ln -s nowhere$n $old",
    "rm -r $old",
    "mv -T $old $new",
    "mv -T $old $old.bak",
    "cp -aT $old $new",
    "cp -aT $old $old.bak",
    "test -f $old; echo $n >$old",
    "test -f $old; echo $n >>$old",
    "test -f $old; { echo $n; cat $old; } >t; mv t $old",
    "test -f $old; chmod 600 $old",
    "test -f $old; chmod 755 $old",
    "test -d $old; chmod 700 $old",
    "rm -r $old; mkdir $old",
    "rm -r $old; echo $n >$old",
];

/// `count` of `forms`, filled in so that they succeed in turn after `setup`.
fn random_script(rng: &mut Rng, setup: &str, forms: &[&str], count: usize) -> String {
    let mut commands = Vec::new();
    while commands.len() < count {
        let model = Machine::new(&format!("{setup}\n{}", commands.join("\n")));
        let paths = Vec::from_iter(model.snapshot().into_keys());
        let is_folder = |it: &&Path| model.home.join(it).symlink_metadata().unwrap().is_dir();
        let folders = paths.iter().map(PathBuf::as_path).filter(is_folder);
        let folder = rng
            .choice(Vec::from_iter(folders.chain([Path::new("")])))
            .unwrap();
        let new = folder.join(rng.choice(NAMES).unwrap());
        let old = rng.choice(&paths).unwrap_or(&new);
        let up = "../".repeat(folder.iter().count());
        let command = (rng.choice(forms).unwrap())
            .replace("$old", &format!("'{}'", old.display()))
            .replace("$new", &format!("'{}'", new.display()))
            .replace("$up", &up)
            .replace("$n", &rng.u32(..).to_string());
        let tried = Command::new("sh")
            .args(["-ec", &command])
            .current_dir(&model.home)
            .output();
        commands.extend(tried.unwrap().status.success().then_some(command));
    }
    commands.join("; ")
}

fn without_modes(snapshot: Snapshot) -> Snapshot {
    let content = |(path, it): (_, String)| (path, it.split_once(' ').unwrap().1.to_owned());
    snapshot.into_iter().map(content).collect()
}

/// Returns whether the plan was all that the script did.
fn is_applied_whole(seed: u64) -> bool {
    let rng = &mut Rng::with_seed(seed);
    let (size, length) = (rng.usize(1..6), rng.usize(1..8));
    let setup = random_script(rng, "true", MAKING, size);
    let script = random_script(rng, &setup, &[MAKING, CHANGING].concat(), length);
    let case = format!("{seed}\n{setup}\n{script}");

    let machine = Machine::new(&setup);
    let before = machine.snapshot();
    let proposal = match machine.derive(&machine.run(&script)) {
        Err(Obstacle::EditedPlaceholder(_) | Obstacle::Unsound(_)) => return false,
        proposal => proposal.expect(&case),
    };
    let key = machine.apply(&proposal);
    let (now, real) = (machine.snapshot(), truth(&setup, &script));
    assert_eq!(machine.uninstall(&key), [], "{case}");
    assert_eq!(machine.snapshot(), before, "{case}");

    let is_a_mode = |it: &(_, Omission)| matches!(it.1, Omission::ImagesAccess | Omission::Lock);
    if proposal.omissions.is_empty() {
        assert_eq!(now, real, "{case}");
        survives(
            &setup,
            &script,
            rng.bool(),
            Fault::Kill,
            rng.usize(..60),
            rng.usize(..30),
        );
    } else if proposal.omissions.iter().all(is_a_mode) {
        assert_ne!(now, real, "{case}");
        assert_eq!(without_modes(now), without_modes(real), "{case}");
    }
    proposal.omissions.is_empty()
}

#[test]
fn a_random_script_is_refused_or_applied_as_told_and_then_undone() {
    let seeds = std::env::var("LGTMIT_TEST_SEEDS").map_or(150, |it| it.parse().unwrap());
    let whole = (0..seeds).filter(|&seed| is_applied_whole(seed)).count();
    assert!(whole as u64 > seeds / 2, "{whole}");
}
