//! The far end of every connection that the script makes. It runs outside the jail.

use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use crate::Run;
use crate::decoy::Decoys;
use crate::trace::{Connection, Download, Gap, Limit, Origin};

/// A stand-in holds this text followed by the host that it came from. When it runs, it tries
/// that path with `access(W_OK)`, as `test -w` does, and the tracer records the hand-over.
pub const STAND_IN_MARK: &str = "/.lgtmit/stand-in/";

/// All that the sinkhole saw.
#[derive(Default)]
pub struct Captured {
    pub connections: Vec<Connection>,
    pub downloads: Vec<Download>,
    pub gaps: Vec<Gap>,
    /// A limit that was reached, perhaps by the last bytes.
    pub limit: Option<Limit>,
}

/// None of its methods blocks, apart from `finish`.
pub struct Sinkhole {}

impl Sinkhole {
    pub fn new(_run: &Run<'_>, _decoys: Arc<Decoys>) -> std::io::Result<Self> {
        Ok(Self {})
    }

    /// The certificate of this run's authority, as PEM, for the jail's trust store.
    pub fn authority_pem(&self) -> String {
        String::new()
    }

    /// Serves a connection that the script meant for `destination`.
    pub fn tcp(&mut self, _stream: TcpStream, _destination: SocketAddr, _origin: Origin) {}

    /// Notes that `origin` is about to send datagrams to `destination`. The socket on which
    /// they arrive comes with the first call for each destination.
    pub fn udp(&mut self, _socket: Option<UdpSocket>, _destination: SocketAddr, _origin: Origin) {}

    /// The time so far, up to this moment, in which a real download was under way.
    pub fn download_time(&self) -> Duration {
        Duration::ZERO
    }

    pub fn limit_reached(&self) -> Option<Limit> {
        None
    }

    /// Reads what is still in flight. The jail's processes are gone by now.
    pub fn finish(self) -> Captured {
        Captured::default()
    }
}
