//! Rewrites fish as bash, line for line, so that one parser reads both. The result has the same
//! commands in it, but not the same conditions.

use crate::shell::effects::{among, path};

const MAX_HEADER_BYTES: usize = 512;

pub fn reads(file: &str) -> bool {
    file.ends_with(".fish") || path::is_under(file, "/etc/fish")
}

pub fn as_bash(text: &str) -> String {
    let (mut bash, mut rest) = (String::new(), text);
    let (mut quote, mut starts_command) = (None, true);
    while let Some(letter) = rest.chars().next() {
        if starts_command && !matches!(letter, ' ' | '\t') {
            if let Some(replacement) = keyword(&mut rest) {
                bash += &replacement;
                starts_command = !replacement.ends_with(": ");
                continue;
            }
            starts_command = false;
        }
        rest = &rest[letter.len_utf8()..];
        match (letter, quote) {
            ('\\', _) => {
                let escaped = &rest[..rest.ceil_char_boundary(1)];
                rest = &rest[escaped.len()..];
                match (escaped, quote) {
                    ("'", Some('\'')) => bash += r"'\''",
                    _ => bash.extend(["\\", escaped]),
                }
                continue;
            }
            ('#', None) if bash.is_empty() || bash.ends_with([' ', '\t', '\n', ';']) => {
                rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
                continue;
            }
            ('"' | '\'', None) => quote = Some(letter),
            _ if quote == Some(letter) => quote = None,
            ('(', None) if !bash.ends_with('$') => bash.push('$'),
            _ => {}
        }
        starts_command |= quote.is_none() && "\n;|&(".contains(letter);
        bash.push(letter);
    }
    bash
}

/// Takes a keyword, and gives what bash has for it. What ends in `: ` makes arguments of the rest.
fn keyword(rest: &mut &str) -> Option<String> {
    let word = |text: &str| {
        text.find([' ', '\t', '\n', ';', '(', ')', '|', '&'])
            .unwrap_or(text.len())
    };
    let (first, mut after) = rest.split_at(word(rest));
    let replacement = match first {
        "and" | "or" => ": && ".to_owned(),
        "not" => String::new(),
        "begin" => "{ :; ".to_owned(),
        "if" | "while" => ": && { ".to_owned(),
        "for" | "switch" => ": && { : ".to_owned(),
        "case" => ": ".to_owned(),
        "else" => {
            after = after.trim_start_matches([' ', '\t']);
            after = after.strip_prefix("if ").unwrap_or(after);
            "}; : && { :; ".to_owned()
        }
        "end" => "}".to_owned(),
        "function" => {
            let name;
            after = after.trim_start_matches([' ', '\t']);
            (name, after) = after.split_at(word(after));
            match may_await_event(after) {
                true => ": && { : ".to_owned(),
                false => format!("function {} {{ : ", name.trim_matches(['"', '\''])),
            }
        }
        _ => return None,
    };
    *rest = match replacement.ends_with("; ") {
        true => after.trim_start_matches([' ', '\t', ';']),
        false => after,
    };
    Some(replacement)
}

/// Whether the words after a function's name may make fish call it, as `--on-event` does.
fn may_await_event(rest: &str) -> bool {
    let start = &rest[..rest.floor_char_boundary(MAX_HEADER_BYTES)];
    let line = start.split('\n').next().unwrap_or_default();
    let header = line
        .split(';')
        .next()
        .filter(|it| !it.contains(['"', '\'']));
    let header = header.unwrap_or(line);
    let is_event = |word: &str| {
        let option = word
            .trim_start_matches(['"', '\''])
            .split('=')
            .next()
            .unwrap_or_default();
        option.starts_with(['-', '$'])
            && !among(option, "-d --description -a --argument-names -w --wraps")
    };
    header.len() + 4 > MAX_HEADER_BYTES
        || header.contains('\\')
        || header.split_whitespace().any(is_event)
}
