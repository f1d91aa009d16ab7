//! Finds the code that a fetch command would run.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use lgtmit_sandbox::command::{Command, PackageAction, among};

use super::{programs, text};
use crate::source::interpreter::{Launch, file_and_arguments, language, read};
use crate::source::{file_name, programs_named};

/// Interpreters whose code neither the reader nor the jail is set up for, and runners of recipes
/// and packages.
const UNREAD: &str =
    "csh tcsh nu lua luajit deno bun tclsh expect osascript Rscript pwsh powershell
    cmd make gmake npx bunx uv uvx pipx";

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
    match program.contains("://") {
        true => "", // An address, which may well end in `/sh`.
        false => file_name(program).trim_end_matches(".exe"),
    }
}

/// `None` for a compiled or a system program, which the user is trusted to have chosen.
///
/// No list of wrappers is complete, so any argument of an unknown program may be a program too.
/// An error completes "its code …".
pub fn find(words: &[String]) -> Result<Option<Code>, String> {
    let (mut words, mut sudo, mut is_steered) = (words.to_vec(), false, false);
    while let [word, rest @ ..] = &words[..] {
        let command = Command::parse(word, rest);
        is_steered |= among(name(word), "xargs parallel find chroot");
        let mut code = if language(name(word)).is_some() {
            interpreted(&words)?
        } else if among(name(word), UNREAD) {
            return Err(format!("is for {}, which lgtmit cannot read", name(word)));
        } else if programs::takes_only_data(word) {
            break;
        } else if let Some((path, first_line)) = script(word) {
            by_shebang(path, &first_line, rest)?
        } else if let Some(deed) = deed(&command) {
            return Err(deed.to_owned());
        } else if let Some(wrapped) = command.wrapped() {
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

/// What a system program would do beyond printing, where its arguments tell.
fn deed(command: &Command<String>) -> Option<&'static str> {
    let acts = |word: &String| word.contains("system") || word.contains(['|', '>']);
    match command.packages().map(|call| call.action) {
        Some(PackageAction::Install | PackageAction::Remove | PackageAction::Upgrade) => {
            Some("changes the installed packages")
        }
        _ if command.program == "awk"
            && (command.has("-f") || command.arguments.iter().any(acts)) =>
        {
            Some("may write a file or start a program")
        }
        _ => None,
    }
}

/// `words` start with an interpreter. An option can load code of its
/// own, so only those that are known not to are let through.
fn interpreted(words: &[String]) -> Result<Code, String> {
    let mut launch = Launch::of(name(&words[0]));
    let command = read(name(&words[0]), &words[1..]);
    let (inline, harmless) = match command.program {
        "sh" => (
            "-c",
            "-a -e -f -l -u -v -x -s -o --norc --noprofile --posix --login",
        ),
        "python" => ("-c", "-B -E -I -S -s -u"),
        _ => ("-e", "-l -w"),
    };
    let is_harmless = |(name, value): (&str, Option<&String>)| {
        name == inline
            || among(name, harmless)
            || (name == "-M" && value.is_some_and(|module| module == "LWP::Simple"))
    };
    if !command.options().all(is_harmless) || command.values(inline).count() > 1 {
        return Err(format!(
            "comes with an option of {} that lgtmit cannot follow",
            launch.program
        ));
    }
    let (place, args) = match (command.text(inline), file_and_arguments(&command)) {
        (Some(code), _) => (Place::Inline(code.to_owned()), &command.operands[..]),
        // The next is `$0`, which code uses as one more argument.
        (_, (Some(code), mut args)) if command.program == "sh" && command.has(inline) => {
            let zero = args.split_off_first().cloned();
            launch
                .env
                .extend(zero.map(|zero| (text::ZERO.to_owned(), zero)));
            (Place::Inline(code.to_owned()), args)
        }
        _ if command.has(inline) => return Err("is missing".to_owned()),
        (_, (Some(path), args)) => (Place::File(path.into()), args),
        _ if io::stdin().is_terminal() => return Err("is missing".to_owned()),
        (_, (None, args)) => (Place::Stdin, args),
    };
    launch.args = args.to_vec();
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

#[cfg(test)]
mod tests {
    #[test]
    fn an_address_is_no_program() {
        for url in ["https://get.example/sh", "https://get.example/uv"] {
            let found = super::find(&["some-client".to_owned(), url.to_owned()]);
            assert!(matches!(found, Ok(None)), "{url}");
        }
    }
}
