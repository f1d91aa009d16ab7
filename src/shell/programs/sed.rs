//! What a sed script, or perl's `s///`, does to a file whose text is not known.

use regex::regex;

use crate::shell::effects::{Source, UNKNOWN, Value};

/// Fewer than a value keeps of one kind of source.
const MAX_REMOVED: usize = 12;
/// A longer pattern is not worked into a line.
const MAX_PATTERN_BYTES: usize = 256;

/// The lines that the scripts put in. In a file of settings, they come with what the patterns tell
/// of the rest of the line, and with a [`Source::Removal`] for each other change.
pub fn changes(scripts: &[&Value], of_settings: bool) -> Value {
    let (mut added, mut removed) = (Value::default(), Vec::new());
    let mut blocks = Vec::new();
    for script in scripts {
        let mut rest = script.text.as_str();
        loop {
            rest = rest.trim_start_matches([' ', '\t', '\n', ';']);
            let own = address(&mut rest);
            let line = own.or_else(|| blocks.last().cloned()).unwrap_or_default();
            let mut letters = rest.chars();
            let Some(command) = letters.next() else { break };
            rest = letters.as_str();
            let text = match command {
                '{' => {
                    // Its commands build on each other, which is not followed.
                    removed.extend(of_settings.then(String::new));
                    blocks.push(line);
                    continue;
                }
                '}' => {
                    blocks.pop();
                    continue;
                }
                '#' => {
                    delimited(&mut rest, '\n');
                    continue;
                }
                'a' | 'i' | 'c' => {
                    rest = rest.trim_start_matches(['\\', ' ', '\n']);
                    let text = delimited(&mut rest, '\n');
                    added.push(&script.retold(text.replace("\\n", "\n") + "\n"));
                    continue;
                }
                's' => substitution(&mut rest, &line, of_settings),
                _ => None,
            };
            let flags;
            (flags, rest) = rest.split_at(rest.find([';', '\n', '}']).unwrap_or(rest.len()));
            // The line is run, and its output takes its place.
            if command == 's' && flags.contains('e') {
                removed.push(String::new());
            }
            match text {
                Some(text) => added.push(&script.retold(text.replace("\\n", "\n") + "\n")),
                None if command == 'd' => removed.push(line),
                None => removed.push(String::new()),
            }
        }
    }
    if removed.len() > MAX_REMOVED || scripts.is_empty() {
        removed = vec![String::new()];
    }
    if !removed.is_empty() {
        added.push_str(&UNKNOWN.to_string());
    }
    let removed = removed.into_iter().filter(|_| of_settings);
    removed.map(Source::Removal).fold(added, Value::with)
}

/// Takes a command's address, if it has one. Gives the text of the lines that it picks, which is
/// empty for a number, a range, a negation or a pattern with a wildcard in it.
fn address(rest: &mut &str) -> Option<String> {
    let mut picked: Option<String> = None;
    loop {
        let mut letters = rest.trim_start_matches([' ', '\t']).chars();
        let delimiter = match letters.next() {
            Some('/') => Some('/'),
            Some('\\') => letters.next(),
            Some(c) if c.is_ascii_digit() || "$,!~+".contains(c) => None,
            _ => {
                *rest = rest.trim_start_matches([' ', '\t']);
                return picked;
            }
        };
        *rest = letters.as_str();
        let pattern = delimiter
            .map(|it| delimited(rest, it))
            .filter(|it| is_literal(it));
        let line = pattern.map(|it| sample(&it).swap_remove(0));
        *rest = rest.trim_start_matches(['I', 'M']);
        picked = Some(line.filter(|_| picked.is_none()).unwrap_or_default());
    }
}

/// Whether it has only words and blanks, between what may start and end a line.
fn is_literal(pattern: &str) -> bool {
    regex!(r"^\^?(\.\*)?([\w #=*+?-]|\\[st+?]|\[[# ]+\]|\[\[:(space|blank):\]\])*(\.\*)?\$?$")
        .is_match(pattern)
}

/// Takes the text up to a `delimiter` that is not escaped.
fn delimited(rest: &mut &str, delimiter: char) -> String {
    let (mut text, mut letters) = (String::new(), rest.chars());
    while let Some(letter) = letters.next().filter(|it| *it != delimiter) {
        match (letter == '\\').then(|| letters.next()).flatten() {
            Some(escaped) if escaped == delimiter => text.push(escaped),
            escaped => text.extend([letter].into_iter().chain(escaped)),
        }
    }
    *rest = letters.as_str();
    text
}

/// Takes `/pattern/replacement/`, and gives what that makes of `line`.
fn substitution(rest: &mut &str, line: &str, of_settings: bool) -> Option<String> {
    let delimiter = rest.chars().next()?;
    *rest = &rest[delimiter.len_utf8()..];
    let pattern = delimited(rest, delimiter);
    let replacement = (!rest.is_empty()).then(|| delimited(rest, delimiter))?;
    if !of_settings {
        return Some(replacement);
    } else if Value::from(replacement.as_str()).is_opaque() {
        return None;
    }
    let groups = match pattern.is_empty() {
        true => vec![line.to_owned()],
        false => sample(&pattern),
    };
    let (mut new, mut letters) = (Value::default(), replacement.chars().peekable());
    while let Some(letter) = letters.next() {
        let number = letters.next_if(|it| "\\$".contains(letter) && it.is_ascii_digit());
        match number
            .and_then(|it| it.to_digit(10))
            .or((letter == '&').then_some(0))
        {
            Some(group) => new.push_str(groups.get(group as usize).map_or("", String::as_str)),
            None => new.push_str(letter.encode_utf8(&mut [0; 4])),
        }
    }
    let (old, new) = (groups[0].as_str(), new.text);
    let takes_rest = pattern.trim_end_matches('$').ends_with(".*");
    let line = match line.split_once([' ', '=']) {
        Some((key, _)) if takes_rest => key,
        _ => line,
    };
    let whole = match pattern.starts_with('^') || pattern.starts_with(".*") {
        _ if line.is_empty() => return Some(new),
        true if takes_rest => new.clone(),
        _ if !takes_rest && !old.is_empty() && line.contains(old) => line.replacen(old, &new, 1),
        true => format!("{new}{line}"),
        false => format!("{line} {new}"),
    };
    // More than a value may be a setting of its own, and a wildcard may have taken the key.
    let is_loose = old.is_empty() && !new.is_empty() && !matches!(&*pattern, "^" | "$");
    Some(match is_loose || new.trim().contains([' ', '\t', '=']) {
        true => format!("{whole}\n{new}"),
        false => whole,
    })
}

/// The text that a pattern must match, and then that of each of its groups. What is optional is
/// left out, and nothing is known of a choice.
fn sample(pattern: &str) -> Vec<String> {
    let mut groups = vec![String::new()];
    if pattern.len() > MAX_PATTERN_BYTES {
        return groups;
    }
    let pattern = pattern
        .replace("[[:space:]]", " ")
        .replace("[[:blank:]]", " ");
    let pattern = pattern.replace("\\s", " ").replace("\\t", " ");
    // Each open group's number, its start in the text, and whether it has a choice.
    let mut open = vec![(0, 0, false)];
    let (mut text, mut last, mut letters) = (String::new(), 0, pattern.chars());
    while let Some(letter) = letters.next() {
        let start = text.len();
        let escaped = (letter == '\\').then(|| letters.next()).flatten();
        match escaped.unwrap_or(letter) {
            '(' => {
                open.push((groups.len(), start, false));
                groups.push(String::new());
            }
            ')' if open.len() > 1 => {
                let (number, from, has_choice) = open.pop().unwrap_or_default();
                text.truncate(if has_choice { from } else { start });
                (groups[number], last) = (text[from..].to_owned(), from);
                continue;
            }
            '|' => open.last_mut().into_iter().for_each(|it| it.2 = true),
            // A blank that may be there is taken to be.
            '*' | '?' | '{' if text[last..] != *" " => text.truncate(last),
            '[' if escaped.is_none() => {
                let set = String::from_iter(letters.by_ref().take_while(|it| *it != ']'));
                text.extend((set.trim().is_empty()).then_some(' '));
            }
            '.' if escaped.is_some() => text.push('.'),
            c if escaped.is_some() && c.is_alphanumeric() || "*?+^$.<>".contains(c) => {}
            c => text.push(c),
        }
        if escaped.unwrap_or(letter) == '{' {
            letters.find(|it| *it == '}');
        }
        last = start.min(text.len());
    }
    if !open.iter().any(|it| it.2) {
        groups[0] = text.trim_start().to_owned();
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_is_told_with_its_key() {
        for (script, lines) in [
            ("s/a/b/; s|c\\||d|g\n$a e;f", "b\nd\ne;f\n"),
            ("/^#\\?Key/s/no/yes/", "Key yes\n"),
            ("/^Key no/ { s/no/yes/; }; 3s/a/b/", "Key yes\nb\n\0"),
            ("s/^[# ]*(Key\\s+).*/\\1yes/", "Key yes\n"),
            ("s/^(A|B) .*/\\1 yes/", " yes\n"),
            ("/Key yes/s/^#//", "Key yes\n"),
            ("/Key yes/s/^/#/", "#Key yes\n"),
            ("/Key yes/s/y.*/no/", "Key no\n"),
            ("/Key/s/no/\0/;s/\0", "\0"),
            ("/Key/!s/no/yes/", "yes\n"),
            ("/Key/d;s/a/b/", "b\n\0"),
        ] {
            assert_eq!(changes(&[&script.into()], true).text, lines, "{script}");
        }
    }
}
