//! The interpreter in a line, and what stands in front of it.

use lgtmit_sandbox::Feed;

use super::words::{Assignments, SCRIPT};
use super::{Read, refuse};
use crate::shell::effects::{Command, Value, among, path};
use crate::source::interpreter::{Launch, Parsed, code_option, language};
use crate::source::script::Language;

/// The wrappers that the jail can copy, with the options that it can.
const WRAPPERS: [(&str, &str); 4] = [
    ("sudo", "-E -H -n -k -i -s -u -v"),
    ("doas", "-n -s -u"),
    ("su", "-l"),
    ("env command exec time busybox", ""),
];

/// A command without its wrappers.
#[derive(Default)]
pub struct Call {
    pub variables: Assignments,
    pub sudo: Vec<String>,
    /// The variables that it set in front of a sudo which drops them, if it has such a sudo.
    pub dropped: Option<Assignments>,
    /// Empty where it runs nothing, as `sudo -v` does.
    pub words: Vec<Value>,
}

impl Call {
    pub fn new(mut variables: Assignments, mut words: Vec<Value>) -> Read<Self> {
        let (mut sudo, mut dropped) = (Vec::new(), None);
        while let Some((first, rest)) = words.split_first()
            && let command = Command::parse(&first.text, rest)
            && let Some((_, known)) = WRAPPERS.iter().find(|row| among(command.program, row.0))
            && let Some(wrapped) = command.wrapped()
        {
            let name = command.program;
            let unknown = command
                .options()
                .map(|it| it.0)
                .find(|it| !among(it, known));
            let user = wrapped.user.filter(|user| user.text != "root");
            let stray = (name == "env" && command.operand(0) == "-").then_some("-");
            if let Some(part) = unknown.or(stray).or(user.as_ref().map(|it| &*it.text)) {
                let why = "and the jail runs a script only as you or as root, where you are";
                return refuse(&format!("{name} {part}"), why, "take it out");
            }
            if wrapped.switches_user && sudo.is_empty() {
                let options = &rest[..rest.len() - command.operands.len()];
                let options = options.iter().map(|it| it.text.clone());
                sudo.push(if name == "doas" { name } else { "sudo" }.to_owned());
                sudo.extend(options.filter(|_| name != "su"));
            }
            if wrapped.switches_user && !command.has("-E") && (name != "su" || wrapped.login) {
                dropped = Some(
                    variables
                        .extract_if(.., |it| !survives_sudo(&it.0))
                        .collect(),
                );
            }
            variables.extend(wrapped.variables);
            words = wrapped.command;
        }
        Ok(Self {
            variables,
            sudo,
            dropped,
            words,
        })
    }

    pub fn command(&self) -> Option<Command<'_>> {
        let (first, rest) = self.words.split_first()?;
        Some(Command::parse(&first.text, rest))
    }

    /// The code of `sh -c CODE`, where that is written out.
    pub fn code(&self) -> Option<&str> {
        let command = self.command()?;
        let is_shell = language(command.program) == Some(Language::Shell);
        match &command.operands[..] {
            [code] if is_shell && command.has("-c") && code.sources.is_empty() => {
                Some(self.words.last()?.text.as_str()).filter(|code| *code != SCRIPT)
            }
            _ => None,
        }
    }

    /// `None` unless it is an interpreter that runs the script as `feed` offers it: on its input,
    /// or under the name `script`.
    pub fn launch(&self, feed: Feed, script: &str) -> Option<Launch> {
        let mut words: Vec<String> = self.words.iter().map(|it| it.text.clone()).collect();
        match words.first()?.as_str() {
            "source" | "." => words[0] = "bash".to_owned(),
            "eval" if words.len() == 2 => drop(words.splice(..1, ["bash", "-c"].map(From::from))),
            _ => {}
        }
        let launch = match (feed, Launch::parse(&words)?) {
            (Feed::Argument, _) => given_as_argument(&words)?,
            (Feed::Stdin, Parsed::Reads(launch)) => launch,
            (Feed::Stdin, _) => return None,
            (_, Parsed::RunsFile(launch, file)) if is_same_file(&file, script) => launch,
            _ if words[0].contains('/') && is_same_file(&words[0], script) => Launch {
                args: words[1..].to_vec(),
                ..Launch::of("")
            },
            _ => return None,
        };
        // Such a wrapper as `nohup` or `chroot` would be lost.
        let is_direct = launch.program.is_empty() || launch.program == words[0];
        let is_used_once = !launch
            .args
            .iter()
            .chain(&launch.options)
            .any(|it| it == SCRIPT);
        (is_direct && is_used_once).then_some(Launch { feed, ..launch })
    }
}

/// By sudo's own defaults.
pub fn survives_sudo(name: &str) -> bool {
    name.starts_with("LC_") || among(name, "LANG LANGUAGE TERM COLORTERM TZ DISPLAY")
}

pub fn is_same_file(one: &str, other: &str) -> bool {
    path::resolve("/.here", one) == path::resolve("/.here", other)
}

fn given_as_argument(words: &[String]) -> Option<Launch> {
    let (before, after) = words.split_at(words.iter().position(|word| word == SCRIPT)?);
    let mut before = before.to_vec();
    before.pop_if(|word| word == "--");
    let option = before.pop()?;
    let letter = &code_option(before.first()?)[1..];
    if !option.starts_with('-') || option.starts_with("--") || !option.contains(letter) {
        return None;
    }
    before.extend(Some(option.replace(letter, "")).filter(|rest| rest != "-"));
    let Parsed::Reads(mut launch) = Launch::parse(&before)? else {
        return None;
    };
    let mut after = after[1..].iter().cloned();
    if language(&launch.program) == Some(Language::Shell) {
        launch.name = after.next();
    }
    launch.args = after.collect();
    Some(launch)
}
