//! A shell does not take a carriage return for a line end.

use super::*;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    let mut lines = case
        .text
        .split_inclusive('\n')
        .take_while(|line| !line.contains(|c: char| c < '\x07'));
    if case.language == crate::source::script::Language::Shell
        && let Some(index) = lines.position(|line| line.ends_with("\r\n"))
    {
        let site = Site {
            line: Some(index as u32 + 1),
            ..Site::default()
        };
        found.warn(&site, "has CRLF (Windows) line ends, and a shell takes the carriage return for part of the command", "");
    }
}
