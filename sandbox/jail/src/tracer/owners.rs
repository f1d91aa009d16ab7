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
use crate::wire::Plan;

/// A user and a group.
pub type Ids = [u32; 2];

pub const ROOT: Ids = [0, 0];
const UNCHANGED: u32 = u32::MAX;
/// No account has these.
pub const NOBODYS: Ids = [UNCHANGED - 1; 2];

pub struct Owners {
    /// What the kernel names for all of the jail's files.
    real: Ids,
    /// How it was when the script started.
    places: Ownership,
    /// It stays empty until another user acts. The names of one file share an entry.
    known: BTreeMap<PathBuf, Rc<Cell<Known>>>,
}

#[derive(Clone, Copy, Default)]
struct Known {
    owned: Owned,
    /// The process that last changed its owner.
    giver: Option<u32>,
}

/// What a call changes if it succeeds.
pub enum Shift {
    Delete(PathBuf),
    Link(PathBuf, Entry),
    Rename([PathBuf; 2], Entry),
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
            let is_users = self.places.is_users(path);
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

    /// Whether it is the user's, and nobody gave it to them.
    pub fn is_users_own(&self, path: &Path) -> bool {
        self.get(path).owned.given[0].is_none() && self.of(path)[0] == self.real[0]
    }

    /// Whether a user who is not root may write to `path`, or make entries in it.
    pub fn user_may_write(&self, path: &Path) -> bool {
        let is_not_roots = |Owned { made, given, .. }| given[0].or(made[0]).unwrap_or(0) != 0;
        self.places.user_may_write(path)
            || path.ancestors().any(|it| is_not_roots(self.get(it).owned))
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
        let known = Known { owned, giver: None };
        self.known.insert(path.to_owned(), Rc::new(known.into()));
    }

    pub fn note_given(&mut self, path: &Path, ids: Ids, giver: &Task) {
        self.entry(path).update(|Known { mut owned, .. }| {
            for (given, id) in owned.given.iter_mut().zip(ids) {
                *given = (id != UNCHANGED).then_some(id).or(*given);
            }
            let giver = Some(giver.pid);
            Known { owned, giver }
        });
    }

    /// For a hard link.
    pub fn link(&mut self, from: &Path, to: PathBuf) -> Shift {
        Shift::Link(to, Entry(self.pinned(from)))
    }

    pub fn rename(&mut self, from: PathBuf, to: PathBuf, mover: &Task) -> Shift {
        let entry = self.pinned(&from);
        let mut known = entry.get();
        let is_users = |folder| self.of(folder)[0] == self.real[0];
        // `sed -i` copies the owner that `stat` named, which need not be the machine's.
        let is_edit = known.giver == Some(mover.pid)
            && to.symlink_metadata().is_ok()
            && self.of(&from) == self.of(&to);
        if is_edit {
            known = self.get(&to);
            known.owned.is_edited = known.owned.made[0].is_none();
        // `sudo mv` of a download would else leave the user a program that root runs.
        } else if mover.user == 0 && self.is_users_own(&from) && !to.parent().is_some_and(is_users)
        {
            known.owned.made = ROOT.map(Some);
        } else {
            return Shift::Rename([from, to], Entry(entry));
        }
        Shift::Rename([from, to], Entry(Rc::new(known.into())))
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
            Shift::Delete(path) => drop(self.take(&path)),
            Shift::Link(to, Entry(entry)) => drop(self.known.insert(to, entry)),
            Shift::Rename([from, to], Entry(entry)) => {
                for (path, inner) in self.take(&from) {
                    let rest = path.components().skip(from.components().count());
                    (self.known).insert(to.components().chain(rest).collect(), inner);
                }
                self.known.insert(to, entry);
            }
        }
    }

    /// Removes the entries at and below `top`.
    fn take(&mut self, top: &Path) -> Vec<(PathBuf, Rc<Cell<Known>>)> {
        let rest = self.known.range(top.to_owned()..).map(|it| it.0);
        let below = Vec::from_iter(rest.take_while(|it| it.starts_with(top)).cloned());
        Vec::from_iter(below.iter().filter_map(|it| self.known.remove_entry(it)))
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
