//! Encoded commands are decoded and judged like any other, so by themselves they only warn.

use crate::checks::case::Case;
use crate::checks::{Check, Findings, Severity};
use crate::effects::{Site, Source};

pub(super) const CHECK: Check = Check {
    name: "hidden-code",
    severity: Severity::Block,
    question: "Does it hide code from someone who reads it?",
    ask,
};

fn ask(case: &Case<'_>, found: &mut Findings) {
    for (program, _, site) in case
        .interpreted()
        .filter(|(_, code, _)| code.sources.contains(&Source::Decoded) && code.download().is_none())
    {
        found.warn(site, "decodes text and runs it with {}", program);
    }
    let is_plain = |line: &str| line.is_ascii() && !line.contains(['\x1b', '\x08', '\r']);
    for (index, line) in case
        .text
        .lines()
        .enumerate()
        .filter(|(_, line)| !is_plain(line))
    {
        // A binary tail holds every character.
        if line.contains(|c: char| c < '\x07' || ('\u{80}'..'\u{a0}').contains(&c)) {
            break;
        }
        let site = Site {
            line: Some(index as u32 + 1),
            ..Site::default()
        };
        if line.contains(['\u{202d}', '\u{202e}'])
            || (line.contains(['\u{2066}', '\u{2067}', '\u{202b}'])
                && !line.contains(|c| ('\u{590}'..='\u{8ff}').contains(&c)))
        {
            found.block(
                &site,
                "has characters that show a line in another order than it runs: {}",
                line.trim(),
            );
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
        [
            "\x1b[2K", "\x1b[1K", "\x1b[8m", "\x1b[1A", "\x1b[A", "\x1b[2J", "\x08\x08",
        ]
        .iter()
        .any(|code| comment.contains(code))
            || comment.trim_end().contains('\r')
    })
}
