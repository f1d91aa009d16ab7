//! Makes one request, to an address that was checked.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use http_body_util::Empty;
use hyper::body::Incoming;
use hyper::header::{HOST, PROXY_AUTHORIZATION};
use hyper::{HeaderMap, Method, Request, Response, Uri};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use rustls::{ClientConfig, RootCertStore};
use tokio::net::{TcpStream, lookup_host};
use tokio_rustls::TlsConnector;
use url::{Host, Position, Url};

use super::address::{is_allowed, is_public};
use crate::sinkhole::Failure;
use crate::sinkhole::authority::cryptography;
use crate::sinkhole::tap::Socket;

pub struct Client {
    allowed_hosts: Vec<String>,
    proxies: Matcher,
    tls: OnceLock<Arc<ClientConfig>>,
}

impl Client {
    pub fn new(allowed_hosts: Vec<String>) -> Self {
        Self {
            allowed_hosts,
            proxies: Matcher::from_env(),
            tls: OnceLock::new(),
        }
    }

    /// Follows no redirect. The script's own client does, and so each step is checked.
    pub async fn send(
        &self,
        method: &Method,
        url: &Url,
        headers: HeaderMap,
    ) -> Result<Response<Incoming>, Failure> {
        let host = url.host_str().ok_or("its URL names no host")?;
        let port = url.port_or_known_default().ok_or("its URL names no port")?;
        let authority = &url[Position::BeforeHost..Position::AfterPort];
        let path = &url[Position::BeforePath..Position::AfterQuery];
        let whole: Uri = format!("{}://{authority}{path}", url.scheme()).parse()?;
        let secure = url.scheme() == "https";

        let mut request = Request::builder()
            .method(method)
            .uri(path)
            .header(HOST, authority)
            .body(Empty::new())?;
        request.headers_mut().extend(headers);

        let allowed = is_allowed(host, &self.allowed_hosts);
        let mut socket: Box<dyn Socket> = match self.proxies.intercept(&whole) {
            None => Box::new(TcpStream::connect(&resolve(host, port, allowed).await?[..]).await?),
            Some(proxy) => {
                // A proxy that resolves a name itself may find another address than we did,
                // so it is given a name only if the user vouched for that.
                let destination = match allowed {
                    true => format!("{host}:{port}"),
                    false => resolve(host, port, false).await?[0].to_string(),
                };
                if secure || !allowed && matches!(url.host(), Some(Host::Domain(_))) {
                    self.tunnel(&proxy, &destination).await?
                } else {
                    *request.uri_mut() = whole;
                    self.connect_proxy(&proxy, &mut request).await?
                }
            }
        };
        if secure {
            socket = self.encrypt(socket, host).await?;
        }
        exchange(socket, request).await
    }

    /// Opens a connection to the proxy, and signs `request` for it.
    async fn connect_proxy(
        &self,
        proxy: &Intercept,
        request: &mut Request<Empty<Bytes>>,
    ) -> Result<Box<dyn Socket>, Failure> {
        let secure = match proxy.uri().scheme_str() {
            Some("http") => false,
            Some("https") => true,
            _ => return Err("only HTTP and HTTPS proxies are supported".into()),
        };
        if let Some(login) = proxy.basic_auth() {
            request
                .headers_mut()
                .insert(PROXY_AUTHORIZATION, login.clone());
        }
        let host = proxy.uri().host().unwrap_or_default();
        let port = proxy
            .uri()
            .port_u16()
            .unwrap_or(if secure { 443 } else { 80 });
        let socket = TcpStream::connect(format!("{host}:{port}")).await;
        let socket =
            Box::new(socket.map_err(|error| format!("the proxy is out of reach: {error}"))?);
        if secure {
            self.encrypt(socket, host).await
        } else {
            Ok(socket)
        }
    }

    async fn tunnel(
        &self,
        proxy: &Intercept,
        destination: &str,
    ) -> Result<Box<dyn Socket>, Failure> {
        let mut request = Request::connect(destination)
            .header(HOST, destination)
            .body(Empty::new())?;
        let socket = self.connect_proxy(proxy, &mut request).await?;
        let response = exchange(socket, request).await?;
        if !response.status().is_success() {
            return Err(format!("the proxy answered {}", response.status()).into());
        }
        Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await?)))
    }

    async fn encrypt(
        &self,
        socket: Box<dyn Socket>,
        host: &str,
    ) -> Result<Box<dyn Socket>, Failure> {
        let builder = ClientConfig::builder_with_provider(cryptography())
            .with_safe_default_protocol_versions()?;
        let config = self.tls.get_or_init(|| {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
            Arc::new(builder.with_root_certificates(roots).with_no_client_auth())
        });
        let name = host.trim_matches(['[', ']']).to_owned().try_into()?;
        Ok(Box::new(
            TlsConnector::from(config.clone())
                .connect(name, socket)
                .await?,
        ))
    }
}

/// At least one address. Unless the host is `allowed`, all of them are public.
async fn resolve(host: &str, port: u16, allowed: bool) -> Result<Vec<SocketAddr>, Failure> {
    let found = lookup_host(format!("{host}:{port}")).await;
    let addresses: Vec<SocketAddr> = found.into_iter().flatten().collect();
    if addresses.is_empty() {
        return Err("its name does not resolve on this machine".into());
    }
    if !allowed && !addresses.iter().all(|address| is_public(address.ip())) {
        return Err(
            "its address is loopback, private or link-local, and --allow-host does not name it"
                .into(),
        );
    }
    Ok(addresses)
}

async fn exchange(
    socket: Box<dyn Socket>,
    request: Request<Empty<Bytes>>,
) -> Result<Response<Incoming>, Failure> {
    let handshake = hyper::client::conn::http1::Builder::new()
        .title_case_headers(true)
        .handshake(TokioIo::new(socket));
    let (mut sender, connection) = handshake.await?;
    tokio::spawn(connection.with_upgrades());
    Ok(sender.send_request(request).await?)
}
