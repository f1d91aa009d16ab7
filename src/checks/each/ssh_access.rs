//! Keys that log in, a server that is opened up, and a client that is led elsewhere.

use std::collections::HashSet;

use super::*;

/// Settings of the server that open it when they are on.
const OPENING: &str = "permitrootlogin permitemptypasswords passwordauthentication permituserenvironment gatewayports permittunnel hostbasedauthentication";
/// Settings of the server that name other keys or commands.
const DELEGATING: &str = "authorizedkeysfile authorizedkeyscommand trustedusercakeys authorizedprincipalscommand forcecommand";
/// Settings of the server that let no password or stranger in while they are missing.
const SAFE_UNSET: &str = "permitrootlogin permitemptypasswords permituserenvironment gatewayports permittunnel hostbasedauthentication
    port x11forwarding usedns clientaliveinterval clientalivecountmax";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for (path, _, site) in case.writes_to(Area::AuthorizedKeys) {
        found.block(site, "changes who may log in: {}", path);
    }
    let writes = Vec::from_iter(case.writes_to(Area::SshServer));
    let (mut set_later, mut blocks) = (HashSet::new(), Vec::new());
    for &(path, content, _) in writes.iter().rev() {
        let known = settings(content).filter(|line| !line.contains(UNKNOWN));
        set_later.extend(known.map(|line| (path, key_and_value(&line).0.to_owned())));
        let is_set_again = |line: &str| {
            let key = key_and_value(line.trim_start_matches(['#', ' ']))
                .0
                .to_ascii_lowercase();
            among(&key, SAFE_UNSET) && set_later.contains(&(path, key))
        };
        let is_unknown = content.is_opaque() && content.removals().next().is_none();
        blocks.push(
            is_unknown
                || settings(content).any(|line| opens(&line))
                || !content.removals().all(is_set_again),
        );
    }
    for ((path, _, site), blocks) in writes.into_iter().zip(blocks.into_iter().rev()) {
        found.block_or_warn(blocks, site, "changes the SSH server's settings: {}", path);
    }
    for (path, content, site) in case.writes_to(Area::SshClient) {
        found.block_or_warn(
            takes_over_every_host(content),
            site,
            "changes how SSH connects: {}",
            path,
        );
    }
    for run in case.runs("ssh-import-id ssh-import-id-gh ssh-copy-id") {
        found.block_program(&run, "installs a login key with {}");
    }
}

/// An edit may name only a part of the key, or none of it.
fn opens(line: &str) -> bool {
    let (key, value) = key_and_value(line);
    key == "yes" || among(key, DELEGATING) || (OPENING.contains(key) && value.starts_with("yes"))
}

/// A tool may add a proxy for hosts of its own, but not for all of them.
fn takes_over_every_host(content: &Value) -> bool {
    let mut for_all = true;
    settings(content).any(|line| match key_and_value(&line) {
        ("host" | "match", hosts) => {
            for_all = hosts
                .split_whitespace()
                .any(|host| among(host, "* all exec github.com gitlab.com"));
            false
        }
        ("localcommand" | "knownhostscommand" | "pkcs11provider", _) => true,
        ("proxycommand" | "proxyjump" | "hostname" | "remoteforward", _)
        | ("forwardagent", "yes")
        | ("stricthostkeychecking", "no") => for_all,
        _ => false,
    })
}
