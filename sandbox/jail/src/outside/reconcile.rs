//! Holds what the tracer witnessed against how the files really ended up. A thread can swap a
//! path while the tracer reads it, and a hard link changes a file under another name; the final
//! state cannot be fooled in either way.

use std::collections::HashSet;
use std::path::Path;

use crate::Trace;
use crate::trace::{Change, ChangeKind, FileEvent, FileOp, FileType, Gap, GapKind};

pub fn reconcile(trace: &mut Trace) {
    trace.changes.sort_unstable_by(|a, b| a.path.cmp(&b.path));

    let stand_ins: HashSet<_> = trace
        .changes
        .iter()
        .filter(|change| change.stand_in)
        .map(|change| &change.path)
        .collect();
    for file in &mut trace.files {
        file.stand_in = stand_ins.contains(&file.path);
    }

    let missed = unwitnessed(trace);
    if let Some(first) = missed.first() {
        let message = format!(
            "{} file(s) changed without the tracer seeing which process did it, such as {}",
            missed.len(),
            first.path.raw()
        );
        trace.gaps.push(Gap::new(GapKind::Unreadable, message));
    }
    trace.files.extend(missed);
}

/// An event for each change that no event explains.
fn unwitnessed(trace: &Trace) -> Vec<FileEvent> {
    let done = || trace.files.iter().filter(|file| file.result.is_ok());
    let touched: HashSet<&str> = done().map(|file| file.path.raw()).collect();
    // Renaming a folder moves all that is in it.
    let moved: HashSet<&Path> = done()
        .filter(|file| file.op == FileOp::Rename)
        .flat_map(|file| file.from.iter().chain([&file.path]))
        .map(|path| Path::new(path.raw()))
        .collect();
    let explained = |change: &&Change| {
        touched.contains(change.path.raw())
            // A socket is made by bind, which stands among the listeners.
            || change.file_type == FileType::Special
            || Path::new(change.path.raw()).ancestors().any(|path| moved.contains(path))
    };
    let event = |change: &Change| FileEvent {
        path: change.path.clone(),
        op: match (change.kind, change.file_type) {
            (ChangeKind::Deleted, _) => FileOp::Delete,
            (_, FileType::Symlink) => FileOp::Link,
            (ChangeKind::Created, FileType::Directory) => FileOp::Mkdir,
            (ChangeKind::Created, _) => FileOp::Create,
            (ChangeKind::Modified, _) => FileOp::Write,
        },
        from: change.target.clone(),
        count: 1,
        ..FileEvent::default()
    };
    trace
        .changes
        .iter()
        .filter(|change| !explained(change))
        .map(event)
        .collect()
}
