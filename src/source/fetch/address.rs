//! Fetches a URL that is given by itself, as `curl -fsSL` would.

use std::ffi::OsString;
use std::io::Read;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use lgtmit_http::{Body, HeaderMap, HeaderName, HeaderValue, Request, Response};
use lgtmit_sandbox::Moment;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::credentials::Redactor;
use super::{SIZE_LIMIT, timed_out, too_large};
use crate::source::failure::Failure;

const MOST_REDIRECTS: usize = 20;
const WORTH_A_TRY: Duration = Duration::from_secs(1);

/// Many an install address gives its script to curl, and a web page to all others.
const USER_AGENT: &str = concat!("curl/8 (lgtmit ", env!("CARGO_PKG_VERSION"), ")");

const CHECK_IT: &str = "check the address";

pub fn is_url(word: &str) -> bool {
    let scheme = word.trim().split_once("://").unwrap_or_default().0;
    ["http", "https"].contains(&&*scheme.to_ascii_lowercase())
}

pub fn get(
    address: &str,
    headers: &[String],
    deadline: Duration,
    redirected: &dyn Fn(&str),
) -> Result<Vec<u8>, Failure> {
    let started = Moment::now();
    loop {
        // The client's clock runs on after Ctrl-Z. A fetch that it ends for that begins anew.
        let by_client = Instant::now();
        let fetched = attempt(address, headers, deadline, redirected);
        let has_time = started.elapsed() + WORTH_A_TRY < deadline;
        if fetched.is_ok() || by_client.elapsed() < deadline || !has_time {
            return fetched;
        }
    }
}

fn attempt(
    address: &str,
    headers: &[String],
    deadline: Duration,
    redirected: &dyn Fn(&str),
) -> Result<Vec<u8>, Failure> {
    let as_command = headers.iter().flat_map(|header| ["-H", header]);
    let as_command = ["curl"].into_iter().chain(as_command);
    let redactor = Redactor::new(&Vec::from_iter(as_command.map(OsString::from)));
    let failure = |cause: String, fix: &str| Failure::new(redactor.redact(&cause), fix);

    let first = Url::parse(address)
        .map_err(|error| failure(format!("the URL is not valid: {error}"), CHECK_IT))?;
    let own_headers = own_headers(&first, headers)?;
    let started = Instant::now();
    let mut url = first.clone();
    for _ in 0..=MOST_REDIRECTS {
        let broke = |error: &dyn std::fmt::Display| match started.elapsed() >= deadline {
            true => timed_out(deadline),
            false => failure(
                format!(
                    "cannot fetch {url} ({})",
                    error.to_string().trim_start_matches("io: ")
                ),
                "check the address and the network, and try again",
            ),
        };
        // Another scheme or port may be another's server.
        let headers = Some(&own_headers).filter(|_| url.origin() == first.origin());
        let left = deadline.saturating_sub(started.elapsed());
        let reply = send(&url, headers, left).map_err(|error| broke(&error))?;
        let status = reply.status();
        if status.is_success() {
            let mut bytes = Vec::new();
            let mut body = reply.into_body().into_reader().take(SIZE_LIMIT + 1);
            body.read_to_end(&mut bytes)
                .map_err(|error| broke(&error))?;
            return match bytes.len() as u64 <= SIZE_LIMIT {
                true => Ok(bytes),
                false => Err(too_large()),
            };
        }
        let location = reply.headers().get("location");
        let next = location
            .filter(|_| status.is_redirection())
            .and_then(|next| url.join(&String::from_utf8_lossy(next.as_bytes())).ok());
        let Some(next) = next else {
            let fix = match status.as_u16() {
                401 | 403 => "check the address, or give a login with --header",
                _ => CHECK_IT,
            };
            return Err(failure(format!("{url} answered {status}"), fix));
        };
        if next.scheme() != "https" && (next.scheme(), url.scheme()) != ("http", "http") {
            return Err(failure(
                format!("{url} redirects to {next} and so leaves {}", url.scheme()),
                "ask the script's publisher for an address that is https all the way",
            ));
        }
        redirected(&redactor.redact(next.as_str()));
        url = next;
    }
    let cause = format!("{first} redirects more than {MOST_REDIRECTS} times");
    Err(failure(cause, CHECK_IT))
}

/// The user's headers, and the login that their URL holds.
fn own_headers(url: &Url, lines: &[String]) -> Result<HeaderMap, Failure> {
    let parse = |line: &str| -> Option<(HeaderName, HeaderValue)> {
        let (name, value) = line.split_once(':')?;
        Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
    };
    let headers: Option<HeaderMap> = lines.iter().map(|line| parse(line)).collect();
    let mut headers = headers.ok_or_else(|| {
        Failure::new(
            "a --header is not a name, a colon and a value on one line",
            "write it as --header 'Authorization: Bearer TOKEN'",
        )
    })?;
    if !url.username().is_empty() || url.password().is_some() {
        let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let login = BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(&login)));
        let login = format!("Basic {login}")
            .parse()
            .expect("base64 fits a header");
        headers.entry("authorization").or_insert(login);
    }
    Ok(headers)
}

fn send(
    url: &Url,
    headers: Option<&HeaderMap>,
    timeout: Duration,
) -> Result<Response<Body>, lgtmit_http::Error> {
    let without_login = &url[Position::BeforeHost..Position::AfterQuery];
    let mut request = Request::get(format!("{}://{without_login}", url.scheme()))
        .header("user-agent", USER_AGENT)
        .body(())?;
    (request.headers_mut()).extend(headers.cloned().unwrap_or_default());
    lgtmit_http::send(request, &[], timeout)
}
