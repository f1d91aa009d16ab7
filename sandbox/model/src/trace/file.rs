//! What happened to files.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CallResult, Origin};
use crate::Untrusted;

/// One attempt to change a file. Exact repeats are counted, not listed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileEvent {
    /// For a rename or a link, the new path.
    pub path: Untrusted,
    pub op: FileOp,
    pub result: CallResult,
    /// The old path of a rename, or what a link points to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<Untrusted>,
    /// The permission bits asked for by a chmod, or by a create that sets setuid or setgid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<u32>,
    /// Whether a write threw away what the file held, or a create would not have added to one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    /// Whether the file ended up holding a stand-in for a download.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stand_in: bool,
    pub count: u32,
    #[serde(flatten)]
    pub origin: Origin,
}

impl FileEvent {
    /// Whether it changed what is at `path`, and not just its mode or owner.
    pub fn alters_content(&self) -> bool {
        self.result.is_ok() && !matches!(self.op, FileOp::Chmod | FileOp::Chown)
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum FileOp {
    #[default]
    Create,
    Write,
    Delete,
    Mkdir,
    Rename,
    Link,
    Chmod,
    Chown,
}

/// How one path differs at the end of the run from its start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub path: Untrusted,
    pub kind: ChangeKind,
    #[serde(rename = "type")]
    pub file_type: FileType,
    /// Permission bits, with setuid, setgid and sticky.
    pub mode: u32,
    pub bytes: u64,
    /// Where a symbolic link points.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Untrusted>,
    /// The lines that a small text file gained: all of them, if it is new.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub added: Option<Untrusted>,
    /// How many of its former lines the file lost.
    pub removed_lines: u32,
    /// Whether the file is a stand-in for a download.
    pub stand_in: bool,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    #[default]
    Created,
    Modified,
    Deleted,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum FileType {
    #[default]
    File,
    Directory,
    Symlink,
    /// A FIFO or a socket.
    Special,
}

/// An attempt to read a watched path. Process numbers in `/proc` are written as `self`
/// where they name the reader or one of its ancestors.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Read {
    pub path: Untrusted,
    /// The program that asked.
    pub program: Untrusted,
    pub result: CallResult,
    #[serde(flatten)]
    pub origin: Origin,
}
