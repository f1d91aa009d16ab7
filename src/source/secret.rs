//! Recognises secrets, and makes the dummies that enter the jail in their place.
//!
//! Masking a trace afterwards would be undone by one `base64`.

use std::net::Ipv4Addr;

/// A longer number may be an account's or a card's.
const MOST_DIGITS: usize = 10;
const LONGEST_VERSION: usize = 32;
const NAMES: [&str; 7] = [
    "KEY",
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
];
/// These count only as whole words: `PATH` and `AUTHOR` are no secrets.
const WORDS: [&str; 9] = [
    "PASS",
    "PW",
    "PAT",
    "AUTH",
    "AUTHORIZATION",
    "COOKIE",
    "DSN",
    "SIG",
    "SIGNATURE",
];
/// How well-known tokens begin. A dummy keeps this, since scripts test for it.
const PREFIXES: [&str; 19] = [
    "github_pat_",
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "glpat-",
    "sk-ant-",
    "sk-",
    "sk_live_",
    "xoxb-",
    "xoxp-",
    "npm_",
    "pypi-",
    "hf_",
    "tskey-",
    "AKIA",
    "ASIA",
    "AIza",
    "eyJ",
];

/// Whether a variable or an option of this name holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    NAMES.iter().any(|part| name.contains(part))
        || name
            .split(['_', '-', '.'])
            .any(|word| WORDS.contains(&word))
}

/// The known prefix of `word`, if it is a token.
pub fn token_prefix(word: &str) -> Option<&'static str> {
    PREFIXES
        .into_iter()
        .find(|prefix| word.starts_with(prefix) && word.len() >= prefix.len() + 12)
}

/// Or a plain number.
pub fn is_version(word: &str) -> bool {
    let digits = word.strip_prefix('v').unwrap_or(word);
    let is_number = digits.len() <= MOST_DIGITS && digits.bytes().all(|it| it.is_ascii_digit());
    let is_version = digits.len() <= LONGEST_VERSION
        && digits.parse::<Ipv4Addr>().is_err()
        && digits.split_once('.').is_some_and(|(major, rest)| {
            major.parse::<u32>().is_ok()
                && rest.starts_with(|c: char| c.is_ascii_digit() || c == 'x')
                && (rest.chars()).all(|c| c.is_ascii_alphanumeric() || ".-+_~".contains(c))
        });
    is_number || is_version
}

/// Whether `word` is a secret whatever it is called: a known token, or a long random string.
/// Hex in one case is taken for a commit or a checksum.
pub fn is_token(word: &str) -> bool {
    let has = |class: fn(&u8) -> bool| word.bytes().filter(class).count() >= 2;
    let random = word.len() >= 24
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_+=".contains(&byte))
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_uppercase);
    random || token_prefix(word).is_some()
}

/// A value of the same length and classes of character. It depends on nothing else of the
/// secret, so it cannot be searched backwards, and it is the same on every run.
pub fn dummy(secret: &str) -> String {
    if ["0", "1", "true", "false", "yes", "no"].contains(&secret) {
        return secret.to_owned(); // A switch, such as `SKIP_KEY_CHECK=1`.
    }
    let prefix = token_prefix(secret).unwrap_or_default();
    let rest = secret[prefix.len()..]
        .chars()
        .enumerate()
        .map(|(index, c)| {
            let pick = |from: &[u8]| char::from(from[index % from.len()]);
            match c {
                '0'..='9' => pick(b"7305"),
                'A'..='Z' => pick(b"DECAF"),
                '-' | '_' | '.' | ':' | '/' | '=' | '+' | ' ' | '\n' => c,
                _ => pick(b"decaf"),
            }
        });
    prefix.chars().chain(rest).collect()
}

/// The value that the variable or option `name` has in the jail.
pub fn jailed_value(name: &str, value: &str) -> String {
    if is_secret_name(name) || is_token(value) {
        return dummy(value);
    }
    if let Some(url) = Url::split(value) {
        return url.with_dummies();
    }
    match (value.split_once('='), value.split_once(": ")) {
        (Some((name, value)), _) if !name.contains(' ') => {
            format!("{name}={}", jailed_value(name, value))
        }
        (_, Some((header, value))) => format!("{header}: {}", jailed_value(header, value)),
        _ if value.contains(' ') => {
            let words: Vec<String> = value.split(' ').map(str::to_owned).collect();
            jailed_arguments(&words).join(" ")
        }
        _ => value.to_owned(),
    }
}

/// The arguments as the jail gets them: `--token=x`, `--token x` and `TOKEN=x` have dummies.
pub fn jailed_arguments(arguments: &[String]) -> Vec<String> {
    let mut option = "";
    let mut jailed = Vec::new();
    for argument in arguments {
        let is_option = argument.starts_with('-');
        jailed.push(jailed_value(if is_option { "" } else { option }, argument));
        option = if is_option && !argument.contains('=') {
            argument
        } else {
            ""
        };
    }
    jailed
}

/// Stands for a secret in a command that is shown.
pub const PLACEHOLDER: &str = "SECRET";

/// `real` with [`PLACEHOLDER`] for the stretch in which its jailed form differs from it.
pub fn concealed(real: &str, jailed: &str) -> String {
    let starts = real
        .match_indices(['=', ' ', '/', ':'])
        .map(|(at, _)| at + 1);
    let start = starts
        .take_while(|&at| jailed.starts_with(&real[..at]))
        .last();
    let (before, rest) = real.split_at(start.unwrap_or(0));
    let mut ends = rest
        .match_indices(['@', '&', '/', ' '])
        .map(|(at, _)| &rest[at..]);
    let after = ends
        .find(|after| jailed.ends_with(after))
        .unwrap_or_default();
    match real == jailed {
        true => real.to_owned(),
        false => format!("{before}{PLACEHOLDER}{after}"),
    }
}

/// Enough of a long secret to tell which one it is, and nothing of a short one.
pub fn masked(secret: &str) -> String {
    let chars: Vec<char> = secret.chars().collect();
    if chars.len() < 20 {
        return "***".to_owned();
    }
    let (first, last) = (&chars[..7], &chars[chars.len() - 4..]);
    format!("{}...{}", String::from_iter(first), String::from_iter(last))
}

/// A URL, cut where its credentials are. A real parser would reject the malformed ones, which
/// are just those that an error message quotes.
#[derive(Debug)]
pub struct Url<'a> {
    /// With its `://`.
    pub scheme: &'a str,
    pub userinfo: Option<&'a str>,
    /// Host and path.
    pub place: &'a str,
    /// Query and fragment, with the leading `?` or `#`.
    pub query: &'a str,
}

impl<'a> Url<'a> {
    /// `None` unless `text` starts with a scheme.
    pub fn split(text: &'a str) -> Option<Self> {
        let (name, rest) = text.split_once("://")?;
        let plain = |c: char| c.is_ascii_alphanumeric() || c == '+';
        (!name.is_empty() && name.chars().all(plain)).then(|| Self {
            scheme: &text[..name.len() + 3],
            ..Self::without_scheme(rest)
        })
    }

    pub fn without_scheme(text: &'a str) -> Self {
        let authority = &text[..text.find(['/', '?', '#']).unwrap_or(text.len())];
        // A password with a raw `/`, `?` or `#` in it looks like a port that is no number.
        let broken = !authority.ends_with(']')
            && authority
                .rsplit_once(':')
                .is_some_and(|(_, port)| port.parse::<u16>().is_err());
        let at = authority
            .rfind('@')
            .or_else(|| text.find('@').filter(|_| broken));
        let rest = at.map_or(text, |at| &text[at + 1..]);
        let (place, query) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
        Self {
            scheme: "",
            userinfo: at.map(|at| &text[..at]),
            place,
            query,
        }
    }

    /// Scheme, host and path, without any token that the path holds.
    pub fn public(&self) -> String {
        let hide = |part| if is_token(part) { "***" } else { part };
        let parts: Vec<&str> = self.place.split('/').map(hide).collect();
        format!("{}{}", self.scheme, parts.join("/"))
    }

    fn with_dummies(&self) -> String {
        let each = |text: &str, separator| {
            let parts: Vec<String> = text
                .split(separator)
                .map(|part| jailed_value("", part))
                .collect();
            parts.join(separator)
        };
        let userinfo = self.userinfo.map(|userinfo| dummy(userinfo) + "@");
        let (mark, query) = self.query.split_at(self.query.len().min(1));
        let (place, query) = (each(self.place, "/"), each(query, "&"));
        format!(
            "{}{}{place}{mark}{query}",
            self.scheme,
            userinfo.unwrap_or_default()
        )
    }
}

/// `text` with no userinfo or query left in any URL.
pub fn without_url_credentials(text: &str) -> String {
    let scrub = |word: &str| match word.split_once("://") {
        Some((before, rest)) => format!("{before}://{}", Url::without_scheme(rest).public()),
        None => word.to_owned(),
    };
    text.split_inclusive(char::is_whitespace)
        .map(|piece| {
            let word = piece.trim_end().trim_end_matches(['\'', '"']);
            scrub(word) + &piece[word.len()..]
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jailed(line: &str) -> String {
        let words: Vec<String> = line.split('|').map(str::to_owned).collect();
        jailed_arguments(&words).join("|")
    }

    #[test]
    fn secrets_become_dummies_of_the_same_length() {
        for line in [
            "--token=hunter2",
            "--api-key|hunter2",
            "DB_PASS=hunter2",
            "--mirror|https://me:hunter2@example.com/x",
            "--mirror=https://me:hunter2/x@example.com/x",
            "https://example.com/x?v=1&access_token=hunter2",
            "-H|Authorization: Bearer hunter2",
            "--exec=server --token hunter2",
            "ghp_hunter2hunter2hunter2",
            "AB12hunter2hunter2hunter2",
        ] {
            let jailed = jailed(line);
            assert!(
                !jailed.contains("hunter2") && jailed.len() == line.len(),
                "{jailed}"
            );
        }
    }

    #[test]
    fn a_dummy_tells_only_the_shape() {
        assert_eq!(dummy("ghp_abcDEF123-xyz"), dummy("ghp_zzzZZZ999-aaa"));
        assert!(dummy("ghp_abcDEF123-xyz").starts_with("ghp_"));
    }

    #[test]
    fn ordinary_arguments_stay() {
        let line = "-y|--no-keyring|--prefix|/opt/My App|--path=/x|v1.2.3|\
            0878429a3d0868928cb57085332854e183f9fcfe|https://example.com:8080/@scope/x?v=1";
        assert_eq!(jailed(line), line);
    }

    #[test]
    fn urls_in_a_message_lose_their_credentials() {
        assert_eq!(
            without_url_credentials("bad 'https://a:b@example.com/x?t=c' here\n"),
            "bad 'https://example.com/x' here\n"
        );
    }
}
