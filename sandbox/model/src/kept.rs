//! A run whose files stay on disk, for the caller to read when it has ended.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Untrusted;

#[derive(Clone, Debug, Default)]
pub struct Keep {
    /// It becomes the jail's `/`. It must exist, alone in a private folder that the caller removes.
    pub tree: PathBuf,
    /// Paths that the jail shows as the tree has them, or lacks them, whatever the machine has.
    /// None has a link among its parents.
    pub own: BTreeSet<PathBuf>,
}

/// What it takes to read the tree. Its paths are the jail's.
#[derive(Clone, Debug, Default)]
pub struct Kept {
    /// The name of the script's user.
    pub user: String,
    /// What lies at or below these is the jail's own, or only a mount point.
    pub foreign: Vec<PathBuf>,
    /// The throwaway folders below those.
    pub covers: Vec<PathBuf>,
    /// The folders in which each of the machine's entries was a link into the mirror.
    pub layered: Vec<PathBuf>,
    /// Text that only the jail had, and what it is.
    pub marks: Vec<(Vec<u8>, String)>,
    /// In order. One user owns the whole tree, so it does not show them.
    pub chowns: Vec<Chown>,
}

/// Root gave something away. The numbers are those of the jail's accounts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chown {
    pub path: Untrusted,
    pub seq: u64,
    pub user: Option<u32>,
    pub group: Option<u32>,
}
