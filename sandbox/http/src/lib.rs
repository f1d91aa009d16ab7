//! lgtmit's one HTTP client: ureq, with the proxy and certificate variables that curl obeys.

#![forbid(unsafe_code)]

mod proxy;
mod reading;
mod route;
mod tls;

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{Connector, DefaultConnector};
use ureq::{Agent, AsSendBody, Proxy, ProxyProtocol};
use url::{Position, Url};

pub use ureq::http::{HeaderMap, HeaderName, HeaderValue, Request, Response};
pub use ureq::{Body, Error};

use reading::Careful;
use route::{Forwarded, Pinned};

/// Package managers fetch many files at once.
const IDLE_CONNECTIONS: usize = 8;

/// Makes one request, as [`Client::send`] does, on a connection of its own.
pub fn send(
    request: Request<impl AsSendBody>,
    checked: &[SocketAddr],
    timeout: Duration,
) -> Result<Response<Body>, Error> {
    let url = Url::parse(&request.uri().to_string()).map_err(io::Error::other)?;
    Client::new(&url, checked)?.send(request, timeout, None)
}

/// The way to one scheme, host and port. It keeps its connections open between requests.
pub struct Client {
    agent: Agent,
    /// The proxy that is handed each request whole.
    forwarder: Option<Proxy>,
}

impl Client {
    /// Unless `checked` is empty, connections go to one of those addresses, behind a proxy too,
    /// and nobody looks the host's name up again.
    pub fn new(url: &Url, checked: &[SocketAddr]) -> Result<Self, Error> {
        let proxy = proxy::choose(url, variable)
            .map(|proxy| Proxy::new(&proxy))
            .transpose()
            .map_err(|_| io::Error::other("the proxy variable is not a valid address"))?;
        let protocol = proxy.as_ref().map(Proxy::protocol);
        let mut config = Agent::config_builder()
            .max_redirects(0)
            .http_status_as_error(false)
            .max_idle_connections_per_host(IDLE_CONNECTIONS)
            .user_agent("");
        if url.scheme() == "https" || protocol == Some(ProxyProtocol::Https) {
            config = config.tls_config(tls::config()?);
        }
        // Proxies often allow a tunnel to port 443 alone, so plain HTTP is handed over as it is.
        let forwarded = url.scheme() == "http"
            && matches!(protocol, Some(ProxyProtocol::Http | ProxyProtocol::Https))
            && (checked.is_empty() || url.domain().is_none());
        let forwarder = proxy.clone().filter(|_| forwarded);
        let agent = if forwarded {
            let origin = Forwarded(url.origin().ascii_serialization());
            // `Forwarded` readdresses only the first request of a connection.
            let config = config.proxy(None).max_idle_connections(0).build();
            let connector = DefaultConnector::new().chain(origin).chain(Careful);
            Agent::with_parts(config, connector, DefaultResolver::default())
        } else if checked.is_empty() {
            let connector = DefaultConnector::new().chain(Careful);
            Agent::with_parts(
                config.proxy(proxy).build(),
                connector,
                DefaultResolver::default(),
            )
        } else {
            let pinned = Pinned(checked.to_vec());
            let connector = pinned
                .clone()
                .chain(tls::Connector::default())
                .chain(Careful);
            Agent::with_parts(config.proxy(proxy).build(), connector, pinned)
        };
        Ok(Self { agent, forwarder })
    }

    /// Returns a reply of any status with its body still to be read. `timeout` covers the body
    /// too, and `silence` is the longest wait for the server's next word. No redirect is followed:
    /// where a request may go is for the caller to decide.
    pub fn send(
        &self,
        mut request: Request<impl AsSendBody>,
        timeout: Duration,
        silence: Option<Duration>,
    ) -> Result<Response<Body>, Error> {
        if let Some(proxy) = &self.forwarder {
            readdress(&mut request, proxy)?;
        }
        let request = (self.agent.configure_request(request))
            .timeout_global(Some(timeout))
            .timeout_connect(silence)
            .timeout_per_read(silence);
        self.agent.run(request.build()).map_err(tls::advise)
    }
}

/// Turns a request into one that asks `proxy` for its URL.
fn readdress<B>(request: &mut Request<B>, proxy: &Proxy) -> Result<(), Error> {
    let url = Url::parse(&request.uri().to_string()).map_err(io::Error::other)?;
    let host = &url[Position::BeforeHost..Position::AfterPort];
    let headers = request.headers_mut();
    headers.insert("host", host.parse().map_err(io::Error::other)?);
    if let Some(user) = proxy.username() {
        let login = format!("{user}:{}", proxy.password().unwrap_or_default());
        let login = format!("Basic {}", BASE64_STANDARD.encode(login));
        headers.insert(
            "proxy-authorization",
            login.parse().map_err(io::Error::other)?,
        );
    }
    let login = &url[Position::BeforeUsername..Position::BeforeHost];
    let path = &url[Position::BeforePath..Position::AfterQuery];
    let scheme = proxy.protocol().to_string().to_lowercase();
    let at_proxy = format!("{scheme}://{login}{}:{}{path}", proxy.host(), proxy.port());
    *request.uri_mut() = at_proxy.parse().map_err(io::Error::other)?;
    Ok(())
}

/// A variable that is set and not blank.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?.trim().to_owned();
    (!value.is_empty()).then_some(value)
}
