//! What `config.toml` and a profile have in common as files.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::source::secret;

pub fn read(path: &Path) -> io::Result<String> {
    // UTF-16 without a byte order mark is valid UTF-8, with a NUL in every other byte.
    let text = String::from_utf8(fs::read(path)?).ok();
    text.filter(|text| !text.contains('\0')).ok_or_else(|| {
        io::Error::other(
            "its encoding is not UTF-8, but perhaps UTF-16 or Latin-1: save it as UTF-8",
        )
    })
}

/// A shell leaves a `~` as it is after `--flag=` and in quotes, and never sees one in a file.
pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// For a `path` that was not found: a link on the way to it may have lost its target.
pub fn require_no_broken_link(path: &Path) -> io::Result<()> {
    match path.ancestors().find(|it| it.is_symlink() && !it.exists()) {
        Some(link) => Err(io::Error::other(format!(
            "{} is a link to nothing",
            link.display()
        ))),
        None => Ok(()),
    }
}

/// A value in the wrong place may be a key, and serde quotes it.
pub fn without_values(message: &str) -> String {
    let message = match message
        .split_once("string \"")
        .zip(message.rsplit_once("\", expected"))
    {
        Some(((before, _), (_, after))) => format!("{before}text, expected{after}"),
        None => message.to_owned(),
    };
    let shown = |word: &str| match secret::is_token(word.trim_matches(['`', '"', '\'', ',', ':'])) {
        true => secret::PLACEHOLDER.to_owned(),
        false => word.to_owned(),
    };
    Vec::from_iter(message.split_whitespace().map(shown)).join(" ")
}
