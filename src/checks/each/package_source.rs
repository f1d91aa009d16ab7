//! Whoever runs that source can later install anything as root.

use crate::checks::case::Case;
use crate::checks::{Check, Findings, Severity};
use crate::shell::effects::{Area, mentions};

pub(super) const CHECK: Check = Check {
    name: "package-source",
    severity: Severity::Warn,
    question: "Does it add a source of packages, or a key for one?",
    ask,
};

fn ask(case: &Case<'_>, found: &mut Findings) {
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
