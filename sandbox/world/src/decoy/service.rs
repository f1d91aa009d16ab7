//! Whose host a connection went to.

use std::net::IpAddr;

use url::Url;

use crate::trace::{Connection, Protocol};

/// Whether this is an HTTPS GET or HEAD to one of `domains`. The address that was dialled, the
/// URL and the Host header can each name another host, so all must be the service's.
pub fn is_plain_fetch(connection: &Connection, domains: &[String]) -> bool {
    let is_own = |host: &str| domains.iter().any(|domain| is_within(host, domain));
    let url_is_own =
        |url: &str| Url::parse(url).is_ok_and(|url| url.host_str().is_some_and(is_own));
    let mut host_headers = connection
        .headers
        .iter()
        .filter(|(name, _)| name.raw().eq_ignore_ascii_case("host"));
    connection.protocol == Protocol::Https
        && matches!(
            connection.method.as_ref().map(|method| method.raw()),
            Some("GET" | "HEAD")
        )
        && is_own(connection.host.raw())
        && connection.url.iter().all(|url| url_is_own(url.raw()))
        && host_headers.all(|(_, host)| url_is_own(&format!("https://{}", host.raw())))
}

fn is_within(host: &str, domain: &str) -> bool {
    host.trim_end_matches('.')
        .to_ascii_lowercase()
        .strip_suffix(&domain.to_ascii_lowercase())
        .is_some_and(|above| above.is_empty() || above.ends_with('.'))
}

/// The part of a name that its owner registered, near enough: two labels, or three under the
/// likes of `co.uk`.
pub fn domain(host: &str) -> &str {
    if host.parse::<IpAddr>().is_ok() {
        return host;
    }
    let host = host.trim_end_matches('.');
    let mut lengths = host.rsplit('.').map(str::len);
    let under_country = matches!((lengths.next(), lengths.next()), (Some(2), Some(2..=3)));
    let dot = host.rmatch_indices('.').nth(1 + usize::from(under_country));
    dot.map_or(host, |(at, _)| &host[at + 1..])
}
