//! Where the contents of a plan's files wait, and how exactly those bytes get from there to the
//! machine.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use nix::unistd::{Group, User, geteuid};
use rustix::fs::{IFlags, ioctl_getflags};
use serde::{Deserialize, Serialize};

use super::disk::{
    Access, Entry, Fingerprint, Folder, Seal, Status, about, fault, pour, set_traits,
};
use super::plan::{Body, Content, Kind, Name, Node, Op, Owner, Step};
use super::transaction::LARGEST_EDIT;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stage {
    /// It holds each file at its path on the machine.
    pub tree: Name,
    /// The exceptions, where a link gives a place two spellings: the machine's, and the tree's.
    pub spelled: Vec<(Name, Name)>,
    /// Each tree that is just what its steps make, as it was before it was hashed. If it still is,
    /// one rename applies it. Root never gets these: a renamed file would stay the user's to write.
    #[serde(skip)]
    pub seals: HashMap<Name, Seal>,
}

impl Stage {
    pub fn at(tree: PathBuf) -> Self {
        Self {
            tree: tree.into(),
            spelled: Vec::new(),
            seals: HashMap::new(),
        }
    }

    /// For when `path` is no longer just what its step makes.
    pub fn unseal(&mut self, path: &Path) {
        for top in path.ancestors() {
            self.seals.remove(top);
        }
    }

    /// Lets `change` edit the staged files for `paths`, which must be hashed again afterwards.
    pub fn resealing(
        &mut self,
        paths: &[PathBuf],
        change: impl FnOnce(&Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let holds_one = |top: &Name, _: &mut _| paths.iter().any(|it| it.starts_with(top));
        let mut broken: Vec<_> = self.seals.extract_if(holds_one).collect();
        broken.retain(|(top, seal)| self.seal_of(top) == Some(*seal));
        change(self)?;
        for (top, _) in broken {
            self.seals
                .extend(self.seal_of(&top).map(|seal| (top, seal)));
        }
        Ok(())
    }

    fn seal_of(&self, top: &Path) -> Option<Seal> {
        Seal::of(&Entry::at(&self.place_of(top)).ok()?).ok()?
    }

    /// Where the content for `path` is.
    pub fn place_of(&self, path: &Path) -> PathBuf {
        let respelled = (self.spelled.iter())
            .filter_map(|(real, staged)| Some((staged, path.strip_prefix(real).ok()?)))
            .min_by_key(|(_, rest)| rest.as_os_str().len());
        let (start, rest) = respelled.map_or((path, Path::new("")), |(it, rest)| (it, rest));
        let parts = start.components().skip(1).chain(rest.components());
        self.tree.components().chain(parts).collect()
    }

    pub fn pour(&self, path: &Path, content: &Content, to: impl Write) -> io::Result<()> {
        let staged = Entry::at(&self.place_of(path))?.reader()?;
        let poured = pour(staged.take(content.bytes.saturating_add(1)), to).map_err(about(path))?;
        match poured.sha256 == content.sha256 {
            true => Ok(()),
            false => Err(fault(path, "its staged content is not what the plan has")),
        }
    }

    pub fn read(&self, path: &Path, content: &Content) -> io::Result<Vec<u8>> {
        if content.bytes > LARGEST_EDIT {
            return Err(fault(path, "it is too large to edit"));
        }
        let mut bytes = Vec::new();
        self.pour(path, content, &mut bytes).map(|()| bytes)
    }
}

pub struct Builder<'a> {
    stage: &'a Stage,
    progress: &'a dyn Fn(usize),
    done: usize,
    /// Where each group was built, by the path that it is for.
    built: HashMap<PathBuf, PathBuf>,
    /// Of the user's files.
    pub copies: Vec<(Name, Option<Fingerprint>)>,
}

impl<'a> Builder<'a> {
    pub fn new(stage: &'a Stage, progress: &'a dyn Fn(usize)) -> Self {
        Self {
            stage,
            progress,
            done: 0,
            built: HashMap::new(),
            copies: Vec::new(),
        }
    }

    /// Makes at `spare` what the group makes at its first path. Returns its fingerprint, if that is known.
    pub fn build(&mut self, group: &[Step], spare: &Entry) -> io::Result<Option<Fingerprint>> {
        self.built
            .insert(group[0].path.to_path_buf(), spare.path().to_owned());
        if let Some(seal) = self.adopt(group, spare) {
            self.advance(group.len());
            return Ok(Some(seal.print));
        }
        // A folder gets its mode and owner last, so it is private and writable while it is filled.
        let mut open: Vec<(&Step, Folder)> = Vec::new();
        for step in group {
            while let Some((step, folder)) = open.pop_if(|it| !step.path.starts_with(&it.0.path)) {
                finish(step, &folder.readable()?)?;
            }
            let entry = match (open.last(), step.path.file_name()) {
                (Some((_, folder)), Some(name)) => folder.entry(name),
                _ => spare.clone(),
            };
            self.advance(1);
            if let Op::Copy { from, kind, mode } = &step.op {
                let print = copy(from, *kind, *mode, &entry)?;
                self.copies.push((step.path.clone(), print));
                continue;
            }
            match &node(step).body {
                Body::Folder => open.push((step, make_folder(&entry, node(step).mode)?)),
                Body::Link(target) => {
                    entry.make_link(target)?;
                    entry.set_modified(node(step).modified)?;
                    let now = entry.must_exist()?.access;
                    let access = access_of(now, now.mode, &node(step).owner)?;
                    if access != now {
                        entry.give_link(access)?;
                    }
                }
                Body::File(content) if self.link(content, &entry) => {}
                Body::File(content) => {
                    let file = entry.create()?;
                    self.stage.pour(&step.path, content, &file)?;
                    finish(step, &file)?;
                }
            }
        }
        (open.iter().rev()).try_for_each(|(step, folder)| finish(step, &folder.readable()?))?;
        Ok(None)
    }

    fn advance(&mut self, steps: usize) {
        self.done += steps;
        (self.progress)(self.done);
    }

    /// Moves the staged tree itself to `spare`, if it can.
    fn adopt(&self, group: &[Step], spare: &Entry) -> Option<Seal> {
        let top = &group[0].path;
        let is_apart = |step: &Step| match step.node().map(|it| &it.body) {
            Some(Body::File(Content { twin: Some(it), .. })) => it.starts_with(top),
            body => body.is_some(),
        };
        let seal = *self.stage.seals.get(top)?;
        let staged = Entry::at(&self.stage.place_of(top)).ok()?;
        let is_moved = group.iter().all(is_apart)
            && !spare.path().parent().is_some_and(hands_down)
            && self.stage.seal_of(top) == Some(seal)
            && staged.rename(spare).is_ok();
        is_moved.then_some(seal)
    }

    /// Whether it could be made a hard link. Across disks, it becomes a copy.
    fn link(&self, content: &Content, entry: &Entry) -> bool {
        let built = |twin: &Name| {
            let (top, spare) = twin
                .ancestors()
                .find_map(|it| self.built.get_key_value(it))?;
            let rest = twin.strip_prefix(top).ok()?;
            Entry::at(
                &spare
                    .components()
                    .chain(rest.components())
                    .collect::<PathBuf>(),
            )
            .ok()
        };
        (content.twin.as_ref().and_then(built)).is_some_and(|it| entry.make_twin_of(&it).is_ok())
    }
}

fn copy(from: &Path, kind: Kind, mode: u32, to: &Entry) -> io::Result<Option<Fingerprint>> {
    let from = Entry::at(from)?;
    if from.must_exist()?.kind != Some(kind) {
        return Err(fault(from.path(), "it is not what the plan expects"));
    }
    from.copy(to)?;
    let access = to.must_exist()?.access;
    let mode = access.mode & mode & 0o777;
    to.set_access(Access { mode, ..access })?;
    Fingerprint::of(to)
}

/// A chmod takes the setgid bit from a folder whose group the user is not in, so the user's half
/// makes such a one with its last mode.
fn make_folder(entry: &Entry, mode: u32) -> io::Result<Folder> {
    match mode & 0o2700 == 0o2700 && !geteuid().is_root() {
        true => entry.make_folder_with(mode),
        false => entry.make_folder(),
    }
}

fn node(step: &Step) -> &Node {
    step.node().expect("a sound group only makes things")
}

/// By the descriptor that was written: its name may be another file's by now.
fn finish(step: &Step, file: &File) -> io::Result<()> {
    let (node, now) = (node(step), Status::from(file.metadata()?).access);
    let access = access_of(now, node.mode, &node.owner)?;
    set_traits(file, now, access, node.modified).map_err(about(&step.path))
}

/// Whether what is made in `folder` gets a group, an access list, a label or a flag of `chattr`
/// from it. What is renamed into it would not.
fn hands_down(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let handed =
        IFlags::NOCOW | IFlags::COMPRESSED | IFlags::NODUMP | IFlags::NOATIME | IFlags::SYNC;
    let has_flags = |it: File| ioctl_getflags(it).is_ok_and(|it| it.intersects(handed));
    has_attributes(folder)
        || folder.metadata().is_ok_and(|it| it.mode() & 0o2000 != 0)
        || File::open(folder).is_ok_and(has_flags)
}

pub fn has_attributes(path: &Path) -> bool {
    rustix::fs::llistxattr_query(path).is_ok_and(|length| length > 0)
}

/// Whether `now` has the owner that is named, and no permission beyond `mode`.
pub fn keeps_to(now: Access, mode: u32, owner: &Owner) -> bool {
    access_of(now, now.mode & mode, owner).ok() == Some(now)
}

/// `now`, with that mode and with the machine's numbers for the owner's names.
pub fn access_of(now: Access, mode: u32, owner: &Owner) -> io::Result<Access> {
    let missing = |name| io::Error::other(format!("this machine has no account or group {name}"));
    let mut access = Access {
        mode: mode & 0o7777,
        ..now
    };
    if let Some(name) = &owner.user {
        access.user = User::from_name(name)?
            .ok_or_else(|| missing(name))?
            .uid
            .as_raw();
    }
    if let Some(name) = &owner.group {
        access.group = Group::from_name(name)?
            .ok_or_else(|| missing(name))?
            .gid
            .as_raw();
    }
    Ok(access)
}
