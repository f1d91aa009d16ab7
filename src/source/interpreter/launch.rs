//! Reads a command line such as `sudo -E sh -s -- -y`.

use lgtmit_sandbox::Feed;
use lgtmit_sandbox::command::{Command, among};

use crate::source::file_name;
use crate::source::script::Language;

/// An interpreter, and how it is given the script.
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
    pub feed: Feed,
    /// The word after a shell's `-c CODE`, which becomes `$0`.
    pub name: Option<String>,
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

/// `None` for a program that is not a known interpreter.
pub fn language(program: &str) -> Option<Language> {
    let unversioned = |c: char| c.is_ascii_digit() || c == '.' || c == '-';
    match file_name(program).trim_end_matches(unversioned) {
        "sh" | "bash" | "dash" | "zsh" | "ksh" | "mksh" | "ash" | "yash" | "rbash" | "posh" => {
            Some(Language::Shell)
        }
        "python" | "pypy" => Some(Language::Python),
        "perl" | "ruby" | "node" | "nodejs" | "php" | "fish" => Some(Language::Other),
        _ => None,
    }
}

/// The option with which an interpreter takes its code as an argument.
pub fn code_option(program: &str) -> &'static str {
    match lgtmit_sandbox::command::program_name(program) {
        "perl" | "ruby" | "node" => "-e",
        "php" => "-r",
        _ => "-c",
    }
}

/// Whether `program` is an interpreter, or leads to one.
#[cfg(target_os = "linux")]
pub fn is_known(program: &str) -> bool {
    let name = file_name(program);
    language(name).is_some() || lgtmit_sandbox::command::switches_user(name)
}

impl Launch {
    pub fn of(program: &str) -> Self {
        Self {
            sudo: false,
            env: Vec::new(),
            program: program.to_owned(),
            options: Vec::new(),
            args: Vec::new(),
            feed: Feed::Stdin,
            name: None,
        }
    }

    /// `None` where the words name no program.
    pub fn parse(words: &[String]) -> Option<Parsed> {
        let mut launch = Self::of("bash");
        let mut words = words.to_vec();
        loop {
            let (first, rest) = words.split_first()?;
            let command = Command::parse(first, rest);
            words = if let Some((name, value)) = assignment(first) {
                launch.env.push((name.to_owned(), value.to_owned()));
                rest.to_vec()
            // xargs keeps its input to itself.
            } else if let Some(wrapped) = command.wrapped().filter(|_| command.program != "xargs") {
                launch.sudo |= wrapped.switches_user;
                launch.env.extend(wrapped.variables);
                match command.text("--command") {
                    Some(line) => shlex::split(line)?,
                    // `sudo -i` and `su` start root's shell.
                    None if wrapped.command == ["/bin/bash"] => vec!["bash".to_owned()],
                    None => wrapped.command,
                }
            } else {
                launch.program.clone_from(first);
                return Some(launch.with_words(rest));
            };
        }
    }

    /// Sorts the words after the program into its options and the script's arguments.
    fn with_words(mut self, words: &[String]) -> Parsed {
        let Some(language) = language(&self.program) else {
            self.options = words.to_vec();
            return Parsed::Unknown(self);
        };
        let is_shell = language == Language::Shell;
        let program = self.program.clone();
        let command = read(&program, words);
        let is_busy = match language {
            Language::Shell => command.has("-c +c -n"),
            Language::Python => command.has("-c -m -V"),
            Language::Other => command.has("-c -e -E -n -p --run"),
        };
        if is_busy || command.has("--version --help --eval --print") {
            return Parsed::Busy(self);
        }
        let (file, args) = file_and_arguments(&command);
        let options = &words[..words.len() - command.operands.len()];
        let options = options.iter().filter(|word| *word != "--");
        // `argv` puts it back where it is needed.
        let without_s = |word: &String| match word.strip_prefix('-') {
            Some(letters) if is_shell && !letters.starts_with('-') => word.replace('s', ""),
            _ => word.clone(),
        };
        self.options = options.map(without_s).filter(|word| word != "-").collect();
        self.args = args.to_vec();
        match file {
            None => Parsed::Reads(self),
            Some(file) => Parsed::RunsFile(self, file.to_owned()),
        }
    }

    /// The words that make the interpreter run the script, without sudo.
    pub fn argv(&self) -> Vec<String> {
        let separator: &[&str] = match (language(&self.program), file_name(&self.program)) {
            _ if self.feed == Feed::File => &[Feed::FILE],
            _ if self.feed == Feed::Descriptor => &[Feed::PATH],
            (Some(Language::Shell), name) if self.feed == Feed::Argument => {
                &["-c", Feed::WORD, self.name.as_deref().unwrap_or(name)]
            }
            _ if self.feed == Feed::Argument => &[code_option(&self.program), Feed::WORD],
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

/// An interpreter's arguments, read as the best known of its family reads them.
pub fn read<'a>(program: &'a str, arguments: &'a [String]) -> Command<'a, String> {
    let family = match language(program) {
        Some(Language::Shell) => "sh",
        Some(Language::Python) => "python",
        _ => program,
    };
    Command::parse(family, arguments)
}

/// The first operand, unless the script is on standard input, and the script's arguments.
pub fn file_and_arguments<'a>(command: &'a Command<String>) -> (Option<&'a str>, &'a [String]) {
    let (options, operands) =
        (command.arguments).split_at(command.arguments.len() - command.operands.len());
    let has_dashes = options.last().is_some_and(|word| word == "--");
    let (operands, is_on_stdin) = match (command.program, operands) {
        // To a shell, `-` is another `--`.
        ("sh", [dash, rest @ ..]) if dash == "-" && !has_dashes => (rest, command.has("-s")),
        ("sh", _) => (operands, command.has("-s")),
        (program, _) => (operands, program == "php" && has_dashes),
    };
    match operands.split_first().filter(|_| !is_on_stdin) {
        Some((file, rest)) if among(file, "- /dev/stdin /dev/fd/0 /proc/self/fd/0") => (None, rest),
        Some((file, rest)) => (Some(file), rest),
        None => (None, operands),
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
            (
                "bash --init-file rc +x -s x",
                "bash --init-file rc +x -s -- x",
            ),
            ("php -d a=b -- x", "php -d a=b -- x"),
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
            "php -r exit",
            "env",
        ] {
            assert_eq!(reads(line), None, "{line}");
        }
    }
}
