//! Which downloads are scripts, whose text joins the review.

use std::sync::atomic::{AtomicU64, Ordering};

use url::Url;

/// The text of all second-stage scripts together.
pub const SCRIPT_BYTES: u64 = 1 << 20;

const DATA_EXTENSIONS: [&str; 13] = [
    "list", "repo", "sources", "service", "conf", "toml", "yaml", "yml", "md", "1", "desktop",
    "fish", "metadata",
];

/// How much of [`SCRIPT_BYTES`] is taken.
#[derive(Default)]
pub struct ScriptRoom(AtomicU64);

impl ScriptRoom {
    /// Says whether a script of that size still fits.
    pub fn take(&self, bytes: u64) -> bool {
        let take = |taken: u64| Some(taken + bytes).filter(|&taken| taken <= SCRIPT_BYTES);
        (self
            .0
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, take))
        .is_ok()
    }
}

pub fn left_out(host: &str) -> String {
    format!("a script from {host} was too large for its text to be reviewed")
}

/// A script needs no shebang, so any text counts that is not plainly something else.
pub fn is_script(url: &Url, start: &[u8], succeeded: bool) -> bool {
    let text = start.trim_ascii();
    let extension = url
        .path()
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension);
    let first_word = text
        .split(u8::is_ascii_whitespace)
        .next()
        .unwrap_or_default();
    let is_json = || serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok();
    let is_data = || {
        text.iter().take(4096).any(|&byte| byte == 0)
            || first_word.len() == text.len()
            || first_word.len() >= 32 && first_word.iter().all(u8::is_ascii_hexdigit)
            || ["<", "-----BEGIN", "{\"", "[{"]
                .iter()
                .any(|mark| text.starts_with(mark.as_bytes()))
            || DATA_EXTENSIONS.contains(&extension)
            || is_json()
    };
    text.starts_with(b"#!")
        || succeeded && (matches!(extension, "sh" | "bash" | "py") || !is_data())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_are_told_from_data() {
        let sums = format!("{}  tool.tar.gz\n", "0f".repeat(32));
        for (path, text, expected) in [
            ("stage", "#!/bin/sh\n\0\0", true),
            ("stage", "touch ~/x\n", true),
            ("notes.txt", "[ -d x ] || mkdir x\n", true),
            ("stage.sh", "reboot", true),
            ("a.whl.metadata", "Name: a\n\nsudo make install\n", false),
            ("latest", "v1.2.3\n", false),
            ("release", "{\n  \"tag_name\": \"v1\"\n}", false),
            ("SHA256SUMS", &sums, false),
            ("tool", "\x7fELF \0\0", false),
            ("key", "-----BEGIN PGP PUBLIC KEY BLOCK-----\n", false),
        ] {
            let url = Url::parse(&format!("https://get.example/{path}")).unwrap();
            assert_eq!(
                is_script(&url, text.as_bytes(), true),
                expected,
                "{path}: {text}"
            );
        }
    }
}
