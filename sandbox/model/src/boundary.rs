//! All that the jail asks of the world around it. Neither crate knows the other.

use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::path::Path;
use std::time::Duration;

use crate::Trace;
use crate::trace::{Limit, Origin};

/// What the script finds in the jail, and whom it talks to. Only `finish` may block.
pub trait World {
    fn furnishings(&self) -> Furnishings;

    /// Serves a connection that the script meant for `destination`.
    fn tcp(&mut self, stream: TcpStream, destination: SocketAddr, origin: Origin);

    /// Notes that `origin` is about to send datagrams to `destination`. The socket on which
    /// they arrive comes with the first call for each destination.
    fn udp(&mut self, socket: Option<UdpSocket>, destination: SocketAddr, origin: Origin);

    /// The time so far in which a real download was under way. It is not the script's.
    fn download_time(&self) -> Duration;

    fn limit_reached(&self) -> Option<Limit>;

    /// Adds what it saw to the trace, once the jail's processes are gone. Returns a limit that
    /// was reached, perhaps by the last bytes.
    fn finish(self, trace: &mut Trace, opened: &[Opened]) -> Option<Limit>;
}

/// Whether a file is a stand-in, byte for byte. Process 1 asks once the script has ended.
pub type IsStandIn = fn(&[u8]) -> bool;

/// The user whom the jail is furnished for.
#[derive(Clone, Copy)]
pub struct Resident<'a> {
    pub name: &'a str,
    pub home: &'a Path,
}

/// What the world puts in the jail.
pub struct Furnishings {
    /// Each read of one is reported as [`Opened`].
    pub decoy_files: Vec<DecoyFile>,
    pub decoy_variables: Vec<(String, String)>,
    /// Pieces of the decoys that no other text has.
    pub secrets: Vec<Vec<u8>>,
    /// The one certificate in the jail's trust store.
    pub authority_pem: String,
}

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
