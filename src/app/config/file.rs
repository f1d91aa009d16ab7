//! What `config.toml` and a profile have in common as files.

use std::path::{Path, PathBuf};
use std::{fs, io};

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
