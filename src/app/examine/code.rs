//! Finds the code that a fetch command would run.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use lgtmit_sandbox::command::{Command, among};

use super::{programs, text};
use crate::source::interpreter::{Launch, language};
use crate::source::script::Language;
use crate::source::{file_name, programs_named};

/// Interpreters whose code neither the reader nor the jail is set up for.
const UNREAD: &str =
    "csh tcsh nu lua luajit deno bun tclsh expect osascript Rscript pwsh powershell cmd";

pub struct Code {
    /// The interpreter, and the code's own arguments.
    pub launch: Launch,
    pub place: Place,
}

pub enum Place {
    Inline(String),
    File(PathBuf),
    Stdin,
}

pub fn name(program: &str) -> &str {
    file_name(program).trim_end_matches(".exe")
}

/// `None` for a compiled or a system program, which the user is trusted to have chosen.
///
/// No list of wrappers is complete, so any argument of an unknown program may be a program too.
/// An error completes "its code …".
pub fn find(words: &[String]) -> Result<Option<Code>, String> {
    let (mut words, mut sudo, mut is_steered) = (words.to_vec(), false, false);
    while let [word, rest @ ..] = &words[..] {
        is_steered |= among(name(word), "xargs parallel find chroot");
        let mut code = if language(name(word)).is_some() {
            interpreted(&words)?
        } else if among(name(word), UNREAD) {
            return Err(format!("is for {}, which lgtmit cannot read", name(word)));
        } else if programs::takes_only_data(word) {
            break;
        } else if let Some((path, first_line)) = script(word) {
            by_shebang(path, &first_line, rest)?
        } else if let Some(wrapped) = Command::parse(word, rest).wrapped() {
            sudo |= wrapped.switches_user;
            is_steered |= wrapped.folder.is_some() || wrapped.login;
            is_steered |= wrapped.variables.iter().any(|(name, _)| text::steers(name));
            words = wrapped.command;
            continue;
        } else {
            words.remove(0);
            continue;
        };
        // Another file, or other code, may then run than the one that is named.
        if is_steered {
            return Err("depends on the command in front of it".to_owned());
        }
        code.launch.sudo = sudo;
        return Ok(Some(code));
    }
    Ok(None)
}

/// `words` start with an interpreter. An option can load code of its
/// own, so only those that are known not to are let through.
fn interpreted(words: &[String]) -> Result<Code, String> {
    let mut launch = Launch::of(name(&words[0]));
    let is_shell = language(&launch.program) == Some(Language::Shell);
    let (inline, harmless) = match language(&launch.program) {
        Some(Language::Shell) => ("c", "aefluvxso"),
        Some(Language::Python) => ("c", "BEISsu"),
        _ => ("eE", "lw"),
    };
    let (mut is_inline, mut from_stdin, mut at) = (false, false, 1);
    while let Some(letters) = words.get(at).and_then(|word| word.strip_prefix('-')) {
        at += 1;
        if letters.is_empty() || letters == "-" {
            from_stdin |= !is_shell && letters.is_empty();
            break;
        } else if (letters.chars()).all(|c| harmless.contains(c) || inline.contains(c)) {
            is_inline |= letters.contains(|c| inline.contains(c));
            from_stdin |= is_shell && letters.contains('s');
            at += letters.matches('o').count();
        } else if !among(letters, "-norc -noprofile -posix -login MLWP::Simple") {
            return Err(format!(
                "comes with an option of {} that lgtmit cannot follow",
                launch.program
            ));
        }
    }
    let mut operands = words.get(at..).unwrap_or_default();
    let place = match operands {
        [first, rest @ ..] if is_inline || !from_stdin => {
            operands = rest;
            match first.as_str() {
                _ if is_inline => Place::Inline(first.clone()),
                "/dev/stdin" | "/dev/fd/0" => Place::Stdin,
                path => Place::File(path.into()),
            }
        }
        _ => Place::Stdin,
    };
    if matches!(place, Place::Stdin) && (is_inline || io::stdin().is_terminal()) {
        return Err("is missing".to_owned());
    }
    if is_inline && is_shell {
        // The first is `$0`, which code uses as one more argument.
        launch.env.extend(
            operands
                .first()
                .map(|zero| (text::ZERO.to_owned(), zero.clone())),
        );
        operands = operands.get(1..).unwrap_or_default();
    } else if inline != "c" && is_inline && operands.iter().any(|word| word.starts_with('-')) {
        return Err("goes on in further options".to_owned());
    }
    launch.args = operands.to_vec();
    Ok(Code { launch, place })
}

/// The script that `word` would start, and its first line. The system's own are trusted.
fn script(word: &str) -> Option<(PathBuf, String)> {
    let path = programs_named(word).next()?;
    let mut start = Vec::new();
    // What cannot be read here may be read by root, so it counts as a script.
    let _ = File::open(&path).map(|file| file.take(256).read_to_end(&mut start));
    let line = start.split(|byte| *byte == b'\n').next()?;
    let is_compiled = line.contains(&0) && !line.starts_with(b"#!");
    (!is_compiled && !programs::is_systems(&path))
        .then(|| (path, String::from_utf8_lossy(line).into_owned()))
}

fn by_shebang(path: PathBuf, line: &str, args: &[String]) -> Result<Code, String> {
    let words = line.strip_prefix("#!").unwrap_or("sh").split_whitespace();
    let mut words: Vec<String> = (words.skip_while(|word| among(name(word), "env -S")))
        .map(str::to_owned)
        .collect();
    words.push("FILE".to_owned());
    let code = language(name(&words[0])).map(|_| interpreted(&words));
    match code.transpose()? {
        Some(Code {
            mut launch,
            place: Place::File(named),
        }) if named == Path::new("FILE") => {
            launch.args = args.to_vec();
            let place = Place::File(path);
            Ok(Code { launch, place })
        }
        _ => Err("has a first line that lgtmit cannot follow".to_owned()),
    }
}
