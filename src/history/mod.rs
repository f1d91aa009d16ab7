//! Past reviews, kept under the user's state folder.

use lgtmit_sandbox::Untrusted;

/// How a source's script differs from the one that it served last time.
#[derive(Clone, Debug, Default)]
pub struct Drift {
    pub previous_sha256: String,
    /// What it now does differently, a line each.
    pub behaviour: Vec<Untrusted>,
    /// A unified diff of the two texts.
    pub diff: Untrusted,
}
