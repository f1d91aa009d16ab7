//! The owner and group that `stat` names. Programs copy those to what they make, as `sed -i` does,
//! or skip a `chown` that seems needless, so a plan's owners rest on them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use nix::unistd::{getgid, getuid};

use super::ownership::Ownership;

/// A user and a group.
pub type Ids = [u32; 2];

pub const ROOT: Ids = [0, 0];
const UNCHANGED: u32 = u32::MAX;
/// No account has these.
pub const NOBODYS: Ids = [UNCHANGED - 1; 2];

pub struct Owners {
    /// What the kernel names for all of the jail's files.
    real: Ids,
    /// Those that their place does not tell.
    known: BTreeMap<PathBuf, Known>,
}

#[derive(Clone, Copy)]
struct Known {
    ids: Ids,
    /// Whether it was root's before it was given away, as what it held then still is.
    holds_roots: bool,
}

impl Owners {
    pub fn new() -> Self {
        Self {
            real: [getuid().as_raw(), getgid().as_raw()],
            known: BTreeMap::new(),
        }
    }

    /// `None` where the kernel's answer is right.
    pub fn of(&self, path: &Path, places: &Ownership) -> Option<Ids> {
        if let Some(known) = self.known.get(path) {
            return Some(known.ids);
        }
        let mut above = path.ancestors().filter_map(|it| self.known.get(it));
        (above.any(|it| it.holds_roots) || !places.is_users(path)).then_some(ROOT)
    }

    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    pub fn note_made(&mut self, path: &Path, maker: u32, places: &Ownership) {
        let is_plain = maker == self.real[0];
        if is_plain && self.is_empty() {
            return;
        }
        self.known.remove(path);
        let ids = if is_plain { self.real } else { [maker; 2] };
        if self.of(path, places).unwrap_or(self.real) != ids {
            let holds_roots = false;
            (self.known).insert(path.to_owned(), Known { ids, holds_roots });
        }
    }

    pub fn note_given(&mut self, path: &Path, ids: Ids, places: &mut Ownership) {
        let before = self.of(path, places).unwrap_or(self.real);
        if !matches!(ids[0], 0 | UNCHANGED) {
            places.give_to_user(path);
        }
        let ids = [0, 1].map(|at| {
            if ids[at] == UNCHANGED {
                before[at]
            } else {
                ids[at]
            }
        });
        let holds_roots = self
            .known
            .get(path)
            .map_or(before == ROOT, |it| it.holds_roots);
        (self.known).insert(path.to_owned(), Known { ids, holds_roots });
    }

    /// With no `to`, it was deleted.
    pub fn note_moved(&mut self, from: &Path, to: Option<&Path>, places: &mut Ownership) {
        let below = self.known.range(from.to_owned()..).map(|it| it.0);
        let below = Vec::from_iter(below.take_while(|it| it.starts_with(from)).cloned());
        let moved = Vec::from_iter(below.iter().filter_map(|it| self.known.remove_entry(it)));
        let Some(to) = to else { return };
        self.known.remove(to);
        for (path, known) in moved {
            let rest = path.components().skip(from.components().count());
            let path: PathBuf = to.components().chain(rest).collect();
            if known.ids[0] != 0 {
                places.give_to_user(&path);
            }
            self.known.insert(path, known);
        }
    }
}
