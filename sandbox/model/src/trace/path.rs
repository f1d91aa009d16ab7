//! How a trace spells a path. A path is bytes, and no two share a spelling, even once shown.
//!
//! HOME is `~`. A byte that is not UTF-8 is `\xNN`. So is a `\` that would read as the start of
//! an escape, and a leading `~` that is not HOME. All else stands for itself.

use std::fmt::Write;

use super::Trace;
use crate::Untrusted;

impl Untrusted {
    /// Spells a path, or a link's target, without regard to HOME.
    pub fn from_path(path: &[u8]) -> Self {
        if let Ok(plain) = str::from_utf8(path)
            && !plain.starts_with('~')
            && !plain.contains('\\')
        {
            return plain.into();
        }
        let mut text = String::with_capacity(path.len());
        for chunk in path.utf8_chunks() {
            let valid = chunk.valid();
            for (at, c) in valid.char_indices() {
                match c {
                    '\\' if looks_escaped(&valid.as_bytes()[at..]) => text.push_str(r"\x5c"),
                    '~' if text.is_empty() => text.push_str(r"\x7e"),
                    c => text.push(c),
                }
            }
            for byte in chunk.invalid() {
                let _ = write!(text, "\\x{byte:02x}");
            }
        }
        text.into()
    }
}

impl Trace {
    /// The bytes of a path, or of a link's target, in this trace.
    pub fn path_bytes(&self, path: &Untrusted) -> Vec<u8> {
        let (mut bytes, mut rest) = match path.raw().as_bytes() {
            [b'~', rest @ ..] => (self.home.clone().into_bytes(), rest),
            rest => (Vec::new(), rest),
        };
        while let Some(at) = rest.iter().position(|&it| it == b'\\') {
            let (byte, length) = escaped_byte(&rest[at..]).map_or((b'\\', 1), |byte| (byte, 4));
            bytes.extend(&rest[..at]);
            bytes.push(byte);
            rest = &rest[at + length..];
        }
        bytes.extend(rest);
        bytes
    }
}

/// Whether `text` starts as an escape does, be it a spelling's or one that `Display` writes.
fn looks_escaped(text: &[u8]) -> bool {
    matches!(
        text,
        [b'\\', b'n' | b'r' | b't', ..] | [b'\\', b'u', b'{', ..]
    ) || escaped_byte(text).is_some()
}

/// The byte of a leading `\xNN`, if we ever write it so. systemd's `\x2d` stays as it is.
fn escaped_byte(text: &[u8]) -> Option<u8> {
    let &[b'\\', b'x', high, low, ..] = text else {
        return None;
    };
    let digit = |c| b"0123456789abcdef".iter().position(|&digit| digit == c);
    let byte = (digit(high)? * 16 + digit(low)?) as u8;
    matches!(byte, ..b' ' | b'\\' | b'~'..).then_some(byte)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_path_comes_back_and_is_shown_like_no_other() {
        let pieces: [&[u8]; 14] = [
            b"\\", b"x", b"ff", b"5c", b"7e", b"1b", b"n", b"u{ad}", b"~", b"\xff", b"\xc2",
            b"\xad", b"\n", b"\x1b",
        ];
        let (mut paths, mut shown) = (vec![Vec::new()], HashSet::new());
        for _ in 0..4 {
            let longer = |path: &Vec<u8>| pieces.map(|piece| [path, piece].concat());
            paths = paths.iter().flat_map(longer).collect();
            for path in &paths {
                let spelled = Untrusted::from_path(path);
                assert_eq!(&Trace::default().path_bytes(&spelled), path);
                assert!(shown.insert(spelled.to_string()), "{spelled}");
            }
        }
    }

    #[test]
    fn usual_paths_are_spelled_as_they_are() {
        for path in ["/opt/café", r"/etc/systemd/a\x2db.mount", "../a~", r"a\b"] {
            assert_eq!(Untrusted::from_path(path.as_bytes()).raw(), path);
        }
        let trace = Trace {
            home: "/home/ada".into(),
            ..Trace::default()
        };
        assert_eq!(trace.path_bytes(&r"~/\xff".into()), b"/home/ada/\xff");
    }
}
