//! Honest installers do these by mistake, and the user finds out much later.

use super::*;
use crate::facts::Mishap;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for effect in &case.side_effects {
        let deed = match effect.kind {
            Mishap::Shadowed => "adds a login file, so that bash will no longer read {} at login",
            Mishap::Unlinked => "replaces the link {} by a plain file",
            Mishap::Joined => {
                "adds text that joins the last line of {} and breaks it: that line has no newline"
            }
            Mishap::RootOwned => "leaves {} owned by root, so that you cannot change it",
            Mishap::SshClosed => "leaves the firewall closed to SSH (port {})",
            Mishap::SessionClosed => {
                "turns on a firewall that closes every other port, that of this SSH session too (port {})"
            }
            // `destruction` blocks it.
            Mishap::GivenAway => continue,
        };
        found.warn(&effect.site, deed, effect.subject.raw());
    }
}
