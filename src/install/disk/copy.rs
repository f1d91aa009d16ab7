//! Copies, moves and removes whole trees.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::PathBuf;

use rustix::fs::{self, AtFlags, XattrFlags};

use super::{Access, Entry, about, fault, trip_wire};
use crate::install::plan::Kind;

/// The kernel's bound on an attribute, and on the list of their names.
const ATTRIBUTE_BYTES: usize = 64 << 10;

/// The inode of a btrfs subvolume, which has a device of its own but is no other disk.
const SUBVOLUME: u64 = 256;

/// The attributes that hold its own access list, and the one that a folder hands down.
pub const ACCESS_LIST: &str = "system.posix_acl_access";
pub const DEFAULT_LIST: &str = "system.posix_acl_default";

impl Entry {
    /// Copies it with its modes, owners, times, attributes and hard links, or fails.
    pub fn copy(&self, to: &Self) -> io::Result<()> {
        self.copy_linking(to, &mut HashMap::new())
    }

    fn copy_linking(&self, to: &Self, copies: &mut HashMap<(u64, u64), PathBuf>) -> io::Result<()> {
        let status = self.must_exist()?;
        match status.kind {
            None => {
                return Err(fault(
                    self.path(),
                    "only files, folders and links are copied",
                ));
            }
            Some(Kind::Link) => to.make_link(&self.target()?)?,
            Some(Kind::Folder) => {
                let folder = to.make_folder()?;
                for child in self.enter()?.entries()? {
                    child.copy_linking(&folder.entry(child.name()), copies)?;
                }
                copy_attributes(&self.reader()?, &to.reader()?).map_err(about(to.path()))?;
            }
            Some(Kind::File) => {
                let identity = status.identity();
                if let Some(first) = copies.get(&identity) {
                    return to.make_twin_of(&Self::at(first)?);
                }
                if status.links > 1 {
                    copies.insert(identity, to.path().to_owned());
                }
                let (mut from, mut file) = (self.reader()?, to.create()?);
                trip_wire()?;
                io::copy(&mut from, &mut file).map_err(about(to.path()))?;
                // A new owner would clear the file's capabilities.
                to.set_access(Access {
                    mode: 0o600,
                    ..status.access
                })?;
                copy_attributes(&from, &file).map_err(about(to.path()))?;
            }
        }
        to.set_modified(status.modified)?;
        to.set_access(status.access)
    }

    /// Removes it with all that it holds, unless it is gone already. It enters no other disk.
    pub fn remove(&self) -> io::Result<()> {
        match self.status()? {
            Some(status) => self.remove_within(status.device),
            None => Ok(()),
        }
    }

    fn remove_within(&self, device: u64) -> io::Result<()> {
        let status = self.must_exist()?;
        if status.kind != Some(Kind::Folder) {
            return self.unlink(AtFlags::empty());
        }
        // This also fails for a mount point, even one of the same disk, before anything is lost.
        match self.unlink(AtFlags::REMOVEDIR) {
            Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {}
            result => return result,
        }
        if status.device != device && status.inode != SUBVOLUME {
            return Err(fault(self.path(), "it is another file system"));
        }
        if status.access.mode & 0o700 != 0o700 {
            self.set_mode(0o700)?;
        }
        for child in self.enter()?.entries()? {
            child.remove_within(status.device)?;
        }
        self.unlink(AtFlags::REMOVEDIR)
    }
}

/// Of something new, which has them from its folder.
pub fn drop_lists(file: &File) -> io::Result<()> {
    for name in [ACCESS_LIST, DEFAULT_LIST] {
        if fs::fgetxattr_query(file, name).is_ok() {
            fs::fremovexattr(file, name)?;
        }
    }
    Ok(())
}

fn copy_attributes(from: &File, to: &File) -> io::Result<()> {
    drop_lists(to)?;
    let (mut names, mut value) = (vec![0; ATTRIBUTE_BYTES], vec![0; ATTRIBUTE_BYTES]);
    let length = fs::flistxattr(from, &mut names[..]).unwrap_or(0);
    let names = names[..length].split(|&byte| byte == 0);
    // A label belongs to the place, not to the file.
    for name in names.filter(|name| !matches!(*name, b"" | b"security.selinux")) {
        let length = fs::fgetxattr(from, name, &mut value[..])?;
        fs::fsetxattr(to, name, &value[..length], XattrFlags::empty())?;
    }
    Ok(())
}
