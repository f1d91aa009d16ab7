//! JSON that does nothing when it is piped into a shell, or printed on a terminal or in a CI log.
//!
//! A shell reads a JSON string as a double-quoted word. So the document is one line, and no
//! string holds a character that would end those quotes or be expanded inside them. Each comma
//! is followed by a space: that makes the first word, which the shell would try to run, a
//! constant of ours, and leaves no `{a,b}` to expand (in zsh, exponentially).

use std::io::{self, Write};

use lgtmit_sandbox::{is_hidden, starts_workflow_command};
use serde::Serialize;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter, Serializer};

/// One line, with its newline. The first key and value of `document` must be constants.
pub fn to_line(document: &impl Serialize) -> String {
    let mut line = Vec::new();
    document
        .serialize(&mut Serializer::with_formatter(&mut line, Inert))
        .expect("a report has only string keys, and a Vec takes every write");
    line.push(b'\n');
    String::from_utf8(line).expect("JSON is UTF-8")
}

struct Inert;

impl Formatter for Inert {
    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        if first { Ok(()) } else { out.write_all(b", ") }
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.begin_array_value(out, first)
    }

    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        for (at, c) in text
            .char_indices()
            .filter(|&(at, c)| needs_escape(c) || starts_workflow_command(&text[at..]))
        {
            out.write_all(&text.as_bytes()[written..at])?;
            write_escaped(out, c)?;
            written = at + c.len_utf8();
        }
        out.write_all(&text.as_bytes()[written..])
    }

    fn write_char_escape<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        escape: CharEscape,
    ) -> io::Result<()> {
        // `\"` would end the quotes wherever its backslash is lost: after `read` without `-r`,
        // or as the second byte of a character in GBK or Shift JIS.
        match escape {
            CharEscape::Quote => write_escaped(out, '"'),
            CharEscape::ReverseSolidus => write_escaped(out, '\\'),
            other => CompactFormatter.write_char_escape(out, other),
        }
    }
}

fn needs_escape(c: char) -> bool {
    match c {
        '$' | '`' | '!' => true,
        ' '..='~' => false,
        _ => is_hidden(c),
    }
}

fn write_escaped<W: Write + ?Sized>(out: &mut W, c: char) -> io::Result<()> {
    c.encode_utf16(&mut [0; 2])
        .iter()
        .try_for_each(|unit| write!(out, "\\u{unit:04x}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_a_shell_or_a_terminal_would_act_on() {
        assert_eq!(
            to_line(&["$(a) `b` \"c\" \\", "\n\x1b\x7f\u{202e}\u{e0041}é"]),
            concat!(
                r#"["\u0024(a) \u0060b\u0060 \u0022c\u0022 \u005c", "#,
                r#""\n\u001b\u007f\u202e\udb40\udc41é"]"#,
                "\n"
            )
        );
    }
}
