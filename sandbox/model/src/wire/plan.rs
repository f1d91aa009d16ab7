//! The orders for one run. They reach the jail on its standard input, ahead of the script.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::raw;
use crate::profile::Limits;

#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    /// Whether the caller answers the script's questions.
    pub caller_answers: bool,
    pub argv: Vec<String>,
    pub env: Vec<(String, String)>,
    pub feed: crate::Feed,
    pub sudo: bool,
    /// Free of links.
    #[serde(with = "raw::path")]
    pub home: PathBuf,
    /// Where the script starts.
    #[serde(with = "raw::path")]
    pub folder: PathBuf,
    pub umask: u32,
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
    /// The programs whose own settings a decoy is.
    pub decoys_readers: BTreeSet<String>,
    #[serde(with = "raw::by_path")]
    pub seeds: BTreeMap<PathBuf, Seed>,
    /// When each revealed file was last changed: seconds and nanoseconds.
    #[serde(with = "raw::by_path")]
    pub times: BTreeMap<PathBuf, (i64, i64)>,
    /// Of the machine's paths.
    #[serde(with = "raw::by_path")]
    pub owners: BTreeMap<PathBuf, Holder>,
    /// Whether the files are on disk, where they are counted and read from outside.
    pub keeps: bool,
    /// Paths that get no link to the host's entry.
    #[serde(with = "raw::by_path")]
    pub own: BTreeMap<PathBuf, ()>,
}

/// Who can change something of the machine's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Holder {
    /// Without sudo.
    User,
    /// Another account, such as a service's. The jail is not told which.
    Account,
    Root,
}

/// Something that is there before the script starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Seed {
    Folder {
        mode: u32,
    },
    File {
        #[serde(with = "raw::bytes")]
        content: Vec<u8>,
        mode: u32,
        /// Whether reading it is reported.
        decoy: bool,
        stands_for: StandsFor,
    },
    Link {
        #[serde(with = "raw::path")]
        target: PathBuf,
    },
}

impl Seed {
    /// `None` unless it is a file.
    pub fn stands_for(&self) -> Option<StandsFor> {
        match self {
            Self::File { stands_for, .. } => Some(*stands_for),
            _ => None,
        }
    }
}

/// What a seeded file's content is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StandsFor {
    /// A placeholder, unique in the run, for the machine's file.
    Content,
    /// The same, for the entries of its folder that are not shown.
    Entries,
    /// A decoy, or furniture. The machine may have no such file.
    Nothing,
    /// The machine's own content: copied, or revealed.
    Itself,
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
