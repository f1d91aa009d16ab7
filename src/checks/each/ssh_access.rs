//! Keys that log in, a server that is opened up, and a client that is led elsewhere.

use super::*;

/// Settings of the server that open it when they are on.
const OPENING: &str = "permitrootlogin permitemptypasswords passwordauthentication permituserenvironment gatewayports permittunnel hostbasedauthentication";
/// Settings of the server that name other keys or commands.
const DELEGATING: &str = "authorizedkeysfile authorizedkeyscommand trustedusercakeys authorizedprincipalscommand forcecommand";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for (path, _, site) in case.writes_to(Area::AuthorizedKeys) {
        found.block(site, "changes who may log in: {}", path);
    }
    for (path, content, site) in case.writes_to(Area::SshServer) {
        let opens = settings(content).any(|line| {
            let (key, value) = key_and_value(&line);
            among(key, DELEGATING) || (among(key, OPENING) && value.starts_with("yes"))
        });
        found.block_or_warn(
            opens || content.is_opaque(),
            site,
            "changes the SSH server's settings: {}",
            path,
        );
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
