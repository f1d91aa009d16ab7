//! The fetched script, and how it will be run.

use lgtmit_sandbox::Untrusted;
use sha2::{Digest, Sha256};

/// The bytes that were fetched. They never change after that.
#[derive(Clone, Debug)]
pub struct Script {
    bytes: Vec<u8>,
    source: Untrusted,
    sha256: String,
}

impl Script {
    /// `source` must hold no header, query or credential.
    pub fn new(bytes: Vec<u8>, source: Untrusted) -> Self {
        let sha256 = sha256_hex(&bytes);
        Self {
            bytes,
            source,
            sha256,
        }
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
    Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// The interpreter that will read the script. Secrets in it are already dummies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub language: Language,
    /// The interpreter and all of its arguments, such as `sh -s -- -y`. Without `sudo`.
    pub argv: Vec<String>,
    pub sudo: bool,
    /// Variables added with `--env`.
    pub env: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Shell,
    Python,
    /// Another known interpreter, such as perl, ruby or node.
    Other,
}
