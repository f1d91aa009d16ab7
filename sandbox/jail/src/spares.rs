//! New folders directly under `/`.
//!
//! Landlock cannot allow them without allowing all below `/`, and takes no rule once the script
//! runs. But a rule follows its folder through a rename. So a few empty folders get a rule
//! beforehand, and the tracer gives one the name that root asks for.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

const COUNT: usize = 8;

/// Each spare's own name, and the one that the script has given it.
pub struct Spares(Vec<(PathBuf, Option<PathBuf>)>);

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
}

impl Spares {
    pub fn names() -> impl Iterator<Item = PathBuf> {
        (0..COUNT).map(|number| format!("/.spare{number}").into())
    }

    pub fn new() -> io::Result<Self> {
        let make = |path| fs::create_dir(&path).map(|()| (path, None));
        Self::names().map(make).collect::<io::Result<_>>().map(Self)
    }

    /// Where they are now.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        (self.0.iter()).map(|(own, given)| given.as_ref().unwrap_or(own))
    }

    /// Those that the script has named, or has written to all the same.
    pub fn used(&self) -> impl Iterator<Item = &PathBuf> {
        (self.0.iter())
            .filter_map(|(own, given)| given.as_ref().or((!is_empty(own)).then_some(own)))
    }

    pub fn make(&mut self, path: &Path, mode: u32) -> io::Result<()> {
        let free = self.0.iter_mut().find(|(_, given)| given.is_none());
        let (own, given) = free.ok_or(io::Error::from_raw_os_error(libc::EACCES))?;
        fs::rename(own, path)?;
        *given = Some(path.to_owned());
        fs::set_permissions(path, Permissions::from_mode(mode))
    }

    /// `None` where `path` is no spare.
    pub fn remove(&mut self, path: &Path) -> Option<io::Result<()>> {
        let (own, given) = (self.0.iter_mut()).find(|(_, given)| given.as_deref() == Some(path))?;
        Some(match is_empty(path) {
            true => fs::rename(path, own).map(|()| *given = None),
            false => Err(io::Error::from_raw_os_error(libc::ENOTEMPTY)),
        })
    }
}
