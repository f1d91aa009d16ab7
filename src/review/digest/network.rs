//! The digest's account of the network and the decoys.

use std::collections::BTreeSet;

use lgtmit_sandbox::Trace;
use lgtmit_sandbox::trace::{Connection, Decoy, Reply};

use super::row::Row;
use super::{Digest, event, keyword, value};
use crate::facts::provenance::{self, Provenance};

/// Headers that every client sends, and that say nothing.
#[rustfmt::skip]
const ROUTINE_HEADERS: &[&str] = &[
    "accept", "accept-encoding", "accept-language", "cache-control", "connection",
    "content-length", "content-type", "git-protocol", "host", "pragma", "user-agent",
];

pub fn describe(trace: &Trace, digest: &mut Digest) {
    digest.section(
        "Decoy credentials touched",
        1500,
        trace.decoys.iter().map(decoy),
    );

    let connections = trace.connections.iter();
    digest.section(
        "Network (replies were stand-ins unless marked real)",
        2000,
        connections
            .clone()
            .map(|c| event(&c.origin, &c.result, &connection(c))),
    );
    digest.roll("Hosts", 3000, connections.map(|c| value(&c.host, 100)));

    let listeners = trace.listeners.iter().map(|socket| {
        let verb = if socket.listening { "listen" } else { "bind" };
        let (protocol, address) = (keyword(socket.protocol), value(&socket.address, 120));
        let text = format!("{verb} {protocol} {address} port {}", socket.port);
        event(&socket.origin, &socket.result, &text)
    });
    digest.section("Open ports", 500, listeners);

    let downloads = trace.downloads.iter().map(|download| {
        let (url, bytes) = (value(&download.url, 200), download.bytes);
        Row::new(format!(
            "{url} {bytes} bytes, SHA-256 {:.12}",
            download.sha256
        ))
    });
    digest.section("Real downloads", 1500, downloads);
}

pub fn places(downloads: &[Provenance], digest: &mut Digest) {
    let places = provenance::places(downloads);
    let rows = places.iter().map(|place| {
        let name = value(&place.name.as_str().into(), 160);
        Row::new(match place.remarks().join(", ") {
            remarks if remarks.is_empty() => name,
            remarks => format!("{name} ({remarks})"),
        })
    });
    let title = "Where downloads come from (a check was seen to run, not to be heeded)";
    digest.section(title, 800, rows);
}

fn decoy(decoy: &Decoy) -> Row {
    let readers = decoy.read_by.iter().map(|read| {
        let ordinary = if read.ordinary { " (ordinary)" } else { "" };
        format!("read by {}{ordinary}", value(&read.program, 80))
    });
    let hosts = (decoy.sent_to.iter()).map(|host| format!("SENT to {}", value(host, 100)));
    let uses: BTreeSet<String> = readers.chain(hosts).collect();
    let uses = match Vec::from_iter(uses).join(", ") {
        uses if uses.is_empty() => "ordinary use".to_owned(),
        uses => super::clip(&uses, 300),
    };
    Row::new(format!("{}: {uses}", decoy.path))
}

fn connection(connection: &Connection) -> String {
    let mut text = match (&connection.method, &connection.url) {
        (Some(method), Some(url)) => format!("{} {}", value(method, 20), value(url, 240)),
        _ => {
            let (protocol, host) = (keyword(connection.protocol), value(&connection.host, 200));
            format!("{protocol} {host} port {}", connection.port)
        }
    };
    if connection.reply == Reply::Real {
        text += " (real)";
    }
    for carried in connection.carries.iter().take(3) {
        let ordinary = if carried.ordinary { ", ordinary" } else { "" };
        text += &format!(
            " [decoy {} in {}{ordinary}]",
            carried.decoy,
            keyword(carried.place)
        );
    }
    let headers: Vec<String> = (connection.headers.iter())
        .filter(|(name, _)| !ROUTINE_HEADERS.contains(&&*name.raw().to_lowercase()))
        .map(|(name, content)| format!("{}: {}", value(name, 40), value(content, 80)))
        .collect();
    if !headers.is_empty() {
        text += &format!(" headers {{{}}}", super::clip(&headers.join("; "), 240));
    }
    if let Some(body) = connection
        .body
        .as_ref()
        .filter(|body| !body.raw().is_empty())
    {
        text += &format!(
            " sent {} bytes: {}",
            connection.body_bytes,
            value(body, 200)
        );
    }
    text
}
