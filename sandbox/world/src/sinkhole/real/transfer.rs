//! Makes one request for real, and writes its reply to disk. It blocks, on a thread of its own.

use std::collections::HashMap;
use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hyper::{HeaderMap, Method, Request, Response, header};
use lgtmit_http::{Body, Client, Error};
use nix::sys::statvfs::fstatvfs;
use tempfile::NamedTempFile;
use url::Origin;

use super::kept::{BATCH, Head, Kept};
use super::request::Outgoing;
use crate::Real;
use crate::sinkhole::budget::Budget;
use crate::sinkhole::{Failure, address, lock};

/// How long a server may say nothing. A forge thinks for a while before it sends a large pack.
const SILENCE: Duration = Duration::from_secs(120);
/// How often a slow download is heard of.
const NEWS: Duration = Duration::from_millis(100);

/// Downloads leave this much of the disk free, or a twentieth of a small one.
const RESERVE: u64 = 256 << 20;

/// They describe our connection to the server, or ask for what is never sent back.
const WITHHELD: [&str; 8] = [
    "alt-svc",
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "set-cookie",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

#[derive(Default)]
pub struct Upstream {
    /// Each is held to the addresses that were checked when it was made.
    clients: Mutex<HashMap<Origin, Arc<Client>>>,
    /// Of all replies on disk.
    bytes: AtomicU64,
}

impl Upstream {
    pub fn fetch(&self, request: &Outgoing, kept: &Kept, real: &Real, budget: &Budget) {
        let fetched = budget.begin().and_then(|_under_way| {
            // The run may have ended while this waited its turn.
            if kept.outcome().is_some() {
                return Ok(());
            }
            self.spool(self.send(request, real, budget)?, kept, real, budget)
        });
        let cause = |error: Failure| match budget.time_left().is_zero() {
            true => budget.out_of_time().to_string(),
            false => error.to_string().trim_start_matches("io: ").to_owned(),
        };
        kept.end(fetched.map_err(cause), real);
    }

    fn send(
        &self,
        outgoing: &Outgoing,
        real: &Real,
        budget: &Budget,
    ) -> Result<Response<Body>, Failure> {
        let url = &outgoing.url;
        let (mut head, ()) = Request::get(url.as_str()).body(())?.into_parts();
        (head.method, head.headers) = (outgoing.method.clone(), outgoing.headers.clone());
        let send = |client: &Client| {
            let (head, patience) = (head.clone(), budget.patience());
            match &outgoing.body[..] {
                [] => client.send(Request::from_parts(head, ()), patience, Some(SILENCE)),
                body => client.send(Request::from_parts(head, body), patience, Some(SILENCE)),
            }
        };
        let known = lock(&self.clients).get(&url.origin()).cloned();
        match known.map(|client| send(&client)) {
            // A server may close an idle connection just as it is used again.
            Some(Err(error)) if is_hang_up(&error) => {}
            Some(reply) => return Ok(reply?),
            None => {}
        }
        let checked = address::checked(url, &real.allowed_hosts)?;
        let client = Arc::new(Client::new(url, &checked)?);
        let reply = send(&client)?;
        lock(&self.clients).insert(url.origin(), client);
        Ok(reply)
    }

    fn spool(
        &self,
        reply: Response<Body>,
        kept: &Kept,
        real: &Real,
        budget: &Budget,
    ) -> Result<(), Failure> {
        let (head, body) = reply.into_parts();
        let has_body = kept.method != Method::HEAD && !matches!(head.status.as_u16(), 204 | 304);
        let total = if has_body {
            body.content_length()
        } else {
            Some(0)
        };
        let (mut file, path) = NamedTempFile::new_in(&real.folder)?.into_parts();
        let coming = total.unwrap_or(0);
        budget.allows_bytes(self.bytes.load(Ordering::Relaxed).saturating_add(coming))?;
        ensure_room(&file, coming)?;
        let head = Head {
            status: head.status,
            headers: passed_on(head.headers),
            total,
            file: path,
        };
        kept.begin(head, real);

        let mut body = body.into_reader();
        let mut buffer = vec![0; BATCH as usize];
        let (mut bytes, mut announced) = (0, (0, Instant::now()));
        loop {
            let count = body.read(&mut buffer).map_err(broke)?;
            if count == 0 || kept.outcome().is_some() {
                return Ok(());
            }
            let (piece, count) = (&buffer[..count], count as u64);
            budget.allows_bytes(self.bytes.fetch_add(count, Ordering::Relaxed) + count)?;
            file.write_all(piece)?;
            bytes += count;
            let announce = bytes - announced.0 >= BATCH || announced.1.elapsed() >= NEWS;
            if announce {
                ensure_room(&file, 0)?;
                announced = (bytes, Instant::now());
            }
            // Reading the end frees the connection, in time for the client's next request.
            let is_last = Some(bytes) == total && body.read(&mut [0]).is_ok();
            kept.append(piece, announce, real);
            if is_last {
                return Ok(());
            }
        }
    }
}

fn is_hang_up(error: &Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    let kinds = [
        BrokenPipe,
        ConnectionAborted,
        ConnectionReset,
        UnexpectedEof,
    ];
    matches!(error, Error::Io(error) if kinds.contains(&error.kind()))
}

fn broke(error: std::io::Error) -> Failure {
    format!("the transfer broke off: {error}").into()
}

fn passed_on(mut headers: HeaderMap) -> HeaderMap {
    if headers.contains_key(header::TRANSFER_ENCODING) {
        headers.remove(header::CONTENT_LENGTH);
    }
    for name in WITHHELD {
        headers.remove(name);
    }
    headers
}

#[allow(
    clippy::useless_conversion,
    reason = "the types are narrower on 32-bit systems"
)]
fn ensure_room(file: &File, coming: u64) -> Result<(), Failure> {
    let disk = fstatvfs(file)?;
    let bytes = |blocks| u64::from(blocks).saturating_mul(disk.fragment_size().into());
    let (size, free) = (bytes(disk.blocks()), bytes(disk.blocks_available()));
    // A file system with no fixed size reports none.
    if size > 0 && free < coming.saturating_add(RESERVE.min(size / 20)) {
        return Err(format!("it would fill the disk, which has {} MiB free", free >> 20).into());
    }
    Ok(())
}
