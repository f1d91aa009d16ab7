//! Sorts the final state of the files into what was installed, edited and deleted.

use std::collections::{BTreeMap, HashSet};

use lgtmit_sandbox::trace::{Change, ChangeKind, FileOp, FileType};
use lgtmit_sandbox::{Trace, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;

use super::distinct;
use super::loss::{self, Loss};
use crate::shell::effects::among;
use crate::shell::effects::path::{self, file_name};

/// Folders that many programs use. One that the script had to create is still not its own, so
/// what lands there is listed by itself. So is what lands in a `*.d` folder.
const SHARED: &str = ".cache .config .local .ssh applications autostart bash-completion bin \
    completions fish keyrings lib man man1 sbin share state system systemd user";

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Files {
    /// New programs and folders.
    pub installs: Vec<Tree>,
    /// Files that were there before, and new settings files outside the script's own folders.
    pub edits: Vec<Edit>,
    /// What was there before, and is gone.
    pub deletes: Vec<Tree>,
    /// Paths that it would delete, and that the jail does not have. Another machine may.
    pub would_delete: Vec<Untrusted>,
    /// Paths that the script was not allowed to change in the jail.
    pub denied: Vec<Untrusted>,
    /// How many files were left in temporary folders.
    pub temporary_files: usize,
    #[serde(skip)]
    pub losses: BTreeMap<Untrusted, Loss>,
}

/// A file, or a folder with all that is in it.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Tree {
    pub path: String,
    pub folder: bool,
    /// Files and links, without folders.
    pub files: usize,
    /// The names of the commands in it.
    pub programs: Vec<String>,
    /// Where it points, if it is a link.
    pub target: Option<Untrusted>,
    /// Whether it holds stand-ins, so that the real download will differ.
    pub stand_in: bool,
    /// Whether it is gone, and each of its files has a backup.
    #[serde(skip)]
    pub kept: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Edit {
    pub path: Untrusted,
    pub created: bool,
    /// The lines that it gained, without blank ones.
    pub added: Vec<String>,
    pub removed_lines: u32,
    /// Whether what it held gave way to something that is not text.
    pub replaced: bool,
    /// Where the old file was moved or copied to, untouched.
    pub backup: Option<Untrusted>,
    /// Whether it holds a stand-in, so that the real download will differ.
    pub stand_in: bool,
}

impl Edit {
    fn of(change: &Change, loss: Option<&Loss>) -> Self {
        let lines = change.added.iter().flat_map(|text| text.raw().lines());
        let lines = lines.filter(|line| !line.trim().is_empty());
        Self {
            path: change.path.clone(),
            created: change.kind == ChangeKind::Created,
            added: lines.map(str::to_owned).collect(),
            removed_lines: change.removed_lines,
            replaced: loss.is_some() && change.removed_lines == 0,
            backup: loss.and_then(|loss| loss.backup.clone()),
            stand_in: change.stand_in,
        }
    }

    /// Whether some of what the file held is gone for good.
    pub fn loses_content(&self) -> bool {
        (self.replaced || self.removed_lines > 0) && self.backup.is_none()
    }
}

impl Files {
    pub fn of(trace: &Trace) -> Self {
        let (temporary, lasting): (Vec<_>, Vec<_>) = trace
            .changes
            .iter()
            .partition(|change| is_temporary(change.path.raw()));
        let of_kind = |kind| {
            lasting
                .iter()
                .copied()
                .filter(move |change| change.kind == kind)
        };

        let losses = loss::list(trace);
        let edit = |change: &Change| Edit::of(change, losses.get(&change.path));
        let mut edits: Vec<_> = of_kind(ChangeKind::Modified).map(edit).collect();
        let backups: HashSet<_> = losses.values().flat_map(|loss| &loss.backup).collect();
        let mut installs = Vec::new();
        for (root, members) in by_root(of_kind(ChangeKind::Created), is_shared) {
            match members[..] {
                [only] if only.file_type == FileType::Directory && is_shared(root) => {}
                [only] if backups.contains(&only.path) => {}
                [only] if is_settings(only) => edits.push(edit(only)),
                _ => installs.push(tree(root, &members)),
            }
        }
        installs.sort_by_key(|tree| (tree.programs.is_empty(), tree.files == 0));

        let is_kept = |file: &Change| {
            losses
                .get(&file.path)
                .is_none_or(|loss| loss.backup.is_some())
        };
        let deleted = |(root, members): (_, Vec<&Change>)| Tree {
            kept: members.iter().any(|change| is_file(change))
                && members.iter().all(|change| is_kept(change)),
            ..tree(root, &members)
        };
        let deletes = by_root(of_kind(ChangeKind::Deleted), |_| false);
        Self {
            installs,
            edits,
            deletes: deletes.into_iter().map(deleted).collect(),
            would_delete: would_delete(trace),
            denied: denied(trace),
            temporary_files: temporary.iter().filter(|change| is_file(change)).count(),
            losses,
        }
    }
}

/// Groups changes under the topmost changed folder that is not `shared`.
fn by_root<'a>(
    changes: impl Iterator<Item = &'a Change> + Clone,
    shared: impl Fn(&str) -> bool,
) -> BTreeMap<&'a str, Vec<&'a Change>> {
    let folders: HashSet<&str> = changes
        .clone()
        .filter(|change| !is_file(change) && !shared(change.path.raw()))
        .map(|change| change.path.raw())
        .collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for change in changes {
        let path = change.path.raw();
        let mut ancestors = path.match_indices('/').map(|(end, _)| &path[..end]);
        let root = ancestors.find(|folder| folders.contains(folder));
        groups.entry(root.unwrap_or(path)).or_default().push(change);
    }
    groups
}

fn tree(root: &str, members: &[&Change]) -> Tree {
    let files: Vec<_> = members.iter().filter(|change| is_file(change)).collect();
    let programs = files.iter().filter(|file| is_program(file, root));
    let only = files.first().filter(|_| files.len() == 1);
    // A folder made for one new file says less than that file's path.
    let only = only.filter(|file| file.kind == ChangeKind::Created || members.len() == 1);
    Tree {
        path: only.map_or(root, |file| file.path.raw()).to_owned(),
        folder: only.is_none(),
        files: files.len(),
        programs: distinct(programs.map(|file| file_name(file.path.raw()))),
        target: only.and_then(|file| file.target.clone()),
        stand_in: files.iter().any(|file| file.stand_in),
        kept: false,
    }
}

/// Paths that were refused, and that no later attempt, such as one through sudo, changed.
fn denied(trace: &Trace) -> Vec<Untrusted> {
    let refused = trace
        .files
        .iter()
        .filter(|event| matches!(event.result.as_str(), "EACCES" | "EPERM" | "EROFS"));
    let mut paths = distinct(refused.map(|event| &event.path));
    if !paths.is_empty() {
        let done = trace.files.iter().filter(|event| event.result.is_ok());
        let changed: HashSet<_> = done.map(|event| &event.path).collect();
        paths.retain(|path| !changed.contains(path));
    }
    paths
}

/// Failed deletions, except where the script makes that path or a folder above it: there it only
/// clears its own place.
fn would_delete(trace: &Trace) -> Vec<Untrusted> {
    let absent = (trace.files.iter())
        .filter(|event| event.op == FileOp::Delete && event.result.as_str() == "ENOENT");
    let mut paths = distinct(absent.map(|event| &event.path));
    paths.retain(|path| !is_temporary(path.raw()));
    if !paths.is_empty() {
        let own: HashSet<&str> = (trace.files.iter())
            .filter(|event| event.alters_content())
            .map(|event| event.path.raw())
            .filter(|path| !is_shared(path))
            .collect();
        paths.retain(|path| {
            let path = path.raw();
            let ancestors = path.match_indices('/').map(|(end, _)| &path[..end]);
            !ancestors.chain([path]).any(|place| own.contains(place))
        });
    }
    paths
}

/// A change to `/tmp` itself lasts.
fn is_temporary(entry: &str) -> bool {
    path::is_temporary(path::folder(entry))
}

fn is_shared(folder: &str) -> bool {
    among(file_name(folder), SHARED) || folder.ends_with(".d")
}

fn is_file(change: &Change) -> bool {
    change.file_type != FileType::Directory
}

fn is_settings(change: &Change) -> bool {
    change.added.is_some() && !change.stand_in && !is_in_bin(change.path.raw())
}

fn is_in_bin(path: &str) -> bool {
    matches!(path.rsplit('/').nth(1), Some("bin" | "sbin"))
}

/// Whether a user would run it by name: it is in a `bin`, or at the top of what was installed.
fn is_program(file: &Change, root: &str) -> bool {
    let path = file.path.raw();
    // The names in a stand-in's folder are guesses, and there are several.
    let at_the_top = path[root.len()..].matches('/').count() <= usize::from(!file.stand_in);
    let executable = file.mode & 0o111 != 0;
    match file.file_type {
        FileType::Symlink => is_in_bin(path),
        _ => executable && (is_in_bin(path) || at_the_top),
    }
}
