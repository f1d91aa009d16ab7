//! What a jail is shown of the user's machine: its shape, and not its content.

use std::path::PathBuf;

use crate::profile::MachinePolicy;

/// What to show. Each path is absolute or starts with `~`, and implies its parents and the
/// targets of its links. Start from the default, and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Shape {
    pub policy: MachinePolicy,
    /// The jail has each of these if the machine does, and else lacks it.
    pub paths: Vec<PathBuf>,
    /// Names to look for on the script's PATH.
    pub programs: Vec<String>,
    /// Files and folders to copy in as they are.
    pub reveal: Vec<PathBuf>,
    /// Knows credential paths beyond the profile's decoys, as a trace spells them. None is revealed.
    pub is_credential: Option<fn(&str) -> bool>,
    /// Where the script starts. With none, in HOME.
    pub folder: Option<PathBuf>,
    /// Exported variables. Secrets must already be dummies. Of those that the jail sets itself,
    /// only PATH is taken.
    pub variables: Vec<(String, String)>,
    /// Whether the user has a crontab.
    pub crontab: bool,
}

/// What stands for the user's files. A placeholder depends on nothing but its path, as a trace
/// spells it, so that it tells nothing and is the same in every run.
pub mod placeholder {
    /// How every token starts.
    pub const PREFIX: &str = "lgtmit-placeholder-";

    /// The token of a path. For a folder, it is the name of the file that stands for its entries.
    pub fn name(path: &str) -> String {
        // FNV-1a. A script that can forge a token could as well have read it.
        let hash = path.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        format!("{PREFIX}{hash:016x}")
    }

    /// All that the placeholder for a path holds: a comment, to any shell.
    pub fn line(path: &str) -> String {
        format!("# {}\n", name(path))
    }
}
