//! Whose each file would be on a machine with several users. A plan's owners are these, and so are
//! the ones that `stat` names: programs copy those to what they make, or skip a `chown` that seems
//! needless.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use lgtmit_model::Owned;
use nix::unistd::{getgid, getuid};

use super::ownership::Ownership;
use super::task::Task;
use crate::wire::{Holder, Plan};

/// A user and a group.
pub type Ids = [u32; 2];

pub const ROOT: Ids = [0, 0];
const UNCHANGED: u32 = u32::MAX;
/// No account has these.
pub const NOBODYS: Ids = [UNCHANGED - 1; 2];

pub struct Owners {
    /// What the kernel names for all of the jail's files.
    pub real: Ids,
    /// How it was when the script started.
    places: Ownership,
    /// It stays empty until another user acts, or a file gets a second name. The two share an entry.
    known: BTreeMap<PathBuf, Rc<Cell<Known>>>,
}

#[derive(Clone, Copy, Default)]
struct Known {
    owned: Owned,
    /// The process that last changed its owner.
    giver: Option<u32>,
    /// Whether it would be the user's on the machine, and so may be changed without sudo.
    is_taken: bool,
}

/// A thread's last try at a rename.
pub struct Renamed {
    from: PathBuf,
    to: PathBuf,
    /// Of `from`, before that.
    was: (Known, Ids),
    /// Whether root moves it into a folder that is not the user's.
    takes: bool,
}

/// What a call changes if it succeeds.
pub enum Shift {
    Delete(PathBuf),
    Link(PathBuf, Entry),
    Rename(Rc<Renamed>, Entry),
    Exchange([Renamed; 2]),
}

pub struct Entry(Rc<Cell<Known>>);

impl Owners {
    pub fn new(plan: &Plan) -> Self {
        Self {
            real: [getuid().as_raw(), getgid().as_raw()],
            places: Ownership::new(plan),
            known: BTreeMap::new(),
        }
    }

    /// Whether a call of this task's can change anything here.
    pub fn concern(&self, task: &Task) -> bool {
        task.user != self.real[0] || !self.known.is_empty()
    }

    fn get(&self, path: &Path) -> Known {
        self.known.get(path).map(|it| it.get()).unwrap_or_default()
    }

    fn entry(&mut self, path: &Path) -> Rc<Cell<Known>> {
        self.known.entry(path.to_owned()).or_default().clone()
    }

    /// Another account's group goes by that account's number.
    fn ids_of(&self, user: u32) -> Ids {
        match user == self.real[0] {
            true => self.real,
            false => [user; 2],
        }
    }

    /// The owner that it was made with. What has no entry was made as its folder was.
    fn made(&self, path: &Path) -> [Option<u32>; 2] {
        let mut above = path.ancestors().map(|it| self.get(it).owned.made);
        above.find(|it| it[0].is_some()).unwrap_or_else(|| {
            let is_users = self.places.holder(path) == Holder::User;
            (if is_users { self.real } else { ROOT }).map(Some)
        })
    }

    pub fn of(&self, path: &Path) -> Ids {
        let ([user, group], made) = (self.get(path).owned.given, self.made(path));
        let usual = self.ids_of(made[0].unwrap_or_default());
        [
            user.unwrap_or(usual[0]),
            group.or(made[1]).unwrap_or(usual[1]),
        ]
    }

    /// What `path` is once `by` has moved it. What the user made can become root's, or `sudo mv` of a
    /// download would leave them a program that root runs. What was given to them stays theirs.
    fn once_moved(&self, path: &Path, by: &Renamed) -> Known {
        let mut way = path.ancestors().take_while(|it| it.starts_with(&by.from));
        let is_given = way.any(|it| self.get(it).owned.given[0] == Some(self.real[0]));
        let mut known = self.get(path);
        known.owned.made = self.made(path);
        if by.takes && !is_given && known.owned.made[0] == Some(self.real[0]) {
            (known.owned.made, known.is_taken) = (ROOT.map(Some), true);
        }
        known
    }

    /// Whether `user`, who is not root, may write to `path`, or make entries in it.
    pub fn may_write(&self, user: u32, path: &Path) -> bool {
        // The jail does not know who is in another account's group.
        let is_shared = |it: &Path| it.metadata().is_ok_and(|it| it.mode() & libc::S_IWGRP != 0);
        let is_open = |path: &Path| {
            let known = self.get(path);
            let owner = known.owned.given[0].or(known.owned.made[0]);
            known.is_taken || owner.is_some_and(|it| it == user || it != 0 && is_shared(path))
        };
        self.places.may_write(user == self.real[0], path) || path.ancestors().any(is_open)
    }

    pub fn note_made(&mut self, path: &Path, maker: &Task) {
        let mut owned = Owned {
            made: self.ids_of(maker.user).map(Some),
            ..Owned::default()
        };
        let is_setgid = |it: &&Path| it.metadata().is_ok_and(|it| it.mode() & libc::S_ISGID != 0);
        if let Some(folder) = path.parent().filter(is_setgid) {
            let folder = self.get(folder).owned;
            (owned.made[1], owned.given[1]) = (folder.made[1], folder.given[1]);
        }
        let known = Known {
            owned,
            ..Known::default()
        };
        self.known.insert(path.to_owned(), Rc::new(known.into()));
    }

    pub fn note_given(&mut self, path: &Path, ids: Ids, giver: &Task) {
        if ids[0] == self.real[0] && giver.renamed.is_none() {
            self.give_back_below(path);
        }
        // Between mounts, `mv` copies and chowns, which must end as its rename would have.
        let moved = giver.renamed.as_ref().and_then(|renamed| {
            let source = moved(path, &renamed.to, &renamed.from)?;
            source.symlink_metadata().ok()?;
            Some(self.once_moved(&source, renamed)).filter(|it| it.is_taken)
        });
        let mut known = self.get(path);
        for (given, id) in known.owned.given.iter_mut().zip(ids) {
            *given = (id != UNCHANGED).then_some(id).or(*given);
        }
        known.giver = Some(giver.pid);
        self.entry(path).set(moved.unwrap_or(known));
    }

    /// In a folder that becomes the user's, root need not keep what it took.
    fn give_back_below(&mut self, folder: &Path) {
        for path in self.below(folder) {
            let mut known = self.get(&path);
            if std::mem::take(&mut known.is_taken) {
                known.owned.made = self.real.map(Some);
                self.entry(&path).set(known);
            }
        }
    }

    /// For a hard link.
    pub fn link(&mut self, from: &Path, to: PathBuf) -> Shift {
        Shift::Link(to, Entry(self.pinned(from)))
    }

    pub fn rename(&mut self, from: PathBuf, to: PathBuf, mover: &mut Task) -> Shift {
        let state = |path| (self.get(path), self.of(path));
        let was = state(&from);
        // `sed -i` copies the owner that `stat` named, which need not be the machine's. It may
        // have made a backup of the file first.
        let edited = match mover.renamed.take() {
            Some(backup) if backup.from == to => Some(backup.was),
            _ => to.symlink_metadata().is_ok().then(|| state(&to)),
        };
        let edited = edited.filter(|it| was.0.giver == Some(mover.pid) && it.1 == was.1);
        let takes = edited.is_none() && self.takes(&to, mover);
        let entry = match edited {
            Some((mut known, _)) => {
                known.owned.is_edited |= known.owned.made[0].is_none();
                Rc::new(known.into())
            }
            None => self.pinned(&from),
        };
        let renamed = Renamed {
            from,
            to,
            was,
            takes,
        };
        Shift::Rename(mover.renamed.insert(renamed.into()).clone(), Entry(entry))
    }

    pub fn exchange(&self, one: PathBuf, other: PathBuf, mover: &Task) -> Shift {
        let ways = [(one.clone(), other.clone()), (other, one)];
        Shift::Exchange(ways.map(|(from, to)| Renamed {
            was: (self.get(&from), self.of(&from)),
            takes: self.takes(&to, mover),
            from,
            to,
        }))
    }

    fn takes(&self, to: &Path, mover: &Task) -> bool {
        mover.user == 0 && to.parent().is_none_or(|it| self.of(it)[0] != self.real[0])
    }

    /// Its entry, which then no longer rests on its place.
    fn pinned(&mut self, path: &Path) -> Rc<Cell<Known>> {
        let (entry, mut known) = (self.entry(path), self.get(path));
        (known.owned.made, known.owned.is_edited) = (self.made(path), false);
        entry.set(known);
        entry
    }

    pub fn note(&mut self, shift: Shift) {
        match shift {
            Shift::Delete(path) => drop(self.known.remove(&path)),
            Shift::Link(to, Entry(entry)) => drop(self.known.insert(to, entry)),
            Shift::Rename(renamed, Entry(entry)) => {
                self.known.insert(renamed.from.clone(), entry);
                let lifted = self.lift(&renamed);
                self.known.extend(lifted);
            }
            Shift::Exchange(both) => {
                both.iter().for_each(|it| drop(self.pinned(&it.from)));
                let lifted = both.map(|it| self.lift(&it));
                self.known.extend(lifted.into_iter().flatten());
            }
        }
    }

    /// Takes out the entries that move, and returns them by their new paths.
    fn lift(&mut self, renamed: &Renamed) -> Vec<(PathBuf, Rc<Cell<Known>>)> {
        let paths = self.below(&renamed.from);
        let after = Vec::from_iter(paths.iter().map(|it| self.once_moved(it, renamed)));
        let lifted = paths.iter().zip(after).filter_map(|(path, known)| {
            let entry = self.known.remove(path)?;
            entry.set(known);
            Some((moved(path, &renamed.from, &renamed.to)?, entry))
        });
        lifted.collect()
    }

    /// The paths of the entries at and below `top`.
    fn below(&self, top: &Path) -> Vec<PathBuf> {
        let rest = self.known.range(top.to_owned()..).map(|it| it.0);
        rest.take_while(|it| it.starts_with(top)).cloned().collect()
    }

    /// All that a folder does not tell of what it holds.
    pub fn exceptions(&self) -> impl Iterator<Item = (&Path, Owned)> {
        self.known.iter().filter_map(|(path, entry)| {
            let mut owned = entry.get().owned;
            if path.parent().is_some_and(|it| self.made(it) == owned.made) {
                owned.made = [None; 2];
            }
            (owned != Owned::default()).then_some((&**path, owned))
        })
    }
}

/// Where `path` is once `from` is `to`, if it lies there.
fn moved(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    Some(
        to.components()
            .chain(path.strip_prefix(from).ok()?.components())
            .collect(),
    )
}
