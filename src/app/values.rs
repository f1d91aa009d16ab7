//! The values that flags, variables and `config.toml` take.

use std::str::FromStr;
use std::time::Duration;

use clap::ValueEnum;
use serde::Deserialize;

use crate::review::Kind;

const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// A reviewer as the user names it: `NAME` or `NAME:MODEL`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Named {
    pub kind: Kind,
    pub model: Option<String>,
}

impl FromStr for Named {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, model) = text.split_once(':').unwrap_or((text, ""));
        let kind = Kind::from_str(name, true).map_err(|_| {
            let known: Vec<String> = Kind::value_variants()
                .iter()
                .filter_map(|kind| Some(kind.to_possible_value()?.get_name().to_owned()))
                .collect();
            format!(
                "no reviewer is named {name}; there are {}",
                known.join(", ")
            )
        })?;
        let model = (!model.is_empty()).then(|| model.to_owned());
        Ok(Self { kind, model })
    }
}

impl TryFrom<String> for Named {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Parses a deadline.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    (text.parse().ok())
        .filter(|seconds: &f64| seconds.is_finite())
        .map(|seconds| seconds.min(LONGEST_TIMEOUT.as_secs_f64()))
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a number of seconds above 0")
}

pub fn sha256(text: &str) -> Result<String, &'static str> {
    if text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Ok(text.to_ascii_lowercase())
    } else {
        Err("a SHA-256 is 64 hexadecimal digits")
    }
}

pub fn check_name(name: &str) -> Result<String, &'static str> {
    if crate::checks::list().iter().any(|check| check.name == name) {
        Ok(name.to_owned())
    } else {
        Err("no check has that name; --list-checks lists them")
    }
}

/// With a port or a scheme it would match no download, and say nothing.
pub fn host(text: &str) -> Result<String, &'static str> {
    if url::Host::parse(text).is_ok() || text.parse::<std::net::Ipv6Addr>().is_ok() {
        Ok(text.to_owned())
    } else {
        Err("give the host alone, with no scheme, port or path")
    }
}

/// A line is read later, since an error here would quote it with its secrets.
pub fn url_or_line(word: &str) -> Result<String, &'static str> {
    match crate::source::fetch::is_url(word) || word.contains(char::is_whitespace) {
        true => Ok(word.to_owned()),
        false => Err("it starts with neither https:// nor http://"),
    }
}
