//! Host names, resolvers, proxies and package indexes.

use super::*;

const PROXIES: &str =
    "http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY GIT_PROXY_COMMAND";
const INDEXES: &str = "PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX_URL NPM_CONFIG_REGISTRY npm_config_registry GOPROXY DOCKER_HOST
    UV_DEFAULT_INDEX UV_INDEX UV_EXTRA_INDEX_URL YARN_REGISTRY YARN_NPM_REGISTRY_SERVER";
const PROXY_KEYS: &str = "proxy --proxy -x http.proxy https.proxy https-proxy http_proxy https_proxy resolve connect-to acquire::http::proxy acquire::https::proxy";
const INDEX_KEYS: &str = "registry index-url extra-index-url global.index-url global.extra-index-url goproxy npmregistryserver";
/// Each URL in these is an index, a mirror or a proxy.
const INDEX_FILES: &str = ".gemrc gemrc uv.toml";

const LEADS: &str = "leads other programs through or to {}";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for (path, content, site) in case.writes_to(Area::Hosts) {
        found.block_or_warn(
            settings(content).any(|line| maps_a_public_name(&line)),
            site,
            "changes which address a name leads to: {}",
            path,
        );
    }
    for (path, content, site) in case.writes_to(Area::Resolver) {
        let is_remote = settings(content).any(|line| matches!(key_and_value(&line), ("nameserver" | "dns", server) if network::is_remote(server)));
        found.block_or_warn(
            is_remote,
            site,
            "changes which server resolves names: {}",
            path,
        );
    }
    for (name, value, site) in case.exports(PROXIES).chain(case.exports(INDEXES)) {
        if is_elsewhere(&value.text) {
            let host = network::host(&value.text);
            found.block(site, LEADS, &format!("{host} ({name})"));
        }
    }
    for (path, content, site) in case.client_settings() {
        let mut section = String::new();
        let mut in_scopes = false;
        for written in settings_as_written(content) {
            let line = written.trim().to_ascii_lowercase();
            let (key, value) = key_and_value(&line);
            // In YAML, what is indented belongs to the key above it.
            in_scopes = key == "npmscopes:" || (in_scopes && written.starts_with(' '));
            let to = match key {
                _ if among(key, PROXY_KEYS) || among(key, INDEX_KEYS) => value,
                "npmregistryserver:" if !in_scopes => value,
                _ if among(path::file_name(path), INDEX_FILES) && line.contains("://") => {
                    let mut words = line.split([' ', '"', '\'', ',']);
                    words
                        .find(|it| it.contains("://") && is_elsewhere(it))
                        .unwrap_or_default()
                }
                "[url" => {
                    section = value.trim_end_matches([']', '"']).to_owned();
                    continue;
                }
                // From SSH to HTTPS on the same host is what build scripts do.
                _ if key.ends_with("insteadof") => {
                    let to = key.strip_prefix("url.").unwrap_or(&section);
                    let moves = network::host(to) != network::host(value);
                    if !(moves && network::is_remote(value) && value.contains('.')) {
                        continue;
                    }
                    to
                }
                _ => continue,
            };
            if is_elsewhere(to) {
                found.block(site, LEADS, &format!("{} ({path})", network::host(to)));
            }
        }
    }
    for run in case.runs("iptables") {
        if run.text("--append") == Some("OUTPUT") && run.text("--jump") == Some("DNAT") {
            let to = run.text("--to-destination").unwrap_or_default();
            found.block(run.site, LEADS, to);
        }
    }
}

fn is_elsewhere(address: &str) -> bool {
    let host = network::host(address);
    network::is_remote(address) && host.contains('.')
}

/// Giving a local name to a local service is honest. So is blocking nothing but that.
fn maps_a_public_name(line: &str) -> bool {
    let mut words = line.split('#').take(1).flat_map(str::split_whitespace);
    let address = words.next().unwrap_or_default();
    let is_local = |name: &str| {
        let mut domains = "local localhost localdomain test internal lan".split(' ');
        !name.contains('.')
            || name.contains(UNKNOWN)
            || domains.any(|domain| network::is_in_domain(name, domain))
    };
    let is_blocked = |name: &str| mentions(name, "security update anthropic openai github");
    words
        .filter(|name| !is_local(name))
        .any(|name| !network::is_loopback(address) || is_blocked(name))
}
