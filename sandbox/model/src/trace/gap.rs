//! What the run could not see.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Connection;
use crate::Untrusted;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Gap {
    pub kind: GapKind,
    /// A sentence, which may quote the script.
    pub message: Untrusted,
    /// Where the unseen code comes from, or the unseen bytes went.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<Untrusted>,
    pub line: Option<u32>,
}

/// How the message starts where a download was run for nothing but its version or its usage.
const VERSION_QUERY: &str = "asks a downloaded program, which was not seen, for its version";
const CROSSING: &str = "the jail could not move or link it from another";
const DENIED: &str = "the jail could not change it";
const CLOSED: &str = "holds, which the jail cannot read";
const KEPT_ASKING: &str = "the script kept asking a question";

impl Gap {
    /// Code from `host` was run.
    pub fn hand_over(host: Untrusted, only_asks_version: bool) -> Self {
        let deed = match only_asks_version {
            true => VERSION_QUERY,
            false => "hands over to downloaded code, which was not seen",
        };
        let message = format!("{deed} (from {})", host.raw());
        Self {
            host: Some(host),
            ..Self::new(GapKind::UnseenDownload, message)
        }
    }

    /// The jail could not rename or link `path` from another `place`.
    pub fn failed_crossing(path: &Untrusted, place: &str) -> Self {
        let message = format!("what follows from {}: {CROSSING} {place}", path.raw());
        Self::new(GapKind::Simulated, message)
    }

    pub fn is_failed_crossing(&self) -> bool {
        self.kind == GapKind::Simulated && self.message.raw().contains(CROSSING)
    }

    /// A change of `path` failed that the machine would allow.
    pub fn denied_change(path: &Untrusted) -> Self {
        let message = format!("what follows from {}: {DENIED}", path.raw());
        Self::new(GapKind::Simulated, message)
    }

    pub fn is_denied_change(&self) -> bool {
        self.kind == GapKind::Simulated && self.message.raw().ends_with(DENIED)
    }

    /// Root looked at a `folder` of the machine's that the jail's user may not read.
    pub fn closed_folder(folder: &Untrusted) -> Self {
        Self::new(
            GapKind::Unreadable,
            format!("what {} {CLOSED}", folder.raw()),
        )
    }

    pub fn is_closed_folder(&self) -> bool {
        self.kind == GapKind::Unreadable && self.message.raw().ends_with(CLOSED)
    }

    /// The jail stopped the script, whose `question` would have come back for ever.
    pub fn endless_question(question: &str) -> Self {
        Self::new(GapKind::Simulated, format!("{KEPT_ASKING} {question}"))
    }

    pub fn is_endless_question(&self) -> bool {
        self.kind == GapKind::Simulated && self.message.raw().starts_with(KEPT_ASKING)
    }

    pub fn only_asks_version(&self) -> bool {
        self.kind == GapKind::UnseenDownload && self.message.raw().starts_with(VERSION_QUERY)
    }

    pub fn about(connection: &Connection, kind: GapKind, message: &str) -> Self {
        Self {
            host: Some(connection.host.clone()),
            line: connection.origin.line,
            ..Self::new(kind, message)
        }
    }

    pub fn new(kind: GapKind, message: impl Into<Untrusted>) -> Self {
        Self {
            kind,
            message: message.into(),
            host: None,
            line: None,
        }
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
pub enum GapKind {
    /// Nothing was traced at all.
    #[default]
    NotTraced,
    /// The script hands over to downloaded code, which was not seen.
    UnseenDownload,
    /// A real download was served; the real run will fetch it again.
    FetchedAgain,
    /// A download was refused, or failed, under `--follow-downloads`.
    DownloadFailed,
    /// A package, service or user manager was simulated, so its own work was not seen.
    Simulated,
    /// A limit ended the run.
    Limit,
    /// The script failed, so what comes after the failure did not run.
    Failed,
    /// Processes were still running at the end.
    LeftRunning,
    /// A client rejected the jail's certificate, so its request was not seen.
    Encrypted,
    /// An argument or a file could not be read, was cut, or changed as it was read.
    Unreadable,
    /// Part of the text could not be parsed.
    Unparsed,
    /// Commands with an effect that the run did not reach.
    Unreached,
    /// Stand-ins were left where the real downloads will be.
    StandIn,
}
