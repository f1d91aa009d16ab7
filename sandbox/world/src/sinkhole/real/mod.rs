//! The network of `install`: real replies or real failures, each asked for once.
//!
//! `request` decides what leaves the machine, `transfer` fetches it into a file, `kept` tells
//! how far that has come, and `serve` passes it to each client that asks, as it arrives.

mod kept;
mod request;
mod serve;
#[cfg(test)]
mod tests;
mod transfer;
mod upload_pack;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http_body_util::Either;
use hyper::http::request::Parts;
use hyper::{Method, StatusCode, header};
use tokio::task::spawn_blocking;
use url::Url;

use self::kept::Kept;
pub use self::request::is_fetch;
use self::request::{Key, Outgoing};
pub use self::serve::Flow;
use self::transfer::Upstream;
use super::budget::Budget;
use super::ledger::{Entry, Ledger};
use super::reply::{Answer, empty};
use super::scripts::{self, SCRIPT_BYTES, ScriptRoom};
use super::{Failure, lock};
use crate::decoy::domain;
use crate::profile::DownloadLimits;
use crate::stand_in::git_service;
use crate::trace::{Download, GapKind, Reply};
use crate::{Real, Untrusted};

const RUN_ENDED: &str = "the run ended first";

/// Some registries want a token from everybody, and publish one too short to be a secret.
const LONGEST_PLACEHOLDER: usize = 4;

/// Of all request bodies in a run, unpacked. They wait their turn in memory.
const BODY_BYTES: usize = 64 << 20;

/// Every reply so far, in any run of one handle.
#[derive(Default)]
struct Memory {
    replies: Mutex<HashMap<Key, Arc<Kept>>>,
    upstream: Upstream,
}

/// Answers the requests of one run.
pub struct Relay {
    real: Real,
    memory: Arc<Memory>,
    budget: Arc<Budget>,
    run: Mutex<ThisRun>,
}

#[derive(Default)]
struct ThisRun {
    /// Each reply that was asked for, with the first request for it.
    asked: Vec<(Arc<Kept>, Entry)>,
    started: Vec<Arc<Kept>>,
    body_bytes: usize,
    ended: bool,
}

impl Relay {
    pub fn new(real: &Real, limits: DownloadLimits) -> Self {
        Self {
            real: real.clone(),
            memory: real.memory(),
            budget: Arc::new(Budget::new(limits)),
            run: Mutex::default(),
        }
    }

    pub fn time_spent(&self) -> Duration {
        self.budget.time_spent()
    }

    /// A failure is no reply at all: without `-f`, curl would save an error page and succeed.
    pub async fn reply(
        &self,
        ledger: &Ledger,
        entry: Entry,
        head: &Parts,
        url: &Url,
        body: &[u8],
    ) -> Result<Answer, Failure> {
        if !is_fetch(head, url, body) {
            let host = url.host_str().unwrap_or_default();
            let message = format!(
                "a {} to {host} was not sent, and got an empty reply",
                head.method
            );
            ledger.gap_at(entry, GapKind::Simulated, &message);
            return Ok(empty(StatusCode::NO_CONTENT).map(Either::Left));
        }
        let token = request::bearer(head).filter(|token| self.was_handed_out(token, url));
        if token.is_some() {
            ledger.handed_out(entry, header::AUTHORIZATION.as_str());
        }
        let kept = Outgoing::new(head, url, body, token)
            .and_then(|request| self.find_or_start(request, entry))
            .inspect_err(|cause| failed(ledger, entry, url, &cause.to_string()))?;

        let answer = serve::answer(kept, head).await?;
        ledger.replied(entry, Reply::Real);
        Ok(answer)
    }

    /// Whether the site itself gave out `token`. No login is ever sent, so it gave it to anybody.
    fn was_handed_out(&self, token: &str, to: &Url) -> bool {
        let site = |url: &Url| domain(url.host_str().unwrap_or_default()).to_owned();
        let is_issuer = |url: &Url| url.scheme() == to.scheme() && site(url) == site(to);
        token.len() <= LONGEST_PLACEHOLDER
            || (lock(&self.memory.replies).values())
                .any(|kept| is_issuer(&kept.url) && kept.token() == Some(token))
    }

    fn find_or_start(&self, request: Outgoing, entry: Entry) -> Result<Arc<Kept>, Failure> {
        if entry.carries_decoy {
            return Err("the request carries a decoy".into());
        }
        let mut run = lock(&self.run);
        if run.ended {
            return Err(RUN_ENDED.into());
        }
        let mut replies = lock(&self.memory.replies);
        let key = request.key();
        let as_get = || replies.get(&key.of_get()?);
        let kept = match replies.get(&key).or_else(as_get).cloned() {
            Some(kept) => kept,
            None if self.real.replay_only => {
                return Err("this run may only repeat the requests of an earlier one".into());
            }
            None if run.body_bytes + request.body.len() > BODY_BYTES => {
                return Err(format!("git's requests exceed {} MiB", BODY_BYTES >> 20).into());
            }
            None => {
                run.body_bytes += request.body.len();
                let kept = Arc::new(Kept::new(request.url.clone(), request.method.clone()));
                replies.insert(key, kept.clone());
                run.started.push(kept.clone());
                let (real, memory) = (self.real.clone(), self.memory.clone());
                let (budget, into) = (self.budget.clone(), kept.clone());
                spawn_blocking(move || memory.upstream.fetch(&request, &into, &real, &budget));
                kept
            }
        };
        if !run.asked.iter().any(|(other, _)| Arc::ptr_eq(other, &kept)) {
            run.asked.push((kept.clone(), entry));
        }
        Ok(kept)
    }

    /// Ends the transfers that are still under way, and records every reply that was asked for.
    pub fn finish(&self, ledger: &Ledger) {
        let mut run = lock(&self.run);
        run.ended = true;
        for kept in &run.started {
            kept.end(Err(RUN_ENDED.into()), &self.real);
        }
        let room = ScriptRoom::default();
        for (kept, entry) in &run.asked {
            if let Some(Err(cause)) = &kept.state().end {
                failed(ledger, *entry, &kept.url, cause);
            }
            if let Err(error) = record(ledger, *entry, kept, &room) {
                ledger.lost(error);
            }
        }
    }
}

fn failed(ledger: &Ledger, entry: Entry, url: &Url, cause: &str) {
    let host = url.host_str().unwrap_or_default();
    let message = format!("a download from {host} failed: {cause}");
    ledger.gap_at(entry, GapKind::DownloadFailed, &message);
}

/// What came before a break counts too, since a shell runs as much as it gets.
fn record(ledger: &Ledger, entry: Entry, kept: &Kept, room: &ScriptRoom) -> std::io::Result<()> {
    let Some(head) = kept.head().filter(|_| kept.method != Method::HEAD) else {
        return Ok(());
    };
    let (bytes, sha256) = kept.size_and_hash();
    let start = kept.start(bytes.min(SCRIPT_BYTES))?;
    let is_git = git_service(&kept.url).is_some() && upload_pack::begins_with_packet(&start);
    let is_script = !is_git && scripts::is_script(&kept.url, &start, head.status.is_success());
    let has_room = is_script && room.take(bytes);
    if is_script && !has_room {
        let message = scripts::left_out(kept.url.host_str().unwrap_or_default());
        ledger.gap_at(entry, GapKind::Unreadable, &message);
    }
    if head.status.is_success() || is_script {
        ledger.downloaded(Download {
            url: kept.url.as_str().into(),
            sha256,
            bytes,
            script: has_room.then(|| Untrusted::from_bytes(&start)),
        });
    }
    Ok(())
}
