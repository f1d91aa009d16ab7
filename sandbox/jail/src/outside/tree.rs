//! What the jail starts with: the machine's shape, and the furniture around it.

use std::collections::{BTreeMap, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::layout::Layout;
use super::links::{expand, follow};
use super::survey::{Miss, Survey};
use crate::wire::{Seed, StandsFor};

/// Which wins, where the survey has looked at a path that is furnished too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rank {
    /// The machine does, also by lacking it.
    Yields,
    /// The machine's does, if it has one.
    Fills,
    /// The furniture does, as the jail could not work without it.
    Stays,
}

pub struct Tree<'a> {
    layout: &'a Layout,
    survey: &'a Survey,
    home: &'a Path,
    /// No key has a link among its parents.
    pub seeds: BTreeMap<PathBuf, Seed>,
}

impl<'a> Tree<'a> {
    pub fn new(layout: &'a Layout, survey: &'a Survey, home: &'a Path) -> Self {
        let seeds = survey.sights.keys().filter_map(|path| {
            let seed = survey.seed(path)?;
            // In the mirror, a relative link that leaves a folder of programs would lead nowhere.
            let is_programs_link = matches!(seed, Seed::Link { .. })
                && layout.programs().any(|it| path.parent() == Some(it));
            (is_programs_link || !layout.shows(path)).then(|| (path.clone(), seed.clone()))
        });
        // One below a read-only mount is there already, and is dropped when the tree is done.
        let link = |(path, target): &(PathBuf, PathBuf)| {
            (
                path.clone(),
                Seed::Link {
                    target: target.clone(),
                },
            )
        };
        Self {
            layout,
            survey,
            home,
            seeds: seeds.chain(layout.redirects.iter().map(link)).collect(),
        }
    }

    /// Where a path leads, whether or not anything is there.
    pub fn resolve(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        let link = |place: &Path| match self.seeds.get(place).or(self.survey.seed(place)) {
            Some(Seed::Link { target }) => Ok(Some(target.clone())),
            _ => Ok(None),
        };
        follow(&expand(path, self.home), (), link).ok()
    }

    /// Returns where it went, which may be behind a link of the machine's.
    pub fn add(&mut self, path: impl AsRef<Path>, seed: Seed, rank: Rank) -> Option<PathBuf> {
        let path = expand(path, self.home);
        let is_folder = matches!(seed, Seed::Folder { .. });
        let place = match is_folder {
            true => self.resolve(&path).filter(|it| it.parent().is_some())?,
            false => self.resolve(path.parent()?)?.join(path.file_name()?),
        };
        let is_file = |path| matches!(self.seeds.get(path), Some(Seed::File { .. }));
        let there = self.survey.seed(&place);
        let gives_way = match rank {
            // The host's entries would be hidden, and the script asks for one of them.
            _ if is_folder && !self.layout.is_layer(&place) && self.layout.shows(&place) => {
                self.has_shown_entry(&place) || rank == Rank::Yields && self.lacks(&place)
            }
            Rank::Yields => {
                there.is_some()
                    || self.lacks(&place)
                    || !is_folder && self.is_in_users_folder(&place)
            }
            Rank::Fills => self.seeds.contains_key(&place),
            Rank::Stays => matches!(
                there,
                Some(Seed::File {
                    stands_for: StandsFor::Itself,
                    ..
                })
            ),
        };
        if gives_way || place.ancestors().skip(1).any(is_file) || !self.layout.is_throwaway(&place)
        {
            return None;
        }
        if let Some(Seed::Folder { .. }) = self.seeds.insert(place.clone(), seed)
            && !is_folder
        {
            self.seeds
                .retain(|other, _| *other == place || !other.starts_with(&place));
        }
        Some(place)
    }

    /// Whether the survey has found that the machine lacks it.
    pub fn lacks(&self, place: &Path) -> bool {
        let is_absent = |path| matches!(self.survey.sights.get(path), Some(Err(Miss::Absent)));
        place.ancestors().any(is_absent)
    }

    /// A made-up file in one of these would be reported as the user's.
    fn is_in_users_folder(&self, place: &Path) -> bool {
        let folder = place.parent().unwrap_or(place);
        self.survey.seed(folder).is_some()
            && (self.resolve("~")).is_some_and(|home| folder != home && folder.starts_with(home))
    }

    fn has_shown_entry(&self, folder: &Path) -> bool {
        let after = (Bound::Excluded(folder), Bound::Unbounded);
        (self.survey.sights.range::<Path, _>(after))
            .take_while(|(path, _)| path.starts_with(folder))
            .any(|(_, sight)| sight.is_ok())
    }

    /// Adds the folders that hold the rest, each with the mode that `mode_of` gives.
    pub fn add_parents(&mut self, mode_of: impl Fn(&Path) -> u32) {
        let paths: Vec<PathBuf> = self.seeds.keys().cloned().collect();
        let mut seen = HashSet::new();
        let above = paths.iter().flat_map(|path| path.ancestors().skip(1));
        for folder in above.filter(|it| seen.insert(it.as_os_str())) {
            let is_ours = || folder.parent().is_some() && !self.layout.shows(folder);
            if !self.seeds.contains_key(folder) && is_ours() {
                let mode = mode_of(folder);
                self.seeds.insert(folder.to_owned(), Seed::Folder { mode });
            }
        }
    }

    /// Lets the jail reach `place`. Root has no need of the modes above it, but the jail has.
    pub fn open_way_to(&mut self, place: &Path) {
        for folder in place.ancestors() {
            if let Some(Seed::Folder { mode }) = self.seeds.get_mut(folder) {
                *mode |= 0o100;
            }
        }
    }
}
