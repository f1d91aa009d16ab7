//! What an install did, kept so that it can be undone.
//!
//! A receipt is two lines of JSON. The first is enough for a list, and has the second's hash.

mod key;
mod lines;
mod others;
mod own;
mod store;
mod versions;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::disk::{Access, Fingerprint};
use super::plan::{Name, Plan};
use super::system::Done;
use crate::source::script::sha256_hex;
pub use key::{Key, new_id};
pub use others::Others;
pub use own::{Own, has_content, is_as_made};
pub use store::Store;
pub use versions::EARLIER_VERSIONS;

/// Of receipts and journals.
pub const FORMAT: u32 = 1;
/// The most that is read of either.
pub const LARGEST_RECORD: u64 = 1 << 30;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct About {
    /// With no credential in it.
    pub source: String,
    pub script_sha256: String,
    pub plan_sha256: String,
    /// In seconds since 1970.
    pub installed: u64,
    pub files: u64,
    pub bytes: u64,
    /// Whether root's store has a receipt with the same key.
    pub has_root_half: bool,
    /// Whether it was uninstalled, and lists only what had to stay.
    pub removed: bool,
    /// The id of the first receipt of this install. Each upgrade adds one, for what it changed.
    pub family: String,
    /// How many upgrades came before it.
    pub version: u32,
    /// A hash of the script, how it was run, and its downloads.
    pub inputs: String,
    /// These two are of this version and all before it.
    pub hosts: Vec<String>,
    pub needed_root: bool,
    /// Whether this version or one before it was shown a file, which its own may so hold.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub revealed: bool,
    pub recipe: Recipe,
    /// Greater than that of each receipt which its store had. A receipt may lack this.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub turn: u64,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

impl About {
    /// Sorts the receipts of one store as they were applied.
    pub fn order(&self) -> (u64, u64, u32) {
        (self.turn, self.installed, self.version)
    }
}

/// What `upgrade` needs to run the script again: the flags of these names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    pub url: Option<String>,
    pub header: Vec<String>,
    pub file: Option<Name>,
    pub command: Vec<String>,
    pub shell: Option<String>,
    pub arg: Vec<String>,
    pub env: Vec<String>,
    pub allow_host: Vec<String>,
    pub keep_start_up: bool,
    /// The working folder.
    pub folder: Option<Name>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    #[serde(skip)]
    pub about: About,
    /// The steps as they were applied. The user's receipt has root's too, to show, never to undo.
    pub plan: Plan,
    /// What undoing a step needs beyond the step itself, by the step's path.
    pub undo: Vec<(Name, Undo)>,
    /// The tasks that it must take back: those that it did, and those that it shares.
    pub done: Vec<Done>,
    /// Folders that another install made, and that this one put something in.
    pub shared_folders: Vec<Name>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Undo {
    /// The number under which the original is kept.
    pub kept: Option<usize>,
    /// Whether that is only an earlier version's, and nothing of the user's.
    pub is_earlier: bool,
    /// Of the copy that was made.
    pub copy: Option<Fingerprint>,
    /// Before and after.
    pub access: Option<(Access, Access)>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    sha256: String,
    about: About,
}

/// The version of a record, whatever else a later release has changed in it.
pub fn format_of(json: &[u8]) -> Option<u32> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    serde_json::from_slice(json)
        .ok()
        .map(|it: Versioned| it.format)
}

impl Header {
    fn parse(line: &[u8]) -> Result<Self, &'static str> {
        match format_of(line) {
            Some(format) if format != FORMAT => Err("the receipt is of a later release of lgtmit"),
            _ => serde_json::from_slice(line).map_err(|_| DAMAGED),
        }
    }
}

const DAMAGED: &str = "the receipt is damaged";

impl Receipt {
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = serde_json::to_vec(self).expect("a receipt is plain data");
        let header = Header {
            format: FORMAT,
            sha256: sha256_hex(&body),
            about: self.about.clone(),
        };
        let mut bytes = serde_json::to_vec(&header).expect("a receipt is plain data");
        bytes.push(b'\n');
        bytes.extend(body);
        bytes
    }

    fn parse(bytes: &[u8]) -> Result<Self, &'static str> {
        let (header, body) = bytes.split_at(memchr::memchr(b'\n', bytes).ok_or(DAMAGED)?);
        let (header, body) = (Header::parse(header)?, body.trim_ascii());
        let receipt = (sha256_hex(body) == header.sha256).then(|| serde_json::from_slice(body));
        Ok(Self {
            about: header.about,
            ..receipt.and_then(Result::ok).ok_or(DAMAGED)?
        })
    }

    /// All that is known about each path, where two steps are about one.
    pub fn undo_by_path(&self) -> BTreeMap<&Name, Undo> {
        let mut all = BTreeMap::<_, Undo>::new();
        for (path, undo) in &self.undo {
            let known = all.entry(path).or_default();
            known.kept = known.kept.or(undo.kept);
            known.is_earlier |= undo.is_earlier;
            known.copy = known.copy.or(undo.copy);
            known.access = known.access.or(undo.access);
        }
        all
    }
}
