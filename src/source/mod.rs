//! A script's bytes, where they come from, and who will run them.

pub mod child;
pub mod failure;
pub mod fetch;
pub mod interpreter;
pub mod password;
#[cfg(target_os = "linux")]
pub mod processes;
pub mod script;
pub mod secret;
#[cfg(unix)]
pub mod tree;

use std::env;
use std::path::{Path, PathBuf};

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The files that a shell could start for `name`, the one that it picks first.
pub fn programs_named(name: &str) -> impl Iterator<Item = PathBuf> {
    let folders = match name.contains(std::path::is_separator) {
        true => vec![PathBuf::new()],
        false => env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect(),
    };
    let paths = folders.into_iter().map(move |folder| folder.join(name));
    paths.filter(|path| is_program(path))
}

/// Anyone's leave to run it counts, since sudo may stand in front.
fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| {
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&file) & 0o111 == 0 {
            return false;
        }
        file.is_file()
    })
}
