//! A shell does not take a carriage return for a line end.

use super::*;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    let lines = case.text.split_inclusive('\n').zip(1..);
    let mut lines = lines.take_while(|(line, _)| !line.contains(|c: char| c < '\x07'));
    if case.language == crate::source::script::Language::Shell
        && let Some((_, number)) = lines.find(|(line, _)| line.ends_with("\r\n"))
    {
        found.warn(Site::at_line(number), "has CRLF (Windows) line ends, and a shell takes the carriage return for part of the command", "");
    }
}
