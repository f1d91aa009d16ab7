//! Adds to the history's audit trail.

use lgtmit_sandbox::Untrusted;

use crate::history::{Deed, Store};
use crate::report::status::Status;

/// What is done is done, so a history that cannot be written only earns a warning.
pub fn note(status: &Status, deed: Deed, source: &Untrusted, sha256: &str) {
    if let Err(failure) = Store::open().and_then(|store| store.note(deed, source, sha256)) {
        status.warning(&failure);
    }
}
