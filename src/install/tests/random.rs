//! Random scripts in which each command works on what the earlier ones left, at any depth.

use fastrand::Rng;

use super::*;

/// In HOME, the last is root's.
const NAMES: [&str; 6] = ["a", "b", "a.bak", "a b", "é", "system"];

/// Commands that make something at `$new`. No link leads upward, so none leaves HOME.
pub const MAKING: &[&str] = &[
    "mkdir $new",
    "mkdir $new; mkdir $new/b; echo $n >$new/b/a",
    "ln -sT $name $new",
    "mkdir $new; echo $n >$new/a",
    "echo $n >$new",
    ": >$new",
    "ln -s nowhere$n $new",
];

/// Commands that change `$old`.
pub const CHANGING: &[&str] = &[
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
pub fn random_script(rng: &mut Rng, setup: &str, forms: &[&str], count: usize) -> String {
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
        let command = (rng.choice(forms).unwrap())
            .replace("$old", &format!("'{}'", old.display()))
            .replace("$new", &format!("'{}'", new.display()))
            .replace("$name", &format!("'{}'", rng.choice(NAMES).unwrap()))
            .replace("$n", &rng.u32(..).to_string());
        let tried = Command::new("sh")
            .args(["-ec", &command])
            .current_dir(&model.home)
            .output();
        commands.extend(tried.unwrap().status.success().then_some(command));
    }
    commands.join("; ")
}

/// Tries many seeds, most of which must get as far as their last check.
pub fn for_each_seed(gets_through: impl Fn(&mut Rng) -> bool) {
    let seeds = std::env::var("LGTMIT_TEST_SEEDS").map_or(100, |it| it.parse().unwrap());
    let through = (0..seeds).filter(|&seed| gets_through(&mut Rng::with_seed(seed)));
    assert!(through.count() as u64 > seeds / 2);
}
