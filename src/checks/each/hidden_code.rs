//! Encoded commands are decoded and judged like any other, so by themselves they only warn.

use lgtmit_sandbox::trace::{ChangeKind, FileType};

use super::*;

/// The trace keeps no more than this of what one file gains.
const PADDED_BYTES: usize = 64 << 10;
/// The longest flag emoji has this many invisible tags.
const TAGS_IN_A_FLAG: usize = 7;
const ERASERS: &str = "\x1b[2K \x1b[1K \x1b[8m \x1b[1A \x1b[A \x1b[2J \x08\x08";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for (program, code, site) in case.interpreted() {
        if code.sources.contains(&Source::Decoded) && code.download().is_none() {
            found.warn(site, "decodes text and runs it with {}", program);
        }
    }
    // A shell skips the NUL or the padding that keeps the added lines out of the trace.
    for change in case.traced(|trace| &trace.changes) {
        let is_cut = match &change.added {
            Some(added) => added.raw().len() >= PADDED_BYTES,
            None => change.removed_lines == 0,
        };
        let path = change.path.raw();
        if (change.kind, change.file_type) == (ChangeKind::Modified, FileType::File)
            && is_cut
            && let Some(area @ (Area::Startup | Area::Cron)) = Area::of(path)
            && case
                .writes_to(area)
                .any(|(written, _, site)| site.observed() && written == path)
        {
            found.block(Basis::Observed, "adds more to {} than can be read", path);
        }
    }
    for exec in case.traced(|trace| &trace.execs) {
        let file = exec.resolved.as_ref().unwrap_or(&exec.path).raw();
        if file.starts_with("/memfd:") || file.starts_with("/dev/shm/.") {
            found.block(exec, "runs a program that is kept only in memory: {}", file);
        }
    }
    let is_plain = |line: &str| line.is_ascii() && !line.contains(['\x1b', '\x08', '\r']);
    for (line, number) in case
        .text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !is_plain(line))
    {
        // A binary tail holds every character.
        if line.contains(|c: char| c < '\x07' || ('\u{80}'..'\u{a0}').contains(&c)) {
            break;
        }
        let site = Site::at_line(number);
        if line.contains(['\u{202d}', '\u{202e}'])
            || (line.contains(['\u{2066}', '\u{2067}', '\u{202b}'])
                && !line.contains(|c| ('\u{590}'..='\u{8ff}').contains(&c)))
        {
            found.block(
                &site,
                "has characters that show a line in another order than it runs: {}",
                line.trim(),
            );
        } else if line
            .split(|c| !('\u{e0020}'..='\u{e007f}').contains(&c))
            .any(|tags| tags.chars().count() > TAGS_IN_A_FLAG)
        {
            found.block(&site, "has text in invisible characters", "");
        } else if erases_itself(line) {
            found.block(
                &site,
                "has a comment that erases its own line on a terminal: {}",
                line.trim(),
            );
        }
    }
}

/// In a string, such codes draw a progress bar. In a comment they act only on a reader's screen.
fn erases_itself(line: &str) -> bool {
    let comment = line.split_once('#').filter(|(code, _)| {
        code.matches(['"', '\'']).count() % 2 == 0 && !code.ends_with(['$', '{'])
    });
    comment.is_some_and(|(_, comment)| {
        ERASERS.split(' ').any(|code| comment.contains(code)) || comment.trim_end().contains('\r')
    })
}
