//! What the words of a line stand for.

use lgtmit_sandbox::{Feed, is_hidden};

use super::steps::Reader;
use super::{Read, clean, refuse};
use crate::shell::effects::{Source, Value};
use crate::shell::parse::line::{Stage, Typed};
use crate::shell::syntax::{Expansion, Part};
use crate::source::interpreter::is_variable_name;

/// The word that `"$(curl …)"` and `<(curl …)` become. No other can hold it.
pub const SCRIPT: &str = "\0";

pub const PUT_ITS_OUTPUT: &str =
    "lgtmit runs no part of a line: run that yourself, and put what it prints in its place";

pub type Assignments = Vec<(String, Value)>;

impl Reader<'_> {
    /// The assignments in front of a command, and the command.
    pub fn words(&mut self, stage: &Stage<'_>) -> Read<(Assignments, Vec<Value>)> {
        let (mut assignments, mut words) = (Vec::new(), Vec::<Value>::new());
        for word in &stage.words {
            let may_assign = words.first().is_none_or(|first| first.text == "export");
            let name = assigned(word.written).filter(|_| may_assign);
            let value = self.word(word, name.is_some())?;
            match name {
                Some(name) if words.is_empty() => {
                    assignments
                        .push((name.to_owned(), value.retold(&value.text[name.len() + 1..])));
                }
                // An empty variable outside quotes leaves no word.
                _ if value.text.is_empty() && !word.written.contains(['"', '\'']) => {}
                _ => words.push(value),
            }
        }
        Ok((assignments, words))
    }

    /// A value from the user's environment has the variable's name as its source.
    pub fn word(&mut self, word: &Typed<'_>, is_assignment: bool) -> Read<Value> {
        let written = word.written;
        if let Some((inside, feed)) = substitution(word) {
            self.download(inside, written)?;
            if !written.starts_with(['"', '<']) {
                let why = "which a shell would split into words";
                return refuse(written, why, "put it in double quotes");
            }
            self.feed = Some(feed);
            return Ok(SCRIPT.into());
        }
        if written.starts_with("\\ ") {
            let why = "with a backslash that once ended a line";
            return refuse(written, why, "take the backslash out");
        }
        let mut value = self.parts(&word.parts, written, is_assignment)?;
        let at = assigned(written).map_or(0, |name| name.len() + 1);
        let has_tilde = written[at..] == *"~" || written[at..].starts_with("~/");
        if has_tilde && value.text.get(at..=at) == Some("~") {
            let home = self.variable("HOME", None, written)?;
            value.text.replace_range(at..=at, &home.text);
            value.inherit(&home);
        }
        if has_other_tilde(written, at) {
            let why = "with a ~ that only a shell can work out";
            return refuse(written, why, "write $HOME or the whole path in its place");
        }
        if value.text.len() > clean::LONGEST || value.text.contains(is_hidden) {
            let why = "whose value is too long or holds a control character";
            return refuse(written, why, "take it out");
        }
        Ok(value)
    }

    fn parts(&mut self, parts: &[Part], written: &str, stays_whole: bool) -> Read<Value> {
        let mut value = Value::default();
        for part in parts {
            let (of, quoted) = match part {
                Part::Literal(text) => {
                    value.push_str(text);
                    continue;
                }
                Part::Expansion { of, quoted } => (of, *quoted),
            };
            let piece = match of {
                Expansion::Variable {
                    name,
                    index: None,
                    fallback,
                    ..
                } => self.variable(name, fallback.as_deref(), written)?,
                Expansion::Command(_) | Expansion::Inline(_) | Expansion::Process { .. } => {
                    return refuse(written, "which runs a command", PUT_ITS_OUTPUT);
                }
                _ => {
                    return refuse(
                        written,
                        "which only a shell can work out",
                        "write its value",
                    );
                }
            };
            if !quoted && !stays_whole && piece.text.contains(' ') {
                let why = "which a shell would split into words";
                return refuse(written, why, "put it in double quotes, or write its value");
            }
            value.push(&piece);
        }
        Ok(value)
    }

    fn variable(&mut self, name: &str, fallback: Option<&[Part]>, written: &str) -> Read<Value> {
        let own = self.variables.iter().rfind(|(other, _)| other == name);
        let value = own.map(|(_, value)| value.clone()).or_else(|| {
            let text = (self.environment)(name)?;
            self.borrowed.push((name.to_owned(), text.clone()));
            Some(Value::from(text).with(Source::Token(name.to_owned())))
        });
        // Without the colon, a default is only for a variable that is not set.
        let may_be_empty = fallback.is_none() || !written.contains(&format!("{{{name}:"));
        match (value, fallback) {
            (Some(value), _) if !value.text.is_empty() || may_be_empty => Ok(value),
            (_, Some(fallback)) => self.parts(fallback, written, true),
            _ => refuse(
                written,
                &format!("and {name} is not set"),
                &format!("write its value, or start the line with `{name}=VALUE;`"),
            ),
        }
    }
}

/// Whether a shell would expand a `~` that is not the plain one at `start`, where the value begins.
fn has_other_tilde(written: &str, start: usize) -> bool {
    let (mut quote, mut braces, mut before) = (None, 0, ' ');
    written.char_indices().any(|(at, letter)| {
        let before = std::mem::replace(&mut before, letter);
        match (letter, quote) {
            _ if quote == Some(letter) => quote = None,
            (_, Some(_)) => {}
            _ if before == '\\' => {}
            ('"' | '\'', _) => quote = Some(letter),
            ('{', _) if before == '$' => braces += 1,
            ('}', _) if braces > 0 => braces -= 1,
            ('~', _) if at == start => {
                return written[at + 1..].starts_with(|c: char| c != '/' && !c.is_ascii_digit());
            }
            ('~', _) => {
                return (start > 0 && before == ':') || (braces > 0 && "-=".contains(before));
            }
            _ => {}
        }
        false
    })
}

fn assigned(written: &str) -> Option<&str> {
    Some(written.split_once('=')?.0).filter(|name| is_variable_name(name))
}

/// The commands of a word that is one substitution and nothing else.
fn substitution<'a>(word: &Typed<'a>) -> Option<(&'a str, Feed)> {
    let is_blank = |part: &&Part| matches!(part, Part::Literal(text) if text.trim().is_empty());
    let mut parts = word.parts.iter().filter(|part| !is_blank(part));
    let (Some(Part::Expansion { of, .. }), None) = (parts.next(), parts.next()) else {
        return None;
    };
    let bare = word.written.trim_matches('"').trim();
    let within = |open: &str, close: char| bare.strip_prefix(open)?.strip_suffix(close);
    match of {
        Expansion::Command(_) => Some((within("$(", ')').or(within("`", '`'))?, Feed::Argument)),
        Expansion::Process { .. } => Some((within("<(", ')')?, Feed::Descriptor)),
        _ => None,
    }
}
