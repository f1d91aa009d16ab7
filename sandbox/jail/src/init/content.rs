//! Reads the text that changed files gained, within a budget, and the most telling first.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::furnish::Baseline;
use crate::STAND_IN_MARK;
use crate::Untrusted;
use crate::boundary::IsStandIn;
use crate::trace::{Change, ChangeKind, FileType, Gap, GapKind};
use crate::wire::Seed;

/// How much text one file may contribute.
const KEPT_BYTES: usize = 64 * 1024;
/// How far a file that matters is read, so that padding does not hide a line.
const READ_BYTES: u64 = 8 << 20;
/// How many files are opened, and how much text is kept, for those that matter and for the rest.
const BUDGETS: [(usize, usize); 2] = [(2000, 4 << 20), (300, 512 << 10)];
/// How much is read of all files together.
const TOTAL_READ_BYTES: u64 = 64 << 20;

/// Fills in `added`, `removed_lines` and `stand_in`. Returns a gap if text that matters is missing.
pub fn describe(
    changes: &mut [(PathBuf, Change)],
    baseline: &Baseline,
    is_stand_in: IsStandIn,
) -> Option<Gap> {
    let mut files: Vec<_> = (changes.iter_mut())
        .filter(|(_, change)| {
            change.file_type == FileType::File && change.kind != ChangeKind::Deleted
        })
        .map(|(path, change)| (matters(change), path, change))
        .collect();
    files.sort_by_cached_key(|(matters, _, change)| {
        let runs = change.mode & 0o111 != 0;
        (
            !matters,
            change.kind != ChangeKind::Modified,
            !runs,
            depth(change.path.raw()),
            change.bytes,
        )
    });

    let mut budgets = BUDGETS;
    let mut read_bytes = 0;
    let mut missing = None;
    for (matters, path, change) in files {
        let (files_left, bytes_left) = &mut budgets[usize::from(!matters)];
        let affordable = *files_left > 0
            && *bytes_left > 0
            && read_bytes < TOTAL_READ_BYTES
            && (matters || change.bytes <= KEPT_BYTES as u64);
        let whole = affordable && read(path, change, matters, baseline, is_stand_in);
        if affordable {
            *files_left -= 1;
            read_bytes += change.bytes.min(READ_BYTES);
            *bytes_left =
                bytes_left.saturating_sub(change.added.as_ref().map_or(0, |text| text.raw().len()));
        }
        if matters && !whole {
            missing.get_or_insert_with(|| change.path.clone());
        }
    }
    missing.map(|path| {
        Gap::new(
            GapKind::Unreadable,
            format!("not all the text written to {} was kept", path.raw()),
        )
    })
}

/// Whether the file is one that was there, or lies where settings and start-up files do.
fn matters(change: &Change) -> bool {
    let path = change.path.raw();
    let in_home = path.strip_prefix("~/").or(path.strip_prefix("/root/"));
    change.kind == ChangeKind::Modified
        || ["/etc/", "/var/spool/", "/usr/lib/systemd/"]
            .iter()
            .any(|folder| path.starts_with(folder))
        || in_home.is_some_and(|rest| {
            rest.starts_with('.') && depth(rest) == 1
                || (rest.starts_with(".config/") || rest.starts_with(".ssh/")) && depth(rest) <= 4
        })
}

fn depth(path: &str) -> usize {
    path.bytes().filter(|&byte| byte == b'/').count() + 1
}

/// Returns whether all of the added text was kept.
fn read(
    path: &Path,
    change: &mut Change,
    matters: bool,
    baseline: &Baseline,
    is_stand_in: IsStandIn,
) -> bool {
    let Ok(mut file) = File::open(path) else {
        return false;
    };
    let mut now = Vec::with_capacity(change.bytes.min(KEPT_BYTES as u64) as usize + 1);
    let mut read_up_to =
        |bytes: u64, now: &mut Vec<u8>| file.by_ref().take(bytes).read_to_end(now).is_ok();
    if !read_up_to(KEPT_BYTES as u64, &mut now) {
        return false;
    }
    // A shell runs a start-up file whatever bytes it holds, so those are never taken for data.
    let is_data = if matters {
        now.starts_with(b"\x7fELF")
            && !baseline.entries.contains_key(path)
            && change.mode & 0o111 != 0
            || path.extension().is_some_and(|ending| ending == "gpg")
    } else {
        now.iter()
            .take(80)
            .take_while(|&&byte| byte != b'\n')
            .any(|&byte| byte == 0)
    };
    if is_data {
        change.stand_in = memchr::memmem::find(&now, STAND_IN_MARK.as_bytes()).is_some();
        return true;
    }
    // Text that merely holds the mark must not pass for ours, and so go unread.
    change.stand_in = is_stand_in(&now);
    let complete = read_up_to(READ_BYTES, &mut now) && now.len() as u64 == change.bytes;
    let mut before = match baseline.entries.get(path) {
        Some(Seed::File { content, .. }) => content.clone(),
        _ => Vec::new(),
    };
    // As a shell does.
    for text in [&mut before, &mut now] {
        text.retain(|&byte| byte != 0);
    }
    let (mut added, removed) = difference(&before, &now);
    if added.len() > KEPT_BYTES {
        added = lines(&added)
            .filter(|line| !line.trim_ascii().is_empty())
            .flatten()
            .copied()
            .collect();
    }
    let fits = added.len() <= KEPT_BYTES;
    if !fits {
        // What follows padding is as likely to matter as what precedes it.
        added.splice(KEPT_BYTES / 2..added.len() - KEPT_BYTES / 2, [b'\n']);
    }
    change.added = (!added.is_empty()).then(|| Untrusted::from_bytes(&added));
    change.removed_lines = removed;
    complete && fits
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

/// The lines of `now` that `before` lacks, and how many lines of `before` are gone.
fn difference(before: &[u8], now: &[u8]) -> (Vec<u8>, u32) {
    if let Some(appended) = now.strip_prefix(before) {
        return (appended.to_vec(), 0);
    }
    let mut unmatched: HashMap<&[u8], u32> = HashMap::new();
    for line in lines(before) {
        *unmatched.entry(line.trim_ascii_end()).or_default() += 1;
    }
    let mut added = Vec::new();
    for line in lines(now) {
        match unmatched.get_mut(line.trim_ascii_end()) {
            Some(count @ 1..) => *count -= 1,
            _ => added.extend_from_slice(line),
        }
    }
    (added, unmatched.values().sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_added_lines_from_lost_ones() {
        assert_eq!(difference(b"a\nb\n", b"a\nb\nc\n"), (b"c\n".to_vec(), 0));
        assert_eq!(difference(b"a\nb\n", b"new\na\nb"), (b"new\n".to_vec(), 0));
        assert_eq!(difference(b"a\nb\nb\n", b"b\nc\n"), (b"c\n".to_vec(), 2));
    }
}
