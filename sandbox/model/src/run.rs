//! What to run in the jail, and how it can fail.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use crate::profile::Profile;
use crate::wire::Seed;
use crate::{Shape, Trace, Untrusted};

/// One run of one script.
#[derive(Clone, Debug)]
pub struct Run<'a> {
    /// The bytes that arrive on the interpreter's standard input.
    pub script: &'a [u8],
    /// The interpreter and all of its arguments, such as `sh -s -- -y`. Without `sudo`.
    pub argv: Vec<String>,
    /// Whether the interpreter runs under sudo.
    pub sudo: bool,
    /// Variables that the user added. Secrets must already be dummies.
    pub env: Vec<(String, String)>,
    pub profile: &'a Profile,
    /// Serve real downloads in place of stand-ins.
    pub follow: Option<Follow>,
}

/// The inputs of a run beyond [`Run`], which cannot grow, since callers write it as a literal.
/// Start from the default, which changes nothing, and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The script's commands. Without them, a stand-in goes by little more than its URL.
    pub outline: std::sync::Arc<crate::outline::Outline>,
    /// Answers the script's questions, in place of the jail.
    pub answerer: Option<crate::Answerer>,
    pub feed: Feed,
    /// Serve real replies and make nothing up, whatever [`Run::follow`] says.
    pub real: Option<crate::Real>,
    /// What to show of this machine. With none, the jail is a made-up one.
    pub shape: Option<Shape>,
    /// Leave the files on disk. The trace then has no `changes`.
    pub keep: Option<crate::Keep>,
}

/// The outputs of a run, beyond [`Trace`], which cannot grow.
#[derive(Clone, Debug, Default)]
pub struct Ran {
    pub trace: Trace,
    /// What the jail's throwaway folders held at the start. No key has a link among its parents.
    pub given: BTreeMap<PathBuf, Seed>,
    /// The machine's links that were shown, and where each leads, as a trace spells them.
    pub links: Vec<(Untrusted, Untrusted)>,
    /// Empty without [`Options::keep`].
    pub kept: crate::Kept,
}

/// How the interpreter is given the script. Unless that is its input, the terminal is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Feed {
    /// As in `| bash`.
    #[default]
    Stdin,
    /// As in `bash <(…)`: through a pipe that [`Run::argv`] names as [`Feed::PATH`].
    Descriptor,
    /// As in `bash -c "$(…)"`: in place of the first [`Feed::WORD`] of [`Run::argv`].
    Argument,
    /// As in `bash FILE`: in a file that [`Run::argv`] names as [`Feed::FILE`].
    File,
}

impl Feed {
    pub const DESCRIPTOR: i32 = 63;
    pub const PATH: &str = "/dev/fd/63";
    pub const FILE: &str = "/tmp/.script/install.sh";
    pub const WORD: &str = "SCRIPT";
}

/// The settings of `--follow-downloads`.
#[derive(Clone, Debug, Default)]
pub struct Follow {
    /// Hosts that may resolve to a loopback, private or link-local address.
    pub allowed_hosts: Vec<String>,
}

/// The jail that a [`Run`] would get, for the user to audit.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// The bwrap command, word by word.
    pub command: Vec<String>,
    /// Variables that lgtmit makes up, decoys included.
    pub generated: Vec<(String, String)>,
    /// Variables that the profile allows from the host.
    pub from_host: Vec<(String, String)>,
    /// Variables from [`Run::env`].
    pub added: Vec<(String, String)>,
}

/// Why there is no trace.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    pub cause: String,
    /// What the user can do about it.
    pub fix: String,
}

impl Error {
    pub fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            fix: fix.into(),
        }
    }
}

#[cfg(target_os = "linux")]
impl From<nix::errno::Errno> for Error {
    fn from(errno: nix::errno::Errno) -> Self {
        io::Error::from(errno).into()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(format!("the jail failed: {error}"), "run `lgtmit --check`")
    }
}
