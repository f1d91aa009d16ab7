//! The commands that only fetch, filter or print. Whatever is not listed here does more.

use std::path::Path;
use std::sync::LazyLock;

use lgtmit_sandbox::command::{Command, among};
use regex::Regex;

use crate::shell::effects::{UNKNOWN, Value};
use crate::source::file_name;
use crate::source::interpreter::language;

/// No argument makes these change a file or start a program.
const HARMLESS: &str = "cat head tail tr cut grep egrep fgrep jq rev tac wc seq yes expr cmp zcat
    bzcat xzcat sha256sum sha512sum sha1sum md5sum shasum uname arch id whoami dirname basename
    readlink realpath pwd printenv which sleep ls echo printf true false test [ cd exit set unset
    export readonly declare typeset read getopts break continue wait type eval";
/// The reader goes on to the command that these are given.
const WRAPPERS: &str = "command exec env nice timeout sudo busybox";
const UNPACKERS: &str = "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd zstdcat";

/// Programs, and the only options that they may have: letters, letters with a value, and names.
/// This goes by spelling, as `Command` joins options that are alike to a check and not alike here.
const WITH_OPTIONS: [(&str, &str, &str, &str); 13] = [
    (
        "curl",
        "fsSLkqgGIiNv46#",
        "AbeHmouwx",
        "fail fail-with-body silent show-error location compressed insecure proto proto-redir
        tlsv1.2 tlsv1.3 retry retry-delay retry-max-time retry-all-errors retry-connrefused
        max-time connect-timeout max-redirs header user user-agent oauth2-bearer netrc netrc-file
        proxy noproxy cacert cert key resolve url output no-progress-meter progress-bar globoff",
    ),
    (
        "wget",
        "qnvS46",
        "OtTU",
        "quiet no-verbose output-document header user password user-agent tries timeout
        https-only secure-protocol no-check-certificate ca-certificate",
    ),
    (UNPACKERS, "cdfq", "", "decompress stdout quiet"),
    ("base64", "dD", "w", "decode"),
    ("iconv", "c", "ft", ""),
    ("sort", "nruV", "kt", ""),
    ("sed", "nEre", "", ""),
    ("tar", "xzjJOf", "", "to-stdout"),
    ("unzip", "pq", "", ""),
    ("gpg gpgv", "dq", "", "decrypt verify quiet batch keyring"),
    ("gh git aws", "", "Hq", "header jq"),
    ("mktemp", "d", "", ""),
    ("rm tee", "rf", "", ""),
];

/// One `s`, `d`, `p` or `q`. Other commands and flags of sed write files and run programs.
static PLAIN_SED: LazyLock<Regex> = LazyLock::new(|| {
    let edits = ["/", r"\|", "#", ","].map(|d| format!(r"s{d}((\\.|[^{d}\\\n])*{d}){{2}}[gip]*"));
    let pattern = format!(r"^([0-9,$]*|/[^/\\\n]*/)([dpq]|{})$", edits.join("|"));
    Regex::new(&pattern).expect("the pattern is valid")
});

pub fn is_systems(program: &Path) -> bool {
    let folders = "/bin /sbin /usr/bin /usr/sbin /snap/bin /opt/homebrew/bin";
    program.parent().is_some_and(|folder| {
        among(&folder.to_string_lossy(), folders) || folder.starts_with("/nix/store")
    })
}

/// The name, unless a path leads to some other file of that name.
fn listed_name(program: &str) -> &str {
    match is_systems(Path::new(program)) {
        true => file_name(program),
        false => program,
    }
}

pub fn takes_only_data(program: &str) -> bool {
    let name = listed_name(program);
    among(name, HARMLESS) || WITH_OPTIONS.iter().any(|(names, ..)| among(name, names))
}

/// Whether the program can be part of fetching and printing.
pub fn is_listed(name: &str) -> bool {
    takes_only_data(name) || among(name, WRAPPERS) || language(name).is_some()
}

pub fn is_stream(path: &str) -> bool {
    let streams = "- /dev/stdout /dev/stderr /dev/null /dev/tty /dev/fd/1 /proc/self/fd/1";
    among(path, streams)
}

/// A stream, or what `mktemp` has made.
pub fn is_scratch(path: &str) -> bool {
    let made = path.strip_prefix(&format!("/tmp/{UNKNOWN}"));
    let is_plain = |rest: &str| !rest.contains(UNKNOWN) && !rest.contains("..");
    is_stream(path)
        || made.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && is_plain(rest))
}

/// Where curl or wget puts what it fetches, if not on stdout. `.` is a name that it picks.
pub fn outputs(program: &str, arguments: &[String]) -> Vec<String> {
    let command = Command::parse(program, arguments);
    let (option, picks) = match program {
        "curl" => ("-o", command.has("-O --remote-name-all")),
        "wget" => ("-O", !command.has("-O")),
        _ => return Vec::new(),
    };
    let named = command.values(option).cloned();
    named.chain(picks.then(|| ".".to_owned())).collect()
}

pub fn only_prints(argv: &[Value]) -> bool {
    let [program, arguments @ ..] = argv else {
        return true;
    };
    let name = listed_name(&program.text);
    let words: Vec<&str> = arguments.iter().map(|word| word.text.as_str()).collect();
    let first = words.first().copied().unwrap_or_default();
    if program.doubtful {
        return false;
    } else if among(name, HARMLESS) {
        return true;
    } else if name == "trap" {
        return arguments.first().is_none_or(|code| !code.is_opaque());
    } else if among(name, WRAPPERS) {
        return !first.starts_with('-') || (name, first) == ("command", "-v");
    } else if language(name).is_some() {
        return among(first, "-c -ec -e") && words.len() == 2;
    }
    let Some((_, letters, valued, names)) = WITH_OPTIONS.iter().find(|row| among(name, row.0))
    else {
        return false;
    };
    let is_allowed = |word: &Value| {
        let text = word.text.as_str();
        match (text.strip_prefix("--"), text.strip_prefix('-')) {
            _ if word.doubtful && !text.starts_with("http") => false,
            (Some(long), _) => among(long.split('=').next().unwrap_or(long), names),
            (_, Some(short)) => (short.chars().take_while(|c| !valued.contains(*c)))
                .all(|letter| letters.contains(letter)),
            // What is computed could be an option.
            _ => !text.starts_with(UNKNOWN) && !text.contains("%output"),
        }
    };
    let mut operands = words.iter().filter(|word| !word.starts_with('-'));
    let has = |letter| {
        words
            .iter()
            .any(|w| w.starts_with('-') && w.contains(letter))
    };
    arguments.iter().all(is_allowed)
        && match name {
            "curl" | "wget" => {
                let words: Vec<String> = words.iter().map(|word| word.to_string()).collect();
                outputs(name, &words).iter().all(|to| is_scratch(to))
            }
            "rm" | "tee" | "mktemp" => operands.all(|file| is_scratch(file)),
            "sed" => {
                let scripts = words.windows(2).filter(|pair| pair[0] == "-e");
                let mut scripts = scripts.map(|pair| &pair[1]).chain(operands.next());
                scripts.all(|script| PLAIN_SED.is_match(script) && !script.contains(UNKNOWN))
            }
            "tar" => first.contains('O') && first.chars().all(|c| "-xzjJOf".contains(c)),
            "unzip" => first == "-p",
            "gpg" => words
                .iter()
                .any(|word| among(word, "-d --decrypt --verify")),
            "gh" => first == "api",
            "git" => first == "show",
            "aws" => matches!(words[..], ["s3", "cp", _, "-"]),
            _ if among(name, UNPACKERS) => {
                operands.next().is_none() || (has('c') && !words.contains(&"--decompress"))
            }
            _ => true,
        }
}
