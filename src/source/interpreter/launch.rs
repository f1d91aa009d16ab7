//! Reads a command line such as `sudo -E sh -s -- -y`.

use crate::shell::effects::path::file_name;
use crate::source::script::Language;

/// An interpreter that takes its script from standard input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub sudo: bool,
    /// Assignments on the way to the interpreter.
    pub env: Vec<(String, String)>,
    pub program: String,
    /// The interpreter's own options.
    pub options: Vec<String>,
    /// The script's arguments.
    pub args: Vec<String>,
}

/// What a command line turns out to be.
#[derive(Debug, PartialEq, Eq)]
pub enum Parsed {
    Reads(Launch),
    /// An interpreter that runs the named file.
    RunsFile(Launch, String),
    /// An interpreter with code of its own, as in `sh -c`, or one that runs nothing.
    Busy(Launch),
    /// Not a known interpreter.
    Unknown(Launch),
}

impl Parsed {
    pub fn into_launch(self) -> Launch {
        let (Self::Reads(launch)
        | Self::RunsFile(launch, _)
        | Self::Busy(launch)
        | Self::Unknown(launch)) = self;
        launch
    }
}

/// Programs that go on to run their operands, with their options that take a value.
const WRAPPERS: [(&str, &[&str]); 12] = [
    (
        "sudo",
        &[
            "-u", "-g", "-p", "-C", "-D", "-h", "-R", "-T", "-U", "--user", "--group", "--prompt",
            "--chdir",
        ],
    ),
    ("doas", &["-u", "-C"]),
    ("pkexec", &["--user"]),
    ("run0", &["-u", "--user"]),
    ("env", &["-u", "-C", "--unset", "--chdir"]),
    ("nice", &["-n"]),
    ("timeout", &["-k", "-s"]),
    ("stdbuf", &["-i", "-o", "-e"]),
    ("nohup", &[]),
    ("setsid", &[]),
    ("time", &[]),
    ("busybox", &[]),
];
const ELEVATORS: [&str; 5] = ["sudo", "doas", "pkexec", "run0", "su"];

/// `None` for a program that is not a known interpreter.
pub fn language(program: &str) -> Option<Language> {
    let unversioned = |c: char| c.is_ascii_digit() || c == '.' || c == '-';
    match file_name(program).trim_end_matches(unversioned) {
        "sh" | "bash" | "dash" | "zsh" | "ksh" | "mksh" | "ash" | "yash" => Some(Language::Shell),
        "python" | "pypy" => Some(Language::Python),
        "perl" | "ruby" | "node" | "nodejs" | "php" | "fish" => Some(Language::Other),
        _ => None,
    }
}

/// Whether `program` is an interpreter, or leads to one.
#[cfg(target_os = "linux")]
pub fn is_known(program: &str) -> bool {
    let name = file_name(program);
    language(name).is_some() || ELEVATORS.contains(&name)
}

impl Launch {
    pub fn of(program: &str) -> Self {
        Self {
            sudo: false,
            env: Vec::new(),
            program: program.to_owned(),
            options: Vec::new(),
            args: Vec::new(),
        }
    }

    /// `None` where the words name no program.
    pub fn parse(words: &[String]) -> Option<Parsed> {
        let mut launch = Self::of("bash");
        let mut words = words;
        loop {
            let Some((first, rest)) = words.split_first() else {
                // `sudo -s` and `sudo -i` start root's shell.
                return launch.sudo.then_some(Parsed::Reads(launch));
            };
            let name = file_name(first);
            launch.sudo |= ELEVATORS.contains(&name);
            if let Some((name, value)) = assignment(first) {
                launch.env.push((name.to_owned(), value.to_owned()));
                words = rest;
            } else if name == "su" {
                return launch.through_su(rest);
            } else if let Some((_, valued)) = WRAPPERS.iter().find(|(known, _)| *known == name) {
                words = after_options(rest, valued);
                if name == "timeout" {
                    words = words.get(1..)?;
                }
            } else {
                launch.program.clone_from(first);
                return Some(launch.with_words(rest));
            }
        }
    }

    fn through_su(self, words: &[String]) -> Option<Parsed> {
        let Some(at) = words
            .iter()
            .position(|word| word == "-c" || word == "--command")
        else {
            return Some(Parsed::Reads(self));
        };
        let inner = shlex::split(words.get(at + 1)?)?;
        Self::parse(&[vec!["sudo".to_owned()], inner].concat())
    }

    /// Sorts the words after the program into its options and the script's arguments.
    fn with_words(mut self, words: &[String]) -> Parsed {
        let Some(language) = language(&self.program) else {
            self.options = words.to_vec();
            return Parsed::Unknown(self);
        };
        let is_shell = language == Language::Shell;
        // Letters that mean "the code is elsewhere", and letters that take the next word.
        let (busy, valued) = match language {
            Language::Shell => ("cn", "oO"),
            Language::Python => ("cmV", "WX"),
            Language::Other => ("ceEnp", "Ir"),
        };
        let mut from_stdin = false;
        let mut words = words.iter().peekable();
        let is_option =
            |word: &&String| word.starts_with('-') || (is_shell && word.starts_with('+'));
        while let Some(word) = words.next_if(is_option) {
            if word == "-" || word == "--" {
                from_stdin |= !is_shell && (word == "-" || file_name(&self.program) == "php");
                break;
            }
            let letters = if word.starts_with("--") {
                ""
            } else {
                &word[1..]
            };
            // What follows a letter that takes a value is that value, as in `-Wignore`.
            let ends = |c| !is_shell && (valued.contains(c) || c == 'M');
            let flags = letters.split_inclusive(ends).next().unwrap_or_default();
            if flags.contains(|c| busy.contains(c))
                || ["--version", "--help", "--eval", "--print"].contains(&word.as_str())
            {
                return Parsed::Busy(self);
            }
            let mut option = word.clone();
            if is_shell && flags.contains('s') {
                from_stdin = true;
                option.retain(|c| c != 's');
            }
            self.options.extend((option.len() > 1).then_some(option));
            if (flags == letters && flags.ends_with(|c| valued.contains(c))) || word == "--rcfile" {
                self.options.extend(words.next().cloned());
            }
        }
        let file = if from_stdin { None } else { words.next() };
        self.args = words.cloned().collect();
        match file.map(String::as_str) {
            None | Some("/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0") => Parsed::Reads(self),
            Some(file) => Parsed::RunsFile(self, file.to_owned()),
        }
    }

    /// The words that make the interpreter read its standard input, without sudo.
    pub fn argv(&self) -> Vec<String> {
        let separator: &[&str] = match (language(&self.program), file_name(&self.program)) {
            (Some(Language::Python), _) => &["-"],
            _ if self.args.is_empty() => &[],
            (Some(Language::Shell), _) => &["-s", "--"],
            (_, "php") => &["--"],
            (_, "fish") => &["/dev/stdin"],
            _ => &["-"],
        };
        let mut argv = vec![self.program.clone()];
        argv.extend_from_slice(&self.options);
        argv.extend(separator.iter().map(|word| word.to_string()));
        argv.extend_from_slice(&self.args);
        argv
    }
}

fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=')
        .filter(|(name, _)| is_variable_name(name))
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn after_options<'a>(mut words: &'a [String], valued: &[&str]) -> &'a [String] {
    while let Some(option) = words.first().filter(|word| word.starts_with('-')) {
        // In `-Hu root` the last letter takes a value, and in `-uroot` the first has it.
        let is_valued = |letter| valued.contains(&format!("-{letter}").as_str());
        let takes_next = match option.starts_with("--") {
            true => valued.contains(&option.as_str()),
            false => option.find(is_valued) == Some(option.len() - 1),
        };
        let taken = 1 + usize::from(takes_next);
        words = words.get(taken..).unwrap_or_default();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reads(line: &str) -> Option<String> {
        let Parsed::Reads(launch) = Launch::parse(&shlex::split(line).unwrap())? else {
            return None;
        };
        let sudo = if launch.sudo { "sudo " } else { "" };
        Some(format!("{sudo}{}", launch.argv().join(" ")))
    }

    #[test]
    fn finds_the_interpreter_and_the_scripts_arguments() {
        for (line, expected) in [
            ("bash", "bash"),
            ("sh -", "sh"),
            ("sh -s -- -y", "sh -s -- -y"),
            ("sh -s - --flag", "sh -s -- --flag"),
            ("bash -s stable", "bash -s -- stable"),
            ("bash -eso pipefail x", "bash -eo pipefail -s -- x"),
            ("bash /dev/stdin x", "bash -s -- x"),
            ("sudo -E sh -s -- x", "sudo sh -s -- x"),
            ("/usr/bin/sudo -Hu root A=b bash -", "sudo bash"),
            ("sudo -i", "sudo bash"),
            ("sudo su -c 'sh -s x'", "sudo sh -s -- x"),
            ("env -i A=b timeout 5 dash", "dash"),
            ("python3", "python3 -"),
            (
                "python3.12 -Wignore - --version 1",
                "python3.12 -Wignore - --version 1",
            ),
            ("perl -Mstrict - x", "perl -Mstrict - x"),
        ] {
            assert_eq!(reads(line).as_deref(), Some(expected), "{line}");
        }
    }

    #[test]
    fn a_program_that_only_reads_the_text_does_not_count() {
        for line in [
            "cat",
            "sudo tee /x",
            "shellcheck -",
            "bash -n",
            "bash -ec cat",
            "sh other.sh",
            "python3 -m json.tool",
            "python3 -c pass",
            "perl -ne print",
            "env",
        ] {
            assert_eq!(reads(line), None, "{line}");
        }
    }
}
