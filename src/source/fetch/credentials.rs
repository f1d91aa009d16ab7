//! Keeps the fetch command's credentials out of all that is shown, stored or sent.

use std::ffi::OsString;
use std::path::Path;

use crate::source::secret::{self, Url};

/// Options of curl and wget whose value may look like the script's address and is not.
const LONG_WITH_VALUE: [&str; 24] = [
    "header",
    "user",
    "password",
    "proxy",
    "preproxy",
    "proxy-user",
    "proxy-header",
    "referer",
    "cookie",
    "data",
    "data-raw",
    "data-binary",
    "data-urlencode",
    "json",
    "form",
    "url-query",
    "user-agent",
    "doh-url",
    "resolve",
    "connect-to",
    "cacert",
    "cert",
    "config",
    "output",
];
const SHORT_WITH_VALUE: [char; 12] = ['H', 'u', 'U', 'x', 'e', 'b', 'd', 'F', 'A', 'E', 'K', 'o'];

/// The name of the program. Someone may have quoted the whole command as one word.
pub fn program(argv: &[OsString]) -> String {
    let first = argv[0].to_string_lossy();
    let word = first.split_whitespace().next().unwrap_or_default();
    match Url::split(word) {
        Some(url) => url.public(),
        None => word
            .split_inclusive('=')
            .next()
            .unwrap_or_default()
            .to_owned(),
    }
}

/// Where the script comes from: the command's URL without userinfo or query, else the file
/// that `cat` reads, else only the program. No other word of the command is safe to show.
pub fn source(argv: &[OsString]) -> String {
    let program = program(argv);
    let words = words(argv);
    let name = Path::new(&program).file_stem().unwrap_or_default();
    let operands = operands(&words[1..]);

    let with_scheme = || operands.iter().find_map(|word| Url::split(word));
    let bare = || {
        let mut urls = operands.iter().map(|word| Url::without_scheme(word));
        urls.find(|url| (name == "curl" || name == "wget") && starts_with_host(url.place))
    };
    // As in `sh -c 'curl …'`.
    let nested = || {
        let inner = operands.iter().filter_map(|word| shlex::split(word));
        inner.into_iter().find_map(|words| {
            let operands = self::operands(&words);
            operands
                .iter()
                .find_map(|word| Url::split(word))
                .map(|url| url.public())
        })
    };
    let file = || {
        operands
            .iter()
            .find(|word| name == "cat" && Path::new(word).is_file())
    };
    (with_scheme().or_else(bare).map(|url| url.public()))
        .or_else(nested)
        .or_else(|| file().map(|path| path.to_string()))
        .unwrap_or_else(|| program.clone())
}

pub fn words(argv: &[OsString]) -> Vec<String> {
    argv.iter()
        .map(|word| word.to_string_lossy().into_owned())
        .collect()
}

fn operands(words: &[String]) -> Vec<&str> {
    let mut operands = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if let Some(url) = word.strip_prefix("--url=") {
            operands.push(url);
        } else if takes_value(word) {
            words.next();
        } else if !word.starts_with('-') {
            operands.push(word);
        }
    }
    operands
}

fn takes_value(word: &str) -> bool {
    match (word.strip_prefix("--"), word.strip_prefix('-')) {
        (Some(name), _) => {
            !name.contains('=')
                && (LONG_WITH_VALUE.contains(&name)
                    || name.ends_with("bearer")
                    || secret::is_secret_name(name))
        }
        (_, Some(letters)) => letters
            .find(SHORT_WITH_VALUE)
            .is_some_and(|at| at + 1 == letters.len()),
        _ => false,
    }
}

fn starts_with_host(place: &str) -> bool {
    let host = place.split(['/', ':']).next().unwrap_or_default();
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '.' || c == '-';
    let is_number = host.parse::<f64>().is_ok();
    host == "localhost" || (host.contains('.') && host.chars().all(plain) && !is_number)
}

/// Removes credentials from what the fetch command says about itself.
pub struct Redactor {
    /// The longest first, so that a part does not spoil the match of its whole.
    secrets: Vec<String>,
}

impl Redactor {
    pub fn new(argv: &[OsString]) -> Self {
        let mut secrets = Vec::new();
        collect(&words(argv)[1..], &mut secrets);
        for (name, value) in std::env::vars_os() {
            if secret::is_secret_name(&name.to_string_lossy()) && value.len() >= 8 {
                secrets.push(value.to_string_lossy().into_owned());
            }
        }
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self { secrets }
    }

    pub fn redact(&self, line: &str) -> String {
        let mut line = secret::without_url_credentials(line);
        for secret in &self.secrets {
            line = line.replace(secret, "***");
        }
        // What came from a file, such as `.netrc`, is known only by its look.
        match line.split_once(": ") {
            Some((header, _)) if !header.contains(' ') && secret::is_secret_name(header) => {
                format!("{header}: ***")
            }
            _ => line,
        }
    }
}

/// Gathers every part of the command that could be a credential.
fn collect(words: &[String], secrets: &mut Vec<String>) {
    let mut is_value = false;
    for word in words {
        let attached = match word.strip_prefix("--") {
            Some(long) => long.split_once('=').map(|(_, value)| value),
            None => word
                .strip_prefix('-')
                .and_then(|letters| Some(&letters[letters.find(SHORT_WITH_VALUE)? + 1..])),
        };
        let value = attached.unwrap_or(word);
        let url = Url::split(value).unwrap_or_else(|| Url::without_scheme(value));
        let mut add = |text: &str| {
            let parts = text
                .split([':', ' ', '=', '&', ';', '?', '#'])
                .chain([text]);
            secrets.extend(parts.filter(|part| part.len() >= 4).map(str::to_owned));
        };
        if url.scheme.is_empty() && (is_value || attached.is_some()) {
            add(value);
        } else if word.contains(' ') {
            let inner = shlex::split(word).filter(|inner| inner.len() > 1);
            collect(&inner.unwrap_or_default(), secrets);
        } else if secret::jailed_value("", value) != value && url.scheme.is_empty() {
            add(value);
        } else {
            add(url.userinfo.unwrap_or_default());
            add(url.query);
        }
        is_value = takes_value(word);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn argv(line: &str) -> Vec<OsString> {
        shlex::split(line)
            .unwrap()
            .into_iter()
            .map(OsString::from)
            .collect()
    }

    const COMMANDS: [&str; 10] = [
        "curl -fsSL https://me:hunter2@get.example/i",
        "curl 'https://get.example/i?t=hunter2#x'",
        "curl -u me:hunter2 https://get.example/i",
        "curl -sume:hunter2 --url=https://get.example/i",
        "curl -H 'X-Own: hunter2' https://get.example/i",
        "curl --proxy http://me:hunter2@proxy.example https://get.example/i",
        "curl --oauth2-bearer hunter2.a -m 1.5 get.example/i",
        "curl me:hunter2@get.example/i",
        "wget --password=hunter2 -qO- https://get.example/i",
        "sh -c 'curl -u me:hunter2 \"https://get.example/i?x\"'",
    ];

    #[test]
    fn the_source_is_the_bare_url() {
        for command in COMMANDS {
            let source = source(&argv(command));
            assert_eq!(
                source.trim_start_matches("https://"),
                "get.example/i",
                "{command}"
            );
        }
        assert_eq!(source(&argv("vault read hunter2")), "vault");
    }

    #[test]
    fn an_echo_of_any_credential_is_removed() {
        for command in COMMANDS {
            let said = Redactor::new(&argv(command)).redact(&format!("no luck: {command}"));
            assert!(
                said.starts_with("no luck") && !said.contains("hunter2"),
                "{said}"
            );
        }
    }
}
