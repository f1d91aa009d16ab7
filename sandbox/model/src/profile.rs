//! Jail policy as data. `profiles/default.toml` explains every key.

mod decoys;
mod install;
mod machine;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use decoys::{Alphabet, DecoySpec, Decoys, KeyType, Piece, Template};
pub use machine::MachinePolicy;

const DEFAULT: &str = include_str!(concat!(env!("PROFILES_FROM_SRC"), "/default.toml"));
const STRICT: &str = include_str!(concat!(env!("PROFILES_FROM_SRC"), "/strict.toml"));

/// The version of the profile format that this release reads.
const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub format: u32,
    pub verdict: VerdictPolicy,
    pub limits: Limits,
    pub downloads: DownloadLimits,
    pub mounts: Mounts,
    pub env: Env,
    pub system: System,
    pub decoys: Decoys,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VerdictPolicy {
    pub refuse_unseen_code: bool,
    pub refuse_failed_run: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub time_seconds: u64,
    pub processes: u64,
    pub memory_mib: u64,
    pub disk_mib: u64,
    pub inodes: u64,
    pub output_kib: u64,
    pub events: u64,
    pub connections: u64,
    pub body_kib: u64,
    pub skipped_sleeps: u64,
    pub grace_millis: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DownloadLimits {
    pub count: u64,
    pub size_mib: u64,
    pub time_seconds: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mounts {
    pub read_only: Vec<String>,
    pub copied: Vec<String>,
    pub writable: Vec<String>,
    pub layered: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Env {
    pub from_host: Vec<String>,
    pub set: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct System {
    pub folders: Vec<String>,
    pub always_simulated: Vec<String>,
    pub simulated: Vec<String>,
    pub watch: Vec<String>,
    pub files: BTreeMap<String, String>,
}

/// Why a profile was not accepted.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ProfileError(String);

/// The error's own display quotes that line of `text`, and a mistaken line may hold a key.
pub fn line_of(error: &toml::de::Error, text: &str) -> usize {
    let before = error.span().and_then(|span| text.get(..span.start));
    before.unwrap_or_default().matches('\n').count() + 1
}

impl Profile {
    /// The profile of that name that is built into the binary.
    pub fn built_in(name: &str) -> Option<Self> {
        Some(Self::built_in_whole(name)?.0)
    }

    /// As [`Self::built_in`], with its `[machine]`.
    pub fn built_in_whole(name: &str) -> Option<(Self, MachinePolicy)> {
        let text = match name {
            "default" => "",
            "strict" => STRICT,
            _ => return None,
        };
        Some(Self::parse_whole(text).expect("the built-in profiles are valid"))
    }

    /// Reads a profile. A key that it leaves out keeps the default's value.
    pub fn parse(text: &str) -> Result<Self, ProfileError> {
        Ok(Self::parse_whole(text)?.0)
    }

    /// As [`Self::parse`], with its `[machine]`.
    pub fn parse_whole(text: &str) -> Result<(Self, MachinePolicy), ProfileError> {
        let invalid = |error: toml::de::Error| ProfileError(error.to_string().trim().to_owned());
        let mut table: toml::Table = DEFAULT.parse().map_err(invalid)?;
        let text = text.trim_start_matches('\u{feff}');
        let mut own: toml::Table = text.parse().map_err(|error| {
            ProfileError(format!(
                "line {}: {}",
                line_of(&error, text),
                error.message()
            ))
        })?;

        let [mut section, own_section] = [&mut table, &mut own]
            .map(|table| toml::Table::from_iter(table.remove_entry("machine")));
        overlay(&mut section, own_section);
        let mut machine: MachinePolicy = section["machine"].clone().try_into().map_err(invalid)?;
        machine.validate().map_err(ProfileError)?;
        machine.keep_additions(&table, &own);

        overlay(&mut table, own);
        let profile: Self = table.try_into().map_err(invalid)?;
        profile.validate()?;
        Ok((profile, machine))
    }

    fn validate(&self) -> Result<(), ProfileError> {
        if self.format != FORMAT {
            return Err(ProfileError(format!(
                "it has format {}, and this release reads format {FORMAT}",
                self.format
            )));
        }
        let limits = self.limits;
        for (name, limit) in [
            ("time_seconds", limits.time_seconds),
            ("processes", limits.processes),
            ("memory_mib", limits.memory_mib),
            ("disk_mib", limits.disk_mib),
            ("inodes", limits.inodes),
        ] {
            if limit == 0 {
                return Err(ProfileError(format!(
                    "no script can start with limits.{name} = 0"
                )));
            }
        }
        let Mounts {
            read_only,
            copied,
            writable,
            layered,
        } = &self.mounts;
        for path in [read_only, copied, writable, layered].into_iter().flatten() {
            if !path.strip_prefix('/').is_some_and(is_plain) {
                return Err(ProfileError(format!(
                    "the mount {path:?} is not a plain absolute path below /"
                )));
            }
        }
        self.decoys.validate().map_err(ProfileError)
    }
}

/// Whether a relative path goes straight down, with no empty, `.` or `..` part.
fn is_plain(path: &str) -> bool {
    path.split('/')
        .all(|part| !matches!(part, "" | "." | "..") && !part.contains('\0'))
}

impl Default for Profile {
    fn default() -> Self {
        Self::built_in("default").expect("there is a default profile")
    }
}

/// Tables merge key by key; any other value, a list too, replaces the default's.
fn overlay(base: &mut toml::Table, over: toml::Table) {
    for (key, value) in over {
        match (base.get_mut(&key), value) {
            (Some(toml::Value::Table(base)), toml::Value::Table(over)) => overlay(base, over),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strict_differs_from_default_in_its_verdict_alone() {
        let mut strict = Profile::built_in("strict").unwrap();
        assert!(strict.verdict.refuse_unseen_code && strict.verdict.refuse_failed_run);
        strict.verdict = Profile::default().verdict;
        assert_eq!(strict, Profile::default());
    }

    #[test]
    fn a_file_saved_on_windows_overrides_one_key() {
        let profile = Profile::parse("\u{feff}[limits]\r\nprocesses = 7\r\n").unwrap();
        assert_eq!(
            profile.limits,
            Limits {
                processes: 7,
                ..Profile::default().limits
            }
        );
    }

    #[test]
    fn faults_are_named() {
        for (text, named) in [
            ("[limits]\nproceses = 7", "proceses"),
            ("format = 2", "format 2"),
            ("[limits]\ntime_seconds = 0", "limits.time_seconds"),
            ("[mounts]\nread_only = ['--bind']", "--bind"),
            ("[mounts]\nwritable = ['/usr/../home']", "/usr/../home"),
        ] {
            let error = Profile::parse(text).unwrap_err().to_string();
            assert!(error.contains(named), "{error}");
        }
    }
}
