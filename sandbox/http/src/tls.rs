//! Whom to trust: rustls on Linux, and the system's own library elsewhere.

use std::sync::LazyLock;
use std::{fs, io};

use ureq::Error;
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig, parse_pem};
#[cfg(not(target_os = "linux"))]
pub use ureq::unversioned::transport::NativeTlsConnector as Connector;
#[cfg(target_os = "linux")]
pub use ureq::unversioned::transport::RustlsConnector as Connector;

pub fn config() -> io::Result<TlsConfig> {
    static CONFIG: LazyLock<Result<TlsConfig, String>> = LazyLock::new(|| bundle().map(trusting));
    CONFIG.clone().map_err(io::Error::other)
}

pub fn advise(error: Error) -> Error {
    match error.to_string() {
        said if said.contains("peer certificate") => io::Error::other(format!(
            "{}; CURL_CA_BUNDLE can name your own authority",
            said.trim_start_matches("io: ")
        ))
        .into(),
        _ => error,
    }
}

fn bundle() -> Result<Vec<Certificate<'static>>, String> {
    let Some(path) = crate::variable("CURL_CA_BUNDLE") else {
        return Ok(Vec::new());
    };
    let pem = fs::read(path).map_err(|error| format!("CURL_CA_BUNDLE cannot be read: {error}"))?;
    let roots = parse_pem(&pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(root)) => Some(root),
        _ => None,
    });
    Some(Vec::from_iter(roots))
        .filter(|roots| !roots.is_empty())
        .ok_or_else(|| "CURL_CA_BUNDLE holds no PEM certificate".to_owned())
}

/// The bundle joins the system's roots, as it does for a curl that has a folder of them.
#[cfg(target_os = "linux")]
fn trusting(mut roots: Vec<Certificate<'static>>) -> TlsConfig {
    let system = rustls_native_certs::load_native_certs().certs;
    roots.extend(
        system
            .iter()
            .map(|root| Certificate::from_der(root).to_owned()),
    );
    #[allow(deprecated, reason = "ring lacks only post-quantum key exchange")]
    let provider = rustls::crypto::ring::default_provider();
    let config = TlsConfig::builder().root_certs(RootCerts::from(roots));
    config
        .unversioned_rustls_crypto_provider(provider.into())
        .build()
}

#[cfg(not(target_os = "linux"))]
fn trusting(roots: Vec<Certificate<'static>>) -> TlsConfig {
    let roots = match roots.is_empty() {
        true => RootCerts::PlatformVerifier,
        false => RootCerts::from(roots),
    };
    let config = TlsConfig::builder().provider(ureq::tls::TlsProvider::NativeTls);
    config.root_certs(roots).build()
}
