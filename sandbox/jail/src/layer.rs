//! Writable folders in which the host's entries stay visible.
//!
//! An overlay mount would not do: root's files are unmapped in the jail, so they cannot be
//! copied up. A layered folder is instead a throwaway folder of links into a read-only mirror,
//! and a link is replaced by a copy when the script is about to change what is behind it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use nix::errno::Errno;
use nix::unistd::symlinkat;

use crate::wire::{MIRROR, Plan, mirror};

/// A larger file is not copied; the attempt to change it fails and is recorded all the same.
const LARGEST_COPY: u64 = 64 << 20;

pub struct Layers {
    roots: Vec<PathBuf>,
    /// The folders that were filled with links.
    filled: HashSet<PathBuf>,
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

fn link_entries(folder: &Path) -> io::Result<()> {
    let here = File::options()
        .read(true)
        .custom_flags(libc::O_DIRECTORY)
        .open(folder)?;
    for entry in fs::read_dir(mirror(folder))? {
        let entry = entry?;
        match symlinkat(&entry.path(), &here, entry.file_name().as_os_str()) {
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
        };
        plan.layered.iter().try_for_each(fs::create_dir_all)?;
        let taken = AtomicUsize::new(0);
        let next = || plan.layered.get(taken.fetch_add(1, Ordering::Relaxed));
        let link = || std::iter::from_fn(next).try_for_each(|root| link_entries(root));
        thread::scope(|scope| {
            let helper = thread::Builder::new().spawn_scoped(scope, link)?;
            let own = meanwhile(&mut layers).and_then(|()| link());
            helper.join().expect("linking does not panic").and(own)
        })?;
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
        link_entries(folder)?;
        self.filled.insert(folder.to_owned());
        Ok(())
    }

    /// Makes `path` and the folders above it the jail's own, with the content that they had.
    pub fn copy_up(&mut self, path: &Path) -> io::Result<()> {
        if !self.contains(path) {
            return Ok(());
        }
        let steps: Vec<&Path> = path.ancestors().collect();
        for step in steps.into_iter().rev().filter(|step| is_untouched(step)) {
            let original = mirror(step);
            let metadata = original.metadata()?;
            if metadata.is_dir() {
                fs::remove_file(step)?;
                fs::create_dir(step)?;
                self.fill(step)?;
            } else if metadata.is_file() && metadata.len() <= LARGEST_COPY {
                let mut from = File::open(original)?;
                fs::remove_file(step)?;
                // `create_new`, since the script may have put a link or a FIFO there meanwhile.
                let mut to = File::create_new(step)?;
                io::copy(&mut from, &mut to)?;
                to.set_permissions(metadata.permissions())?;
            }
        }
        Ok(())
    }
}
