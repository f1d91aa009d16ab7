//! Finds the shape of the machine at the paths that are asked for, and nowhere else.
//!
//! It opens no file unless that is to be revealed, and of a folder's other entries it keeps only
//! whether there are any.

mod look;
mod reveal;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lgtmit_model::Shape;
use serde::{Deserialize, Serialize};

use self::look::Surveyor;
pub use self::look::holder;
use super::layout::Layout;
use super::links::expand;
use crate::patience::patiently;
use crate::trace::{Gap, GapKind};
use crate::tracer::shown;
use crate::wire::{Holder, Seed, raw};
use crate::{Error, Profile};

#[derive(Default, Serialize, Deserialize)]
pub struct Survey {
    /// No key has a link among its parents.
    #[serde(with = "raw::by_path")]
    pub sights: BTreeMap<PathBuf, Result<Sight, Miss>>,
    #[serde(with = "raw::by_path")]
    pub times: BTreeMap<PathBuf, (i64, i64)>,
    pub gaps: Vec<Gap>,
}

#[derive(Serialize, Deserialize)]
pub struct Sight {
    pub seed: Seed,
    pub holder: Holder,
    is_readable: bool,
}

/// Why a path is not shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Miss {
    Absent,
    /// The jail has its own, such as a decoy or `/proc`.
    Reserved,
    Watched,
    Unreadable,
    Loop,
    Special,
    Hung,
}

impl Miss {
    fn cause(self) -> &'static str {
        match self {
            Self::Absent => "it does not exist",
            Self::Reserved => "the jail has its own",
            Self::Watched => "a credential path on the way is a link",
            Self::Unreadable => "it is unreadable",
            Self::Loop => "its links form a loop",
            Self::Special => "it is a FIFO, a socket or a device",
            Self::Hung => "its file system does not answer",
        }
    }
}

/// What a survey goes by.
#[derive(Clone, Copy)]
pub struct Brief<'a> {
    pub shape: &'a Shape,
    pub profile: &'a Profile,
    pub layout: &'a Layout,
    pub home: &'a Path,
    /// What counts as absent, in a run whose files are kept.
    pub own: Option<&'a BTreeSet<PathBuf>>,
    /// The script's PATH.
    pub search_path: &'a str,
}

impl Survey {
    /// Fails only if something cannot be revealed.
    pub fn take(brief: Brief<'_>) -> Result<Self, Error> {
        match patiently(|watch| Surveyor::new(brief, watch).survey()) {
            Some(survey) => survey.map_err(reveal::refusal),
            None if brief.shape.reveal.is_empty() => Ok(Self {
                gaps: vec![Gap::new(
                    GapKind::Unreadable,
                    "what this machine has: its files do not answer, so the jail was a made-up one",
                )],
                ..Self::default()
            }),
            None => Err(reveal::refusal(format!(
                "nothing can be revealed: {}",
                Miss::Hung.cause()
            ))),
        }
    }

    pub fn seed(&self, path: &Path) -> Option<&Seed> {
        Some(&self.sights.get(path)?.as_ref().ok()?.seed)
    }
}

impl Surveyor<'_> {
    fn survey(mut self) -> Result<Survey, String> {
        let Brief { shape, home, .. } = self.brief;
        let usual = shape.policy.usual.iter().map(Path::new);
        let named = (shape.folder.iter().chain(&shape.paths)).map(PathBuf::as_path);
        let mut missed: BTreeMap<Miss, Vec<PathBuf>> = BTreeMap::new();
        for path in named.chain(usual).map(|path| expand(path, home)) {
            let miss = match self.walk(&path) {
                Ok(place) if self.is_locked(&place) => Miss::Unreadable,
                Ok(_) | Err(Miss::Absent | Miss::Reserved) => continue,
                Err(miss) => miss,
            };
            missed.entry(miss).or_default().push(path);
        }
        for (miss, folder) in self.programs() {
            missed.entry(miss).or_default().push(folder);
        }
        for path in &shape.reveal {
            self.reveal(&expand(path, home))?;
        }
        self.stand_in_for_entries();

        let gap = |(miss, mut paths): (Miss, Vec<PathBuf>)| {
            paths.sort();
            paths.dedup();
            let more = match paths.len() - 1 {
                0 => String::new(),
                more => format!(" (and {more} more)"),
            };
            let (first, cause) = (shown(&paths[0], home), miss.cause());
            let message = format!("what this machine has at {}{more}: {cause}", first.raw());
            Gap::new(GapKind::Unreadable, message)
        };
        self.found.gaps = missed.into_iter().map(gap).collect();
        Ok(self.found)
    }

    /// Shows the folders of PATH, and one program of each name. Returns the folders that hang.
    fn programs(&mut self) -> Vec<(Miss, PathBuf)> {
        let Brief { shape, layout, .. } = self.brief;
        let (mut folders, mut hung) = (Vec::new(), Vec::new());
        for folder in std::env::split_paths(self.brief.search_path) {
            match self.walk(&folder) {
                Ok(place) => folders.push(place),
                Err(Miss::Hung) => hung.push((Miss::Hung, folder)),
                Err(_) => {}
            }
        }
        let simulated = &self.brief.profile.system.always_simulated;
        let is_sought = |name: &&String| !name.contains('/') && !simulated.contains(name);
        for name in shape.programs.iter().filter(is_sought) {
            let found = folders.iter().filter_map(|folder| {
                let path = folder.join(name);
                let file = self.real(&path).filter(|file| file.is_file())?;
                Some((path, file))
            });
            // A placeholder does nothing, so it must not hide a program that the jail can run.
            if let Some((path, _)) = found.min_by_key(|(_, file)| !layout.shows(file)) {
                let _ = self.walk(&path);
            }
        }
        hung
    }
}
