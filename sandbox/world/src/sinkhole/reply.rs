//! Chooses between a real reply and a stand-in.

use http_body_util::Either;
use hyper::http::request::Parts;
use hyper::{Response, StatusCode, header};
use url::Url;

use super::content::Content;
use super::follow::{Fetched, Follower};
use super::ledger::Entry;
use super::real::{Flow, is_fetch};
use super::{Failure, Shared, address, lock, scripts};
use crate::trace::{GapKind, Reply};

pub type Answer = Response<Either<Content, Flow>>;

/// Whether the request may leave the machine.
pub fn is_passed_on(shared: &Shared, head: &Parts, url: &Url, body: &[u8]) -> bool {
    shared.relay.is_some() && is_fetch(head, url, body)
        || shared.follower.is_some() && Follower::follows(head, url)
}

/// An error hangs up on the client.
pub async fn reply(
    shared: &Shared,
    entry: Entry,
    head: &Parts,
    url: &str,
    body: &[u8],
) -> Result<Answer, Failure> {
    let Some(url) = Url::parse(url).ok().filter(Url::has_host) else {
        return Ok(empty(StatusCode::BAD_REQUEST).map(Either::Left));
    };
    let ledger = &shared.ledger;
    ledger.mark_redirected(entry, &spelled_one_way(&url));
    let answer = match &shared.relay {
        Some(relay) => relay.reply(ledger, entry, head, &url, body).await?,
        None => (imitate(shared, entry, head, &url, body).await).map(Either::Left),
    };
    let location = answer.headers().get(header::LOCATION);
    let location = location.filter(|_| answer.status().is_redirection());
    if let Some(next) =
        location.and_then(|next| url.join(str::from_utf8(next.as_bytes()).ok()?).ok())
    {
        ledger.redirected(entry, spelled_one_way(&next));
    }
    Ok(answer)
}

/// Clients differ in the case of the escapes that they add.
fn spelled_one_way(url: &Url) -> String {
    let mut text = address::without_login(url);
    let escapes = Vec::from_iter(text.match_indices('%').map(|it| it.0));
    for at in escapes {
        if let Some(escape) = text.get_mut(at..at + 3) {
            escape.make_ascii_uppercase();
        }
    }
    text
}

async fn imitate(
    shared: &Shared,
    entry: Entry,
    head: &Parts,
    url: &Url,
    body: &[u8],
) -> Response<Content> {
    if let Some(follower) = shared
        .follower
        .as_ref()
        .filter(|_| Follower::follows(head, url))
        && let Some(response) = follow(shared, follower, entry, head, url).await
    {
        shared.ledger.replied(entry, Reply::Real);
        return response;
    }
    // A backlog of requests must not hold up the report with replies that nobody will read.
    if shared.ending.has_begun() {
        return empty(StatusCode::SERVICE_UNAVAILABLE);
    }
    shared.ledger.replied(entry, Reply::StandIn);
    lock(&shared.stand_ins)
        .reply(head, url, body)
        .map(Content::from)
}

pub fn empty(status: StatusCode) -> Response<Content> {
    let mut response = Response::new(Vec::new().into());
    *response.status_mut() = status;
    response
}

async fn follow(
    shared: &Shared,
    follower: &Follower,
    entry: Entry,
    head: &Parts,
    url: &Url,
) -> Option<Response<Content>> {
    let fetched = if entry.carries_decoy {
        Err("the request carries a decoy".into())
    } else {
        tokio::select! {
            biased;
            () = shared.ending.begun() => Err("the run ended first".into()),
            fetched = follower.fetch(head, url) => fetched,
        }
    };
    let host = url.host_str().unwrap_or_default();
    let gap = |kind, message: String| shared.ledger.gap_at(entry, kind, &message);
    match fetched {
        Ok(Fetched {
            response,
            download,
            script_left_out,
        }) => {
            if let Some(download) = download {
                shared.ledger.downloaded(download);
                gap(
                    GapKind::FetchedAgain,
                    format!("the real run will fetch from {host} again, and may get other bytes"),
                );
            }
            if script_left_out {
                gap(GapKind::Unreadable, scripts::left_out(host));
            }
            Some(response)
        }
        Err(cause) => {
            gap(
                GapKind::DownloadFailed,
                format!(
                    "a download from {host} was not made, and a stand-in took its place: {cause}"
                ),
            );
            None
        }
    }
}
