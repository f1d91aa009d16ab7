//! The HTTP client: the system's roots, the proxy variables, and no redirects.

use std::net::IpAddr;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig, TlsProvider};
use ureq::{Agent, Proxy};
use url::Url;

use crate::review::fault::Fault;
use crate::review::model::variable;

pub fn agent(url: &Url, timeout: Duration) -> Result<Agent, Fault> {
    let proxy = proxy_for(url, variable)
        .map(|proxy| Proxy::new(&proxy))
        .transpose()
        .map_err(|_| Fault::Unreachable("the proxy variable is not a valid address".to_owned()))?;
    let config = Agent::config_builder()
        .tls_config(tls())
        .proxy(proxy)
        // A redirect would take the script, and a key in a header of its own, to another host.
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(timeout))
        .user_agent(concat!("lgtmit/", env!("CARGO_PKG_VERSION")));
    Ok(config.build().new_agent())
}

fn tls() -> TlsConfig {
    let config = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    #[cfg(target_os = "linux")]
    #[allow(deprecated, reason = "ring lacks only post-quantum key exchange")]
    let config = config
        .provider(TlsProvider::Rustls)
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    #[cfg(not(target_os = "linux"))]
    let config = config.provider(TlsProvider::NativeTls);
    config.build()
}

/// ureq's own choice ignores the scheme, and would send a local model's prompt to the proxy.
fn proxy_for(url: &Url, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let either_case = |name: &str| variable(name).or_else(|| variable(&name.to_uppercase()));
    let host = url.host_str()?.trim_matches(['[', ']']);
    let local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let with_port = format!("{host}:{}", url.port_or_known_default()?);
    let exempt = either_case("no_proxy").unwrap_or_default().to_lowercase();
    let exempt = exempt.split(',').map(str::trim).any(|entry| {
        let name = entry.trim_start_matches(['*', '.']);
        let below = format!(".{name}");
        entry == "*"
            || [host, &with_port]
                .iter()
                .any(|h| *h == name || h.ends_with(&below))
    });
    if local || exempt {
        return None;
    }
    either_case(&format!("{}_proxy", url.scheme())).or_else(|| either_case("all_proxy"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_proxy_goes_by_scheme_and_spares_local_and_exempt_hosts() {
        let variables = |name: &str| match name {
            "HTTPS_PROXY" => Some("secure".to_owned()),
            "all_proxy" => Some("any".to_owned()),
            "NO_PROXY" => Some("corp.example, .lab.example,gpu.example:8000".to_owned()),
            _ => None,
        };
        for (url, expected) in [
            ("https://api.example", Some("secure")),
            ("http://api.example", Some("any")),
            ("https://notcorp.example", Some("secure")),
            ("https://llm.corp.example", None),
            ("https://lab.example", None),
            ("http://gpu.example:8000", None),
            ("http://localhost:11434", None),
            ("http://[::1]:8080", None),
        ] {
            let proxy = proxy_for(&url.parse().unwrap(), variables);
            assert_eq!(proxy.as_deref(), expected, "{url}");
        }
    }
}
