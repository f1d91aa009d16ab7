//! Text that came from a script, a server or a model.

use std::fmt::{self, Write};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Hostile text. `Display` escapes whatever could move a cursor, reorder a line, hide in
/// it or command a CI runner; the characters themselves are only had by asking for [`Untrusted::raw`].
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct Untrusted(String);

impl Untrusted {
    /// Takes bytes in any encoding. A byte that is not UTF-8 becomes `\xNN`. For a path,
    /// which must not be taken for another, use [`Untrusted::from_path`].
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            for byte in chunk.invalid() {
                let _ = write!(text, "\\x{byte:02x}");
            }
        }
        Self(text)
    }

    /// The text as it is: for matching and for encoders, never for printing.
    pub fn raw(&self) -> &str {
        &self.0
    }
}

impl From<String> for Untrusted {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for Untrusted {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl fmt::Display for Untrusted {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self
            .0
            .bytes()
            .all(|byte| matches!(byte, b' '..=b'~') && !b"#:".contains(&byte))
        {
            return out.write_str(&self.0);
        }
        for (at, c) in self.0.char_indices() {
            match c {
                '\n' => out.write_str("\\n")?,
                '\r' => out.write_str("\\r")?,
                '\t' => out.write_str("\\t")?,
                c if c.is_ascii_control() || starts_workflow_command(&self.0[at..]) => {
                    write!(out, "\\x{:02x}", c as u32)?
                }
                c if is_hidden(c) => write!(out, "\\u{{{:x}}}", c as u32)?,
                c => out.write_char(c)?,
            }
        }
        Ok(())
    }
}

/// Whether GitHub's runners could obey `text` in a log. They find `##[` anywhere in a line, and
/// `::name` at its start, where wrapping can put any part of a text. An IPv6 address is spared.
pub fn starts_workflow_command(text: &str) -> bool {
    const NAMES: &str =
        "add- debug echo endgroup error group internal- notice remove- save- set- stop- warning";
    let is_named = |rest: &str| {
        (NAMES.split(' ')).any(|name| {
            rest.get(..name.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(name))
        })
    };
    text.starts_with("##[") || text.strip_prefix("::").is_some_and(is_named)
}

/// Whether a reader could miss `c`, or be misled by it: controls, line separators, and
/// Unicode's default-ignorable code points, which include the bidi controls and the tags.
pub fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}'..='\u{1160}' | '\u{17b4}'..='\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}'
            | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}' | '\u{1bca0}'..='\u{1bca3}'
            | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_no_workflow_command() {
        let text = Untrusted::from(" :::Error::a ###[group]b [::1] fe80::add a::b ## [");
        assert_eq!(
            text.to_string(),
            r" :\x3a:Error::a #\x23#[group]b [::1] fe80::add a::b ## ["
        );
    }

    #[test]
    fn shows_controls_bidi_and_invisible_characters_escaped() {
        let text = Untrusted::from("a\x1b[2J\r\n\u{9b}\u{202e}\u{200b}\u{e0041}é✓");
        assert_eq!(
            text.to_string(),
            r"a\x1b[2J\r\n\u{9b}\u{202e}\u{200b}\u{e0041}é✓"
        );
    }

    #[test]
    fn keeps_bytes_that_are_not_utf8_apart() {
        assert_eq!(
            Untrusted::from_bytes(b"caf\xe9 \xc3\xa9").raw(),
            r"caf\xe9 é"
        );
    }
}
