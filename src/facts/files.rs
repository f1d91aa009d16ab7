//! Sorts the final state of the files into what was installed, edited and deleted.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use lgtmit_sandbox::Untrusted;
use lgtmit_sandbox::trace::{Change, ChangeKind, FileType};
use schemars::JsonSchema;
use serde::Serialize;

use super::attempts::{denied, would_delete};
use super::casualties::{self, Casualty, Fate, Size};
use super::deeds::{Deeds, ancestors, is_placeholder};
use super::distinct;
use super::landing::{on_machine, refilled};
use super::loss::{self, Loss};
use super::machine::Machine;
use super::whose::words;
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
    /// What this machine has, and the run deletes or replaces. The user's own come first.
    #[serde(rename = "losses")]
    pub casualties: Vec<Casualty>,
    /// Paths that it would delete, and that were not found here. Another machine may have them.
    pub would_delete: Vec<Untrusted>,
    /// Paths that the script was not allowed to change in the jail.
    pub denied: Vec<Untrusted>,
    /// How many files were left in temporary folders.
    pub temporary_files: usize,
    /// What the jail's own files lost.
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
    /// Whether what it held gave way, and its lost lines cannot be counted.
    pub replaced: bool,
    /// Where the old file was moved or copied to, untouched.
    pub backup: Option<Untrusted>,
    /// Whether it holds a stand-in, so that the real download will differ.
    pub stand_in: bool,
}

impl Edit {
    fn of(change: &Change, loss: Option<&Loss>, casualty: Option<&Casualty>) -> Self {
        let lines = change.added.iter().flat_map(|text| text.raw().lines());
        let lines = lines.filter(|line| !line.trim().is_empty() && !is_placeholder(line));
        let is_counted = loss.is_some() && casualty.is_none();
        let backup = casualty
            .map(|one| &one.backup)
            .or(loss.map(|loss| &loss.backup));
        Self {
            path: change.path.clone(),
            created: change.kind == ChangeKind::Created,
            added: lines.map(str::to_owned).collect(),
            removed_lines: if is_counted { change.removed_lines } else { 0 },
            replaced: casualty.is_some() || loss.is_some() && change.removed_lines == 0,
            backup: backup.cloned().flatten(),
            stand_in: change.stand_in,
        }
    }

    /// Whether some of what the file held is gone for good.
    pub fn loses_content(&self) -> bool {
        (self.replaced || self.removed_lines > 0) && self.backup.is_none()
    }
}

impl Files {
    pub(super) fn of(deeds: &Deeds<'_>, machine: &Machine) -> Self {
        let trace = deeds.trace;
        let mut losses = loss::list(deeds);
        let casualties = casualties::list(deeds, &losses, machine);
        losses.retain(|path, _| !machine.loses_nothing(path.raw()));
        let by_path: HashMap<_, _> = casualties.iter().map(|one| (one.path.raw(), one)).collect();
        let is_gone = |path: &str| {
            (ancestors(path).chain([path])).any(|place| {
                by_path
                    .get(place)
                    .is_some_and(|one| one.fate == Fate::Deleted)
            })
        };

        let (lasting, temporary): (Vec<_>, Vec<_>) =
            (trace.changes.iter()).partition(|change| machine.is_lasting(change.path.raw()));
        let mut lasting: Vec<_> = (lasting.into_iter())
            .filter_map(|change| on_machine(change, machine, &is_gone))
            .collect();
        let refilled = refilled(&casualties, &lasting);
        lasting.extend(refilled.into_iter().map(Cow::Owned));
        let is_upgrade = |change: &Change| {
            let path = change.path.raw();
            change.mode & 0o111 != 0
                && (change.stand_in || is_in_bin(path))
                && (by_path.contains_key(path) || machine.loses_nothing(path))
        };
        let of_kind = |kind| {
            let all = lasting.iter().map(|change| &**change);
            all.filter(move |change| match change.kind {
                ChangeKind::Modified if is_upgrade(change) => kind == ChangeKind::Created,
                other => kind == other,
            })
        };

        let edit = |change: &Change| {
            let casualty = by_path.get(change.path.raw()).copied();
            Edit::of(change, losses.get(&change.path), casualty)
        };
        let mut edits: Vec<_> = of_kind(ChangeKind::Modified).map(edit).collect();
        let backups: HashSet<_> = (losses.values().flat_map(|loss| &loss.backup))
            .chain(casualties.iter().flat_map(|one| &one.backup))
            .map(Untrusted::raw)
            .collect();
        let mut installs = Vec::new();
        for (root, members) in by_root(of_kind(ChangeKind::Created), is_shared) {
            match members[..] {
                [only] if only.file_type == FileType::Directory && is_shared(root) => {}
                _ if backups.contains(root) => {}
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
        let in_jail = by_root(of_kind(ChangeKind::Deleted), |_| false);
        let gone = casualties.iter().filter(|one| one.fate == Fate::Deleted);
        let deletes = (gone.map(Tree::from)).chain(in_jail.into_iter().map(deleted));
        let mut would_delete = would_delete(trace);
        would_delete.retain(|path| !is_gone(path.raw()));
        Self {
            installs,
            edits,
            deletes: deletes.collect(),
            would_delete,
            denied: denied(trace),
            temporary_files: temporary.iter().filter(|change| is_file(change)).count(),
            losses,
            casualties,
        }
    }

    /// The deletions that no casualty tells of.
    pub fn deletes_in_jail(&self) -> &[Tree] {
        let gone = self
            .casualties
            .iter()
            .filter(|one| one.fate == Fate::Deleted);
        &self.deletes[gone.count()..]
    }

    /// A stand-in's archive holds guesses. One that neither the script nor a URL has in `known`
    /// would mislead, so only its folder is named.
    pub(super) fn drop_made_up_names(&mut self, known: impl FnOnce() -> String) {
        let known = LazyCell::new(|| known().to_lowercase());
        let is_real = |name: &str| words(name).all(|word| known.contains(&word));
        for tree in self.installs.iter_mut().filter(|tree| tree.stand_in) {
            tree.programs.retain(|name| is_real(name));
            if !tree.folder && !is_real(file_name(&tree.path)) {
                (tree.path, tree.folder) = (path::folder(&tree.path).to_owned(), true);
            }
        }
        (self.installs).dedup_by(|a, b| a.stand_in && b.stand_in && a.path == b.path);
    }
}

impl From<&Casualty> for Tree {
    fn from(casualty: &Casualty) -> Self {
        let files = match casualty.size {
            Size::Folder { files, .. } => Some(files),
            Size::File { .. } | Size::Crontab { .. } => None,
        };
        Self {
            path: casualty.path.raw().to_owned(),
            folder: files.is_some(),
            files: files.unwrap_or(1),
            kept: casualty.backup.is_some(),
            ..Self::default()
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
        let root = ancestors(path).find(|folder| folders.contains(folder));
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

pub(super) fn is_shared(folder: &str) -> bool {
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
