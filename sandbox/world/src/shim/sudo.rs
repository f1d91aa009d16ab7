//! sudo, doas, su and their kin. They need no password, and grant nothing: the tracer merely
//! tells the command, and all that it starts, that it is another user.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::unistd::{Uid, User, getuid, setuid};

use super::PoseAsRoot;

const SECURE_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/// What survives sudo's reset of the environment, beside the paths of the jail's certificate.
const KEPT: [&str; 5] = ["TERM", "LANG", "LC_ALL", "TZ", "PAGER"];

/// What a command line asks for.
#[derive(Debug, Default, PartialEq)]
struct Request {
    user: Option<String>,
    command: Vec<OsString>,
    variables: Vec<(String, String)>,
    keep_environment: bool,
    /// Start in the user's HOME.
    login: bool,
    folder: Option<String>,
    version: bool,
    /// Whether HOME follows the user even though the other variables are kept, as under `su`.
    set_home: bool,
}

pub fn main(name: &str, args: Vec<OsString>, pose_as_root: PoseAsRoot) -> i32 {
    let request = if matches!(name, "su" | "runuser") {
        parse_su(args)
    } else {
        parse_sudo(args)
    };
    if request.command.is_empty() {
        if request.version {
            println!("Sudo version 1.9.15");
        }
        return 0;
    }
    let error = run(&request, pose_as_root);
    eprintln!("{name}: {}: {error}", request.command[0].display());
    1
}

fn run(request: &Request, pose_as_root: PoseAsRoot) -> io::Error {
    let wanted = request.user.as_deref().unwrap_or("root");
    let user = match wanted.strip_prefix('#').and_then(|id| id.parse().ok()) {
        Some(id) => User::from_uid(Uid::from_raw(id)),
        None => User::from_name(wanted),
    };
    let Ok(Some(user)) = user else {
        return io::Error::other(format!("unknown user {wanted}"));
    };
    let caller = User::from_uid(getuid())
        .ok()
        .flatten()
        .map_or_else(String::new, |caller| caller.name);

    let mut command = Command::new(&request.command[0]);
    command.args(&request.command[1..]);
    if !request.keep_environment {
        let kept = |(name, value): &(OsString, OsString)| {
            KEPT.iter().any(|kept| name == kept) || value == crate::wire::TRUST_STORE
        };
        command.env_clear().envs(std::env::vars_os().filter(kept));
    }
    if request.set_home || !request.keep_environment {
        command.env("HOME", &user.dir).env("SHELL", "/bin/bash");
    }
    command
        .env("PATH", SECURE_PATH)
        .env("USER", &user.name)
        .env("LOGNAME", &user.name);
    let id = getuid().to_string();
    command
        .env("SUDO_USER", caller)
        .env("SUDO_UID", &id)
        .env("SUDO_GID", &id);
    command.envs(request.variables.iter().cloned());
    if let Some(folder) = &request.folder {
        command.current_dir(folder);
    } else if request.login && user.dir.is_dir() {
        command.current_dir(&user.dir);
    }
    match pose_as_root().and_then(|()| Ok(setuid(user.uid)?)) {
        Ok(()) => command.exec(),
        Err(error) => error,
    }
}

/// One option, with its value if it takes one.
type Flag = (String, Option<String>);

/// Splits a word into options, as getopt does. `short` and `long` are those that take a value.
fn flags(
    word: &str,
    rest: &mut impl Iterator<Item = OsString>,
    short: &str,
    long: &[&str],
) -> Vec<Flag> {
    let mut next = || {
        rest.next()
            .map(|value| value.to_string_lossy().into_owned())
    };
    if let Some(name) = word.strip_prefix("--") {
        return vec![match name.split_once('=') {
            Some((name, value)) => (name.to_owned(), Some(value.to_owned())),
            None => (
                name.to_owned(),
                if long.contains(&name) { next() } else { None },
            ),
        }];
    }
    let mut flags = Vec::new();
    for (at, letter) in word.char_indices().skip(1) {
        if short.contains(letter) {
            let attached = &word[at + 1..];
            flags.push((
                letter.into(),
                if attached.is_empty() {
                    next()
                } else {
                    Some(attached.to_owned())
                },
            ));
            break;
        }
        flags.push((letter.into(), None));
    }
    flags
}

fn parse_sudo(args: Vec<OsString>) -> Request {
    let long = [
        "user",
        "group",
        "prompt",
        "chdir",
        "close-from",
        "other-user",
        "role",
        "type",
        "command-timeout",
    ];
    let mut request = Request::default();
    let (mut through_shell, mut runs_nothing, mut options_ended) = (false, false, false);
    let mut args = args.into_iter();
    while let Some(arg) = args.next() {
        let word = arg.to_string_lossy();
        if word == "--" && !options_ended {
            options_ended = true;
        } else if word.starts_with('-') && !options_ended {
            for (flag, value) in flags(&word, &mut args, "ugpDCUrtT", &long) {
                match &*flag {
                    "u" | "user" => request.user = value,
                    "D" | "chdir" => request.folder = value,
                    "E" | "preserve-env" => request.keep_environment = true,
                    "s" | "shell" => through_shell = true,
                    "i" | "login" => (through_shell, request.login) = (true, true),
                    "l" | "list" | "v" | "validate" | "K" => runs_nothing = true,
                    "V" | "version" => (runs_nothing, request.version) = (true, true),
                    "H" | "set-home" => request.set_home = true,
                    _ => {}
                }
            }
        } else if let Some((name, value)) =
            word.split_once('=').filter(|(name, _)| !name.contains('/'))
        {
            request.variables.push((name.to_owned(), value.to_owned()));
        } else {
            request.command = std::iter::once(arg).chain(args.by_ref()).collect();
        }
    }
    if runs_nothing {
        request.command.clear();
    } else if through_shell {
        let run_the_rest = if request.command.is_empty() {
            &[][..]
        } else {
            &["-c", "\"$@\"", "bash"]
        };
        request.command.splice(
            ..0,
            ["/bin/bash"].iter().chain(run_the_rest).map(OsString::from),
        );
    }
    request
}

fn parse_su(args: Vec<OsString>) -> Request {
    let long = [
        "command",
        "shell",
        "user",
        "group",
        "supp-group",
        "session-command",
    ];
    let mut request = Request {
        set_home: true,
        ..Request::default()
    };
    let (mut shell, mut script, mut direct) = ("/bin/bash".to_owned(), None, false);
    let mut words: Vec<OsString> = Vec::new();
    let mut args = args.into_iter();
    while let Some(arg) = args.next() {
        match &*arg.to_string_lossy() {
            "--" => words.extend(args.by_ref()),
            "-" => request.login = true,
            word if word.starts_with('-') && (!direct || words.is_empty()) => {
                for (flag, value) in flags(word, &mut args, "csugG", &long) {
                    match &*flag {
                        "c" | "command" | "session-command" => script = value,
                        "s" | "shell" => shell = value.unwrap_or(shell),
                        "u" | "user" => (request.user, direct) = (value, true),
                        "l" | "login" => request.login = true,
                        _ => {}
                    }
                }
            }
            _ => words.push(arg),
        }
    }
    request.keep_environment = !request.login;
    let mut words = words.into_iter();
    if !direct {
        request.user = words.next().map(|user| user.to_string_lossy().into_owned());
        request.command.push(shell.into());
        request.command.extend(
            script
                .into_iter()
                .flat_map(|script| ["-c".into(), script.into()]),
        );
    }
    request.command.extend(words);
    request
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split_whitespace().map(OsString::from).collect()
    }

    #[test]
    fn finds_the_command_behind_sudos_options() {
        for (line, user, command) in [
            ("-n -p prompt -- tee -a f", None, "tee -a f"),
            ("-Eu ada A=b id -u", Some("ada"), "id -u"),
            ("--user=ada --preserve-env=A id", Some("ada"), "id"),
            ("-uada ./a=b", Some("ada"), "./a=b"),
            ("-s", None, "/bin/bash"),
            ("-v", None, ""),
            ("-n -l mkdir", None, ""),
        ] {
            let request = parse_sudo(words(line));
            assert_eq!(
                (request.user.as_deref(), request.command),
                (user, words(command)),
                "{line}"
            );
        }
    }

    #[test]
    fn finds_the_command_behind_sus_options() {
        for (line, user, command) in [
            ("-c id", None, "/bin/bash -c id"),
            ("- ada -s /bin/sh -c id", Some("ada"), "/bin/sh -c id"),
            ("-u ada -- id -u", Some("ada"), "id -u"),
        ] {
            let request = parse_su(words(line));
            assert_eq!(
                (request.user.as_deref(), request.command),
                (user, words(command)),
                "{line}"
            );
        }
    }
}
