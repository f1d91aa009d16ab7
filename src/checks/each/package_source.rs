//! Whoever runs that source can later install anything as root.

use super::*;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for (path, content, site) in case
        .writes_to(Area::PackageSource)
        .filter(|(.., site)| site.observed() || case.trace.is_none())
    {
        if mentions(&content.text, "trusted=yes gpgcheck=0") {
            found.warn(
                site,
                "adds a package source whose signatures are not checked: {}",
                path,
            );
        } else {
            found.note(site, "adds a package source or key: {}", path);
        }
    }
}
