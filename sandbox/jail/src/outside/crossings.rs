//! Renames and hard links that failed in the jail, and may well succeed on the machine.

use std::collections::HashSet;
use std::path::Path;

use crate::Trace;
use crate::trace::{FileEvent, FileOp, Gap};

/// Before it, Landlock lets nothing be renamed or linked into another folder.
const ABI_THAT_CROSSES: u32 = 2;

/// The first that its process did not make good with a copy, as `mv` does.
pub fn gap(trace: &Trace) -> Option<Gap> {
    let has_failed = |file: &&FileEvent| file.result.as_str() == "EXDEV";
    let mut failed = trace.files.iter().filter(has_failed).peekable();
    failed.peek()?;
    let made: HashSet<_> = (trace.files.iter())
        .filter(|file| file.result.is_ok() && file.op != FileOp::Delete)
        // `mv` tries a folder's own name before one in it.
        .flat_map(|file| {
            Path::new(file.path.raw())
                .ancestors()
                .take(2)
                .map(|it| (it, file.origin.pid))
        })
        .collect();
    let first = failed.find(|file| !made.contains(&(file.path.raw().as_ref(), file.origin.pid)))?;
    let place = match trace.landlock_abi < ABI_THAT_CROSSES {
        true => "folder, which needs Linux 5.19 or later",
        false => "mount",
    };
    Some(Gap {
        line: first.origin.line,
        ..Gap::failed_crossing(&first.path, place)
    })
}
