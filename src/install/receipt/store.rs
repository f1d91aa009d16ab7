//! The folder of receipts: the user's, or root's. Only one process at a time has it open.
//!
//! ```text
//! lock
//! journal/                 of the one transaction that is under way
//! receipts/KEY/receipt
//! receipts/KEY/kept/N      what was replaced or deleted
//! left-of-KEY/             of a receipt that is gone, what only root can delete
//! committed/ID             root's word to the user's half, which may not read root's receipts
//! ```

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use nix::unistd::geteuid;

use super::{About, Header, Key, LARGEST_RECORD, Receipt};
use crate::install::disk::{Entry, Folder, about, fault};
use crate::install::plan::{Bytes, Lines, Name, Op, Task};
use crate::install::remark::{Remark, Why};
use crate::install::system::Done;

const JOURNAL: &str = "journal";
const COMMITTED: &str = "committed";
const LONGEST_HEADER: u64 = 8 << 20;

pub struct Store {
    folder: Folder,
    receipts: Folder,
    is_roots: bool,
    _lock: File,
}

/// What the other installs list, and so need.
#[derive(Default)]
pub struct Others {
    /// What they made or share, and the name of one of them.
    pub made: HashMap<PathBuf, String>,
    /// [`Store::relied_on`] of the user's store. It can only make more stay.
    pub relied_on: HashMap<PathBuf, String>,
    lines: HashMap<PathBuf, Vec<Lines>>,
    done: Vec<(Done, String)>,
}

impl Others {
    /// How another install did the task, and that one's name.
    pub fn have_done(&self, task: &Task) -> Option<&(Done, String)> {
        self.done.iter().find(|(done, _)| done.task == *task)
    }

    pub fn have_lines(&self, path: &Path, text: &Bytes) -> bool {
        let lines = self.lines.get(path);
        lines.is_some_and(|all| all.iter().any(|lines| lines.has_part(text)))
    }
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
        fs::create_dir_all(parent).map_err(about(parent))?;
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

    /// Sorted by name.
    pub fn keys(&self) -> io::Result<Vec<Key>> {
        let key = |entry: &Entry| Key::try_from(entry.name().to_str()?.to_owned()).ok();
        Ok(self.receipts.entries()?.iter().filter_map(key).collect())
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

    /// A damaged receipt cannot say what it needs, and must not stand in the way of the others.
    pub fn others(&self, family: &str) -> io::Result<Others> {
        let mut others = Others::default();
        let is_other = |key: &&Key| {
            self.about(key)
                .is_ok_and(|it| !it.removed && it.family != family)
        };
        for other in self.keys()?.iter().filter(is_other) {
            let Ok(receipt) = self.read(other) else {
                continue;
            };
            others.done.extend(
                receipt
                    .done
                    .into_iter()
                    .map(|it| (it, other.name().to_owned())),
            );
            let mut made = receipt.shared_folders;
            for step in receipt.plan.steps {
                match step.op {
                    Op::Make(_) | Op::Replace(..) => made.push(step.path),
                    Op::AddLines(lines) => {
                        others
                            .lines
                            .entry(step.path.to_path_buf())
                            .or_default()
                            .push(lines);
                    }
                    _ => {}
                }
            }
            let named = made
                .iter()
                .map(|it| (it.to_path_buf(), other.name().to_owned()));
            others.made.extend(named);
        }
        Ok(others)
    }

    /// The paths of the user's steps that outlast the receipt `of`, and the folders above them,
    /// each with its install's name. Root's half cannot read these receipts for itself.
    pub fn relied_on(&self, of: &Key, family: &str) -> io::Result<Vec<(Name, String)>> {
        let mut paths = BTreeSet::new();
        for key in self.keys()?.iter().filter(|it| *it != of) {
            let outlasts = |it: &Receipt| it.about.removed || it.about.family != family;
            if let Some(receipt) = self.read(key).ok().filter(outlasts) {
                let tops = receipt.plan.groups().map(|group| &group[0]);
                let used = tops
                    .filter(|it| !it.root)
                    .flat_map(|it| it.path.ancestors());
                paths.extend(used.map(|it| (Name::from(it), key.name().to_owned())));
            }
        }
        Ok(paths.into_iter().collect())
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

    /// What this user may not delete is set aside, or no later command could get past it.
    pub(in crate::install) fn retire(&self, key: &Key) -> io::Result<Option<Remark>> {
        let (home, aside) = (
            self.home_of(key),
            self.folder.entry(format!("left-of-{key}")),
        );
        let remark = match home.remove() {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                home.rename(&aside)?;
                let cause = "only root can delete what it holds".to_owned();
                Some(Remark::new(aside.path(), Why::Leftover(cause)))
            }
            removed => removed.map(|()| None)?,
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

    /// These two ask about root's store at `path`, and need no privilege.
    pub fn is_busy(path: &Path) -> io::Result<bool> {
        path.join(JOURNAL).try_exists().map_err(about(path))
    }

    pub fn has_committed(path: &Path, id: &str) -> io::Result<bool> {
        path.join(COMMITTED)
            .join(id)
            .try_exists()
            .map_err(about(path))
    }
}
