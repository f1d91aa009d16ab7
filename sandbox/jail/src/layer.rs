//! Writable folders in which the host's entries stay visible.
//!
//! An overlay mount would not do: root's files are unmapped in the jail, so they cannot be
//! copied up. A layered folder is instead a throwaway folder of links into a read-only mirror,
//! and a link is replaced by a copy when the script is about to change what is behind it, or for
//! a folder, to look into it. The host's own links are copied at once, so that they lead to the
//! jail's entries.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use nix::NixPath;
use nix::errno::Errno;
use nix::unistd::symlinkat;

use crate::wire::{MIRROR, Plan, mirror};

/// A larger file is not copied; the attempt to change it fails and is recorded all the same.
const LARGEST_IN_MEMORY: u64 = 64 << 20;
const LARGEST_ON_DISK: u64 = 1 << 30;
/// What a copy is called until it is whole.
const DRAFT: &str = ".lgtmit-copy";

pub struct Layers {
    roots: Vec<PathBuf>,
    /// The folders that were filled with links.
    filled: HashSet<PathBuf>,
    /// Those that [`Self::copy_up_folders`] has been through.
    opened: HashSet<PathBuf>,
    reserved: Reserved,
    largest_copy: u64,
}

/// Names for which a link of the host's is not copied.
#[derive(Default)]
struct Reserved {
    /// Its own, where something may be planted at or below it.
    planted: HashSet<OsString>,
    /// Its target's: `reboot` would else start the simulated `systemctl`.
    simulated: HashSet<OsString>,
}

/// How much of a file its copy needs.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Whole,
    /// It is about to be truncated, so one that is too large may start empty.
    IfItFits,
}

/// The path by which the script knows something in the mirror. Any other stays as it is.
pub fn unmirror(path: &Path) -> PathBuf {
    path.strip_prefix(MIRROR)
        .map_or_else(|_| path.to_owned(), |rest| Path::new("/").join(rest))
}

/// Whether `path` is a link that stands for the host's entry of the same name.
pub fn is_untouched(path: &Path) -> bool {
    fs::read_link(path).is_ok_and(|target| target == mirror(path))
}

fn open_folder(path: &Path) -> io::Result<File> {
    (File::options().read(true).custom_flags(libc::O_DIRECTORY)).open(path)
}

fn link_entries(folder: &Path, into: &Path, reserved: &Reserved) -> io::Result<()> {
    let here = open_folder(into)?;
    for entry in fs::read_dir(mirror(folder))? {
        let entry = entry?;
        let (name, mut target) = (entry.file_name(), entry.path());
        if entry.file_type()?.is_symlink()
            && !reserved.planted.contains(&name)
            && let Ok(hosts) = fs::read_link(&target)
            && !hosts
                .file_name()
                .is_some_and(|it| reserved.simulated.contains(it))
        {
            target = hosts;
        }
        match symlinkat(&target, &here, name.as_os_str()) {
            Ok(()) | Err(Errno::EEXIST) => {}
            Err(errno) => return Err(errno.into()),
        }
    }
    Ok(())
}

impl Layers {
    /// The links are most of the work of starting a jail, so a second thread begins on them
    /// while `meanwhile` runs, which must keep out of these folders. That thread ends here.
    pub fn new(
        plan: &Plan,
        meanwhile: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<Self> {
        let mut layers = Self {
            roots: plan.layered.clone(),
            filled: plan.layered.iter().cloned().collect(),
            opened: HashSet::new(),
            reserved: Reserved::default(),
            largest_copy: match plan.keeps {
                true => LARGEST_ON_DISK,
                false => LARGEST_IN_MEMORY,
            },
        };
        let planted = (plan.seeds.keys().chain(plan.own.keys())).filter(|it| layers.contains(it));
        let simulated = (plan.seeds.keys()).filter(|it| layers.contains(it));
        let reserved = Reserved {
            planted: planted.flat_map(|it| it.iter()).map(Into::into).collect(),
            simulated: simulated
                .filter_map(|it| it.file_name())
                .map(Into::into)
                .collect(),
        };
        plan.layered.iter().try_for_each(fs::create_dir_all)?;
        let taken = AtomicUsize::new(0);
        let next = || plan.layered.get(taken.fetch_add(1, Ordering::Relaxed));
        let link =
            || std::iter::from_fn(next).try_for_each(|root| link_entries(root, root, &reserved));
        thread::scope(|scope| {
            let helper = thread::Builder::new().spawn_scoped(scope, link)?;
            let own = meanwhile(&mut layers).and_then(|()| link());
            helper.join().expect("linking does not panic").and(own)
        })?;
        layers.reserved = reserved;
        for own in plan
            .own
            .keys()
            .filter(|own| plan.layered.iter().any(|it| own.starts_with(it)))
        {
            let mut way: Vec<&Path> = own.ancestors().skip(1).collect();
            way.retain(|folder| layers.contains(folder) && !layers.filled.contains(*folder));
            // Furniture starts empty. Any other folder is still a link, or was made to hold `own`.
            for folder in way
                .into_iter()
                .rev()
                .take_while(|it| !plan.seeds.contains_key(*it))
            {
                match is_untouched(folder) {
                    true => layers.copy_up(folder)?,
                    false => layers.fill(folder)?,
                }
            }
            if is_untouched(own) {
                fs::remove_file(own)?;
            }
        }
        Ok(layers)
    }

    pub fn filled(&self) -> &HashSet<PathBuf> {
        &self.filled
    }

    pub fn contains(&self, path: &Path) -> bool {
        // The first test is the quick one, and rules out nearly all.
        let bytes = path.as_os_str().as_encoded_bytes();
        self.roots.iter().any(|root| {
            bytes.starts_with(root.as_os_str().as_encoded_bytes()) && path.starts_with(root)
        })
    }

    fn fill(&mut self, folder: &Path) -> io::Result<()> {
        link_entries(folder, folder, &self.reserved)?;
        self.filled.insert(folder.to_owned());
        Ok(())
    }

    /// Makes `path` and the folders above it the jail's own, with the content that they had.
    pub fn copy_up(&mut self, path: &Path) -> io::Result<()> {
        self.copy_up_with(path, Content::Whole)
    }

    pub fn copy_up_with(&mut self, path: &Path, content: Content) -> io::Result<()> {
        if !self.contains(path) {
            return Ok(());
        }
        let steps: Vec<&Path> = path.ancestors().collect();
        for step in steps.into_iter().rev().filter(|step| is_untouched(step)) {
            // Half a copy would pass for the script's work, and other threads go on meanwhile.
            let draft = step.with_file_name(DRAFT);
            if draft.symlink_metadata().is_ok() {
                return Err(io::ErrorKind::AlreadyExists.into());
            }
            let copied = match mirror(step).metadata()? {
                original if original.is_dir() => self.copy_folder(step, &draft, &original),
                original => self.copy_file(step, &draft, &original, content),
            };
            if copied.is_err() {
                let _ = fs::remove_dir_all(&draft).or_else(|_| fs::remove_file(&draft));
            }
            copied?;
        }
        Ok(())
    }

    /// Copies each folder at and below `top` that can be read.
    pub fn copy_up_folders(&mut self, top: &Path) {
        let mut rest = vec![top.to_owned()];
        while let Some(folder) = rest.pop() {
            if self.opened.insert(folder.clone())
                && self.copy_up(&folder).is_ok()
                && self.filled.contains(&folder)
            {
                let entries = fs::read_dir(mirror(&folder))
                    .into_iter()
                    .flatten()
                    .flatten();
                let folders = entries.filter(|it| it.file_type().is_ok_and(|it| it.is_dir()));
                rest.extend(folders.map(|it| folder.join(it.file_name())));
            }
        }
    }

    /// Leaves no link into the mirror at or below `top`, so that it can go by another name.
    pub fn copy_up_all(&mut self, top: &Path, is_stopped: impl Fn() -> bool) -> io::Result<()> {
        let mut rest = vec![top.to_owned()];
        while let Some(path) = rest.pop().filter(|it| self.contains(it) && !is_stopped()) {
            match fs::read_link(mirror(&path)) {
                Ok(target) if is_untouched(&path) => {
                    fs::remove_file(&path)?;
                    symlink(target, &path)?;
                }
                _ => self.copy_up(&path)?,
            }
            if self.filled.contains(&path) && path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
                for entry in fs::read_dir(&path)? {
                    rest.push(entry?.path());
                }
            }
        }
        Ok(())
    }

    /// It changes no modification time, as it may come of a mere look.
    fn copy_folder(&mut self, path: &Path, draft: &Path, original: &Metadata) -> io::Result<()> {
        let parent = open_folder(path.parent().unwrap_or(path))?;
        let before = parent.metadata()?.modified()?;
        fs::create_dir(draft)?;
        link_entries(path, draft, &self.reserved)?;
        let copy = open_folder(draft)?;
        copy.set_permissions(Permissions::from_mode(folder_mode(original)))?;
        copy.set_modified(original.modified()?)?;
        match exchange(draft, path) {
            Ok(()) => fs::remove_file(draft)?,
            // Some file systems cannot.
            Err(_) => fs::remove_file(path).and_then(|()| fs::rename(draft, path))?,
        }
        self.filled.insert(path.to_owned());
        parent.set_modified(before)
    }

    fn copy_file(
        &self,
        path: &Path,
        draft: &Path,
        original: &Metadata,
        content: Content,
    ) -> io::Result<()> {
        let fits = original.len() <= self.largest_copy;
        if !original.is_file() || content == Content::Whole && !fits {
            return Err(io::ErrorKind::Unsupported.into());
        }
        // `create_new`, since the script may have put a link or a FIFO there meanwhile.
        let mut copy = File::create_new(draft)?;
        if fits {
            io::copy(&mut File::open(mirror(path))?, &mut copy)?;
            copy.set_modified(original.modified()?)?;
        }
        copy.set_permissions(original.permissions())?;
        fs::rename(draft, path)
    }
}

fn exchange(one: &Path, other: &Path) -> nix::Result<()> {
    let here = libc::AT_FDCWD;
    let result = one.with_nix_path(|one| {
        other.with_nix_path(|other| {
            let (one, other) = (one.as_ptr(), other.as_ptr());
            // SAFETY: the call only reads the two strings, which end in NUL and outlive it.
            unsafe {
                libc::syscall(
                    libc::SYS_renameat2,
                    here,
                    one,
                    here,
                    other,
                    libc::RENAME_EXCHANGE,
                )
            }
        })
    })??;
    Errno::result(result).map(drop)
}

/// The mode that the copy of a folder starts with.
pub fn folder_mode(original: &Metadata) -> u32 {
    original.mode() & 0o7777 | 0o700
}
