//! Finds the user's files and folders that turned up under another name, as a backup does.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::walk::{Place, Walk};
use super::{Given, Left, Obstacle, Omission, StandsFor};
use crate::install::disk::{Entry, Status, resolved};
use crate::install::plan::{Kind, Lines, Op};
use crate::install::transaction::LARGEST_EDIT;

/// Something of the user's in the folder at hand.
struct Original<'a> {
    jail: &'a Path,
    given: &'a Given,
    real: PathBuf,
    /// Whether `jail` is a link to it. Then it can be copied, but never moved.
    is_linked: bool,
}

/// Whether it can be told from every other file.
fn is_telling(given: &Given) -> bool {
    matches!(given, Given::File { content, .. } if !content.is_empty())
}

fn mode_of(given: &Given) -> Option<u32> {
    match given {
        Given::File { mode, .. } | Given::Folder { mode } => Some(*mode),
        Given::Link { .. } => None,
    }
}

/// The content of what is reached by taking the first entry of each folder, if that is a file of
/// one of these `sizes`.
fn first_file(staged: &Entry, sizes: &HashSet<u64>) -> Option<Vec<u8>> {
    let status = staged.must_exist().ok()?;
    match status.kind? {
        Kind::Folder => first_file(staged.enter().ok()?.entries().ok()?.first()?, sizes),
        Kind::File if sizes.contains(&status.bytes) => staged.read(status.bytes).ok(),
        _ => None,
    }
}

impl Left {
    /// As [`first_file`], of what was given.
    fn first_file(&self, jail: &Path, given: &Given) -> Option<Vec<u8>> {
        match given {
            Given::File { content, .. } => Some(content.clone()),
            Given::Folder { .. } => {
                let (jail, given) = self.given_in(jail).next()?;
                self.first_file(jail, given)
            }
            Given::Link { .. } => None,
        }
    }
}

impl Walk<'_> {
    /// Adds a step for each child that is the image of a sibling, and returns the others. Only
    /// siblings count: in another folder, a private file could be open to others.
    pub(super) fn without_images(
        &mut self,
        folder: &Place,
        children: Vec<(Status, Place)>,
    ) -> Result<Vec<(Status, Place)>, Obstacle> {
        let left = self.left;
        // By their first file, so that a folder of thousands is not held against each of them.
        let mut originals: HashMap<_, Vec<_>> = HashMap::new();
        for (jail, given) in left.given_in(&folder.jail) {
            let real = folder.real.join(jail.file_name().unwrap_or_default());
            let (real, given, is_linked) = match (given, left.behind(&real)) {
                (Given::Link { .. }, Some((real, given))) => (real, given, true),
                _ => (real, given, false),
            };
            let is_known = is_telling(given) || left.given_below(jail).any(|it| is_telling(it.1));
            // A step would take an earlier version's files along, which no image accounts for.
            let holds_own =
                matches!(given, Given::Folder { .. }) && self.own.below(&real).next().is_some();
            if is_known && !holds_own && real.symlink_metadata().is_ok() {
                originals
                    .entry(left.first_file(jail, given))
                    .or_default()
                    .push(Original {
                        jail,
                        given,
                        real,
                        is_linked,
                    });
            }
        }

        if originals.is_empty() {
            return Ok(children);
        }

        let sizes = originals
            .keys()
            .flatten()
            .map(|it| it.len() as u64)
            .collect();
        let (mut others, mut images) = (Vec::new(), Vec::new());
        for (status, child) in children {
            let first = first_file(&child.staged, &sizes);
            let mut strangers = (originals.get(&first).into_iter().flatten())
                .filter(|it| it.jail != child.jail && it.real != child.real);
            let is_it = |it: &&Original| {
                self.is_image(&child.staged, it.jail, it.given)
                    .unwrap_or(false)
            };
            // Two made-up files can be alike, and then each is only itself.
            let own = left.given.get(&child.jail);
            match strangers.find(is_it) {
                Some(original)
                    if !own.is_some_and(|it| {
                        matches!(self.is_image(&child.staged, &child.jail, it), Ok(true))
                    }) =>
                {
                    images.push((status, child, original));
                }
                _ => others.push((status, child)),
            }
        }
        let mut steps = Vec::new();
        for (status, child, original) in images {
            let is_moved = !original.is_linked
                && !self.is_still_there(original.jail)
                && self.vacated.insert(original.jail.to_owned());
            // A decoy is a file where the machine may have a link.
            let (from, kind) = match (status.kind, original.real.is_symlink()) {
                (Some(Kind::File), true) if is_moved => (original.real.clone(), Kind::Link),
                // What came back there is a copy, and no longer leads where the link did.
                (Some(Kind::File), true) if left.rewritten.contains(original.jail) => {
                    return Err(Obstacle::EditedPlaceholder(original.real.clone()));
                }
                (Some(Kind::File), true) => (resolved(&original.real), Kind::File),
                (kind, _) => (original.real.clone(), kind.unwrap_or(Kind::File)),
            };
            let (from, mode) = (from.into(), status.access.mode);
            if !self.gets_its_access(&child, status, original, is_moved)? {
                self.omissions
                    .push((child.real.clone(), Omission::ImagesAccess));
            }
            steps.push((
                child,
                if is_moved {
                    Op::Move { from, kind }
                } else {
                    Op::Copy { from, kind, mode }
                },
            ));
        }
        for (child, op) in steps {
            match self
                .there(&child.real)?
                .filter(|_| !self.vacated.contains(&child.jail))
            {
                Some(kind) if left.given.contains_key(&child.jail) => {
                    self.add(&child.real, Op::Delete(kind))
                }
                Some(_) => self.unseen.push(child.real.clone()),
                None => {}
            }
            self.add(&child.real, op);
        }
        Ok(others)
    }

    /// Whether its step gives an image the modes and owners that the script left it with. A move
    /// changes none, and a copy only narrows the mode of its top.
    fn gets_its_access(
        &self,
        image: &Place,
        status: Status,
        original: &Original,
        is_moved: bool,
    ) -> io::Result<bool> {
        let mode = status.access.mode;
        let kept = if is_moved { 0o7777 } else { mode & 0o777 };
        let mut is_same = mode_of(original.given).is_none_or(|it| it & kept == mode);
        for (path, given) in self.left.given_below(original.jail).skip(1) {
            let inside = path.strip_prefix(original.jail).unwrap_or(path);
            let now = Entry::at(&image.staged.path().join(inside))?.must_exist()?;
            is_same &= mode_of(given).is_none_or(|it| it == now.access.mode);
        }
        let mut given_away = self.left.owners.keys();
        Ok(is_same && !given_away.any(|it| it.starts_with(&image.jail)))
    }

    /// The one copy that may leave its folder: an installer's backup of a start-up file, in a new,
    /// hidden folder of HOME.
    pub(super) fn backup(&mut self, place: &Place, status: Status) -> Option<Op> {
        let left = self.left;
        let fits = |content: &Vec<u8>| content.len() as u64 == status.bytes;
        (status.kind == Some(Kind::File) && left.start_up.keys().any(fits)).then_some(())?;
        let top = place.real.strip_prefix(&left.home).ok()?.iter().next()?;
        top.as_encoded_bytes().starts_with(b".").then_some(())?;
        let from = left.start_up.get(&place.staged.read(status.bytes).ok()?)?;
        let (mode, before) = (status.access.mode, left.given.get(from).and_then(mode_of));
        if before.is_some_and(|it| it & mode & 0o777 != mode) {
            self.omissions
                .push((place.real.clone(), Omission::ImagesAccess));
        }
        Some(Op::Copy {
            from: from.clone().into(),
            kind: Kind::File,
            mode,
        })
    }

    /// Whether `staged` is, to the byte, what was given at `jail`.
    fn is_image(&self, staged: &Entry, jail: &Path, given: &Given) -> io::Result<bool> {
        let status = staged.must_exist()?;
        Ok(match (given, status.kind) {
            (Given::File { content, .. }, Some(Kind::File)) => {
                status.bytes == content.len() as u64 && staged.read(status.bytes)? == *content
            }
            (Given::Link { target }, Some(Kind::Link)) => staged.target()? == *target,
            (Given::Folder { .. }, Some(Kind::Folder)) => {
                let (folder, mut count) = (staged.enter()?, 0);
                for (path, given) in self.left.given_in(jail) {
                    let child = folder.entry(path.file_name().unwrap_or_default());
                    if !self.is_image(&child, path, given)? {
                        return Ok(false);
                    }
                    count += 1;
                }
                folder.entries()?.len() == count
            }
            _ => false,
        })
    }

    /// Whether any placeholder at or below `jail` is still in its place.
    fn is_still_there(&self, jail: &Path) -> bool {
        self.left.given_below(jail).any(|(path, given)| {
            let now = || Entry::at(&self.left.in_tree(path))?.read(LARGEST_EDIT);
            // A revealed file may have been edited anywhere.
            matches!(given, Given::File { content, stands_for, .. } if is_telling(given)
                && now().is_ok_and(|now| *stands_for == StandsFor::Itself || Lines::around(content, &now).is_some()))
        })
    }
}
