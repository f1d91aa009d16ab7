//! What of a request leaves the machine, and when two requests are the same.

use hyper::header::{self, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Method};
use sha2::{Digest, Sha256};
use url::Url;

use super::upload_pack;
use crate::sinkhole::{Failure, address};
use crate::stand_in::git_service;

const GIT_PROTOCOL: HeaderName = HeaderName::from_static("git-protocol");
const UPLOAD_PACK: &str = "application/x-git-upload-pack-request";

/// Container registries are asked for half a dozen types at once.
const LONGEST_ACCEPT: usize = 1024;
const LONGEST_USER_AGENT: usize = 256;

pub struct Outgoing {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// All of an [`Outgoing`] but its `User-Agent`, so that changing clients gets no second answer.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    method: Method,
    url: Url,
    headers: [Option<HeaderValue>; 3],
    body: [u8; 32],
}

/// Whether a request only asks for something.
pub fn is_fetch(head: &Parts, url: &Url, body: &[u8]) -> bool {
    match head.method {
        Method::GET | Method::HEAD => body.is_empty(),
        Method::POST => url.path().ends_with("/git-upload-pack"),
        _ => false,
    }
}

pub fn bearer(head: &Parts) -> Option<&str> {
    let value = head.headers.get(header::AUTHORIZATION)?.to_str().ok()?;
    let (scheme, token) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token)
}

impl Outgoing {
    /// For a request that [`is_fetch`]. `token` is one that may pass.
    pub fn new(head: &Parts, url: &Url, body: &[u8], token: Option<&str>) -> Result<Self, Failure> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err("its scheme is neither http nor https".into());
        }
        let mut headers = HeaderMap::new();
        headers.insert(header::ACCEPT, accept(&head.headers)?);
        headers.extend(user_agent(&head.headers).map(|agent| (header::USER_AGENT, agent)));
        if let Some(token) = token {
            headers.insert(header::AUTHORIZATION, format!("Bearer {token}").try_into()?);
        }
        if let Some(version) = head.headers.get(GIT_PROTOCOL)
            && git_service(url).is_some()
            && matches!(version.as_bytes(), b"version=1" | b"version=2")
        {
            headers.insert(GIT_PROTOCOL, version.clone());
        }
        let body = if head.method == Method::POST {
            headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(UPLOAD_PACK));
            upload_pack::checked(body).ok_or("its body is not that of a git fetch")?
        } else {
            Vec::new()
        };
        Ok(Self {
            method: head.method.clone(),
            url: address::without_login(url).parse()?,
            headers,
            body,
        })
    }

    pub fn key(&self) -> Key {
        let telling = [header::ACCEPT, header::AUTHORIZATION, GIT_PROTOCOL];
        Key {
            method: self.method.clone(),
            url: self.url.clone(),
            headers: telling.map(|name| self.headers.get(name).cloned()),
            body: Sha256::digest(&self.body).into(),
        }
    }
}

impl Key {
    /// The GET whose reply also answers this HEAD.
    pub fn of_get(&self) -> Option<Self> {
        (self.method == Method::HEAD).then(|| Self {
            method: Method::GET,
            ..self.clone()
        })
    }
}

fn accept(headers: &HeaderMap) -> Result<HeaderValue, Failure> {
    let types = headers.get_all(header::ACCEPT).iter();
    let types = Vec::from_iter(types.map(HeaderValue::as_bytes)).join(&b", "[..]);
    match types.len() {
        0 => Ok(HeaderValue::from_static("*/*")),
        1..=LONGEST_ACCEPT => Ok(types.try_into()?),
        _ => Err(format!("its Accept header is over {LONGEST_ACCEPT} bytes").into()),
    }
}

/// pip's describes the whole machine. Its first word will do, and some servers need one.
fn user_agent(headers: &HeaderMap) -> Option<HeaderValue> {
    let whole = headers.get(header::USER_AGENT)?.to_str().ok()?;
    let mut forms = [whole, whole.split(' ').next()?].into_iter();
    let short = forms.find(|form| form.len() <= LONGEST_USER_AGENT)?;
    short.try_into().ok()
}
