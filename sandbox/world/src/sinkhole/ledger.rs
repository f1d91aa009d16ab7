//! Keeps what the script sent, within the run's limits.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::mem;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use super::dns::{self, Names};
use super::{Captured, lock};
use crate::Untrusted;
use crate::decoy::Decoys;
use crate::profile::Limits;
use crate::trace::{Connection, Download, Gap, GapKind, Limit, Origin, Protocol, Reply};

/// How much of a body, of a URL, and of all headers together the trace keeps. Decoys are
/// sought in the whole.
const KEPT_BYTES: usize = 4096;

/// All open connections together may hold this many bodies of the largest size.
const BODIES_IN_FLIGHT: usize = 3;

/// Room for handshakes and heads, so that a small limit on bodies does not limit those.
const HEADS_IN_FLIGHT: usize = 4 << 20;

pub struct Ledger {
    decoys: Arc<Decoys>,
    most_connections: u64,
    largest_body: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    captured: Captured,
    names: Names,
    /// Where real replies led, and for each process, the URL that it had asked for.
    redirects: HashMap<String, HashMap<u32, Untrusted>>,
    admitted: u64,
    in_flight: usize,
}

/// A recorded connection.
#[derive(Clone, Copy)]
pub struct Entry {
    index: usize,
    /// Whether it holds a decoy, other than a token on the way to its own service.
    pub carries_decoy: bool,
}

impl Ledger {
    pub fn new(limits: &Limits, decoys: Arc<Decoys>) -> Self {
        Self {
            decoys,
            most_connections: limits.connections,
            largest_body: usize::try_from(limits.body_kib.saturating_mul(1024))
                .unwrap_or(usize::MAX),
            state: Mutex::default(),
        }
    }

    pub fn limit(&self) -> Option<Limit> {
        lock(&self.state).captured.limit
    }

    /// Passes on whether the run is `within` the limit, and ends the run if it is not.
    fn keep(&self, limit: Limit, within: bool) -> bool {
        if !within {
            lock(&self.state).captured.limit.get_or_insert(limit);
        }
        within
    }

    /// Counts a connection, a datagram or a new name, and says whether there is room for it.
    pub fn admit(&self) -> bool {
        let admitted = {
            let mut state = lock(&self.state);
            state.admitted += 1;
            state.admitted
        };
        self.keep(Limit::Connections, admitted <= self.most_connections)
    }

    /// Says whether one request or stream may be this long.
    pub fn allows_body(&self, bytes: usize) -> bool {
        self.keep(Limit::Body, bytes <= self.largest_body)
    }

    /// Says whether the open connections may take in more.
    pub fn has_room(&self) -> bool {
        let held = lock(&self.state).in_flight;
        self.allows_body(held.saturating_sub(HEADS_IN_FLIGHT) / BODIES_IN_FLIGHT)
    }

    /// Counts bytes that an open connection holds.
    pub fn hold(&self, bytes: usize) {
        lock(&self.state).in_flight += bytes;
    }

    pub fn release(&self, bytes: usize) {
        lock(&self.state).in_flight -= bytes;
    }

    /// The address of a name. Its first lookup is recorded.
    pub fn look_up(&self, name: Untrusted, origin: Origin) -> Option<Ipv4Addr> {
        let known = lock(&self.state).names.address(&name);
        if known.is_some() || !self.admit() {
            return known;
        }
        let lookup = Connection {
            host: name.clone(),
            port: dns::PORT,
            protocol: Protocol::Dns,
            origin,
            ..Connection::default()
        };
        self.record(lookup, &[]);
        let names = &mut lock(&self.state).names;
        names.add(name.clone());
        names.address(&name)
    }

    /// The start of a record. Its host is where the bytes would really go: a Host header or
    /// a TLS server name is only the client's claim.
    pub fn connection(&self, to: SocketAddr, protocol: Protocol, origin: Origin) -> Connection {
        let address = to.ip().to_canonical();
        let name = lock(&self.state).names.name(address).cloned();
        Connection {
            host: name.unwrap_or_else(|| address.to_string().into()),
            port: to.port(),
            protocol,
            origin,
            ..Connection::default()
        }
    }

    /// Searches all that was sent for decoys, and keeps the start of it.
    pub fn record(&self, mut connection: Connection, body: &[u8]) -> Entry {
        connection.body_bytes = body.len() as u64;
        connection.carries = self.decoys.inspect(&connection, body);
        if !body.is_empty() {
            let start = Untrusted::from_bytes(&body[..body.len().min(KEPT_BYTES)]);
            connection.body = Some(start);
        }
        self.push(connection)
    }

    /// Records a TLS handshake that led nowhere. It is no body, but has room for a secret.
    pub fn record_handshake(&self, mut connection: Connection, handshake: &[u8]) {
        connection.carries = self.decoys.inspect(&connection, handshake);
        self.push(connection);
    }

    fn push(&self, mut connection: Connection) -> Entry {
        if shorten(&mut connection) {
            let message = "a request's URL or headers were too long to keep whole";
            self.gap(Gap::about(&connection, GapKind::Unreadable, message));
        }
        let carries_decoy = connection.carries.iter().any(|carried| !carried.ordinary);
        let connections = &mut lock(&self.state).captured.connections;
        connections.push(connection);
        Entry {
            carries_decoy,
            index: connections.len() - 1,
        }
    }

    pub fn replied(&self, entry: Entry, reply: Reply) {
        if let Some(connection) = lock(&self.state).captured.connections.get_mut(entry.index) {
            connection.reply = reply;
        }
    }

    /// Notes that this `part` of a request is a server's own words, so none of it is the script's.
    pub fn handed_out(&self, entry: Entry, part: &str) {
        if let Some(connection) = lock(&self.state).captured.connections.get_mut(entry.index) {
            connection
                .headers
                .push((Connection::HANDED_OUT.into(), part.into()));
        }
    }

    /// Notes that the reply led `to` another URL, if it was a real one.
    pub fn redirected(&self, entry: Entry, to: String) {
        let state = &mut *lock(&self.state);
        if let Some(connection) = state.captured.connections.get(entry.index)
            && let (Reply::Real, Some(url)) = (connection.reply, &connection.url)
            && let Some(from) = url.raw().split('?').next()
        {
            let by_process = state.redirects.entry(to).or_default();
            by_process.insert(connection.origin.pid, from.into());
        }
    }

    /// Marks a request for `url`, if a redirect led there.
    pub fn mark_redirected(&self, entry: Entry, url: &str) {
        let state = &mut *lock(&self.state);
        if let Some(connection) = state.captured.connections.get_mut(entry.index)
            && let Some(by_process) = state.redirects.get(url)
        {
            let headers = &mut connection.headers;
            headers.push((Connection::HANDED_OUT.into(), "url".into()));
            if let Some(from) = by_process.get(&connection.origin.pid) {
                headers.push((Connection::REDIRECTED_FROM.into(), from.clone()));
            }
        }
    }

    pub fn downloaded(&self, mut download: Download) {
        cut(&mut download.url, &mut { KEPT_BYTES });
        let downloads = &mut lock(&self.state).captured.downloads;
        if !downloads.contains(&download) {
            downloads.push(download);
        }
    }

    pub fn gap_at(&self, entry: Entry, kind: GapKind, message: &str) {
        let gap = (lock(&self.state).captured.connections.get(entry.index))
            .map(|connection| Gap::about(connection, kind, message));
        self.gap(gap.unwrap_or_else(|| Gap::new(kind, message)));
    }

    pub fn gap(&self, gap: Gap) {
        let gaps = &mut lock(&self.state).captured.gaps;
        if !gaps
            .iter()
            .any(|known| (&known.host, &known.message) == (&gap.host, &gap.message))
        {
            gaps.push(gap);
        }
    }

    /// Notes that a fault on our side cost a connection its record.
    pub fn lost(&self, cause: impl Display) {
        let message = format!("a connection could not be recorded: {cause}");
        self.gap(Gap::new(GapKind::Unreadable, message));
    }

    pub fn close(&self) -> Captured {
        let mut captured = mem::take(&mut lock(&self.state).captured);
        let is_lookup = |connection: &Connection| connection.protocol == Protocol::Dns;
        let reached: HashSet<Untrusted> = (captured.connections.iter())
            .filter(|connection| !is_lookup(connection))
            .map(|connection| connection.host.clone())
            .collect();
        let connections = &mut captured.connections;
        connections.retain(|one| !is_lookup(one) || !reached.contains(&one.host));
        connections.sort_by_key(|connection| connection.origin.seq);
        captured
    }
}

/// Cuts the head of a request down to what the trace keeps, and says whether any was lost.
fn shorten(connection: &mut Connection) -> bool {
    let mut lost = false;
    let (mut line_room, mut header_room) = (KEPT_BYTES, KEPT_BYTES);
    for text in connection.method.iter_mut().chain(&mut connection.url) {
        lost |= cut(text, &mut line_room);
    }
    for (name, value) in &mut connection.headers {
        lost |= cut(name, &mut header_room) | cut(value, &mut header_room);
    }
    lost
}

/// Makes `text` fit in `room`, takes its length from that, and says whether it was too long.
fn cut(text: &mut Untrusted, room: &mut usize) -> bool {
    let kept = &text.raw()[..text.raw().floor_char_boundary(*room)];
    *room -= kept.len();
    let too_long = kept.len() < text.raw().len();
    if too_long {
        *text = format!("{kept}…").into();
    }
    too_long
}
