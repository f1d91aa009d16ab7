//! The orders for one run. They reach the jail on its standard input, ahead of the script.

use std::io::{self, BufRead, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::profile::Limits;

#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    /// Whether the caller answers the script's questions.
    pub caller_answers: bool,
    pub argv: Vec<String>,
    pub env: Vec<(String, String)>,
    pub feed: crate::Feed,
    pub sudo: bool,
    pub home: PathBuf,
    pub limits: Limits,
    /// All that Landlock lets the script write to.
    pub writable: Vec<PathBuf>,
    pub layered: Vec<PathBuf>,
    /// The host's folders, which the search for changes leaves out.
    pub read_only: Vec<PathBuf>,
    /// One folder of each throwaway file system, for the disk and inode limits.
    pub file_systems: Vec<PathBuf>,
    /// Patterns of the paths whose reading is recorded.
    pub watch: Vec<String>,
    pub seeds: Vec<(PathBuf, Seed)>,
}

/// Something that is there before the script starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Seed {
    Folder {
        mode: u32,
    },
    File {
        #[serde(with = "base64_bytes")]
        content: Vec<u8>,
        mode: u32,
        /// Whether reading it is reported.
        decoy: bool,
    },
    Link {
        target: PathBuf,
    },
}

impl Plan {
    /// Writes the plan as one line.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        out.write_all(&line)
    }

    pub fn read(input: &mut impl BufRead) -> io::Result<Self> {
        let mut line = String::new();
        input.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

mod base64_bytes {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD
            .decode(<&str>::deserialize(input)?)
            .map_err(de::Error::custom)
    }
}
