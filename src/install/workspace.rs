//! Where one install keeps its downloads and the jail's tree. It lies beside the receipts, on the
//! disk that most of a plan goes to, so that applying can be a rename.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use nix::unistd::geteuid;

use super::disk::{Entry, Folder, about, drop_lists, open_way};
use super::receipt::{Store, new_id};
use super::root;

/// Dropping it removes it. One that a killed process left is found by its free lock.
pub struct Workspace {
    entry: Entry,
    _lock: File,
}

/// Files on their way to the disk. By default, none.
#[derive(Default)]
pub struct Syncing(Option<JoinHandle<io::Result<()>>>);

impl Syncing {
    /// Call it before applying. A disk tells of a failed write only once, so the syncs of the
    /// transaction would not repeat this error.
    pub fn finish(self) -> io::Result<()> {
        (self.0).map_or(Ok(()), |it| it.join().expect("one call does not panic"))
    }
}

/// Root's jail runs as another user, who must be able to reach its tree.
fn place(store: &Store) -> (PathBuf, u32) {
    match geteuid().is_root() {
        true => (Path::new(root::FOLDER).join("staged"), 0o711),
        false => (store.folder().path().join("staged"), 0o700),
    }
}

impl Workspace {
    /// The store's lock keeps [`Self::sweep`] from seeing it before it has its own.
    pub fn new(store: &Store) -> io::Result<Self> {
        let (place, mode) = place(store);
        if geteuid().is_root() {
            open_way(root::FOLDER.as_ref())?;
        }
        std::fs::create_dir_all(&place).map_err(about(&place))?;
        let place = Entry::at(&place.canonicalize()?)?;
        place.set_mode(mode)?;
        let entry = place.enter()?.entry(new_id());
        let lock = entry.make_folder()?.readable()?;
        lock.lock().map_err(about(entry.path()))?;
        // A default list would give the jail's files other modes than the script asks for.
        drop_lists(&lock).map_err(about(entry.path()))?;
        entry.set_mode(mode)?;
        Ok(Self { entry, _lock: lock })
    }

    /// Removes those that no process is using.
    pub fn sweep(store: &Store) {
        let place = place(store).0.canonicalize();
        let all = place.and_then(|it| Folder::open(&it)?.entries());
        for entry in all.unwrap_or_default() {
            if entry.reader().is_ok_and(|it| it.try_lock().is_ok()) {
                let _ = entry.remove();
            }
        }
    }

    /// Starts writing its files to the disk, which can go on while they are judged.
    pub fn begin_sync(&self) -> io::Result<Syncing> {
        let (folder, path) = (self.entry.reader()?, self.entry.path().to_owned());
        let sync = move || rustix::fs::syncfs(&folder).map_err(about(&path));
        Ok(Syncing(Some(thread::Builder::new().spawn(sync)?)))
    }

    /// Whether its disk keeps modes. FAT does not, nor NTFS as it is mostly mounted.
    pub fn keeps_modes(&self) -> io::Result<bool> {
        let probe = Entry::at(&self.fresh("probe")?)?;
        Ok(probe.set_mode(0o741).is_ok() && probe.must_exist()?.access.mode == 0o741)
    }

    /// An empty tree for a jail, in place of any by that name.
    pub fn tree(&self, name: &str) -> io::Result<PathBuf> {
        let tree = Folder::open(&self.fresh(name)?)?.entry("tree");
        tree.make_folder()?;
        tree.set_mode(0o755)?;
        Ok(tree.path().to_owned())
    }

    /// An empty, private folder, in place of any by that name.
    pub fn fresh(&self, name: &str) -> io::Result<PathBuf> {
        let entry = self.entry.enter()?.entry(name);
        entry.remove()?;
        entry.make_folder()?;
        Ok(entry.path().to_owned())
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let _ = self.entry.remove();
    }
}
