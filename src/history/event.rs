//! What was done beside the reviews: the audit trail.

use lgtmit_sandbox::Untrusted;
use serde::{Deserialize, Serialize};

use super::Store;
use super::entry::now;
use super::folder::Name;
use crate::checks::{Assessment, Policy};
use crate::source::failure::Failure;

/// For each source. A job that misses its pin every hour must not push out an override.
pub const KEPT_OF_A_KIND: usize = 200;

/// Later releases must still read it: a field may be added only with a default.
#[derive(Debug, Serialize, Deserialize)]
pub struct Event {
    /// Seconds since 1970.
    pub time: u64,
    pub source: Untrusted,
    pub sha256: String,
    #[serde(flatten)]
    pub deed: Deed,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Deed {
    /// `--allow` named these checks, and so these findings did not block.
    Allow {
        checks: Vec<String>,
        demoted: Vec<Untrusted>,
    },
    /// The user released a script that was refused for this reason.
    Override {
        reason: Untrusted,
    },
    /// `--sha256` asked for other bytes than were served.
    PinMismatch {
        pinned: String,
    },
    Install {
        name: String,
    },
    Upgrade {
        name: String,
    },
    Rollback {
        name: String,
    },
    Uninstall {
        name: String,
    },
}

impl Deed {
    /// `None` if `--allow` was not given.
    pub fn allowing(policy: &Policy, assessment: &Assessment) -> Option<Self> {
        let demoted = assessment.findings.iter().filter(|finding| finding.allowed);
        (!policy.allow.is_empty()).then(|| Self::Allow {
            checks: policy.allow.clone(),
            demoted: demoted.map(|finding| finding.message.clone()).collect(),
        })
    }

    /// Its kind, as JSON has it, and what it was about.
    pub(super) fn words(&self) -> (&'static str, Untrusted) {
        match self {
            Self::Allow { checks, .. } => ("allow", checks.join(", ").into()),
            Self::Override { reason } => ("override", reason.clone()),
            Self::PinMismatch { pinned } => ("pin-mismatch", format!("pinned {pinned}").into()),
            Self::Install { name } => ("install", name.as_str().into()),
            Self::Upgrade { name } => ("upgrade", name.as_str().into()),
            Self::Rollback { name } => ("rollback", name.as_str().into()),
            Self::Uninstall { name } => ("uninstall", name.as_str().into()),
        }
    }
}

impl Store {
    /// Records that `deed` was done with the script that has this source and hash.
    pub fn note(&self, deed: Deed, source: &Untrusted, sha256: &str) -> Result<(), Failure> {
        let (kind, _) = deed.words();
        let event = Event {
            time: now(),
            source: source.clone(),
            sha256: sha256.to_owned(),
            deed,
        };
        let earlier = self.events.of_source(source);
        let name = Name::after(earlier.first(), source, kind);
        self.events.write(&name, &event)?;
        let alike = earlier.iter().filter(|name| name.has_key(kind));
        (alike.skip(KEPT_OF_A_KIND - 1)).try_for_each(|name| self.events.remove(name))
    }
}
