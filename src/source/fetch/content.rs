//! Tells a script from the other things that a server sends.

use serde::de::IgnoredAny;

use crate::source::failure::Failure;

const USE_FAIL: &str =
    "check the address, and give curl -f to fail on an error page and -L to follow a redirect";
const USE_COMPRESSED: &str = "give curl --compressed, or unpack it first";
const USE_SCRIPT: &str = "use the address of the install script";
const USE_BODY: &str = "leave out the -i or -I of curl";
const USE_UTF8: &str = "convert it with iconv -f UTF-16 -t UTF-8, since no shell reads UTF-16";

/// How it starts, what it is, and what to do.
const MAGIC: [(&[u8], &str, &str); 8] = [
    (b"\x1f\x8b", "gzip data", USE_COMPRESSED),
    (b"\x28\xb5\x2f\xfd", "zstd data", USE_COMPRESSED),
    (b"\xfd7zXZ\0", "xz data", USE_SCRIPT),
    (b"PK\x03\x04", "a zip archive", USE_SCRIPT),
    (b"\x7fELF", "a compiled program", USE_SCRIPT),
    (b"\xff\xfe", "UTF-16 text", USE_UTF8),
    (b"\xfe\xff", "UTF-16 text", USE_UTF8),
    (b"HTTP/", "an HTTP reply with its headers", USE_BODY),
];

const TAGS: [&str; 12] = [
    "!doctype", "?xml", "!--", "html", "head", "body", "title", "meta", "h1", "a href", "center",
    "script",
];

/// How the one-line replies of common servers start.
const NOTICES: [&str; 8] = [
    "not found",
    "forbidden",
    "unauthorized",
    "moved permanently",
    "found. redirecting",
    "redirecting",
    "bad gateway",
    "service unavailable",
];

pub fn require_script(bytes: &[u8]) -> Result<(), Failure> {
    match recognise(bytes) {
        Some((what, fix)) => Err(Failure::new(
            format!("the fetch gave {what}, not a script"),
            fix,
        )),
        None => Ok(()),
    }
}

fn recognise(bytes: &[u8]) -> Option<(&'static str, &'static str)> {
    if let Some((_, what, fix)) = MAGIC.iter().find(|(magic, ..)| bytes.starts_with(magic)) {
        return Some((what, fix));
    }
    let text = bytes
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(bytes)
        .trim_ascii();
    let start = String::from_utf8_lossy(&text[..text.len().min(200)]).to_lowercase();
    if text
        .iter()
        .all(|byte| byte.is_ascii_whitespace() || b"\0\x0b".contains(byte))
    {
        Some(("only white space, which is as good as empty", USE_FAIL))
    } else if is_utf16(bytes) {
        Some(("UTF-16 text", USE_UTF8))
    } else if is_markup(&start) {
        Some(("an HTML or XML page", USE_FAIL))
    } else if start.starts_with(['{', '[']) && serde_json::from_slice::<IgnoredAny>(text).is_ok() {
        Some(("a JSON document", USE_FAIL))
    } else if !text.contains(&b'\n') && is_notice(&start) {
        Some(("an HTTP error or redirect notice", USE_FAIL))
    } else {
        None
    }
}

/// Without a byte order mark, UTF-16 shows as a NUL in every other byte.
fn is_utf16(bytes: &[u8]) -> bool {
    let units = || bytes.chunks_exact(2).take(32);
    let nul_at = |side: usize| units().all(|unit| unit[side] == 0 && unit[1 - side] != 0);
    bytes.len() >= 4 && (nul_at(0) || nul_at(1))
}

/// `<header.txt cat` is a command.
fn is_markup(start: &str) -> bool {
    let mut after_tags = TAGS
        .iter()
        .filter_map(|tag| start.strip_prefix('<')?.strip_prefix(tag));
    after_tags.any(|rest| rest.starts_with([' ', '>', '=', '\n', '\r']) && rest.contains('>'))
        || start.starts_with("<!")
}

fn is_notice(line: &str) -> bool {
    let first = line.split([' ', ':']).next().unwrap_or_default();
    first
        .parse::<u16>()
        .is_ok_and(|status| (300..600).contains(&status))
        || NOTICES.iter().any(|notice| line.starts_with(notice))
}

/// Judged by the first line, since a binary tail may hold anything.
pub fn has_crlf(bytes: &[u8]) -> bool {
    let mut lines = bytes.split_inclusive(|byte| *byte == b'\n');
    lines.next().is_some_and(|line| line.ends_with(b"\r\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_that_start_like_something_else_are_scripts() {
        for script in [
            "{ echo hi; }",
            "[ -d x ] || mkdir x",
            "<<EOF cat\n<html>\nEOF\n",
            "<header.txt cat >x",
            "\u{feff}echo hi",
            "e\0cho hi",
        ] {
            assert_eq!(recognise(script.as_bytes()), None, "{script}");
        }
    }

    #[test]
    fn deep_json_does_not_overflow_the_stack() {
        let deep = "[".repeat(200_000) + &"]".repeat(200_000);
        assert_eq!(recognise(deep.as_bytes()).unwrap().0, "a JSON document");
    }
}
