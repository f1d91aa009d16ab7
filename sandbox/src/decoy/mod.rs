//! Credentials that are made up for one run, and the search for them in what is sent.

use crate::profile;
use crate::trace::{Carried, Connection, Decoy, Origin};

/// A file to plant in the jail.
pub struct DecoyFile {
    /// As a trace writes it: `~/.ssh/id_ed25519`, `/root/.ssh/id_ed25519` or `/etc/shadow`.
    pub path: String,
    pub content: Vec<u8>,
}

/// One read of a decoy file, as the tracer saw it.
pub struct Opened {
    /// The `path` of the [`DecoyFile`].
    pub path: String,
    /// The resolved path of the reading program.
    pub program: String,
    /// Whether that program is one of the host's, and not a file that the script made.
    pub installed: bool,
    pub origin: Origin,
}

/// The decoys of one run.
pub struct Decoys {}

impl Decoys {
    /// `root_home` asks for a second set under `/root`, for what runs through sudo.
    pub fn generate(_policy: &profile::Decoys, _user: &str, _root_home: bool) -> Self {
        Self {}
    }

    pub fn files(&self) -> Vec<DecoyFile> {
        Vec::new()
    }

    pub fn variables(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Finds decoys in a connection's host, URL and headers, and in its whole `body`.
    pub fn inspect(&self, _connection: &Connection, _body: &[u8]) -> Vec<Carried> {
        Vec::new()
    }

    /// Lists the decoys that were read or sent. What only shows across several connections,
    /// such as a key cut into DNS names, is added to their `carries`.
    pub fn report(&self, _opened: &[Opened], _connections: &mut [Connection]) -> Vec<Decoy> {
        Vec::new()
    }
}
