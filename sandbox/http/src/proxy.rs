//! Which proxy a request goes through.

use std::net::IpAddr;

use url::Url;

/// ureq's own choice ignores the scheme, and would send a local model's prompt to the proxy.
pub fn choose(url: &Url, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let either_case = |name: &str| variable(name).or_else(|| variable(&name.to_uppercase()));
    let host = url.host_str()?.trim_matches(['[', ']']);
    let local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let with_port = format!("{host}:{}", url.port_or_known_default()?);
    let exempt = either_case("no_proxy").unwrap_or_default().to_lowercase();
    let exempt = exempt.split(',').map(str::trim).any(|entry| {
        let name = entry.trim_start_matches(['*', '.']);
        let below = format!(".{name}");
        entry == "*"
            || is_within(host, entry) == Some(true)
            || [host, &with_port]
                .iter()
                .any(|h| *h == name || h.ends_with(&below))
    });
    if local || exempt {
        return None;
    }
    either_case(&format!("{}_proxy", url.scheme())).or_else(|| either_case("all_proxy"))
}

/// For an address and a range such as `10.0.0.0/8`.
fn is_within(host: &str, range: &str) -> Option<bool> {
    let (network, bits) = range.split_once('/')?;
    let shared = match (host.parse().ok()?, network.parse().ok()?) {
        (IpAddr::V4(a), IpAddr::V4(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
        (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
        _ => return None,
    };
    Some(shared >= bits.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_proxy_goes_by_scheme_and_spares_local_and_exempt_hosts() {
        let variables = |name: &str| match name {
            "HTTPS_PROXY" => Some("secure".to_owned()),
            "all_proxy" => Some("any".to_owned()),
            "NO_PROXY" => Some("corp.example, .lab.example,gpu.example:8000,10.0.0.0/8".to_owned()),
            _ => None,
        };
        for (url, expected) in [
            ("https://api.example", Some("secure")),
            ("http://api.example", Some("any")),
            ("https://notcorp.example", Some("secure")),
            ("https://llm.corp.example", None),
            ("https://lab.example", None),
            ("http://gpu.example:8000", None),
            ("http://10.1.2.3", None),
            ("http://11.1.2.3", Some("any")),
            ("http://localhost:11434", None),
            ("http://[::1]:8080", None),
        ] {
            let proxy = choose(&url.parse().unwrap(), variables);
            assert_eq!(proxy.as_deref(), expected, "{url}");
        }
    }
}
