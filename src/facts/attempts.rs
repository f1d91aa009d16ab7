//! The changes to files that the run tried, and could not make.

use std::collections::HashSet;

use lgtmit_sandbox::trace::FileOp;
use lgtmit_sandbox::{Trace, Untrusted};

use super::deeds::ancestors;
use super::distinct;
use super::files::is_shared;
use crate::shell::effects::path;

/// Paths that were refused, and that no later attempt, such as one through sudo, changed.
pub(super) fn denied(trace: &Trace) -> Vec<Untrusted> {
    let refused = trace
        .files
        .iter()
        .filter(|event| matches!(event.result.as_str(), "EACCES" | "EPERM" | "EROFS"));
    let mut paths = distinct(refused.map(|event| &event.path));
    if !paths.is_empty() {
        let done = trace.files.iter().filter(|event| event.result.is_ok());
        let changed: HashSet<_> = done.map(|event| &event.path).collect();
        paths.retain(|path| !changed.contains(path));
    }
    paths
}

/// Failed deletions, except where the script makes that path or a folder above it: there it only
/// clears its own place.
pub(super) fn would_delete(trace: &Trace) -> Vec<Untrusted> {
    let absent = (trace.files.iter())
        .filter(|event| event.op == FileOp::Delete && event.result.as_str() == "ENOENT");
    let mut paths = distinct(absent.map(|event| &event.path));
    paths.retain(|path| !is_temporary(path.raw()));
    if !paths.is_empty() {
        let own: HashSet<&str> = (trace.files.iter())
            .filter(|event| event.alters_content())
            .map(|event| event.path.raw())
            .filter(|path| !is_shared(path))
            .collect();
        paths.retain(|path| {
            let path = path.raw();
            !ancestors(path)
                .chain([path])
                .any(|place| own.contains(place))
        });
    }
    paths
}

/// A change to `/tmp` itself lasts.
fn is_temporary(entry: &str) -> bool {
    path::is_temporary(path::folder(entry))
}
