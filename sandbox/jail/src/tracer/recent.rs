//! What the last calls had in common. Unpacking an archive makes thousands that differ in a name.

use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{AtFlags, OFlag, open, readlinkat};
use nix::sys::stat::{Mode, fstatat};

use super::tracee::Tracee;

#[derive(Default)]
pub struct Recent {
    /// The thread and the descriptor, or `AT_FDCWD`, that the last relative path started from.
    start: Option<(Tracee, i32)>,
    /// That link in `/proc` itself. Reading it gives where it leads now, and saves only the
    /// search for it, so it cannot be out of date.
    link: Option<OwnedFd>,
    open_folder: Option<OpenFolder>,
}

/// A folder in which a user was found able to make an entry.
struct OpenFolder {
    user: u32,
    /// Free of links.
    path: PathBuf,
    handle: OwnedFd,
}

impl Recent {
    /// The folder that a thread has open as `descriptor`, or is in.
    pub fn start(&mut self, tracee: Tracee, descriptor: i32) -> nix::Result<PathBuf> {
        let name = || match descriptor {
            libc::AT_FDCWD => "cwd".to_owned(),
            _ => format!("fd/{descriptor}"),
        };
        if self.start.replace((tracee, descriptor)) != self.start {
            self.link = None;
        } else if self.link.is_none() {
            let flags = OFlag::O_PATH | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC;
            self.link = open(&*format!("{}/{}", tracee.0, name()), flags, Mode::empty()).ok();
        }
        if let Some(Ok(folder)) = self.link.as_ref().map(|link| readlinkat(link, "")) {
            return Ok(folder.into());
        }
        self.link = None;
        tracee.link(format_args!("{}", name()))
    }

    pub fn is_open(&self, user: u32, folder: &Path) -> bool {
        (self.open_folder.as_ref())
            .is_some_and(|last| last.user == user && last.path.as_os_str() == folder.as_os_str())
    }

    pub fn note_open(&mut self, user: u32, path: &Path) {
        let flags = OFlag::O_PATH | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC;
        self.open_folder = open(path, flags, Mode::empty())
            .ok()
            .map(|handle| OpenFolder {
                user,
                path: path.to_owned(),
                handle,
            });
    }

    /// Whether `path` is a name that the open folder lacks, found without walking to the folder.
    pub fn is_new_entry(&self, path: &Path) -> bool {
        self.open_folder.as_ref().is_some_and(|folder| {
            match (path.as_os_str().as_bytes()).strip_prefix(folder.path.as_os_str().as_bytes()) {
                Some([b'/', name @ ..]) if !name.is_empty() && !name.contains(&b'/') => {
                    let found = fstatat(&folder.handle, name, AtFlags::AT_SYMLINK_NOFOLLOW);
                    found.err() == Some(Errno::ENOENT)
                }
                _ => false,
            }
        })
    }

    /// For when a call has returned. All that can take a folder away or close it are awaited.
    pub fn forget_folder(&mut self) {
        self.open_folder = None;
    }
}
