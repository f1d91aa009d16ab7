//! Decides which interpreter the jail runs: the one that will really run the script.

mod launch;
#[cfg(target_os = "linux")]
mod reader;

/// Only Linux shows who reads a pipe.
#[cfg(not(target_os = "linux"))]
mod reader {
    pub fn find(_writer: u32) -> super::Outlet {
        super::Outlet::Other
    }
    pub use find as glance;
}

use std::{env, fs};

use lgtmit_sandbox::{Feed, Untrusted};

use crate::source::failure::Failure;
use crate::source::file_name;
use crate::source::script::{Invocation, Language};
use crate::source::{programs_named, secret};
pub use launch::{
    Launch, Parsed, code_option, file_and_arguments, is_variable_name, language, read,
};
pub use reader::find as outlet;

/// Linux takes no longer argument.
const LONGEST_ARGUMENT: usize = 128 << 10;

/// What is on the other end of stdout.
#[derive(Debug, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub enum Outlet {
    Reader(Launch),
    /// The shell that started lgtmit, as in `sh -c "$(lgtmit …)"` and `source <(lgtmit …)`.
    Captured,
    /// `/proc` does not show every process, and none that it shows is known to keep the output.
    Hidden,
    Other,
}

impl Outlet {
    pub fn reader(&self) -> Option<&Launch> {
        match self {
            Self::Reader(launch) => Some(launch),
            _ => None,
        }
    }
}

/// The interpreter, and how it came to be chosen.
#[derive(Debug)]
pub struct Chosen {
    /// With its real secrets.
    pub launch: Launch,
    /// Completes the line "Interpreter: bash, …".
    why: &'static str,
    /// The program of a shebang that asks for another language.
    overruled: Option<String>,
}

impl Chosen {
    pub fn description(&self) -> Untrusted {
        let mut text = format!("{}, {}", shown(&self.launch), self.why);
        let names: Vec<&str> = self
            .launch
            .env
            .iter()
            .map(|(name, _)| name.as_str())
            .collect();
        if !names.is_empty() {
            text += &format!(". Variables: {}", names.join(" "));
        }
        if let Some(program) = &self.overruled {
            text += &format!(". The shebang asks for {program}, but a pipe ignores it");
        }
        text.into()
    }
}

/// What the user has said by hand.
pub struct Wishes<'a> {
    pub shell: Option<&'a str>,
    /// The interpreter of a pasted line.
    pub pasted: Option<Launch>,
    pub args: &'a [String],
    pub env: &'a [String],
    /// Whether the script goes to stdout, for something to run.
    pub piped: bool,
}

impl Wishes<'_> {
    /// Whether a pasted line or `--shell` spells out how the script is given, as in `bash -s`.
    pub fn insists_on_a_pipe(&self) -> bool {
        let mut words = self.shell.unwrap_or_default().split(' ');
        self.pasted.is_some() || words.any(|word| word == "-s" || word == "-")
    }
}

pub fn choose(wishes: &Wishes, script: &[u8], outlet: &Outlet) -> Result<Chosen, Failure> {
    let reader = outlet.reader();
    let named = wishes.shell.map(named).transpose()?;
    if let Some(pasted) = &wishes.pasted {
        require_as_pasted(pasted, named.as_ref(), reader)?;
    }
    let (mut launch, why) = match (reader, wishes.pasted.clone().or(named)) {
        (Some(reader), named) => {
            let mut asked = named.unwrap_or_else(|| Launch {
                args: Vec::new(),
                ..reader.clone()
            });
            asked.args.extend_from_slice(wishes.args);
            if !agree(&asked, reader) {
                return Err(disagreement(&asked, reader));
            }
            let mut launch = reader.clone();
            launch.env.extend(
                asked
                    .env
                    .into_iter()
                    .filter(|pair| !reader.env.contains(pair)),
            );
            (launch, "which reads the pipe")
        }
        (None, Some(pasted)) if wishes.pasted.is_some() => (pasted, "as the line says"),
        (None, Some(named)) => (named, "as --shell says"),
        (None, None) if *outlet == Outlet::Hidden => {
            return Err(Failure::new(
                "/proc hides processes here, so the pipe's reader cannot be seen and may be root",
                "say what reads the pipe, as in --shell bash or --shell \"sudo bash\"",
            ));
        }
        (None, None) => by_default(script, wishes.piped)?,
    };
    if reader.is_none() {
        launch.args.extend_from_slice(wishes.args);
    }
    // What the shell will do with the text cannot be seen, but it is seldom made an input.
    if *outlet == Outlet::Captured || launch.feed == Feed::Argument {
        let is_shell = language(&launch.program) == Some(Language::Shell);
        let takes_it = is_shell || launch.feed == Feed::Argument;
        launch.feed = match takes_it && script.len() < LONGEST_ARGUMENT {
            true => Feed::Argument,
            false => Feed::Descriptor,
        };
    }
    for given in wishes.env {
        launch.env.extend(variable(given)?);
    }
    let overruled = shebang(script).filter(|asked| language(asked) != language(&launch.program));
    Ok(Chosen {
        launch,
        why,
        overruled,
    })
}

/// The reader decides what really runs, so the line's variables must reach it.
fn require_as_pasted(
    pasted: &Launch,
    named: Option<&Launch>,
    reader: Option<&Launch>,
) -> Result<(), Failure> {
    if named.is_some_and(|named| !agree(named, pasted)) {
        let cause = format!("--shell differs from the line's {}", shown(pasted));
        return Err(Failure::new(cause, "drop --shell, or edit the line"));
    }
    let lacks = |reader: &Launch, pair: &(String, String)| {
        let own = reader.env.iter().rfind(|(name, _)| *name == pair.0);
        let inherited = env::var(&pair.0).ok().filter(|_| !reader.sudo);
        own.map(|it| it.1.clone()).or(inherited).as_ref() != Some(&pair.1)
    };
    match reader.and_then(|reader| pasted.env.iter().find(|pair| lacks(reader, pair))) {
        Some((name, _)) => Err(Failure::new(
            format!("the line sets {name}, and the pipe's reader is not seen to get that value"),
            "set it at the end of the pipe too",
        )),
        None => Ok(()),
    }
}

fn named(shell: &str) -> Result<Launch, Failure> {
    match shlex::split(shell).and_then(|words| Launch::parse(&words)) {
        Some(Parsed::Reads(launch) | Parsed::Unknown(launch)) => Ok(launch),
        _ => Err(Failure::new(
            "--shell does not name an interpreter that reads its standard input",
            "give it a program such as sh, python3 or sudo bash, and use --arg for arguments",
        )),
    }
}

/// A shell ignores the shebang of a piped script, so there it can only raise a doubt.
fn by_default(script: &[u8], piped: bool) -> Result<(Launch, &'static str), Failure> {
    let assumed = (
        Launch::of("bash"),
        "assumed by default. Use --shell for another",
    );
    let Some(program) = shebang(script) else {
        return Ok(assumed);
    };
    match language(&program) {
        Some(_) if !piped => Ok((Launch::of(&program), "as the shebang says")),
        Some(Language::Shell) => Ok(assumed),
        _ => Err(Failure::new(
            format!("the shebang asks for {program}, and nothing says what will run the script"),
            "name the interpreter with --shell, and pipe the script into that one",
        )),
    }
}

/// Only the program's name is taken. Options there are the script's own choice, and with `-n`
/// or `-t` it could have less traced than a pipe would run.
pub fn shebang(script: &[u8]) -> Option<String> {
    let script = script.strip_prefix("\u{feff}".as_bytes()).unwrap_or(script);
    let line = script
        .strip_prefix(b"#!")?
        .split(|byte| *byte == b'\n')
        .next()?;
    let line = String::from_utf8_lossy(&line[..line.len().min(256)]);
    let words: Vec<String> = line.split_whitespace().map(str::to_owned).collect();
    Some(file_name(&Launch::parse(&words)?.into_launch().program).to_owned())
}

/// An interpreter other than the `traced` one, which has begun to read since the last look.
pub fn late_reader(writer: u32, traced: &Launch) -> Option<Launch> {
    let late = reader::glance(writer).reader()?.clone();
    (!agree(traced, &late) || (&traced.args, traced.feed) != (&late.args, late.feed))
        .then_some(late)
}

pub fn confirm_no_other_reader(writer: u32, traced: &Launch) -> Result<(), Failure> {
    late_reader(writer, traced).map_or(Ok(()), |late| Err(disagreement(traced, &late)))
}

/// What is said by hand must be true of the reader. What is left unsaid is taken from it.
fn agree(asked: &Launch, reader: &Launch) -> bool {
    same_program(&asked.program, &reader.program)
        && asked.sudo == reader.sudo
        && (asked.args.is_empty() || asked.args == reader.args)
}

fn same_program(one: &str, other: &str) -> bool {
    let file = |program| fs::canonicalize(programs_named(program).next()?).ok();
    // Bash behaves differently when it is called sh.
    let is_bash = |program| file_name(program) == "bash";
    file_name(one) == file_name(other)
        || (!is_bash(one) && !is_bash(other) && file(one).is_some() && file(one) == file(other))
}

fn disagreement(asked: &Launch, reader: &Launch) -> Failure {
    Failure::new(
        format!(
            "the trace is for {}, but the pipe is read by {}",
            shown(asked),
            shown(reader)
        ),
        "make --shell and --arg agree with the end of the pipe",
    )
}

/// `NAME` alone takes the user's own value, and is left out if there is none.
fn variable(given: &str) -> Result<Option<(String, String)>, Failure> {
    let (name, value) = match given.split_once('=') {
        Some((name, value)) => (name, Some(value.to_owned())),
        None => (
            given,
            env::var_os(given).map(|value| value.to_string_lossy().into_owned()),
        ),
    };
    if !is_variable_name(name) {
        return Err(Failure::new(
            "--env was given something that is not the name of a variable",
            "write --env NAME or --env NAME=VALUE",
        ));
    }
    Ok(value.map(|value| (name.to_owned(), value)))
}

/// The launch as the jail gets it: with dummies for secrets.
pub fn invocation(launch: &Launch) -> Invocation {
    // The jail shows the system's programs, and none under HOME or /usr/local.
    let visible = ["/bin/", "/usr/bin/", "/nix/store/"];
    let program = match visible
        .iter()
        .any(|folder| launch.program.starts_with(folder))
    {
        true => &launch.program,
        false => file_name(&launch.program),
    };
    let jailed = Launch {
        program: program.to_owned(),
        options: secret::jailed_arguments(&launch.options),
        args: secret::jailed_arguments(&launch.args),
        feed: launch.feed,
        name: launch.name.as_ref().map(|it| secret::jailed_value("", it)),
        ..Launch::of("")
    };
    let mut env: Vec<(String, String)> = Vec::new();
    for (name, value) in &launch.env {
        env.retain(|(earlier, _)| earlier != name);
        env.push((name.clone(), secret::jailed_value(name, value)));
    }
    Invocation {
        language: language(program).unwrap_or(Language::Other),
        argv: jailed.argv(),
        feed: launch.feed,
        sudo: launch.sudo,
        env,
        shown: None,
    }
}

/// The command, for a person to read.
fn shown(launch: &Launch) -> String {
    let sudo = if launch.sudo { "sudo " } else { "" };
    format!("{sudo}{}", invocation(launch).argv.join(" "))
}
