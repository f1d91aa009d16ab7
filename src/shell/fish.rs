//! Rewrites fish as bash, line for line, so that one parser reads both. The result has the same
//! commands in it, but not the same conditions.

use crate::shell::effects::path;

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
            format!("function {} {{ : ", name.trim_matches(['"', '\'']))
        }
        _ => return None,
    };
    *rest = match replacement.ends_with("; ") {
        true => after.trim_start_matches([' ', '\t', ';']),
        false => after,
    };
    Some(replacement)
}
