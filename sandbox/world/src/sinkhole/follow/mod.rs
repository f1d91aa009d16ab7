//! `--follow-downloads`: makes the script's GET and HEAD requests for real, outside the jail.

mod address;
mod budget;

use std::io::{Read, Seek, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use hyper::header::{self, HeaderName};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Method, Request, Response};
use lgtmit_http::Body;
use sha2::{Digest, Sha256};
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use url::{Position, Url};

use self::budget::Budget;
use super::Failure;
use super::content::Content;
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

/// The text of all second-stage scripts together.
const SCRIPT_BYTES: u64 = 1 << 20;

const PIECE: u64 = 64 << 10;
const DAY: Duration = Duration::from_secs(86_400);

const DATA_EXTENSIONS: [&str; 12] = [
    "list", "repo", "sources", "service", "conf", "toml", "yaml", "yml", "md", "1", "desktop",
    "fish",
];

pub struct Follower {
    allowed_hosts: Vec<String>,
    budget: Budget,
    script_room: AtomicU64,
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
            script_room: SCRIPT_BYTES.into(),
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
        let take_room = |room: u64| room.checked_sub(bytes);
        let kept = is_script
            && self
                .script_room
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, take_room)
                .is_ok();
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
        let without_login = &url[Position::BeforeHost..Position::AfterQuery];
        let mut request = Request::builder()
            .method(&head.method)
            .uri(format!("{}://{without_login}", url.scheme()))
            .body(())?;
        *request.headers_mut() = only(&head.headers, &FORWARDED, LONGEST_FORWARDED);
        let (url, allowed) = (url.clone(), self.allowed_hosts.clone());
        let checked = spawn_blocking(move || address::checked(&url, &allowed)).await??;
        // Our own deadline comes first, and names the limit. This one ends the thread.
        let patience = self.budget.time_left().min(DAY) + Duration::from_secs(5);
        Ok(spawn_blocking(move || lgtmit_http::send(request, &checked, patience)).await??)
    }

    async fn spool(&self, body: Body) -> Result<Spooled, Failure> {
        let mut body = body.into_reader();
        let mut file = tempfile::tempfile()?;
        let mut hash = Sha256::new();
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
            sha256: hex(&hash.finalize()),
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

/// A script needs no shebang, so any text counts that is not plainly something else.
fn is_script(url: &Url, start: &[u8], succeeded: bool) -> bool {
    let text = start.trim_ascii();
    let extension = url
        .path()
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension);
    let first_word = text
        .split(u8::is_ascii_whitespace)
        .next()
        .unwrap_or_default();
    let is_json = || serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok();
    let is_data = || {
        text.iter().take(4096).any(|&byte| byte == 0)
            || first_word.len() == text.len()
            || first_word.len() >= 32 && first_word.iter().all(u8::is_ascii_hexdigit)
            || ["<", "-----BEGIN", "{\"", "[{"]
                .iter()
                .any(|mark| text.starts_with(mark.as_bytes()))
            || DATA_EXTENSIONS.contains(&extension)
            || is_json()
    };
    text.starts_with(b"#!")
        || succeeded && (matches!(extension, "sh" | "bash" | "py") || !is_data())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_are_told_from_data() {
        let sums = format!("{}  tool.tar.gz\n", "0f".repeat(32));
        for (path, text, expected) in [
            ("stage", "#!/bin/sh\n\0\0", true),
            ("stage", "touch ~/x\n", true),
            ("notes.txt", "[ -d x ] || mkdir x\n", true),
            ("stage.sh", "reboot", true),
            ("latest", "v1.2.3\n", false),
            ("release", "{\n  \"tag_name\": \"v1\"\n}", false),
            ("SHA256SUMS", &sums, false),
            ("tool", "\x7fELF \0\0", false),
            ("key", "-----BEGIN PGP PUBLIC KEY BLOCK-----\n", false),
        ] {
            let url = Url::parse(&format!("https://get.example/{path}")).unwrap();
            assert_eq!(
                is_script(&url, text.as_bytes(), true),
                expected,
                "{path}: {text}"
            );
        }
    }
}
