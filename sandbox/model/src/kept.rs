//! A run whose files stay on disk, for the caller to read when it has ended.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Untrusted;
use crate::trace::Read;

#[derive(Clone, Debug, Default)]
pub struct Keep {
    /// It becomes the jail's `/`. It must exist, alone in a private folder that the caller removes.
    pub tree: PathBuf,
    /// Paths that the jail shows as the tree has them, or lacks them, whatever the machine has.
    /// None has a link among its parents.
    pub own: BTreeSet<PathBuf>,
}

/// Where the tree holds a path of the jail's.
pub fn in_tree(tree: &Path, path: &Path) -> PathBuf {
    tree.components().chain(path.components().skip(1)).collect()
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
    /// One user owns the whole tree, so it does not show them.
    pub owners: Vec<(Untrusted, Owned)>,
    /// Of the decoys, the placeholders, what may be copies of those, and the folders that are not shown
    /// whole: each program's first from each line. The reader may be a guess.
    pub reads: Vec<Read>,
}

/// Whose an entry is at the end of a run. Each pair is a user and a group, by the numbers of the
/// jail's accounts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owned {
    /// What it was made with, as was all in it that says nothing else. The group is missing where
    /// a setgid folder of the machine's decides it.
    pub made: [Option<u32>; 2],
    /// What root named for it, or for its setgid folder.
    pub given: [Option<u32>; 2],
    /// Whether it is a copy that took an older entry's place and owner, as `sed -i` makes one.
    pub is_edited: bool,
}
