//! Hosts, and the services that tokens belong to.

use super::{UNKNOWN, among};

/// Variables that hold a well-known service's token, and that service's domains.
const TOKENS: &[(&str, &str)] = &[
    (
        "GITHUB_TOKEN GH_TOKEN GITHUB_PAT",
        "github.com githubusercontent.com ghcr.io",
    ),
    ("GITLAB_TOKEN CI_JOB_TOKEN", "gitlab.com"),
    (
        "AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_ACCESS_KEY_ID",
        "sts.amazonaws.com",
    ),
    ("AZURE_CLIENT_SECRET", "microsoftonline.com azure.com"),
    ("ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN", "anthropic.com"),
    ("OPENAI_API_KEY", "openai.com"),
    ("GEMINI_API_KEY GOOGLE_API_KEY", "googleapis.com"),
    ("HF_TOKEN", "huggingface.co"),
    // These publish packages, which no installer has to do.
    ("NPM_TOKEN NODE_AUTH_TOKEN CARGO_REGISTRY_TOKEN", ""),
    ("PYPI_TOKEN TWINE_PASSWORD DOCKER_PASSWORD DOCKER_TOKEN", ""),
    ("SLACK_TOKEN SLACK_BOT_TOKEN", "slack.com"),
    ("STRIPE_SECRET_KEY STRIPE_API_KEY", "stripe.com"),
    ("CLOUDFLARE_API_TOKEN", "cloudflare.com"),
];

pub fn is_token(variable: &str) -> bool {
    TOKENS.iter().any(|(names, _)| among(variable, names))
}

/// The domains of the service that the token in `variable` belongs to.
pub fn token_domains(variable: &str) -> impl Iterator<Item = &'static str> {
    TOKENS
        .iter()
        .filter(move |(names, _)| among(variable, names))
        .flat_map(|(_, domains)| domains.split_whitespace())
}

/// Whether the token in `variable` belongs to `host`.
pub fn token_belongs_to(variable: &str, host: &str) -> bool {
    token_domains(variable).any(|domain| is_in_domain(host, domain))
}

pub fn is_in_domain(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// The host of a URL or of `user@host:path`. Parts of either may be [`UNKNOWN`], which is why
/// this is not a URL parser's job.
pub fn host(address: &str) -> &str {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    let host = authority.rsplit('@').next().unwrap_or(authority);
    match host.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next().unwrap_or(host),
        None => host.split(':').next().unwrap_or(host),
    }
}

pub fn is_loopback(host: &str) -> bool {
    is_in_domain(host, "localhost")
        || host
            .parse::<std::net::IpAddr>()
            .is_ok_and(|address| address.to_canonical().is_loopback())
}

/// Whether `address` is known to name another machine.
pub fn is_remote(address: &str) -> bool {
    let host = host(address);
    !host.is_empty() && !host.ends_with(UNKNOWN) && !is_loopback(host) && host != "0.0.0.0"
}
