//! lgtmit's one HTTP client: ureq, with the proxy and certificate variables that curl obeys.

#![forbid(unsafe_code)]

mod proxy;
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

pub use ureq::http::{Request, Response};
pub use ureq::{Body, Error};

use route::{Forwarded, Pinned};

/// Makes one request, and returns a reply of any status with its body still to be read.
/// `timeout` covers the body too. No redirect is followed: where a request may go is for the
/// caller to decide.
///
/// Unless `checked` is empty, the connection goes to one of those addresses, behind a proxy too,
/// and nobody looks the host's name up again.
pub fn send(
    mut request: Request<impl AsSendBody>,
    checked: &[SocketAddr],
    timeout: Duration,
) -> Result<Response<Body>, Error> {
    let url = Url::parse(&request.uri().to_string()).map_err(io::Error::other)?;
    let proxy = proxy::choose(&url, variable)
        .map(|proxy| Proxy::new(&proxy))
        .transpose()
        .map_err(|_| io::Error::other("the proxy variable is not a valid address"))?;
    let protocol = proxy.as_ref().map(Proxy::protocol);
    let mut config = Agent::config_builder()
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(timeout))
        .user_agent("");
    if url.scheme() == "https" || protocol == Some(ProxyProtocol::Https) {
        config = config.tls_config(tls::config()?);
    }
    // Proxies often allow a tunnel to port 443 alone, so plain HTTP is handed over as it is.
    let forwarded = url.scheme() == "http"
        && matches!(protocol, Some(ProxyProtocol::Http | ProxyProtocol::Https))
        && (checked.is_empty() || url.domain().is_none());
    let agent = match proxy {
        Some(proxy) if forwarded => {
            let connector = DefaultConnector::new().chain(readdress(&mut request, &url, &proxy)?);
            Agent::with_parts(
                config.proxy(None).build(),
                connector,
                DefaultResolver::default(),
            )
        }
        proxy if checked.is_empty() => config.proxy(proxy).build().new_agent(),
        proxy => {
            let pinned = Pinned(checked.to_vec());
            let connector = pinned.clone().chain(tls::Connector::default());
            Agent::with_parts(config.proxy(proxy).build(), connector, pinned)
        }
    };
    agent.run(request).map_err(tls::advise)
}

/// Turns a request for `url` into one that asks `proxy` for it.
fn readdress<B>(request: &mut Request<B>, url: &Url, proxy: &Proxy) -> Result<Forwarded, Error> {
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
    Ok(Forwarded(format!("http://{host}")))
}

/// A variable that is set and not blank.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?.trim().to_owned();
    (!value.is_empty()).then_some(value)
}
