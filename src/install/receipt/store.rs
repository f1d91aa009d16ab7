//! The folder of receipts: the user's, or root's. Only one process at a time has it open.
//!
//! ```text
//! lock
//! journal/                 of the one transaction that is under way
//! receipts/KEY/receipt
//! receipts/KEY/kept/N      what was replaced or deleted
//! left-of-KEY/             of a receipt that is gone, what only root can delete
//! committed/ID             root's word to the user's half, which may not read root's receipts
//! undone/ID                likewise, what root had to leave in its last undoing
//! ```

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use nix::unistd::geteuid;

use super::{About, Header, Key, LARGEST_RECORD, Receipt};
use crate::install::disk::{Entry, Folder, about, fault, open_way};
use crate::install::remark::{Remark, Why};

const JOURNAL: &str = "journal";
const COMMITTED: &str = "committed";
const UNDONE: &str = "undone";
const LONGEST_HEADER: u64 = 8 << 20;

pub struct Store {
    folder: Folder,
    receipts: Folder,
    is_roots: bool,
    _lock: File,
}

/// Makes the folder if it is missing.
fn ensure(entry: &Entry, mode: u32) -> io::Result<Folder> {
    let status = match entry.status()? {
        Some(status) => status,
        None => entry.make_folder().and_then(|_| entry.must_exist())?,
    };
    if status.access.user != geteuid().as_raw() {
        return Err(fault(entry.path(), "it belongs to another user"));
    }
    if status.access.mode & 0o777 != mode {
        entry.set_mode(mode)?;
    }
    entry.enter()
}

impl Store {
    /// Calls `waiting` if it has to wait for another process.
    pub fn open(path: &Path, is_roots: bool, waiting: &dyn Fn()) -> io::Result<Self> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(fault(path, "it cannot hold receipts"));
        };
        match is_roots {
            true => open_way(parent)?,
            false => fs::create_dir_all(parent).map_err(about(parent))?,
        }
        let parent = Folder::open(&parent.canonicalize()?)?;
        let folder = ensure(&parent.entry(name), if is_roots { 0o711 } else { 0o700 })?;
        let lock = folder.entry("lock");
        let lock = lock
            .create()
            .or_else(|error| lock.editor().map_err(|_| error))?;
        if lock.try_lock().is_err() {
            waiting();
            lock.lock().map_err(about(path))?;
        }
        if is_roots {
            ensure(&folder.entry(COMMITTED), 0o711)?;
        }
        Ok(Self {
            receipts: ensure(&folder.entry("receipts"), 0o700)?,
            folder,
            is_roots,
            _lock: lock,
        })
    }

    /// Whether there is a store at `path`, and no process has it open.
    pub fn is_free(path: &Path) -> bool {
        File::open(path.join("lock")).is_ok_and(|lock| lock.try_lock().is_ok())
    }

    pub fn is_roots(&self) -> bool {
        self.is_roots
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    pub fn journal(&self) -> Entry {
        self.folder.entry(JOURNAL)
    }

    /// Sorted by name. An install that is under way has a folder, and no receipt yet.
    pub fn keys(&self) -> io::Result<Vec<Key>> {
        let key = |entry: &Entry| Key::try_from(entry.name().to_str()?.to_owned()).ok();
        let mut keys = Vec::from_iter(self.receipts.entries()?.iter().filter_map(key));
        if self.journal().exists()? {
            keys.retain(|key| !matches!(self.receipt(key).and_then(|it| it.exists()), Ok(false)));
        }
        Ok(keys)
    }

    fn home_of(&self, key: &Key) -> Entry {
        self.receipts.entry(key.to_string())
    }

    fn receipt(&self, key: &Key) -> io::Result<Entry> {
        Ok(self.home_of(key).enter()?.entry("receipt"))
    }

    pub fn has(&self, key: &Key) -> io::Result<bool> {
        self.home_of(key).exists()
    }

    /// Reads no more than the receipt's first line.
    pub fn about(&self, key: &Key) -> io::Result<About> {
        let (entry, mut line) = (self.receipt(key)?, Vec::new());
        BufReader::new(entry.reader()?.take(LONGEST_HEADER)).read_until(b'\n', &mut line)?;
        Ok(Header::parse(&line)
            .map_err(|cause| fault(entry.path(), cause))?
            .about)
    }

    pub fn read(&self, key: &Key) -> io::Result<Receipt> {
        let entry = self.receipt(key)?;
        Receipt::parse(&entry.read(LARGEST_RECORD)?).map_err(|cause| fault(entry.path(), cause))
    }

    pub fn kept(&self, key: &Key, number: usize) -> io::Result<Entry> {
        let kept = self.home_of(key).enter()?.entry("kept").enter()?;
        Ok(kept.entry(number.to_string()))
    }

    pub(in crate::install) fn make_room_for(&self, key: &Key) -> io::Result<()> {
        let home = ensure(&self.home_of(key), 0o700)?;
        ensure(&home.entry("kept"), 0o700).map(drop)
    }

    /// After an install that did not happen.
    pub(in crate::install) fn give_up_room_for(&self, key: &Key) -> io::Result<()> {
        match self.has(key)? && !self.receipt(key)?.exists()? {
            true => self.retire(key).map(drop),
            false => Ok(()),
        }
    }

    pub(in crate::install) fn file(&self, key: &Key, receipt: &Entry) -> io::Result<()> {
        receipt.rename_over(&self.receipt(key)?)?;
        self.home_of(key).enter()?.sync()
    }

    /// What cannot be deleted is set aside, or no later command could get past it.
    pub(in crate::install) fn retire(&self, key: &Key) -> io::Result<Option<Remark>> {
        let (home, aside) = (
            self.home_of(key),
            self.folder.entry(format!("left-of-{key}")),
        );
        let remark = match home.remove() {
            Err(error) => {
                let cause = match error.kind() {
                    io::ErrorKind::PermissionDenied => "only root can delete what it holds",
                    io::ErrorKind::ResourceBusy => "something is mounted in it",
                    io::ErrorKind::ReadOnlyFilesystem => "it holds a read-only snapshot",
                    _ => return Err(error),
                };
                home.rename(&aside)?;
                Some(Remark::new(aside.path(), Why::Leftover(cause.to_owned())))
            }
            Ok(()) => None,
        };
        self.receipts.sync().map(|()| remark)
    }

    /// Does nothing in the user's store.
    pub(in crate::install) fn announce_commit(&self, id: &str) -> io::Result<()> {
        if !self.is_roots {
            return Ok(());
        }
        let folder = self.folder.entry(COMMITTED).enter()?;
        if !folder.entry(id).exists()? {
            folder.entry(id).create()?;
        }
        folder.sync()
    }

    /// Once the user's half no longer needs the word.
    pub(in crate::install) fn forget_commit(&self, id: &str) -> io::Result<()> {
        self.folder.entry(COMMITTED).enter()?.entry(id).remove()
    }

    /// Does nothing in the user's store. The process that asked for the change may be gone.
    pub(in crate::install) fn announce_remains(&self, id: &str, all: &[Remark]) -> io::Result<()> {
        if !self.is_roots || all.is_empty() {
            return Ok(());
        }
        self.folder.entry(UNDONE).remove()?;
        let entry = ensure(&self.folder.entry(UNDONE), 0o711)?.entry(id);
        entry.create_with(&serde_json::to_vec(all)?)?;
        entry.set_mode(0o644)
    }

    /// These three ask about root's store at `path`, and need no privilege.
    pub fn is_busy(path: &Path) -> io::Result<bool> {
        path.join(JOURNAL).try_exists().map_err(about(path))
    }

    pub fn has_committed(path: &Path, id: &str) -> io::Result<bool> {
        path.join(COMMITTED)
            .join(id)
            .try_exists()
            .map_err(about(path))
    }

    pub fn remains(path: &Path, id: &str) -> Vec<Remark> {
        let bytes = fs::read(path.join(UNDONE).join(id)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }
}
