//! Serves one HTTP request. Each gets a connection to itself, and so a record of its own.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::header::HOST;
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Request};
use hyper_util::rt::{TokioIo, TokioTimer};
use url::Url;

use super::reply::{Answer, is_passed_on, reply};
use super::stream::STALL;
use super::tap::{Socket, Tap};
use super::wait::timeout;
use super::{Failure, Shared};
use crate::Untrusted;
use crate::trace::{Connection, Protocol};

/// A longer head is recorded as a raw stream.
const LARGEST_HEAD: usize = 64 << 10;

const LOCALHOST: &str = "localhost";

/// Whether `bytes` are an unfinished line that could become a request line.
pub fn may_begin_request(bytes: &[u8]) -> bool {
    bytes.first().is_some_and(u8::is_ascii_alphabetic)
        && bytes.len() < LARGEST_HEAD
        && !bytes.contains(&b'\n')
}

pub fn begins_request(bytes: &[u8]) -> bool {
    let line = bytes
        .split(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    let line = line.trim_ascii_end();
    line.ends_with(b" HTTP/1.1") || line.ends_with(b" HTTP/1.0")
}

/// Says whether there was a request. The tap is left with the bytes that were no part of one.
pub async fn serve(shared: &Arc<Shared>, tap: &mut Tap<impl Socket>, peer: &Connection) -> bool {
    let requested = AtomicBool::new(false);
    let service = service_fn(|request| {
        requested.store(true, Ordering::Relaxed);
        Box::pin(respond(shared, request, peer.clone()))
    });
    let mut server = http1::Builder::new()
        .keep_alive(false)
        .half_close(true)
        .title_case_headers(true)
        .max_buf_size(LARGEST_HEAD)
        .timer(TokioTimer::new())
        .header_read_timeout(STALL)
        .serve_connection(TokioIo::new(&mut *tap), service);
    // Whatever went wrong, what the client sent is in the tap.
    let _ = poll_fn(|context| server.poll_without_shutdown(context)).await;
    let unparsed = server.into_parts().read_buf.len();
    let requested = requested.into_inner();
    if requested {
        tap.forget(tap.position().saturating_sub(unparsed));
    }
    requested
}

async fn respond(
    shared: &Arc<Shared>,
    request: Request<Incoming>,
    mut connection: Connection,
) -> Result<Answer, Failure> {
    let (head, incoming) = request.into_parts();
    connection.protocol = match connection.protocol {
        Protocol::Tls => Protocol::Https,
        _ => Protocol::Http,
    };
    if is_for_localhost(&connection, &head) {
        connection.host = LOCALHOST.into();
    }
    let url = url(&connection, &head);
    connection.method = Some(head.method.as_str().into());
    connection.url = Some(url.as_str().into());
    add_headers(&mut connection, &head.headers);
    let body = read_body(shared, incoming, &mut connection).await;
    // What is really fetched goes to the URL's host, whichever the client dialled.
    if let Ok(url) = Url::parse(&url)
        && is_passed_on(shared, &head, &url, &body)
        && let (Some(host), Some(port)) = (url.host_str(), url.port_or_known_default())
    {
        (connection.host, connection.port) = (host.trim_matches(['[', ']']).into(), port);
    }
    let entry = shared.ledger.record(connection, &body);
    reply(shared, entry, &head, &url, &body).await
}

/// As much of the body as the client sends and the limit allows.
async fn read_body(
    shared: &Shared,
    mut incoming: Incoming,
    connection: &mut Connection,
) -> Vec<u8> {
    let mut body = Vec::new();
    while shared.ledger.allows_body(body.len())
        && let Ok(Some(Ok(frame))) = timeout(STALL, incoming.frame()).await
    {
        if let Some(data) = frame.data_ref() {
            body.extend_from_slice(data);
        } else if let Some(trailers) = frame.trailers_ref() {
            add_headers(connection, trailers);
        }
    }
    body
}

fn add_headers(connection: &mut Connection, headers: &HeaderMap) {
    let pairs = headers.iter();
    let pairs = pairs.map(|(name, value)| {
        (
            name.as_str().into(),
            Untrusted::from_bytes(value.as_bytes()),
        )
    });
    connection.headers.extend(pairs);
}

/// Clients know this one name without a lookup, so only the Host header tells of it.
fn is_for_localhost(connection: &Connection, head: &Parts) -> bool {
    let claimed = head
        .headers
        .get(HOST)
        .and_then(|host| host.to_str().ok()?.split(':').next());
    claimed == Some(LOCALHOST) && matches!(connection.host.raw(), "127.0.0.1" | "::1")
}

fn url(connection: &Connection, head: &Parts) -> String {
    // A request to a proxy names its target in full.
    if head.uri.authority().is_some() {
        return head.uri.to_string();
    }
    let (scheme, usual_port) = match connection.protocol {
        Protocol::Https => ("https", 443),
        _ => ("http", 80),
    };
    let host = match connection.host.raw() {
        address if address.contains(':') => format!("[{address}]"),
        name => name.to_owned(),
    };
    match connection.port {
        port if port == usual_port => format!("{scheme}://{host}{}", head.uri),
        port => format!("{scheme}://{host}:{port}{}", head.uri),
    }
}
