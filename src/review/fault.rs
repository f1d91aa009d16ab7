//! Why a reviewer gave no verdict, and what the user can do about it.

use std::path::Path;
use std::sync::{LazyLock, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::{Regex, regex};

use super::Kind;
use super::digest::clip;
use super::model::About;
use crate::source::failure::Failure;
use crate::source::secret;

/// Each `String` is the reviewer's own words, already passed through [`quote`].
#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    NotInstalled,
    Broken(String),
    Outdated(String),
    Unreachable(String),
    NotThere(String),
    NoFolder(String),
    NotLoggedIn(String),
    NoCredit(String),
    NoSuchModel(String),
    RateLimited(String),
    Unavailable(String),
    TooLong(String),
    TimedOut,
    CutOff,
    Declined,
    Invalid(String),
    Other(String),
}

type Variant = fn(String) -> Fault;

/// What providers say, where a status alone does not tell: no credit comes as a 400, a 402 or
/// a 429, and the CLIs often give no status at all. The first match counts.
const SIGNS: [(&str, Variant); 9] = [
    ("native binary not installed", Fault::Broken),
    ("valid structured output", Fault::Invalid),
    (
        "too.long|too.large|context.(length|window|size)|maximum length|blocking_limit|token limit\
         |prompt budget|exceeds the limit|stdin.*exceeds",
        Fault::TooLong,
    ),
    (
        r"credit|insufficient.quota|(current|no) quota|quota.exceeded|billing.(error|details)|usage limit|\b402\b",
        Fault::NoCredit,
    ),
    (
        r"not logged in|/login|unauthori[sz]ed|authenticat|(invalid|incorrect).{0,4}api.key|\b401\b",
        Fault::NotLoggedIn,
    ),
    (r"rate.?limit|too many requests|\b429\b", Fault::RateLimited),
    (
        "model.{0,80}(not.found|not exist)|not_found_error.*model",
        Fault::NoSuchModel,
    ),
    (
        "unknown (option|feature)|unexpected argument",
        Fault::Outdated,
    ),
    ("overloaded", Fault::Unavailable),
];

impl Fault {
    /// Names the fault behind a reviewer's error message.
    pub fn classify(status: Option<u64>, message: &str) -> Self {
        static PATTERNS: LazyLock<[Regex; SIGNS.len()]> = LazyLock::new(|| {
            SIGNS.map(|(sign, _)| Regex::new(&format!("(?i){sign}")).expect("a valid pattern"))
        });
        let by_words = (PATTERNS.iter().zip(SIGNS))
            .find_map(|(pattern, (_, fault))| pattern.is_match(message).then_some(fault));
        let fault = match (status, by_words) {
            (Some(401), _) | (Some(403), None) => Self::NotLoggedIn,
            (Some(402), _) => Self::NoCredit,
            (Some(413), _) => Self::TooLong,
            // A gateway knows nothing of the script or the account.
            (Some(502..=504), _) => Self::Unavailable,
            (Some(429), _)
                if regex!(r"(?i)(retry|try again) in [0-9.]+ ?m?s|per.minute limit")
                    .is_match(message) =>
            {
                Self::RateLimited
            }
            (_, Some(fault)) => fault,
            // Not the model, so the address.
            (Some(404), None) => Self::NotThere,
            (Some(429), None) => Self::RateLimited,
            (Some(500..), None) => Self::Unavailable,
            _ => Self::Other,
        };
        fault(match status {
            Some(status) => quote(&format!("HTTP {status} {message}")),
            None => quote(message),
        })
    }

    pub fn explain(self, kind: Kind, about: &About) -> Failure {
        const ANOTHER: &str = "try again, or choose another --model or --reviewer";
        const LATER: &str = "try again later, or choose another --reviewer";
        let (what, said, fix) = match self {
            Self::NotInstalled => ("is not installed, or not on PATH", None, about.install),
            Self::Broken(said) => ("is there but cannot be run", Some(said), about.install),
            Self::Outdated(said) => ("is too old: update it", Some(said), about.install),
            Self::Unreachable(said) => ("could not be reached", Some(said), about.install),
            Self::NotThere(said) => ("is not at that address", Some(said), about.install),
            Self::NoFolder(said) => (
                "could not be given a temporary folder",
                Some(said),
                "set TMPDIR to a folder that you can write to",
            ),
            Self::NotLoggedIn(said) => ("is not logged in", Some(said), about.log_in),
            Self::NoCredit(said) => (
                "has no credit left",
                Some(said),
                "add credit or quota to the account, or choose another --reviewer",
            ),
            Self::NoSuchModel(said) => (
                "does not have that model",
                Some(said),
                "name one that it has with --model",
            ),
            Self::RateLimited(said) => ("is over its rate limit", Some(said), LATER),
            Self::Unavailable(said) => ("is unavailable", Some(said), LATER),
            Self::TooLong(said) => (
                "found the script too long, and a script is never cut to fit",
                Some(said),
                "choose a --model with a larger context, or read the script and its --trace-only report",
            ),
            Self::TimedOut => ("timed out", None, "try again, or raise --timeout"),
            Self::CutOff => (
                "gave no valid verdict: its reply was cut off",
                None,
                ANOTHER,
            ),
            Self::Declined => (
                "gave no valid verdict: the model refused to answer",
                None,
                "models refuse some malware, so read the script and its --trace-only report",
            ),
            Self::Invalid(said) => ("gave no valid verdict", Some(said), ANOTHER),
            Self::Other(said) => ("failed", Some(said), ANOTHER),
        };
        let said = (said.filter(|said| !said.is_empty()))
            .map_or_else(String::new, |said| format!(" ({said})"));
        Failure::new(format!("{} {what}{said}", kind.label()), fix)
    }
}

/// A reviewer's words made fit for a message: no keys, one line, short.
pub fn quote(text: &str) -> String {
    let text = secret::without_url_credentials(&without_keys(text));
    clip(&text.split_whitespace().collect::<Vec<_>>().join(" "), 300)
}

/// The secrets in the reviewers' addresses.
static ADDRESSED: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Has [`without_keys`] remove the login and the query's values of `address`.
pub fn withhold(address: &str) {
    let Some(url) = secret::Url::split(address) else {
        return;
    };
    let logins =
        (url.userinfo.iter()).flat_map(|it| [BASE64_STANDARD.encode(it), (*it).to_owned()]);
    let values = url.query.split('&').filter_map(|it| it.split_once('='));
    let values =
        values.filter(|(name, value)| secret::is_secret_name(name) || secret::is_token(value));
    let mut all = ADDRESSED.lock().expect("no holder panics");
    all.extend(logins.chain(values.map(|it| it.1.to_owned())));
}

/// Removes our own secrets: an error body may echo the request's key.
pub fn without_keys(text: &str) -> String {
    /// Servers that need no key are given ones such as `none`, which are words as well.
    const SHORTEST: usize = 8;
    let mut keys = ADDRESSED.lock().expect("no holder panics").clone();
    for (name, value) in std::env::vars_os() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        if name.ends_with("_HEADERS") {
            let values = value.lines().filter_map(|it| it.split_once(':'));
            keys.extend(values.filter_map(|it| it.1.split(' ').next_back().map(str::to_owned)));
        } else if name.split('_').any(|it| matches!(it, "KEY" | "TOKEN"))
            && !Path::new(&*value).exists()
        {
            keys.push(value.trim().to_owned());
        }
    }
    keys.retain(|key| key.len() >= SHORTEST);
    let spellings = keys
        .iter()
        .flat_map(|it| [it.clone(), it.replace('/', "\\/")]);
    spellings.fold(text.to_owned(), |text, key| text.replace(&key, "***"))
}

#[cfg(test)]
mod tests {
    use std::mem::discriminant;

    use super::*;

    #[test]
    fn providers_errors_are_told_apart() {
        let cases: [(_, _, Variant); 12] = [
            (Some(504), "took too long to respond", Fault::Unavailable),
            (Some(429), "current quota. Retry in 2s", Fault::RateLimited),
            (Some(400), "Your credit balance is too low", Fault::NoCredit),
            (Some(429), "insufficient_quota", Fault::NoCredit),
            (Some(429), "slow down", Fault::RateLimited),
            (Some(400), "prompt is too long", Fault::TooLong),
            (Some(500), "exceeds the context length", Fault::TooLong),
            (Some(529), "", Fault::Unavailable),
            (Some(404), "model 'x' not found", Fault::NoSuchModel),
            (
                None,
                "Not logged in · Please run /login",
                Fault::NotLoggedIn,
            ),
            (None, "error: unknown option '--safe-mode'", Fault::Outdated),
            (None, "segmentation fault", Fault::Other),
        ];
        for (status, message, expected) in cases {
            let fault = Fault::classify(status, message);
            let expected = expected(String::new());
            assert_eq!(discriminant(&fault), discriminant(&expected), "{fault:?}");
        }
    }
}
