//! What the file system tells of an entry.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use lgtmit_sandbox::command::mode::set_id;
use rustix::fs::{FileType, Statx, makedev};
use serde::{Deserialize, Serialize};

use crate::install::plan::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub mode: u32,
    pub user: u32,
    pub group: u32,
}

impl Access {
    /// What it may safely get back after it had `interim`. Whoever could write a program meanwhile
    /// must not come to run as its former owner, and no look at its content rules out a later write.
    pub fn after(self, interim: Self, kind: Option<Kind>) -> Self {
        let could_write = match interim.group == self.group {
            true => self.mode & 0o022,
            false => self.mode & 0o002,
        };
        let was_lent =
            ![0, self.user].contains(&interim.user) || interim.mode & 0o022 & !could_write != 0;
        match was_lent && kind == Some(Kind::File) {
            true => Self {
                mode: self.mode & !set_id(self.mode),
                ..self
            },
            false => self,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Status {
    /// `None` for a device, a socket or a FIFO.
    pub kind: Option<Kind>,
    pub access: Access,
    pub device: u64,
    pub inode: u64,
    pub links: u64,
    pub bytes: u64,
    pub modified: (i64, u32),
    pub changed: (i64, u32),
}

impl Status {
    /// The same for all names of one file. Each subvolume of btrfs has the same inode numbers.
    pub fn identity(&self) -> (u64, u64) {
        (self.device, self.inode)
    }
}

impl From<Metadata> for Status {
    fn from(it: Metadata) -> Self {
        Self {
            kind: kind(it.mode()),
            access: Access {
                mode: it.mode() & 0o7777,
                user: it.uid(),
                group: it.gid(),
            },
            device: it.dev(),
            inode: it.ino(),
            links: it.nlink(),
            bytes: it.len(),
            modified: (it.mtime(), it.mtime_nsec() as u32),
            changed: (it.ctime(), it.ctime_nsec() as u32),
        }
    }
}

impl From<Statx> for Status {
    fn from(it: Statx) -> Self {
        let mode = u32::from(it.stx_mode);
        Self {
            kind: kind(mode),
            access: Access {
                mode: mode & 0o7777,
                user: it.stx_uid,
                group: it.stx_gid,
            },
            device: makedev(it.stx_dev_major, it.stx_dev_minor),
            inode: it.stx_ino,
            links: it.stx_nlink.into(),
            bytes: it.stx_size,
            modified: (it.stx_mtime.tv_sec, it.stx_mtime.tv_nsec),
            changed: (it.stx_ctime.tv_sec, it.stx_ctime.tv_nsec),
        }
    }
}

fn kind(mode: u32) -> Option<Kind> {
    match FileType::from_raw_mode(mode) {
        FileType::RegularFile => Some(Kind::File),
        FileType::Directory => Some(Kind::Folder),
        FileType::Symlink => Some(Kind::Link),
        _ => None,
    }
}
