//! The fetched script, and how it will be run.

use lgtmit_sandbox::{Feed, Untrusted};
use sha2::{Digest, Sha256};

/// The bytes that were fetched. They never change after that.
#[derive(Clone, Debug)]
pub struct Script {
    bytes: Vec<u8>,
    source: Untrusted,
    place: Option<Untrusted>,
    sha256: String,
}

impl Script {
    /// `source` must hold no header, query or credential.
    pub fn new(bytes: Vec<u8>, source: Untrusted) -> Self {
        let sha256 = sha256_hex(&bytes);
        Self {
            bytes,
            place: Some(source.clone()),
            source,
            sha256,
        }
    }

    /// For a source that does not name the same thing from every folder and on every run.
    pub fn with_place(self, place: Option<Untrusted>) -> Self {
        Self { place, ..self }
    }

    /// What its earlier versions came from too. `None` where nothing tells, as for stdin.
    pub fn place(&self) -> Option<&Untrusted> {
        self.place.as_ref()
    }

    /// Where the history files it.
    pub fn filed_under(&self) -> &Untrusted {
        self.place().unwrap_or(&self.source)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    pub fn source(&self) -> &Untrusted {
        &self.source
    }

    /// In lower-case hex.
    pub fn sha256(&self) -> &str {
        &self.sha256
    }
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

/// The interpreter that will run the script. Secrets in it are already dummies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub language: Language,
    /// The interpreter and all of its arguments, such as `sh -s -- -y`. Without `sudo`.
    pub argv: Vec<String>,
    pub feed: Feed,
    pub sudo: bool,
    /// Variables added with `--env`.
    pub env: Vec<(String, String)>,
    /// None until a run has had the machine's shape.
    pub shown: Option<Shown>,
}

/// What a run was shown of the machine, as far as its facts and its report need that.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shown {
    pub revealed: Vec<Untrusted>,
    /// The names of the exported variables that the script got, by value or as dummies.
    pub variables: Vec<String>,
    /// Each link, and where it leads.
    pub links: Vec<(Untrusted, Untrusted)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Shell,
    Python,
    /// Another known interpreter, such as perl, ruby or node.
    Other,
}
