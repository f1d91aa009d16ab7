//! What one jailed run was seen to do. These types are the `trace` object of the JSON report.
//!
//! Paths are absolute and have their symbolic links resolved, with the throwaway HOME
//! written as `~`. Arguments are as the script gave them.

mod decoy;
mod file;
mod gap;
mod network;
mod path;
mod process;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use decoy::*;
pub use file::*;
pub use gap::*;
pub use network::*;
pub use process::*;

use crate::Untrusted;

/// The record of one run. Every list is in the order in which things happened.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Trace {
    pub outcome: Outcome,
    /// Programs that the script started or tried to, without the interpreter itself.
    pub execs: Vec<Exec>,
    /// Attempts to change a file, with their results.
    pub files: Vec<FileEvent>,
    /// How the files differ at the end of the run, sorted by path.
    pub changes: Vec<Change>,
    pub connections: Vec<Connection>,
    pub listeners: Vec<Listener>,
    /// Real replies served under `--follow-downloads`.
    pub downloads: Vec<Download>,
    /// The decoy credentials that were read or sent.
    pub decoys: Vec<Decoy>,
    /// Attempts to read where an installer seldom looks: the profile's `watch` list.
    pub reads: Vec<Read>,
    /// System calls that the jail refuses.
    pub refused: Vec<RefusedCall>,
    pub sleeps: Vec<Sleep>,
    pub questions: Vec<Question>,
    /// Processes that outlived the script and the grace period.
    pub left_running: Vec<Process>,
    /// The end of what the script printed.
    pub output: Untrusted,
    pub gaps: Vec<Gap>,
    /// Whether the script was root from its first line: `| sudo bash`, or root's own shell.
    pub started_as_root: bool,
    /// The Landlock ABI that was enforced.
    pub landlock_abi: u32,
    /// The path that `~` stands for. It names the user, so no report holds it.
    #[serde(skip)]
    pub home: String,
}

/// How the run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Outcome {
    Exited { code: i32 },
    Signaled { signal: i32 },
    Limit { limit: Limit },
}

impl Default for Outcome {
    fn default() -> Self {
        Self::Exited { code: 0 }
    }
}

/// A bound that ends a run. Each is a key of the profile's `[limits]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Limit {
    Time,
    Processes,
    Memory,
    Disk,
    Inodes,
    Output,
    Events,
    Connections,
    Body,
}

impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Who caused an event, and when.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Origin {
    /// Orders events across the lists of a trace.
    pub seq: u64,
    /// The process, as numbered inside the jail.
    pub pid: u32,
    /// The script's line, under bash. A script can forge it, so it is a hint.
    pub line: Option<u32>,
    /// Whether the process came through sudo, su or doas.
    pub sudo: bool,
}

/// The result of a system call: `ok`, or the name of an errno.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct CallResult(String);

impl CallResult {
    pub fn ok() -> Self {
        Self("ok".to_owned())
    }

    pub fn errno(name: &str) -> Self {
        Self(name.to_owned())
    }

    pub fn is_ok(&self) -> bool {
        self.0 == "ok"
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Default for CallResult {
    fn default() -> Self {
        Self::ok()
    }
}

impl fmt::Display for CallResult {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}
