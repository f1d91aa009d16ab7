//! The three places that a setting can come from.
//!
//! Whatever weakens a run (`--allow`, `--no-sandbox` and the like) has no field here, so that
//! no variable or file can set it.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;
use std::time::Duration;
use std::{env, io};

use clap::ValueEnum;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::app::cli::Cli;
use crate::app::values::{Named, seconds};
use crate::report::Format;
use crate::review::Kind;
use crate::source::failure::Failure;

/// The version of `config.toml` that this release reads.
const VERSION: u32 = 1;

const FLAGS_ONLY: [&str; 5] = [
    "allow",
    "allow_host",
    "no_sandbox",
    "dry_run",
    "follow_downloads",
];

/// What [`Layer::from_variables`] reads, after `LGTMIT_`.
const VARIABLES: [&str; 10] = [
    "REVIEWER",
    "MODEL",
    "BASE_URL",
    "TWO_STAGE",
    "TIMEOUT",
    "TRACE_TIMEOUT",
    "FETCH_TIMEOUT",
    "PROFILE",
    "FORMAT",
    "NO_CACHE",
];

/// What one place says. As a `Deserialize`, this is the format of `config.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layer {
    version: Option<u32>,
    #[serde(deserialize_with = "one_or_more")]
    pub reviewer: Vec<Named>,
    #[serde(deserialize_with = "one_or_more")]
    pub model: Vec<String>,
    #[serde(alias = "base-url", deserialize_with = "one_or_more")]
    pub base_url: Vec<String>,
    pub reviewers: HashMap<Kind, ReviewerTable>,
    #[serde(alias = "two-stage")]
    pub two_stage: Option<bool>,
    #[serde(deserialize_with = "deadline")]
    pub timeout: Option<Duration>,
    #[serde(alias = "trace-timeout", deserialize_with = "deadline")]
    pub trace_timeout: Option<Duration>,
    #[serde(alias = "fetch-timeout", deserialize_with = "deadline")]
    pub fetch_timeout: Option<Duration>,
    pub profile: Option<String>,
    pub format: Option<Format>,
    #[serde(alias = "no-cache")]
    pub no_cache: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReviewerTable {
    pub model: Option<String>,
    #[serde(alias = "base-url")]
    pub base_url: Option<String>,
}

impl Layer {
    pub fn from_flags(cli: &Cli) -> Self {
        Self {
            reviewer: cli.reviewer.clone(),
            model: cli.model.clone(),
            base_url: cli.base_url.clone(),
            two_stage: cli.two_stage.then_some(true),
            timeout: cli.timeout,
            trace_timeout: cli.trace_timeout,
            fetch_timeout: cli.fetch_timeout,
            profile: cli.profile.clone(),
            format: cli.format,
            no_cache: cli.no_cache.then_some(true),
            ..Self::default()
        }
    }

    pub fn from_variables() -> Result<Self, Failure> {
        Ok(Self {
            reviewer: variable("LGTMIT_REVIEWER", list)?.unwrap_or_default(),
            model: variable("LGTMIT_MODEL", list)?.unwrap_or_default(),
            base_url: variable("LGTMIT_BASE_URL", list)?.unwrap_or_default(),
            two_stage: variable("LGTMIT_TWO_STAGE", switch)?,
            timeout: variable("LGTMIT_TIMEOUT", seconds)?,
            trace_timeout: variable("LGTMIT_TRACE_TIMEOUT", seconds)?,
            fetch_timeout: variable("LGTMIT_FETCH_TIMEOUT", seconds)?,
            profile: variable("LGTMIT_PROFILE", str::parse)?,
            format: variable("LGTMIT_FORMAT", |text| Format::from_str(text, true))?,
            no_cache: variable("LGTMIT_NO_CACHE", switch)?,
            ..Self::default()
        })
    }

    pub fn from_folder(folder: Option<&Path>) -> Result<Self, Failure> {
        let Some(path) = folder.map(|folder| folder.join("config.toml")) else {
            return Ok(Self::default());
        };
        let absent = [io::ErrorKind::NotFound, io::ErrorKind::NotADirectory];
        match super::file::read(&path) {
            Ok(text) => Self::parse(&text),
            Err(error) if absent.contains(&error.kind()) => {
                let whole = super::file::require_no_broken_link(&path);
                whole.map(|()| Self::default()).map_err(|it| it.to_string())
            }
            Err(error) => Err(error.to_string()),
        }
        .map_err(|fault| {
            Failure::new(
                format!("bad config file {}: {fault}", path.display()),
                "correct the file, or remove it",
            )
        })
    }

    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}');
        let layer: Self = toml::from_str(text).map_err(|error| {
            let line = lgtmit_sandbox::profile::line_of(&error, text);
            format!(
                "line {line}: {}",
                explained(&super::file::without_values(error.message()).replace('`', ""))
            )
        })?;
        match layer.version {
            Some(version) if version != VERSION => Err(format!(
                "it has version {version}, and this release reads version {VERSION}"
            )),
            _ => Ok(layer),
        }
    }
}

/// Serde lists each key in both its spellings, and knows nothing of flags.
fn explained(message: &str) -> String {
    let unknown = message.strip_prefix("unknown field ");
    let Some((key, known)) = unknown.and_then(|rest| rest.split_once(", ")) else {
        return message.to_owned();
    };
    if FLAGS_ONLY.contains(&key.replace('-', "_").as_str()) {
        return format!("unknown key {key}: only a flag can set that");
    }
    let known: Vec<_> = known.split(", ").filter(|key| !key.contains('-')).collect();
    format!("unknown key {key}, {}", known.join(", "))
}

/// The `LGTMIT_*` variables that are set and that no setting reads.
pub fn ignored_variables() -> impl Iterator<Item = Failure> {
    env::vars_os().filter_map(|(name, value)| {
        let name = name.to_str().filter(|_| !value.is_empty())?;
        let key = name.strip_prefix("LGTMIT_")?;
        let why = match key {
            _ if VARIABLES.contains(&key) => return None,
            _ if FLAGS_ONLY.contains(&&*key.to_lowercase()) => "only a flag can set that",
            _ => "no setting has that name",
        };
        let known = VARIABLES.join(", ");
        Some(Failure::new(
            format!("{name} is ignored: {why}"),
            format!("unset it; after LGTMIT_ may come {known}"),
        ))
    })
}

/// An empty variable counts as unset.
fn variable<T, E: Display>(
    name: &str,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<Option<T>, Failure> {
    debug_assert!(VARIABLES.contains(&name.trim_start_matches("LGTMIT_")));
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(|value| parse(value.to_string_lossy().trim()))
        .transpose()
        .map_err(|fault| Failure::new(format!("bad {name}: {fault}"), "correct it, or unset it"))
}

fn list<T: std::str::FromStr>(text: &str) -> Result<Vec<T>, T::Err> {
    text.split(',').map(|item| item.trim().parse()).collect()
}

fn switch(text: &str) -> Result<bool, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Ok(true),
        "0" | "false" | "no" | "off" => Ok(false),
        _ => Err("expected 1 or 0"),
    }
}

fn one_or_more<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    let items = match toml::Value::deserialize(from)? {
        toml::Value::Array(items) => items,
        item => vec![item],
    };
    items
        .into_iter()
        .map(|item| T::deserialize(item).map_err(|error| D::Error::custom(error.message())))
        .collect()
}

fn deadline<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    let text = match toml::Value::deserialize(from)? {
        toml::Value::String(text) => text,
        number => number.to_string(),
    };
    seconds(&text).map(Some).map_err(D::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_file_saved_on_windows() {
        let layer = Layer::parse("\u{feff}version = 1\r\ntimeout = 5\r\nmodel = 'm'\r\n").unwrap();
        assert_eq!(layer.timeout, Some(Duration::from_secs(5)));
        assert_eq!(layer.model, ["m"]);
    }

    #[test]
    fn a_deadline_may_be_a_fraction_or_stand_in_quotes() {
        let layer = Layer::parse("timeout = '5'\nfetch_timeout = 0.5").unwrap();
        assert_eq!(layer.timeout, Some(Duration::from_secs(5)));
        assert_eq!(layer.fetch_timeout, Some(Duration::from_millis(500)));
    }

    #[test]
    fn names_the_fault_and_never_quotes_the_line() {
        for (text, named) in [
            (
                "\napi_key = 'hunter2'",
                "line 2: unknown key api_key, expected one of version, reviewer, model, base_url",
            ),
            ("no_sandbox = true", "no_sandbox: only a flag"),
            ("[reviewers.openai]\nmodle = 'hunter2'", "modle"),
            ("[reviewers.gemini]", "gemini"),
            ("reviewer = ['rules', 'clod']", "clod"),
            ("timeout = -1", "above 0"),
            ("version = 2", "version 2"),
        ] {
            let error = Layer::parse(text).unwrap_err();
            assert!(
                error.contains(named) && !error.contains("hunter2"),
                "{error}"
            );
        }
    }
}
