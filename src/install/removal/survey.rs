//! Finds which of the things that a receipt lists are still just what the install made.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::steps::is_users_start_up;
use crate::install::describe::Speller;
use crate::install::disk::{Entry, Fingerprint, Status};
use crate::install::plan::{Body, Kind};
use crate::install::receipt::{Others, is_as_made};
use crate::install::remark::{Remark, Why};

#[derive(Clone, Copy)]
pub enum Listed<'a> {
    Made(&'a Body),
    Copied(Option<Fingerprint>),
    SharedFolder,
}

pub struct Survey<'a> {
    /// The install's.
    pub name: &'a str,
    pub listed: BTreeMap<&'a Path, Listed<'a>>,
    /// Folders that something is about to be put back into.
    pub pinned: HashSet<&'a Path>,
    /// Whether a listed file goes even if it has changed.
    pub force: bool,
    pub speller: &'a Speller,
    pub others: &'a Others,
    /// The largest trees that can go whole, each as it was when it was judged.
    pub going: BTreeMap<PathBuf, Fingerprint>,
    pub remarks: Vec<Remark>,
}

/// Whether something is at `path` only by way of a link, which no removal follows.
pub fn is_behind_link(path: &Path) -> io::Result<bool> {
    Ok(Entry::find(path)?.is_none() && path.symlink_metadata().is_ok())
}

impl Survey<'_> {
    pub fn run(&mut self) -> io::Result<()> {
        let is_top = |path: &&Path| !path.parent().is_some_and(|it| self.listed.contains_key(it));
        for top in self
            .listed
            .keys()
            .copied()
            .filter(is_top)
            .collect::<Vec<_>>()
        {
            if is_behind_link(top)? {
                self.remarks.push(Remark::new(top, Why::FolderGone));
            } else if let Some(entry) = Entry::find(top)?
                && let Some(status) = entry.status()?
                && let Some(print) = self.judge(&entry, status)?
            {
                self.let_go(&entry, print);
            }
        }
        Ok(())
    }

    fn let_go(&mut self, entry: &Entry, print: Fingerprint) {
        if entry.is_within_reach() {
            self.going.insert(entry.path().to_owned(), print);
        } else {
            self.stays(entry, Why::OutOfReach);
        }
    }

    fn stays(&mut self, entry: &Entry, why: Why) -> Option<Fingerprint> {
        self.remarks.push(Remark::new(entry.path(), why));
        None
    }

    /// Its fingerprint, if all of it can go.
    fn judge(&mut self, entry: &Entry, status: Status) -> io::Result<Option<Fingerprint>> {
        let listed = self.listed[entry.path()];
        let is_same = match (listed, status.kind) {
            (Listed::Made(Body::Folder) | Listed::SharedFolder, Some(Kind::Folder)) => {
                return self.judge_folder(entry, status);
            }
            (Listed::SharedFolder, _) => return Ok(None),
            (Listed::Copied(print), Some(Kind::Folder)) if Fingerprint::of(entry)? == print => {
                return Ok(print);
            }
            // Nothing in it is listed, or it leads to what is not, so not even force removes it.
            (Listed::Made(Body::Folder), _) | (_, Some(Kind::Folder) | None) => {
                return Ok(self.stays(entry, Why::Changed));
            }
            _ if self.force && !is_users_start_up(entry.path(), self.speller) => true,
            (Listed::Copied(print), _) => Fingerprint::of(entry)? == print,
            // What cannot be read is not known to be ours.
            (Listed::Made(body), _) => is_as_made(entry, status, body).unwrap_or(false),
        };
        let relied_on = (self.others.relied_on.get(entry.path())).filter(|it| *it != self.name);
        Ok(
            match self.others.later.listed.get(entry.path()).or(relied_on) {
                Some(name) => self.stays(entry, Why::Needed(name.clone())),
                None if is_same => Some(Fingerprint::from_parts(&status, &[])),
                None => self.stays(entry, Why::Changed),
            },
        )
    }

    fn judge_folder(&mut self, entry: &Entry, status: Status) -> io::Result<Option<Fingerprint>> {
        let is_anothers = matches!(self.listed[entry.path()], Listed::SharedFolder);
        let needed_by = match is_anothers {
            true => self.others.made.get(entry.path()),
            false => self.others.later.listed.get(entry.path()),
        };
        let relied_on = self.others.relied_on.get(entry.path());
        let relied_on = relied_on.or(self.others.later.holding.get(entry.path()));
        let is_shared = needed_by.is_some() || is_anothers;
        let mut is_whole = needed_by.or(relied_on).is_none()
            && !self.pinned.contains(entry.path())
            && (!is_anothers || entry.is_within_reach());
        // No other receipt lists it, so this one must go on doing so.
        if let Some(name) = relied_on.filter(|_| needed_by.is_none()) {
            self.stays(entry, Why::Needed(name.clone()));
        }
        let inside = entry.enter()?.entries().and_then(|children| {
            let status = |child: Entry| Ok((child.must_exist()?, child));
            children
                .into_iter()
                .map(status)
                .collect::<io::Result<Vec<_>>>()
        });
        let inside = match inside {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return Ok(self.stays(entry, Why::OutOfReach));
            }
            inside => inside?,
        };
        let mut going = Vec::new();
        for (status, child) in inside {
            let print = match self.listed.contains_key(child.path()) {
                true => self.judge(&child, status)?,
                false if is_shared || self.others.need(child.path()).is_some() => None,
                false => self.stays(&child, Why::Added),
            };
            is_whole &= print.is_some();
            going.extend(print.map(|print| (child, print)));
        }
        if is_whole {
            let inside: Vec<_> = going.iter().map(|(child, it)| it.named(child)).collect();
            return Ok(Some(Fingerprint::from_parts(&status, &inside)));
        }
        going
            .iter()
            .for_each(|(child, print)| self.let_go(child, *print));
        Ok(None)
    }
}
