//! Numbers, lists and commands, as a person would write them.

use std::fmt::Display;

use lgtmit_sandbox::Untrusted;

use super::page::shorten;

/// One name cannot take more of a list than this.
const NAME_COLUMNS: usize = 100;

/// `1 file`, `12,000 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        thousands(number),
        if number == 1 { "" } else { "s" }
    )
}

pub fn thousands(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
}

/// `a`, `a and b`, `a, b and c`.
pub fn and(parts: &[String]) -> String {
    match parts {
        [] => String::new(),
        [only] => only.clone(),
        [rest @ .., last] => format!("{} and {last}", rest.join(", ")),
    }
}

pub fn bytes(size: u64) -> String {
    count(usize::try_from(size).unwrap_or(usize::MAX), "byte")
}

/// How many of `all` things to show where there is room for `most`. Saying "1 more" would take
/// as much room as showing it.
pub fn shown(all: usize, most: usize) -> usize {
    if all > most + 1 { most } else { all }
}

/// `a, b, c`, or past `most` names, `a, b and 5 more`.
pub fn list(names: &[impl Display], most: usize) -> String {
    let (first, rest) = names.split_at(shown(names.len(), most));
    let first = first.iter().map(name).collect::<Vec<_>>().join(", ");
    match rest.len() {
        0 => first,
        more => format!("{first} and {} more", thousands(more)),
    }
}

pub fn name(name: impl Display) -> String {
    shorten(&name.to_string(), NAME_COLUMNS)
}

/// Arguments, quoted where it takes quotes to tell them apart.
pub fn command(argv: &[Untrusted]) -> String {
    let quoted = argv.iter().map(Untrusted::raw).map(|word| {
        if word.is_empty() || word.contains(|c: char| c.is_whitespace() || "'\";|&<>".contains(c)) {
            format!("'{}'", word.replace('\'', r"'\''"))
        } else {
            word.to_owned()
        }
    });
    quoted.collect::<Vec<_>>().join(" ")
}

/// `text (a, b)`, or `text` where there are no notes.
pub fn noted(text: impl Display, notes: impl IntoIterator<Item = Option<String>>) -> String {
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    if notes.is_empty() {
        text.to_string()
    } else {
        format!("{text} ({})", notes.join(", "))
    }
}

pub fn note(applies: bool, text: impl Display) -> Option<String> {
    applies.then(|| text.to_string())
}

pub fn on_line(line: Option<u32>) -> Option<String> {
    line.map(|line| format!("line {line}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_lists_and_quotes() {
        assert_eq!(count(1, "file"), "1 file");
        assert_eq!(count(1_002_030, "file"), "1,002,030 files");
        assert_eq!(list(&["a", "b", "c", "d"], 2), "a, b and 2 more");
        let argv = ["sh", "-c", "echo it's", ""].map(Untrusted::from);
        assert_eq!(command(&argv), r"sh -c 'echo it'\''s' ''");
    }
}
