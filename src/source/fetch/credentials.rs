//! Keeps the fetch command's credentials out of all that is shown, stored or sent.

use std::ffi::OsString;
use std::path::Path;

use lgtmit_sandbox::command::Command;

use crate::source::secret::{self, Url};

/// The options of curl and wget whose value may be or hold a credential.
const PRIVATE: &str = "--header --user --user-agent --proxy --data --post-data --cert --config";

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
    let command = as_client(&words);
    let operands = addresses(&command);

    let with_scheme = || operands.iter().find_map(|word| Url::split(word));
    let bare = || {
        let mut urls = operands.iter().map(|word| Url::without_scheme(word));
        urls.find(|url| (name == "curl" || name == "wget") && starts_with_host(url.place))
    };
    // As in `sh -c 'curl …'`.
    let nested = || {
        let inner = words[1..].iter().filter(|word| word.contains(' '));
        let is_private = |word: &&String| command.values(PRIVATE).any(|value| value == *word);
        let mut inner = inner
            .filter(|word| !is_private(word))
            .filter_map(|word| shlex::split(word));
        inner.find_map(|words| {
            Some(
                addresses(&as_client(&words))
                    .into_iter()
                    .find_map(Url::split)?
                    .public(),
            )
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

/// Other clients mostly copy curl's options, so any program but wget is read as curl.
fn as_client(words: &[String]) -> Command<'_, String> {
    let is_wget = words
        .iter()
        .any(|word| crate::source::file_name(word) == "wget");
    Command::parse(
        if is_wget { "wget" } else { "curl" },
        words.get(1..).unwrap_or_default(),
    )
}

/// Where the address may be: not in the word after an unknown option such as `--token`.
fn addresses<'a>(command: &'a Command<String>) -> Vec<&'a str> {
    let words = command.values("--url").chain(&command.operands);
    let words =
        words.filter(|word| !named_secrets(command.arguments).any(|secret| secret == *word));
    words.map(String::as_str).collect()
}

fn named_secrets(words: &[String]) -> impl Iterator<Item = &String> {
    let is_named = |word: &str| {
        word.starts_with("--")
            && !word.contains('=')
            && (word.ends_with("bearer") || secret::is_secret_name(word))
    };
    words
        .windows(2)
        .filter_map(move |pair| is_named(&pair[0]).then_some(&pair[1]))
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
        collect(&words(argv), &mut secrets);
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
    let command = as_client(words);
    let private: Vec<&String> = command
        .values(PRIVATE)
        .chain(named_secrets(words))
        .collect();
    for word in command.arguments.iter().chain(private.iter().copied()) {
        let attached = word
            .strip_prefix("--")
            .and_then(|long| long.split_once('='));
        let value = attached.map_or(word.as_str(), |(_, value)| value);
        let url = Url::split(value).unwrap_or_else(|| Url::without_scheme(value));
        let mut add = |text: &str| {
            let parts = text
                .split([':', ' ', '=', '&', ';', '?', '#'])
                .chain([text]);
            secrets.extend(parts.filter(|part| part.len() >= 4).map(str::to_owned));
        };
        if url.scheme.is_empty() && (private.contains(&word) || attached.is_some()) {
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

    const COMMANDS: [&str; 14] = [
        "curl -U me:hunter2 --doh-url https://dns.example https://get.example/i",
        "curl --proxy-header 'X-Own: hunter2' -E me.pem:hunter2 https://get.example/i",
        "xh --session-token hunter2 https://get.example/i",
        "wget --header 'X-Own: hunter2' -O - https://get.example/i",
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
