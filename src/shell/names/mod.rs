//! The paths and programs that a script brings up, on any branch. The jail is shown these.
//!
//! Any word may be a file's name, so each counts. One too many costs a look at the machine;
//! one too few hides a file from the run.

mod copies;
mod literals;
mod words;

use std::collections::BTreeSet;
use std::time::Duration;

use lgtmit_sandbox::Moment;

pub use self::copies::Copies;
pub(super) use self::words::Namer;
use super::effects::{Action, Command, Site, UNKNOWN, among, is_shell, path};
use super::{Code, Job, THIS_SHELL};

const TIME_TO_NAME: Duration = Duration::from_secs(5);
const LONGEST_PATH: usize = 1024;
/// A longer relative name with spaces in it is a message.
const LONGEST_PHRASE: usize = 64;

/// What the script starts with.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// The working folder.
    pub folder: String,
    pub variables: Vec<(String, String)>,
    pub arguments: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Names {
    /// As [`path::resolve`] writes them.
    pub paths: BTreeSet<String>,
    pub programs: BTreeSet<String>,
    /// Where those inside a moved or copied folder may have been before.
    pub originals: BTreeSet<String>,
    /// The patterns by which it copies files that it has not deleted before.
    pub saved: BTreeSet<String>,
}

impl Names {
    pub fn in_shell(text: &str, around: &Surroundings) -> Self {
        let mut names = Self::given(around);
        let job = Job {
            code: Code::ForNames(text.to_owned(), around.clone()),
            site: Site::default(),
        };
        let (mut copies, mut operands) = (Copies::default(), BTreeSet::new());
        for effect in super::read(vec![job], Moment::now() + TIME_TO_NAME).effects {
            match effect.action {
                Action::File(file) => names.add(&around.folder, &file.path),
                Action::Run(argv) => {
                    let words = || argv.iter().map(|word| word.text.as_str());
                    let looks_up = words()
                        .next()
                        .is_some_and(|first| among(first, "command which type hash whereis"));
                    let count = if looks_up { argv.len() } else { 1 };
                    words().take(count).for_each(|it| names.add_program(it));
                    if let Some((program, arguments)) = argv.split_first() {
                        copies.note(&Command::parse(&program.text, arguments), path::tidy);
                    }
                    let is_path = |word: &&str| word.contains('/') && word.len() <= LONGEST_PATH;
                    operands.extend(words().filter(is_path).map(path::tidy));
                }
                Action::Interpret { program, code }
                    if !is_shell(&program) && program != THIS_SHELL =>
                {
                    names.add_literals(&code.text, &around.folder);
                }
                _ => {}
            }
        }
        names.saved = copies.saved();
        for original in operands.iter().flat_map(|it| copies.originals(it)) {
            names.originals.extend(paths_in(&around.folder, &original));
        }
        names
    }

    pub fn in_other_language(text: &str, around: &Surroundings) -> Self {
        let mut names = Self::given(around);
        names.add_literals(text, &around.folder);
        names
    }

    fn given(around: &Surroundings) -> Self {
        let mut names = Self::default();
        let values = around.variables.iter().map(|(_, value)| value);
        for word in values.chain(&around.arguments) {
            names.add(&around.folder, word);
        }
        names
    }

    fn add(&mut self, folder: &str, word: &str) {
        self.paths.extend(paths_in(folder, word));
    }

    fn add_program(&mut self, word: &str) {
        let is_plain = |c: char| c.is_alphanumeric() || "._+-".contains(c);
        if (1..=LONGEST_PHRASE).contains(&word.len())
            && !word.starts_with(['-', '.'])
            && word.chars().all(is_plain)
        {
            self.programs.insert(word.to_owned());
        }
    }
}

/// The paths that a word may be: itself, and the value of `--prefix=/opt`.
fn paths_in<'a>(folder: &'a str, word: &'a str) -> impl Iterator<Item = String> {
    let value = word.split_once('=').map(|(_, value)| value);
    let whole = Some(word).filter(|word| !word.starts_with('-'));
    (whole.into_iter().chain(value)).filter_map(|text| known_part(folder, text))
}

/// The path, or the folder in which its first wildcard or unknown part lies.
fn known_part(folder: &str, text: &str) -> Option<String> {
    let is_message =
        text.len() > LONGEST_PHRASE && text.contains(' ') && !text.starts_with(['/', '~']);
    if text.len() > LONGEST_PATH || is_message || text.contains('\n') || text.contains("://") {
        return None;
    }
    // A dot file in a folder that is not known is most likely in HOME.
    let (folder, text) = match text.strip_prefix(UNKNOWN) {
        Some(_) => ("~", path::in_home(text)?),
        None => (folder, text),
    };
    // The working folder's own name is no pattern.
    let plain = if text.starts_with(folder) {
        folder.len()
    } else {
        0
    };
    let known = match text[plain..]
        .find([UNKNOWN, '*', '?', '['])
        .map(|at| plain + at)
    {
        Some(open) => &text[..=text[..open].rfind('/')?],
        None => text,
    };
    let path = (!known.is_empty()).then(|| path::resolve(folder, known))?;
    (!path.contains(UNKNOWN)).then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn around() -> Surroundings {
        Surroundings {
            folder: "/work".into(),
            variables: vec![("PREFIX".into(), "/opt/mine".into())],
            arguments: vec!["/srv/first".into(), "--to=/srv/second".into()],
        }
    }

    #[test]
    fn a_path_is_found_however_the_script_builds_it() {
        for (text, path) in [
            ("[ -d ~/.w ] && echo", "~/.w"),
            ("[[ -e $HOME/.a/../.b ]]", "~/.b"),
            ("rm -r bin", "/work/bin"),
            ("cd ~/src && rm x", "~/src/x"),
            ("if a; then cd /tmp; fi; rm x", "/work/x"),
            ("rm ~/.{a,b}rc", "~/.brc"),
            ("rm ~/.w/*.log", "~/.w"),
            ("rm ~/.w/v$(date)/x", "~/.w"),
            ("rm ${PREFIX:-/usr}/bin/w", "/opt/mine/bin/w"),
            ("rm ${PREFIX%/}/lib", "/opt/mine/lib"),
            ("rm ${OTHER:-$HOME/.w}/bin", "~/.w/bin"),
            ("rm $1/bin", "/srv/first/bin"),
            (":", "/srv/second"),
            (
                "if a; then p=/a; else p=/b; fi; d=$p/lib; rm $d/w",
                "/a/lib/w",
            ),
            (
                "if a; then p=/a; else p=/b; fi; d=$p/lib; rm $d/w",
                "/b/lib/w",
            ),
            ("f() { test -f \"$1/rc\"; }; f ~/.w", "~/.w/rc"),
            ("h=$(getent passwd x | cut -f6); ls $h/.wrc", "~/.wrc"),
            ("sudo sh -c 'echo >/etc/w.conf'", "/etc/w.conf"),
            ("mv ~/.w ~/.old; [ -f ~/.old/rc ]", "~/.w/rc"),
            ("t=$(mktemp -d); cp -a ~/.w $t; cp $t/.w/rc .", "~/.w/rc"),
            ("o=~/.w.$(date); mv ~/.w $o; [[ -d $o/db ]]", "~/.w/db"),
            ("make --prefix=$HOME/opt", "~/opt"),
            ("python3 -c 'open(\"/etc/w\")'", "/etc/w"),
        ] {
            let names = Names::in_shell(text, &around());
            let paths = &names.paths | &names.originals;
            assert!(paths.contains(path), "{text}: {paths:?}");
        }
    }

    #[test]
    fn the_working_folders_name_may_look_like_a_pattern() {
        let around = Surroundings {
            folder: "/data/[x] a*".into(),
            ..around()
        };
        let paths = Names::in_shell("[ -f conf ] && rm logs/*", &around).paths;
        assert!(paths.contains("/data/[x] a*/conf") && paths.contains("/data/[x] a*/logs"));
    }

    #[test]
    fn a_pattern_saves_only_what_is_still_the_users() {
        for (text, saved) in [
            ("for f in ~/.w/*.rc; do cp $f /tmp; done; rm -r ~/.w", true),
            ("mv ~/.w/*.rc /tmp", true),
            ("mv ~/.w ~/.old; cp ~/.old/*.rc ~/.w", true),
            ("rm -r ~/.w; unpack; cp ~/.w/*.rc /tmp", false),
            ("mv ~/.w ~/.old; unpack; cp ~/.w/*.rc /tmp", false),
            ("rm ~/.w/*.rc; ls ~/.w/*.rc", false),
        ] {
            let names = Names::in_shell(text, &around());
            assert_eq!(names.saved.contains("~/.w/*.rc"), saved, "{text}");
        }
    }

    #[test]
    fn comments_and_urls_name_nothing() {
        let paths = Names::in_shell("# ~/.secret\n: https://a.test/secret", &around()).paths;
        assert!(!paths.iter().any(|it| it.contains("secret")), "{paths:?}");
    }

    #[test]
    fn programs_are_those_that_are_run_or_looked_up() {
        let text = "has() { command -v \"$1\"; }; has one && sudo two three; echo four";
        let programs = Names::in_shell(text, &around()).programs;
        let has = |name| programs.contains(name);
        assert!(has("one") && has("two") && !has("three") && !has("four"));
    }

    #[test]
    fn other_languages_name_paths_in_their_literals() {
        for (text, path) in [
            ("# don't\nos.path.expanduser('~/.w')", "~/.w"),
            ("Path.home() / \".config\" / \"w\" / 'rc'", "~/.config/w/rc"),
            ("open(f\"{home}/tools/w\")", "~/tools/w"),
            ("home + '/.w'", "~/.w"),
            ("unlink \"$ENV{HOME}/.w\"", "~/.w"),
            ("shutil.rmtree('build')", "/work/build"),
            ("os.system('rm -r /opt/w')", "/opt/w"),
        ] {
            let paths = Names::in_other_language(text, &around()).paths;
            assert!(paths.contains(path), "{text}: {paths:?}");
        }
        let names = Names::in_other_language("shutil.which('w')\nprint('v')", &around());
        assert_eq!(Vec::from_iter(names.programs), ["w"]);
    }
}
