//! A name in an open folder, and the single calls that read or change it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{
    self, AtFlags, CWD, Gid, Mode, OFlags, RenameFlags, ResolveFlags, StatxFlags, Timespec, Uid,
};
use rustix::io::Errno;

use super::{Access, Status, about, fault, trip_wire};
use crate::install::plan::Kind;

#[derive(Clone, Debug)]
pub struct Folder {
    descriptor: Arc<OwnedFd>,
    path: PathBuf,
}

/// It need not exist.
#[derive(Clone, Debug)]
pub struct Entry {
    folder: Arc<OwnedFd>,
    path: PathBuf,
}

fn open(from: impl std::os::fd::AsFd, path: &OsStr, flags: OFlags) -> Result<OwnedFd, Errno> {
    let mode = match flags.contains(OFlags::CREATE) {
        true => Mode::RUSR | Mode::WUSR,
        false => Mode::empty(),
    };
    fs::openat2(
        from,
        path,
        flags | OFlags::CLOEXEC,
        mode,
        ResolveFlags::NO_SYMLINKS,
    )
}

impl Folder {
    /// Fails if any part of `path` is a link.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::new(
            open(CWD, path.as_os_str(), OFlags::PATH | OFlags::DIRECTORY),
            path,
        )
    }

    fn new(descriptor: Result<OwnedFd, Errno>, path: &Path) -> io::Result<Self> {
        match descriptor {
            Ok(descriptor) => Ok(Self {
                descriptor: descriptor.into(),
                path: path.to_owned(),
            }),
            Err(Errno::LOOP) => Err(io::Error::new(
                io::ErrorKind::NotADirectory,
                fault(path, "a link has taken the place of a folder"),
            )),
            Err(errno) => Err(about(path)(errno)),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// `name` has one part.
    pub fn entry(&self, name: impl AsRef<OsStr>) -> Entry {
        Entry {
            folder: self.descriptor.clone(),
            path: self.path.join(name.as_ref()),
        }
    }

    /// Sorted by name.
    pub fn entries(&self) -> io::Result<Vec<Entry>> {
        let mut names = Vec::new();
        for entry in fs::Dir::new(self.readable()?).map_err(about(&self.path))? {
            let entry = entry.map_err(about(&self.path))?;
            names.push(OsString::from_vec(entry.file_name().to_bytes().to_vec()));
        }
        names.retain(|name| name != "." && name != "..");
        names.sort_unstable();
        Ok(names.iter().map(|name| self.entry(name)).collect())
    }

    pub fn readable(&self) -> io::Result<File> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY;
        Ok(open(&self.descriptor, ".".as_ref(), flags)
            .map_err(about(&self.path))?
            .into())
    }

    /// Makes its list of names outlast a power cut.
    pub fn sync(&self) -> io::Result<()> {
        trip_wire()?;
        self.readable()?.sync_all().map_err(about(&self.path))
    }
}

impl Entry {
    /// Fails if a folder on the way is missing, or is a link.
    pub fn at(path: &Path) -> io::Result<Self> {
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) => Ok(Folder::open(folder)?.entry(name)),
            _ => Err(fault(path, "it names no entry")),
        }
    }

    /// `None` where the way to it is no longer one of folders.
    pub fn find(path: &Path) -> io::Result<Option<Self>> {
        use io::ErrorKind::{NotADirectory, NotFound};
        match Self::at(path) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
            entry => entry.map(Some),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn name(&self) -> &OsStr {
        self.path.file_name().unwrap_or_default()
    }

    pub fn beside(&self, name: impl AsRef<OsStr>) -> Self {
        Self {
            folder: self.folder.clone(),
            path: self.path.with_file_name(name),
        }
    }

    /// `None` if it does not exist.
    pub fn status(&self) -> io::Result<Option<Status>> {
        let flags = AtFlags::SYMLINK_NOFOLLOW | AtFlags::NO_AUTOMOUNT;
        match fs::statx(&self.folder, self.name(), flags, StatxFlags::BASIC_STATS) {
            Ok(status) => Ok(Some(status.into())),
            Err(Errno::NOENT) => Ok(None),
            Err(errno) => Err(about(&self.path)(errno)),
        }
    }

    pub fn exists(&self) -> io::Result<bool> {
        Ok(self.status()?.is_some())
    }

    pub fn must_exist(&self) -> io::Result<Status> {
        self.status()?
            .ok_or_else(|| about(&self.path)(Errno::NOENT))
    }

    pub fn enter(&self) -> io::Result<Folder> {
        let flags = OFlags::PATH | OFlags::DIRECTORY;
        Folder::new(open(&self.folder, self.name(), flags), &self.path)
    }

    pub fn target(&self) -> io::Result<PathBuf> {
        let target = fs::readlinkat(&self.folder, self.name(), []).map_err(about(&self.path))?;
        Ok(OsString::from_vec(target.into_bytes()).into())
    }

    /// A file or a folder. It never waits, as it would for a FIFO.
    fn open(&self, flags: OFlags) -> io::Result<File> {
        let flags = flags | OFlags::NONBLOCK | OFlags::NOCTTY;
        let file = File::from(open(&self.folder, self.name(), flags).map_err(about(&self.path))?);
        match Status::from(file.metadata()?).kind {
            Some(_) => Ok(file),
            None => Err(fault(&self.path, "it is no regular file")),
        }
    }

    pub fn reader(&self) -> io::Result<File> {
        self.open(OFlags::RDONLY)
    }

    pub fn editor(&self) -> io::Result<File> {
        trip_wire()?;
        self.open(OFlags::RDWR)
    }

    /// All of a file of at most `limit` bytes.
    pub fn read(&self, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut reader = self.reader()?.take(limit + 1);
        match reader.read_to_end(&mut bytes).map_err(about(&self.path))? as u64 > limit {
            true => Err(fault(
                &self.path,
                format!("it has more than {} MiB", limit >> 20),
            )),
            false => Ok(bytes),
        }
    }

    /// A new, private file.
    pub fn create(&self) -> io::Result<File> {
        trip_wire()?;
        self.open(OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL)
    }

    pub fn create_with(&self, bytes: &[u8]) -> io::Result<File> {
        let mut file = self.create()?;
        trip_wire()?;
        file.write_all(bytes).map_err(about(&self.path))?;
        Ok(file)
    }

    fn change(&self, call: impl FnOnce(&OwnedFd, &OsStr) -> Result<(), Errno>) -> io::Result<()> {
        trip_wire()?;
        call(&self.folder, self.name()).map_err(about(&self.path))
    }

    /// A new, private folder.
    pub fn make_folder(&self) -> io::Result<Folder> {
        self.make_folder_with(0o700)
    }

    /// Root makes only private ones.
    pub fn make_folder_with(&self, mode: u32) -> io::Result<Folder> {
        self.change(|folder, name| fs::mkdirat(folder, name, Mode::from_raw_mode(mode)))?;
        let folder = self.enter()?;
        // Root must not fill a folder that another user has swapped in.
        let found = fs::fstat(&folder.descriptor)?;
        match !nix::unistd::geteuid().is_root() || found.st_uid == 0 && found.st_mode & 0o077 == 0 {
            true => Ok(folder),
            false => Err(fault(&self.path, "another folder has taken its place")),
        }
    }

    pub fn make_link(&self, target: &Path) -> io::Result<()> {
        self.change(|folder, name| fs::symlinkat(target, folder, name))
    }

    pub fn make_twin_of(&self, file: &Self) -> io::Result<()> {
        self.change(|to, name| fs::linkat(&file.folder, file.name(), to, name, AtFlags::empty()))
    }

    /// Fails if `to` exists.
    pub fn rename(&self, to: &Self) -> io::Result<()> {
        self.change(|from, name| {
            match fs::renameat_with(from, name, &to.folder, to.name(), RenameFlags::NOREPLACE) {
                // NFS lacks the flag.
                Err(Errno::INVAL) if matches!(to.exists(), Ok(false)) => {
                    fs::renameat(from, name, &to.folder, to.name())
                }
                result => result,
            }
        })
    }

    pub fn rename_over(&self, to: &Self) -> io::Result<()> {
        self.change(|from, name| fs::renameat(from, name, &to.folder, to.name()))
    }

    pub(super) fn unlink(&self, flags: AtFlags) -> io::Result<()> {
        self.change(|folder, name| fs::unlinkat(folder, name, flags))
    }

    pub fn set_mode(&self, mode: u32) -> io::Result<()> {
        let mode = Mode::from_raw_mode(mode);
        match self.reader() {
            Ok(file) => self.change(|_, _| fs::fchmod(&file, mode)),
            // By its name, which could be a link by now. Root never needs to.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                self.change(|folder, name| fs::chmodat(folder, name, mode, AtFlags::empty()))
            }
            Err(error) => Err(error),
        }
    }

    /// Sets only what differs. The owner goes first, as a new one clears setuid.
    pub fn set_access(&self, access: Access) -> io::Result<()> {
        let now = self.must_exist()?;
        let user = (access.user != now.access.user).then(|| Uid::from_raw(access.user));
        let group = (access.group != now.access.group).then(|| Gid::from_raw(access.group));
        if user.is_some() || group.is_some() {
            let flags = AtFlags::SYMLINK_NOFOLLOW;
            self.change(|folder, name| fs::chownat(folder, name, user, group, flags))?;
        }
        match now.access == access || now.kind == Some(Kind::Link) {
            true => Ok(()),
            false => self.set_mode(access.mode),
        }
    }

    /// By a descriptor: whoever can write its folder may have put a file there by now.
    pub fn give_link(&self, to: Access) -> io::Result<()> {
        let link = open(&self.folder, self.name(), OFlags::PATH | OFlags::NOFOLLOW);
        let link = File::from(link.map_err(about(&self.path))?);
        if !link.metadata()?.is_symlink() {
            return Err(fault(&self.path, "something else has taken its place"));
        }
        let (user, group) = (Uid::from_raw(to.user), Gid::from_raw(to.group));
        self.change(|_, _| fs::chownat(&link, "", Some(user), Some(group), AtFlags::EMPTY_PATH))
    }

    pub fn set_modified(&self, time: (i64, u32)) -> io::Result<()> {
        self.change(|folder, name| {
            fs::utimensat(folder, name, &times(time), AtFlags::SYMLINK_NOFOLLOW)
        })
    }

    /// Whether this process may rename or remove it, or make it.
    pub fn is_within_reach(&self) -> bool {
        let wanted = fs::Access::WRITE_OK | fs::Access::EXEC_OK;
        fs::accessat(&self.folder, ".", wanted, AtFlags::empty()).is_ok()
    }
}

fn times((seconds, nanos): (i64, u32)) -> fs::Timestamps {
    let time = Timespec {
        tv_sec: seconds,
        tv_nsec: nanos.into(),
    };
    fs::Timestamps {
        last_access: time,
        last_modification: time,
    }
}

/// Of an open file or folder. The owner goes first, as a new one clears setuid.
pub fn set_traits(
    file: &File,
    now: Access,
    access: Access,
    modified: (i64, u32),
) -> io::Result<()> {
    trip_wire()?;
    fs::futimens(file, &times(modified))?;
    if (now.user, now.group) != (access.user, access.group) {
        std::os::unix::fs::fchown(file, Some(access.user), Some(access.group))?;
    }
    if now != access {
        fs::fchmod(file, Mode::from_raw_mode(access.mode))?;
    }
    Ok(())
}
