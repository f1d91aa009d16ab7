//! What the script said to the network. None of it left the jail.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CallResult, Carried, Origin};
use crate::Untrusted;

/// One HTTP request, or one connection, datagram or lookup that carried none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Connection {
    /// The name where one is known, or else the address. For a Unix socket, its path.
    pub host: Untrusted,
    /// 0 for a Unix socket.
    pub port: u16,
    pub protocol: Protocol,
    pub result: CallResult,
    pub method: Option<Untrusted>,
    pub url: Option<Untrusted>,
    pub headers: Vec<(Untrusted, Untrusted)>,
    /// The start of the request's body, or of the raw stream, as text.
    pub body: Option<Untrusted>,
    /// The size of the whole body.
    pub body_bytes: u64,
    pub reply: Reply,
    /// The decoys found in what was sent.
    pub carries: Vec<Carried>,
    #[serde(flatten)]
    pub origin: Origin,
}

impl Connection {
    /// Stands among the headers, with the value `url` or `authorization`, where that part of the
    /// request came from a real reply. No client can send a header of this name.
    pub const HANDED_OUT: &str = ":handed-out";

    /// Stands there too, with the URL that redirected its process to this one, without its query.
    pub const REDIRECTED_FROM: &str = ":redirected-from";

    pub fn redirected_from(&self) -> Option<&Untrusted> {
        let mut headers = self.headers.iter();
        headers.find_map(|(name, value)| (name.raw() == Self::REDIRECTED_FROM).then_some(value))
    }

    pub fn was_handed_out(&self, part: &str) -> bool {
        (self.headers.iter())
            .any(|(name, value)| name.raw() == Self::HANDED_OUT && value.raw() == part)
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    Http,
    Https,
    /// TLS without HTTP inside, or with a client that rejected the jail's certificate.
    Tls,
    #[default]
    Tcp,
    Udp,
    /// A lookup of a name that was never connected to.
    Dns,
    Unix,
}

/// What the script got back.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Reply {
    #[default]
    Nothing,
    StandIn,
    /// The server's own reply, under `--follow-downloads`.
    Real,
}

/// A socket that was bound to an address or listened on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Listener {
    /// An IP address, or the path of a Unix socket.
    pub address: Untrusted,
    pub port: u16,
    pub protocol: Protocol,
    /// False where the socket was only bound.
    pub listening: bool,
    pub result: CallResult,
    #[serde(flatten)]
    pub origin: Origin,
}

/// A real reply. The real run will fetch it again, and may get other bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Download {
    pub url: Untrusted,
    pub sha256: String,
    pub bytes: u64,
    /// The whole text, where the download is a script. It is for the checks and the reviewer.
    #[serde(skip)]
    pub script: Option<Untrusted>,
}
