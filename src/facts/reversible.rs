//! Whether the user could put things back.

use std::collections::HashSet;

use lgtmit_sandbox::Untrusted;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Facts, Fate, Mishap, distinct};

/// Whether removing what the script added would undo it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Reversible {
    /// The run only added things, and there is no gap.
    Yes,
    /// The run only added things, but there is a gap, or it would delete what was not found here.
    Unknown,
    /// Something was deleted, overwritten or sent away.
    No { because: Vec<Untrusted> },
}

impl Reversible {
    pub fn of(facts: &Facts) -> Self {
        let files = &facts.files;
        let leaked = facts
            .credentials
            .iter()
            .filter(|one| !one.sent_to.is_empty());
        let deleted = files.deletes.iter().filter(|tree| !tree.kept);
        let overwritten = files.edits.iter().filter(|edit| edit.loses_content());
        let replaced = (files.casualties.iter())
            .filter(|one| one.fate == Fate::Replaced && one.backup.is_none())
            .map(|one| &one.path);
        let overwritten = distinct(replaced.chain(overwritten.map(|edit| &edit.path)));
        let altered = facts.side_effects.iter().filter_map(|effect| {
            let deed = match effect.kind {
                Mishap::Unlinked => "replaces the link",
                Mishap::GivenAway if effect.site.observed() => "changes the owner of",
                _ => return None,
            };
            Some(format!("{deed} {}", effect.subject.raw()))
        });
        let thieves: HashSet<_> = leaked.clone().flat_map(|secret| &secret.sent_to).collect();
        let receivers = (facts.network.hosts.iter())
            .filter(|host| host.sent_bytes > 0 && !thieves.contains(&host.host));
        let because: Vec<Untrusted> = (leaked.map(|secret| format!("gives away {}", secret.path)))
            .chain(deleted.map(|tree| format!("deletes {}", tree.path)))
            .chain(
                overwritten
                    .iter()
                    .map(|path| format!("overwrites {}", path.raw())),
            )
            .chain(altered)
            .chain(receivers.map(|host| format!("sends data to {}", host.host.raw())))
            .map(Untrusted::from)
            .collect();
        if !because.is_empty() {
            Self::No { because }
        } else if facts.gaps.is_empty() && files.would_delete.is_empty() {
            Self::Yes
        } else {
            Self::Unknown
        }
    }
}
