//! Plants the seeds, and remembers how everything was before the script started.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use nix::fcntl::AT_FDCWD;
use nix::sys::stat::UtimensatFlags::NoFollowSymlink;
use nix::sys::stat::{Mode, umask, utimensat};
use nix::sys::time::TimeSpec;
use nix::unistd::getuid;

use crate::layer::{self, Layers};
use crate::wire::{Holder, Plan, Seed};

/// The state from which changes are told.
pub struct Baseline {
    /// The seeds, and the folders that were made to hold them.
    pub entries: HashMap<PathBuf, Seed>,
    /// The times of each layered folder. While they stand, none of its many links has changed.
    stamps: HashMap<PathBuf, Stamp>,
}

type Stamp = (i64, i64, i64);

impl Baseline {
    pub fn has_same_links(&self, folder: &Path) -> bool {
        self.stamps
            .get(folder)
            .is_some_and(|before| stamp(folder).is_ok_and(|now| now == *before))
    }

    /// Whether such a folder never had anything else. One of tmpfs counts its folders as links.
    pub fn has_only_links(&self, folder: &Path) -> bool {
        let mut files = (self.entries.iter()).filter(|it| matches!(it.1, Seed::File { .. }));
        folder.symlink_metadata().is_ok_and(|it| it.nlink() == 2)
            && !files.any(|(path, _)| path.parent() == Some(folder))
    }
}

fn stamp(folder: &Path) -> io::Result<Stamp> {
    let metadata = folder.symlink_metadata()?;
    Ok((metadata.mtime(), metadata.ctime(), metadata.ctime_nsec()))
}

pub fn furnish(plan: &Plan) -> io::Result<(Layers, Baseline)> {
    let mut baseline = Baseline {
        entries: HashMap::new(),
        stamps: HashMap::new(),
    };
    let mut plant_all = |layers: &mut Layers, layered: bool| {
        let before = umask(Mode::empty());
        for (path, seed) in &plan.seeds {
            if layers.contains(path) == layered {
                plant(path, seed, layers, &mut baseline).map_err(|error| {
                    io::Error::other(format!("cannot make {}: {error}", path.display()))
                })?;
            }
        }
        umask(before);
        Ok(())
    };
    let mut layers = Layers::new(plan, |layers| plant_all(layers, false))?;
    plant_all(&mut layers, true)?;
    for (path, &(seconds, nanos)) in &plan.times {
        if plan.seeds.contains_key(path) {
            let time = TimeSpec::new(seconds, nanos);
            utimensat(AT_FDCWD, path, &time, &time, NoFollowSymlink)?;
        }
    }
    // A script that may write there must not start in the mirror. That is still better than no start.
    let folder = layer::unmirror(&plan.folder.canonicalize().unwrap_or_default());
    if plan.sudo || getuid().is_root() || plan.owners.get(&folder) == Some(&Holder::User) {
        let _ = layers.copy_up(&folder);
    }
    umask(Mode::from_bits_truncate(0o022));
    // A folder is locked only once it is filled, and making a thing drops its set-id bits.
    for (path, seed) in plan.seeds.iter().rev() {
        if let Seed::Folder { mode } | Seed::File { mode, .. } = *seed
            && mode & 0o6700 != 0o700
            && (mode & 0o6000 != 0 || matches!(seed, Seed::Folder { .. }))
        {
            fs::set_permissions(path, Permissions::from_mode(mode))?;
        }
    }

    // The clock is coarse, so a change in the very next moment needs an older time to differ from.
    let yesterday = SystemTime::now() - Duration::from_secs(24 * 3600);
    for folder in layers.filled() {
        File::open(folder)?.set_modified(yesterday)?;
        baseline.stamps.insert(folder.clone(), stamp(folder)?);
    }
    Ok((layers, baseline))
}

fn plant(path: &Path, seed: &Seed, layers: &mut Layers, baseline: &mut Baseline) -> io::Result<()> {
    let parent = path.parent().filter(|parent| parent.parent().is_some());
    if let Some(parent) = parent.filter(|parent| !baseline.entries.contains_key(*parent)) {
        layers.copy_up(parent)?;
        match parent.symlink_metadata() {
            Ok(there) if there.is_dir() => {
                baseline.entries.insert(
                    parent.to_owned(),
                    Seed::Folder {
                        mode: there.mode() & 0o7777,
                    },
                );
            }
            Ok(_) => {}
            Err(_) => plant(parent, &Seed::Folder { mode: 0o755 }, layers, baseline)?,
        }
    }
    if layers.contains(path) && layer::is_untouched(path) {
        fs::remove_file(path)?;
    }
    match seed {
        Seed::Folder { mode } => {
            let open = mode & 0o1777 | 0o700;
            (DirBuilder::new().mode(open).create(path))
                .or_else(|_| fs::set_permissions(path, Permissions::from_mode(open)))?;
        }
        Seed::File { content, mode, .. } => {
            File::options()
                .write(true)
                .create_new(true)
                .mode(*mode)
                .open(path)?
                .write_all(content)?;
        }
        Seed::Link { target } => symlink(target, path)?,
    }
    baseline.entries.insert(path.to_owned(), seed.clone());
    Ok(())
}
