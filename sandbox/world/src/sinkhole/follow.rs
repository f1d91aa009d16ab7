//! `--follow-downloads`: makes the script's GET and HEAD requests for real, outside the jail.

use std::io::{Read, Seek, Write};
use std::time::Duration;

use hyper::header::{self, HeaderName};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Method, Request, Response};
use lgtmit_http::Body;
use ring::digest::{Context, SHA256};
use tokio::task::spawn_blocking;
use url::Url;

use super::budget::Budget;
use super::content::Content;
use super::scripts::{SCRIPT_BYTES, ScriptRoom, is_script};
use super::wait::timeout;
use super::{Failure, address};
use crate::profile::DownloadLimits;
use crate::stand_in::{git_service, hex};
use crate::trace::Download;
use crate::{Follow, Untrusted};

/// The request headers that leave the machine. Servers choose their reply by them.
const FORWARDED: [HeaderName; 2] = [header::ACCEPT, header::USER_AGENT];
const LONGEST_FORWARDED: usize = 256;

const RETURNED: [HeaderName; 7] = [
    header::CONTENT_TYPE,
    header::CONTENT_LENGTH,
    header::CONTENT_ENCODING,
    header::CONTENT_DISPOSITION,
    header::LOCATION,
    header::LAST_MODIFIED,
    header::ETAG,
];

const PIECE: u64 = 64 << 10;

pub struct Follower {
    allowed_hosts: Vec<String>,
    budget: Budget,
    script_room: ScriptRoom,
}

pub struct Fetched {
    pub response: Response<Content>,
    /// `None` for a redirect, an error or a HEAD.
    pub download: Option<Download>,
    /// Whether it is a script for whose text there was no room.
    pub script_left_out: bool,
}

struct Spooled {
    content: Content,
    sha256: String,
    bytes: u64,
    start: Vec<u8>,
}

impl Follower {
    pub fn new(follow: &Follow, limits: DownloadLimits) -> Self {
        Self {
            allowed_hosts: follow.allowed_hosts.clone(),
            budget: Budget::new(limits),
            script_room: ScriptRoom::default(),
        }
    }

    /// Git stays on stand-ins, since a fetch needs a POST with a body.
    pub fn follows(head: &Parts, url: &Url) -> bool {
        matches!(head.method, Method::GET | Method::HEAD)
            && matches!(url.scheme(), "http" | "https")
            && git_service(url).is_none()
    }

    pub fn time_spent(&self) -> Duration {
        self.budget.time_spent()
    }

    pub async fn fetch(&self, head: &Parts, url: &Url) -> Result<Fetched, Failure> {
        let _under_way = self.budget.begin()?;
        let fetched = timeout(self.budget.time_left(), self.fetch_whole(head, url)).await;
        fetched.map_err(|_| self.budget.out_of_time())?
    }

    /// The script gets nothing until all has arrived, so a failure leaves no half of a file.
    async fn fetch_whole(&self, head: &Parts, url: &Url) -> Result<Fetched, Failure> {
        let (real, body) = self.send(head, url).await?.into_parts();
        let Spooled {
            content,
            sha256,
            bytes,
            start,
        } = self.spool(body).await?;

        let mut response = Response::new(content);
        *response.status_mut() = real.status;
        *response.headers_mut() = only(&real.headers, &RETURNED, usize::MAX);
        // Without -f, curl hands the body of an error or a redirect to a shell like any other.
        let is_script = is_script(url, &start, real.status.is_success());
        let kept = is_script && self.script_room.take(bytes);
        let download = Download {
            url: url.as_str().into(),
            sha256,
            bytes,
            script: kept.then(|| Untrusted::from_bytes(&start)),
        };
        let is_download = head.method == Method::GET && (real.status.is_success() || is_script);
        Ok(Fetched {
            response,
            download: is_download.then_some(download),
            script_left_out: is_script && !kept,
        })
    }

    /// A redirect goes back to the script's own client, and so each step is checked.
    async fn send(&self, head: &Parts, url: &Url) -> Result<Response<Body>, Failure> {
        let mut request = Request::builder()
            .method(&head.method)
            .uri(address::without_login(url))
            .body(())?;
        *request.headers_mut() = only(&head.headers, &FORWARDED, LONGEST_FORWARDED);
        let (url, allowed) = (url.clone(), self.allowed_hosts.clone());
        let checked = spawn_blocking(move || address::checked(&url, &allowed)).await??;
        let patience = self.budget.patience();
        Ok(spawn_blocking(move || lgtmit_http::send(request, &checked, patience)).await??)
    }

    async fn spool(&self, body: Body) -> Result<Spooled, Failure> {
        let mut body = body.into_reader();
        let mut file = tempfile::tempfile()?;
        let mut hash = Context::new(&SHA256);
        let mut start = Vec::new();
        loop {
            // Piece by piece, so that a download ends soon after the run does.
            let (rest, data) = spawn_blocking(move || {
                let mut data = Vec::new();
                body.by_ref()
                    .take(PIECE)
                    .read_to_end(&mut data)
                    .map(|_| (body, data))
            })
            .await??;
            if data.is_empty() {
                break;
            }
            body = rest;
            self.budget.take_bytes(data.len())?;
            file.write_all(&data)?;
            hash.update(&data);
            start.extend_from_slice(&data[..data.len().min(SCRIPT_BYTES as usize - start.len())]);
        }
        let bytes = file.stream_position()?;
        file.rewind()?;
        Ok(Spooled {
            content: Content::new(file, bytes),
            sha256: hex(hash.finish().as_ref()),
            bytes,
            start,
        })
    }
}

fn only(headers: &HeaderMap, names: &[HeaderName], longest: usize) -> HeaderMap {
    let pairs = names
        .iter()
        .filter_map(|name| Some((name.clone(), headers.get(name)?.clone())));
    pairs.filter(|(_, value)| value.len() <= longest).collect()
}
