//! The parts of a connection in which a secret can travel, as text.

use crate::Untrusted;
use crate::trace::{Connection, Place, Protocol};

/// The method is the client's to choose, so it can carry a secret as the URL can.
pub fn request_line(connection: &Connection) -> String {
    let words = connection.method.iter().chain(&connection.url);
    words.map(Untrusted::raw).collect::<Vec<_>>().join(" ")
}

/// All but the Authorization headers.
pub fn plain_headers(connection: &Connection) -> String {
    header_lines(connection, false)
}

/// The Authorization headers.
pub fn logins(connection: &Connection) -> String {
    header_lines(connection, true)
}

fn header_lines(connection: &Connection, logins: bool) -> String {
    connection
        .headers
        .iter()
        .filter(|(name, _)| name.raw().eq_ignore_ascii_case("authorization") == logins)
        .map(|(name, value)| format!("{}: {}\n", name.raw(), value.raw()))
        .collect()
}

pub fn body_place(connection: &Connection) -> Place {
    match connection.protocol {
        Protocol::Http | Protocol::Https => Place::Body,
        Protocol::Dns => Place::DnsName,
        Protocol::Tls | Protocol::Tcp | Protocol::Udp | Protocol::Unix => Place::Stream,
    }
}
