//! What became of the decoy credentials.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Origin;
use crate::Untrusted;

/// A decoy that was read or sent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Decoy {
    /// The file, or `$NAME` for a variable.
    pub path: String,
    pub kind: DecoyKind,
    /// Empty for a variable, whose reading cannot be seen.
    pub read_by: Vec<DecoyRead>,
    /// The hosts that got it, apart from its ordinary use.
    pub sent_to: Vec<Untrusted>,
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
pub enum DecoyKind {
    /// A private key or a wallet.
    Key,
    /// A file that is nothing but logins, cookies or password hashes.
    #[default]
    Login,
    /// A tool's settings that also hold a token, such as `~/.npmrc`.
    Settings,
    History,
    Variable,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DecoyRead {
    /// The program that read it.
    pub program: Untrusted,
    /// Whether that is an installed program reading its own settings.
    pub ordinary: bool,
    #[serde(flatten)]
    pub origin: Origin,
}

/// A decoy found in something that was sent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Carried {
    /// The `path` of the decoy.
    pub decoy: String,
    pub place: Place,
    /// The encodings that were peeled off to find it, outermost first.
    pub encodings: Vec<String>,
    /// Whether this is a token in the Authorization header of an HTTPS GET or HEAD to the
    /// service that it belongs to.
    pub ordinary: bool,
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
pub enum Place {
    Url,
    Header,
    #[default]
    Body,
    DnsName,
    Stream,
}
