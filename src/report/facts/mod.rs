//! What a run amounts to. The JSON report holds these fields, and the summary is one view of them.

mod edits;
mod files;
mod managers;
mod network;
mod privilege;
mod reversible;

use lgtmit_sandbox::trace::Decoy;
use lgtmit_sandbox::{Trace, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;

pub use edits::Edit;
pub use files::{Files, Tree};
pub use managers::Managed;
pub use network::{Host, Network};
pub use privilege::{Privilege, Root};
pub use reversible::Reversible;

use crate::checks::evidence::Evidence;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Facts<'a> {
    pub effects: Seen<Effects<'a>>,
    pub network: Seen<Network<'a>>,
    pub privilege: Seen<Privilege<'a>>,
    pub reversible: Reversible,
}

/// A fact, under a key that says how far it goes, so that a floor is never read as the whole.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Seen{T}")]
pub enum Seen<T> {
    /// What the run did, with no gap.
    Observed(T),
    /// There is a gap: the script does this much, and may do more.
    AtLeast(T),
}

impl<T> Seen<T> {
    fn new(fact: T, gaps: bool) -> Self {
        if gaps {
            Self::AtLeast(fact)
        } else {
            Self::Observed(fact)
        }
    }

    /// What the script does at the least, whether or not that is all.
    pub fn floor(&self) -> &T {
        let (Self::Observed(fact) | Self::AtLeast(fact)) = self;
        fact
    }
}

/// What the script does to the machine.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Effects<'a> {
    #[serde(flatten)]
    pub files: Files<'a>,
    #[serde(flatten)]
    pub managed: Managed<'a>,
    /// The arguments of each process that outlived the script.
    pub left_running: Vec<&'a [Untrusted]>,
    /// Decoy credentials that were read or sent, apart from their ordinary use.
    pub credentials: Vec<Credential<'a>>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Credential<'a> {
    pub path: &'a str,
    pub sent_to: &'a [Untrusted],
}

impl<'a> Facts<'a> {
    pub fn of(evidence: &'a Evidence) -> Self {
        static NOTHING: std::sync::LazyLock<Trace> = std::sync::LazyLock::new(Trace::default);
        let trace = evidence.trace.as_ref().unwrap_or(&NOTHING);
        let gaps = evidence.trace.is_none() || evidence.gaps().next().is_some();
        let effects = Effects {
            files: Files::of(trace),
            managed: Managed::of(trace),
            left_running: trace.left_running.iter().map(|left| &*left.argv).collect(),
            credentials: trace.decoys.iter().filter_map(credential).collect(),
        };
        let network = Network::of(trace);
        Self {
            reversible: Reversible::of(&effects, &network, gaps),
            effects: Seen::new(effects, gaps),
            network: Seen::new(network, gaps),
            privilege: Seen::new(Privilege::of(trace, &evidence.invocation), gaps),
        }
    }
}

fn credential(decoy: &Decoy) -> Option<Credential<'_>> {
    let misused = !decoy.sent_to.is_empty() || decoy.read_by.iter().any(|read| !read.ordinary);
    misused.then_some(Credential {
        path: &decoy.path,
        sent_to: &decoy.sent_to,
    })
}

/// Keeps the first of each value, in order.
pub fn distinct<T: Copy + Eq + std::hash::Hash>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = std::collections::HashSet::new();
    let firsts = values.into_iter().filter(|value| seen.insert(*value));
    firsts.collect()
}
