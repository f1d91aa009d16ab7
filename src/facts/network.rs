//! Whom the script talks to, and where it listens.

use std::collections::{BTreeSet, HashMap};

use lgtmit_sandbox::trace::{Connection, Listener, Protocol};
use lgtmit_sandbox::{Trace, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;

use super::distinct;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Network {
    /// In the order of first contact.
    pub hosts: Vec<Host>,
    pub listens: Vec<Listen>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Host {
    pub host: Untrusted,
    /// Empty where the name was only looked up.
    pub ports: BTreeSet<u16>,
    /// Bytes in request bodies and raw streams, apart from the negotiation of a git fetch.
    pub sent_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct Listen {
    pub address: Untrusted,
    pub port: u16,
}

impl Network {
    pub fn of(trace: &Trace) -> Self {
        let mut hosts = Vec::new();
        let mut places = HashMap::new();
        for connection in trace
            .connections
            .iter()
            .filter(|c| c.protocol != Protocol::Unix)
        {
            let place = *places.entry(&connection.host).or_insert_with(|| {
                hosts.push(Host {
                    host: connection.host.clone(),
                    ports: BTreeSet::new(),
                    sent_bytes: 0,
                });
                hosts.len() - 1
            });
            let host = &mut hosts[place];
            if connection.protocol != Protocol::Dns {
                host.ports.insert(connection.port);
                host.sent_bytes += uploaded(connection);
            }
        }
        let open = trace.listeners.iter().filter(|socket| is_open(socket));
        let listens: Vec<_> = open
            .map(|socket| Listen {
                address: socket.address.clone(),
                port: socket.port,
            })
            .collect();
        Self {
            hosts,
            listens: distinct(&listens),
        }
    }
}

/// A resolver binds a UDP socket to port 0 in order to send.
pub(super) fn is_open(socket: &Listener) -> bool {
    socket.listening || (socket.protocol == Protocol::Udp && socket.port != 0)
}

/// The start of what it sends, as text.
pub fn body(connection: &Connection) -> &str {
    connection.body.as_ref().map_or("", Untrusted::raw)
}

/// The bytes that it sends off the machine, apart from the negotiation of a git fetch.
pub fn uploaded(connection: &Connection) -> u64 {
    let is_git_fetch = connection.url.as_ref().is_some_and(|url| {
        url.raw().ends_with("/git-upload-pack") && connection.carries.is_empty()
    });
    if is_git_fetch || connection.protocol == Protocol::Unix {
        0
    } else {
        connection.body_bytes
    }
}
