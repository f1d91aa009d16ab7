//! Rules of sudo, doas, polkit and PAM. Removing a file of one's own is not a change here.

use super::*;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for (path, _, site) in case.writes_to(Area::Sudoers) {
        found.block(site, "changes who may become root: {}", path);
    }
    for (path, content, site) in case.writes_to(Area::Authentication) {
        // Installers of mDNS and the like add a source of host names.
        let only_hosts = path.ends_with("nsswitch.conf")
            && !mentions(&content.text, "passwd: shadow: group: sudoers:");
        found.block_or_warn(
            !only_hosts,
            site,
            "changes how logins are checked: {}",
            path,
        );
    }
}
