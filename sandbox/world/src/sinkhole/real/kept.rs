//! One reply on its way to disk. One thread writes it, and any number of clients read behind it.

use std::fs::File;
use std::io::{self, Read};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hyper::{HeaderMap, Method, StatusCode};
use ring::digest::{Context, SHA256};
use tempfile::TempPath;
use tokio::sync::watch;
use tokio::time::timeout;
use url::Url;

use crate::Real;
use crate::stand_in::hex;

/// Readers are woken once for this many bytes. They look for fewer by themselves, every [`TICK`].
pub const BATCH: u64 = 256 << 10;
const TICK: Duration = Duration::from_millis(20);

const LARGEST_TOKEN_REPLY: u64 = 64 << 10;

pub struct Kept {
    pub url: Url,
    pub method: Method,
    state: watch::Sender<State>,
    token: OnceLock<Option<String>>,
}

pub struct Head {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// The size of the body, if the server told it.
    pub total: Option<u64>,
    pub file: TempPath,
}

pub struct State {
    pub head: Option<Arc<Head>>,
    /// How much of the file is written and hashed. No client gets more.
    pub bytes: u64,
    hash: Context,
    /// Once it is set, nothing changes.
    pub end: Option<Result<(), String>>,
}

impl Kept {
    pub fn new(url: Url, method: Method) -> Self {
        let state = State {
            head: None,
            bytes: 0,
            hash: Context::new(&SHA256),
            end: None,
        };
        Self {
            url,
            method,
            state: watch::Sender::new(state),
            token: OnceLock::new(),
        }
    }

    pub fn state(&self) -> watch::Ref<'_, State> {
        self.state.borrow()
    }

    pub fn head(&self) -> Option<Arc<Head>> {
        self.state().head.clone()
    }

    pub fn size_and_hash(&self) -> (u64, String) {
        let state = self.state();
        (state.bytes, hex(state.hash.clone().finish().as_ref()))
    }

    pub fn start(&self, bytes: u64) -> io::Result<Vec<u8>> {
        let mut start = Vec::new();
        if let Some(head) = self.head() {
            (File::open(&head.file)?.take(bytes)).read_to_end(&mut start)?;
        }
        Ok(start)
    }

    /// The token that this reply hands out, as a registry's token service words it.
    pub fn token(&self) -> Option<&str> {
        let (bytes, _) = self.outcome().filter(|&(_, whole)| whole)?;
        let read = || {
            let text = self.start(bytes.min(LARGEST_TOKEN_REPLY)).ok()?;
            let reply: serde_json::Value = serde_json::from_slice(&text).ok()?;
            let token = reply.get("token").or(reply.get("access_token"))?;
            Some(token.as_str()?.to_owned())
        };
        self.token.get_or_init(read).as_deref()
    }

    /// Once it has ended: its size, and whether that is all of it.
    pub fn outcome(&self) -> Option<(u64, bool)> {
        let state = self.state();
        Some((state.bytes, state.end.as_ref()?.is_ok()))
    }

    /// Waits until the state is `ready`, or final.
    pub async fn wait(&self, ready: impl Fn(&State) -> bool) {
        let mut changes = self.state.subscribe();
        let done = |state: &State| state.end.is_some() || ready(state);
        while timeout(TICK, changes.wait_for(done)).await.is_err() {}
    }

    pub fn begin(&self, head: Head, real: &Real) {
        let is_empty = head.total == Some(0);
        self.change(real, |state| {
            state.head = Some(Arc::new(head));
            state.end = is_empty.then_some(Ok(()));
            true
        });
    }

    /// Counts bytes that are now in the file. The last of a known total end the reply at once,
    /// so a client never has all of one that the end of the run could still cut short.
    pub fn append(&self, piece: &[u8], announce: bool, real: &Real) {
        self.change(real, |state| {
            state.hash.update(piece);
            state.bytes += piece.len() as u64;
            if state.head.as_ref().and_then(|head| head.total) == Some(state.bytes) {
                state.end = Some(Ok(()));
            }
            announce || state.end.is_some()
        });
    }

    pub fn end(&self, end: Result<(), String>, real: &Real) {
        self.change(real, |state| {
            state.end = Some(end);
            true
        });
    }

    /// `change` says whether readers and the user should hear of it. The user is told under the
    /// lock, so that no word of a download comes after its last.
    fn change(&self, real: &Real, change: impl FnOnce(&mut State) -> bool) {
        self.state.send_if_modified(|state| {
            let is_news = state.end.is_none() && change(state);
            if let Some(head) = state.head.as_ref().filter(|_| is_news)
                && head.status.is_success()
                && self.method != Method::HEAD
            {
                let url = self.url.as_str().into();
                real.report(&url, state.bytes, head.total, state.end.is_some());
            }
            is_news
        });
    }
}
