//! The script as a person reads it: numbered, escaped, and with its findings in place.

use lgtmit_sandbox::Untrusted;

use crate::checks::Severity;
use crate::checks::evidence::Evidence;

/// A longer line is broken up, so that padding cannot scroll its start out of sight.
const PIECE: usize = 400;

pub fn lines(evidence: &Evidence) -> impl Iterator<Item = String> {
    let lines = evidence
        .script
        .bytes()
        .split_inclusive(|byte| *byte == b'\n');
    lines.zip(1..).flat_map(|(line, number)| {
        let findings = evidence.assessment.findings.iter();
        let notes: Vec<String> = findings
            .filter(|finding| finding.line == Some(number) && finding.severity != Severity::Note)
            .map(|finding| format!("!       ^ {}: {}", finding.check, finding.message))
            .collect();
        let mark = if notes.is_empty() { ' ' } else { '!' };

        let text = Untrusted::from_bytes(line.strip_suffix(b"\n").unwrap_or(line));
        let text = Untrusted::from(text.raw().replace('\t', "    ")).to_string();
        let chars: Vec<char> = text.chars().collect();
        let mut pieces = chars.chunks(PIECE).map(String::from_iter);
        let mut shown = vec![format!(
            "{mark}{number:5}  {}",
            pieces.next().unwrap_or_default()
        )];
        shown.extend(pieces.map(|piece| format!("{mark}    …  {piece}")));
        shown.extend(notes);
        shown
    })
}
