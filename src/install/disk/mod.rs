//! The only code that changes the machine's files. It works from open folders and follows no
//! link, so swapping a folder cannot send a write elsewhere.

mod copy;
mod entry;
mod fingerprint;
mod hash;
mod many;
mod mounts;
mod status;
#[cfg(test)]
pub mod trip;

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

pub use copy::{ACCESS_LIST, DEFAULT_LIST, drop_lists};
pub use entry::{Entry, Folder, set_traits};
pub use fingerprint::{Fingerprint, Seal};
pub use hash::{Hashing, pour};
pub use many::{Finder, read_all};
pub use mounts::{is_mounted, mount_points};
pub use status::{Access, Status};

/// [`Path::starts_with`] for absolute paths without `.`, `//` or a last `/`, which need no parsing.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    let [path, folder] = [path, folder].map(|it| it.as_os_str().as_encoded_bytes());
    (path.strip_prefix(folder))
        .is_some_and(|rest| matches!(rest, [] | [b'/', ..]) || folder == b"/")
}

/// An error that names its path.
pub fn fault(path: &Path, cause: impl Display) -> io::Error {
    io::Error::other(format!("{}: {cause}", path.display()))
}

/// Adds the path to an error, and keeps its kind.
pub fn about<E: Into<io::Error>>(path: &Path) -> impl Fn(E) -> io::Error {
    move |error| {
        let error = error.into();
        io::Error::new(error.kind(), format!("{}: {error}", path.display()))
    }
}

pub fn is_denied<T>(result: &io::Result<T>) -> bool {
    matches!(result, Err(error) if error.kind() == io::ErrorKind::PermissionDenied)
}

/// `path` with its links resolved, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    let resolve = |start: &Path| {
        let (real, rest) = (start.canonicalize().ok()?, path.strip_prefix(start).ok()?);
        Some(real.components().chain(rest.components()).collect())
    };
    path.ancestors()
        .find_map(resolve)
        .unwrap_or_else(|| path.to_owned())
}

/// Makes a folder of root's if it is missing, and lets all pass through it, whatever the umask is.
pub fn open_way(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder).map_err(about(folder))?;
    let entry = Entry::at(&folder.canonicalize()?)?;
    match entry.must_exist()?.access.mode {
        mode if mode & 0o011 == 0o011 => Ok(()),
        mode => entry.set_mode(mode | 0o011),
    }
}

/// All of a file of at most `limit` bytes, with no link on the way.
pub fn read_if_there(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let entry = Entry::at(path)?;
    entry.exists()?.then(|| entry.read(limit)).transpose()
}

/// Each name of `path`. Each link on the way counts: to replace one is to move what lies behind it.
pub fn spellings(path: &Path) -> Vec<PathBuf> {
    let spell = |start: &Path| Some(resolved(start).join(path.strip_prefix(start).ok()?));
    let mut all: Vec<PathBuf> = path.ancestors().filter_map(spell).collect();
    all.dedup();
    all
}

/// Stands before every change, so that tests can kill the work there, or fail it.
fn trip_wire() -> io::Result<()> {
    #[cfg(test)]
    trip::pass()?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_within_agrees_with_starts_with() {
        let paths = ["/", "/a", "/ab", "/a/b", "/a/bc", "/a/b/c", "/a.b", "/b/a"].map(Path::new);
        for (path, folder) in paths.iter().flat_map(|a| paths.map(|b| (a, b))) {
            let expected = path.starts_with(folder);
            assert_eq!(is_within(path, folder), expected, "{path:?} {folder:?}");
        }
    }
}
