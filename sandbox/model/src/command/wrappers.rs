//! Programs whose job is to run another.

use super::{Command, Word, among};

/// The command follows their options.
const PLAIN: &str = "sudo doas pkexec run0 env command builtin exec nohup setsid busybox toybox time nice ionice stdbuf xargs
    watch unshare nsenter setpriv fakeroot eatmydata unbuffer caffeinate systemd-run screen prlimit strace ltrace numactl chronic
    systemd-inhibit systemd-cat dbus-run-session firejail proxychains proxychains4 torsocks linux32 linux64";
/// One operand of their own comes first.
const AFTER_ONE: &str = "timeout chroot flock taskset chrt gosu su-exec sg";
const SHELL: &str = "/bin/bash";

/// What a wrapper runs, and how.
#[derive(Clone, Debug, PartialEq)]
pub struct Wrapped<W> {
    /// Empty if it runs nothing, as with `sudo -v`. Code is given as `sh -c CODE`.
    pub command: Vec<W>,
    pub switches_user: bool,
    /// Whom it switches to, if that is said.
    pub user: Option<W>,
    pub variables: Vec<(String, W)>,
    pub folder: Option<W>,
    /// Whether it starts as a login does, in the user's HOME.
    pub login: bool,
    /// Whether a shell runs `command`, which may then be a builtin.
    pub through_shell: bool,
}

/// Whether the program of that name runs a command as another user.
pub fn switches_user(program: &str) -> bool {
    among(program, "sudo doas su runuser pkexec run0")
}

impl<W: Word> Command<'_, W> {
    /// `None` if the program is no wrapper.
    pub fn wrapped(&self) -> Option<Wrapped<W>> {
        let program = self.program;
        let switches_user = switches_user(program);
        let mut wrapped = Wrapped {
            command: Vec::new(),
            switches_user,
            user: self.value("--user").filter(|_| switches_user).cloned(),
            variables: Vec::new(),
            folder: self.value("--chdir --wd --working-directory").cloned(),
            login: switches_user && self.has("--login"),
            through_shell: false,
        };
        let code = |code: &W| vec!["sh".into(), "-c".into(), code.clone()];
        let mut words = &self.operands[..];
        match program {
            "su" | "runuser" if wrapped.user.is_none() => {
                if self.operand(0) == "-" {
                    (wrapped.login, words) = (true, &words[1..]);
                }
                wrapped.user = words.split_off_first().cloned();
                wrapped.command = vec![self.value("--shell").cloned().unwrap_or(SHELL.into())];
                if let Some(script) = self.value("--command") {
                    wrapped.command.extend(["-c".into(), script.clone()]);
                }
            }
            "su" | "runuser" => {}
            "script" => (wrapped.command, words) = (code(self.value("--command")?), &[]),
            "tmux" if self.operand(0).starts_with("new") => words = &words[1..],
            // Its own options follow the architecture, which may be left out.
            "setarch" => {
                let names_machine = self
                    .arguments
                    .first()
                    .is_some_and(|word| !word.text().starts_with('-'));
                let rest = self.arguments.get(names_machine.into()..)?;
                return Command::parse("linux64", rest).wrapped();
            }
            _ if among(program, AFTER_ONE) => words = words.get(1..).unwrap_or_default(),
            _ if among(program, PLAIN) => {}
            _ => return None,
        }
        if program == "env" && self.operand(0) == "-" {
            words = &words[1..];
        }
        while let [first, rest @ ..] = words
            && wrapped.command.is_empty()
            && let Some((name, _)) = first.text().split_once('=')
            && (program == "env" || !name.contains(['/', ' ']))
        {
            let value = first.tail(name.len() + 1);
            wrapped.variables.push((name.to_owned(), value));
            words = rest;
        }
        let starts_shell = among(program, "sudo doas") && self.has("-s -i");
        match (program, words) {
            ("sudo", _) if self.has("-l -v -K -V") => {}
            ("command", _) if self.has("-v -V") => {}
            ("flock" | "sg", [flag, script, ..]) if among(flag.text(), "-c --command") => {
                wrapped.command = code(script)
            }
            ("sg" | "tmux", [script]) => wrapped.command = code(script),
            ("watch", [_, ..]) if !self.has("--exec") => {
                let script: Vec<&str> = words.iter().map(W::text).collect();
                wrapped.command = code(&words[0].retold(&script.join(" ")));
            }
            (_, []) if starts_shell || among(program, "pkexec run0") && !self.has("--version") => {
                wrapped.command = vec![SHELL.into()]
            }
            _ => {
                // env reads the words of `-S` as further arguments of its own.
                if let Some(line) = self.value("--split-string") {
                    wrapped.command = [vec!["env".into()], split(line)].concat();
                }
                wrapped.command.extend_from_slice(words);
                wrapped.through_shell = starts_shell;
            }
        }
        Some(wrapped)
    }
}

/// The words of `env -S`. `${NAME}` is left for the caller, who knows the variables.
fn split<W: Word>(line: &W) -> Vec<W> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut letters = line.text().chars().peekable();
    while let Some(letter) = letters.next() {
        match (letter, quote) {
            ('\\', None) if letters.next_if_eq(&'_').is_some() => words.extend(word.take()),
            (_, None) if letter.is_ascii_whitespace() => words.extend(word.take()),
            ('#', None) if word.is_none() => break,
            ('\\', None | Some('"')) => word.get_or_insert_default().extend(letters.next()),
            ('"' | '\'', None) => (quote, word) = (Some(letter), word.or(Some(String::new()))),
            _ if quote == Some(letter) => quote = None,
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    words.iter().map(|word| line.retold(word)).collect()
}
