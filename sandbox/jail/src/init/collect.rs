//! Finds how the files differ from the baseline. Every process of the script is gone by now,
//! so nothing can race the walk. It follows no link and opens only regular files.

use std::collections::HashSet;
use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::content;
use super::furnish::Baseline;
use crate::boundary::IsStandIn;
use crate::channel::Sender;
use crate::layer::{Layers, folder_mode};
use crate::spares::Spares;
use crate::trace::{Change, ChangeKind, FileType, Gap, GapKind};
use crate::tracer::shown;
use crate::wire::{Event, Plan, Seed, weight};

/// What the list of changes may weigh, counting `ENTRY_BYTES` for each beside its paths.
const LIST_BYTES: usize = 24 << 20;
const ENTRY_BYTES: usize = 160;

pub fn collect(
    plan: &Plan,
    baseline: &Baseline,
    layers: &Layers,
    spares: &Spares,
    events: &mut Sender,
    is_stand_in: IsStandIn,
) {
    let mut walk = Walk {
        plan,
        baseline,
        layers,
        found: Vec::new(),
        bytes: 0,
        present: HashSet::new(),
        missed: None,
    };
    // A folder inside another, as HOME often is, is reached through that one.
    let mut folders: Vec<PathBuf> = Vec::new();
    for root in plan.writable.iter().chain(spares.used()) {
        let reached = |other: &PathBuf| other != root && root.starts_with(other);
        if !plan.writable.iter().any(reached) && !walk.present.contains(root) {
            walk.visit(root.clone(), root.symlink_metadata(), &mut folders);
        }
    }
    while let Some(folder) = folders.pop() {
        if walk.bytes > LIST_BYTES || walk.list(&folder, &mut folders).is_err() {
            walk.missed.get_or_insert(folder);
        }
    }
    match &walk.missed {
        Some(folder) => {
            let folder = shown(folder, &plan.home);
            let message = format!(
                "the final state of some folders was not read, such as {}",
                folder.raw()
            );
            events.send(&Event::Gap(Gap::new(GapKind::Unreadable, message)));
        }
        None => walk.note_deleted_seeds(),
    }
    if let Some(gap) = content::describe(&mut walk.found, baseline, is_stand_in) {
        events.send(&Event::Gap(gap));
    }
    for (_, change) in walk.found {
        events.send(&Event::Change(change));
    }
}

/// By their bytes: both are tidy, and to compare them part by part takes far longer.
fn is_among(roots: &[PathBuf], path: &Path) -> bool {
    roots
        .iter()
        .any(|root| root.as_os_str() == path.as_os_str())
}

struct Walk<'a> {
    plan: &'a Plan,
    baseline: &'a Baseline,
    layers: &'a Layers,
    found: Vec<(PathBuf, Change)>,
    bytes: usize,
    /// The baseline's entries that are still there.
    present: HashSet<PathBuf>,
    missed: Option<PathBuf>,
}

impl Walk<'_> {
    fn list(&mut self, folder: &Path, folders: &mut Vec<PathBuf>) -> io::Result<()> {
        let same_links = self.baseline.has_same_links(folder);
        if same_links && self.baseline.has_only_links(folder) {
            return Ok(());
        }
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if self.bytes > LIST_BYTES {
                return Err(io::ErrorKind::OutOfMemory.into());
            }
            if !(same_links && entry.file_type()?.is_symlink()) {
                self.visit(entry.path(), entry.metadata(), folders);
            }
        }
        if !same_links && self.layers.filled().contains(folder) {
            for entry in fs::read_dir(crate::wire::mirror(folder))? {
                let path = folder.join(entry?.file_name());
                if path.symlink_metadata().is_err() && !self.baseline.entries.contains_key(&path) {
                    let was_folder = crate::wire::mirror(&path).is_dir();
                    self.deleted(
                        path,
                        if was_folder {
                            FileType::Directory
                        } else {
                            FileType::File
                        },
                    );
                }
            }
        }
        Ok(())
    }

    fn visit(&mut self, path: PathBuf, metadata: io::Result<Metadata>, folders: &mut Vec<PathBuf>) {
        if is_among(&self.plan.read_only, &path) {
            return;
        }
        let metadata = match metadata {
            Ok(metadata) => metadata,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return,
            Err(_) => {
                self.missed.get_or_insert(path);
                return;
            }
        };
        // The script may have locked its files. They are ours as much as its.
        let needed = if metadata.is_dir() { 0o500 } else { 0o400 };
        if metadata.mode() & needed != needed && !metadata.is_symlink() {
            let _ = fs::set_permissions(&path, Permissions::from_mode(metadata.mode() | needed));
        }
        if metadata.is_dir() {
            folders.push(path.clone());
        }
        let target = metadata
            .is_symlink()
            .then(|| fs::read_link(&path).unwrap_or_default());
        let Some(kind) = self.compare(&path, &metadata, target.as_deref()) else {
            return;
        };
        let change = Change {
            kind,
            file_type: match metadata.file_type() {
                kind if kind.is_file() => FileType::File,
                kind if kind.is_dir() => FileType::Directory,
                kind if kind.is_symlink() => FileType::Symlink,
                _ => FileType::Special,
            },
            mode: metadata.mode() & 0o7777,
            bytes: if metadata.is_file() {
                metadata.len()
            } else {
                0
            },
            target: target.map(|target| shown(&target, &self.plan.home)),
            ..Change::default()
        };
        self.add(path, change);
    }

    /// `None` where the entry is as it was.
    fn compare(
        &mut self,
        path: &Path,
        now: &Metadata,
        target: Option<&Path>,
    ) -> Option<ChangeKind> {
        let mode_now = now.mode() & 0o7777;
        let holds = |content: &[u8]| {
            now.is_file()
                && now.len() == content.len() as u64
                && fs::read(path).is_ok_and(|now| now == content)
        };
        let same = if let Some(seed) = self.baseline.entries.get(path) {
            self.present.insert(path.to_owned());
            match seed {
                Seed::Folder { mode } => now.is_dir() && mode_now == *mode,
                Seed::File { content, mode, .. } => mode_now == *mode && holds(content),
                Seed::Link { target: before } => target == Some(before),
            }
        } else if is_among(&self.plan.writable, path) {
            true
        } else if self.layers.contains(path)
            && let hosts = crate::wire::mirror(path)
            && hosts.symlink_metadata().is_ok()
        {
            match target {
                Some(target) => target == hosts || hosts.read_link().is_ok_and(|it| it == target),
                None => hosts.metadata().is_ok_and(|was| match was.is_dir() {
                    true => now.is_dir() && mode_now == folder_mode(&was),
                    false => {
                        (now.mode(), now.len(), now.mtime()) == (was.mode(), was.len(), was.mtime())
                            && fs::read(&hosts).is_ok_and(|it| holds(&it))
                    }
                }),
            }
        } else {
            return Some(ChangeKind::Created);
        };
        (!same).then_some(ChangeKind::Modified)
    }

    fn note_deleted_seeds(&mut self) {
        for (path, seed) in &self.baseline.entries {
            let walked = self.plan.writable.iter().any(|root| path.starts_with(root));
            let skipped = matches!(seed, Seed::Link { .. })
                && path
                    .parent()
                    .is_some_and(|folder| self.baseline.has_same_links(folder));
            if walked && !skipped && !self.present.contains(path) {
                let file_type = match seed {
                    Seed::Folder { .. } => FileType::Directory,
                    Seed::File { .. } => FileType::File,
                    Seed::Link { .. } => FileType::Symlink,
                };
                self.deleted(path.clone(), file_type);
            }
        }
    }

    fn deleted(&mut self, path: PathBuf, file_type: FileType) {
        self.add(
            path,
            Change {
                kind: ChangeKind::Deleted,
                file_type,
                ..Change::default()
            },
        );
    }

    fn add(&mut self, path: PathBuf, change: Change) {
        let change = Change {
            path: shown(&path, &self.plan.home),
            ..change
        };
        let target = change
            .target
            .as_ref()
            .map_or(0, |target| weight(target.raw().as_bytes()));
        self.bytes += ENTRY_BYTES + weight(change.path.raw().as_bytes()) + target;
        self.found.push((path, change));
    }
}
