//! The user's folders that the script listed. A pattern or a search finds there only what is shown.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::deletions::is_cache;
use super::edits::lines;
use super::{Left, Obstacle, Omission, StandsFor};
use crate::install::describe::Speller;
use crate::install::disk::Entry;
use crate::install::plan::{Kind, Op, Plan};
use crate::install::stage::Stage;
use crate::shell::effects::Area;

/// A folder of settings in parts has fewer files, and smaller ones.
const MOST_PARTS: usize = 256;
const LARGEST_PART: u64 = 64 << 10;
const LARGEST_WHOLE: u64 = 1 << 20;

impl Left {
    /// Fails if a file that is replaced holds an unseen one, and no longer would. For real,
    /// `cat parts/*.conf >all` would take that in again.
    pub(super) fn require_no_blind_join(&self, plan: &Plan, stage: &Stage) -> Result<(), Obstacle> {
        let parts = LazyCell::new(|| self.unseen_texts());
        let read = |path: &Path| Entry::at(path).and_then(|it| it.read(LARGEST_WHOLE));
        for step in plan.groups().map(|group| &group[0]) {
            if let Op::Replace(Kind::File | Kind::Link, _) = step.op
                && let Some((real, given)) = self.behind(&step.path)
                && given.stands_for() == Some(StandsFor::Content)
                && !parts.is_empty()
                && let (Ok(old), Ok(new)) = (read(&real), read(&stage.place_of(&step.path)))
            {
                let [old, new] = [&old, &new].map(|it| HashSet::<_>::from_iter(lines(it)));
                let is_in = |whole: &HashSet<_>, part| lines(part).all(|it| whole.contains(it));
                // Beside the file, that is rather a backup of it.
                let mut parts = parts.iter().filter(|it| Some(it.0) != real.parent());
                if let Some((folder, _)) =
                    parts.find(|it| is_in(&old, &it.1) && !is_in(&new, &it.1))
                {
                    return Err(Obstacle::BlindMerge(folder.to_path_buf()));
                }
            }
        }
        Ok(())
    }

    /// Names the topmost, unless they or a pattern in them are named already.
    pub(super) fn note_listed(&self, omissions: &mut Vec<(PathBuf, Omission)>) {
        let named = omissions.iter().flat_map(|(path, why)| {
            let is_of_entries = matches!(why, Omission::Undeleted | Omission::Unfound);
            path.ancestors().take(1 + usize::from(is_of_entries))
        });
        let (named, listed) = (HashSet::<_>::from_iter(named), self.listed());
        let is_told = |folder: &Path| {
            named.contains(folder) || folder.ancestors().skip(1).any(|it| listed.contains(it))
        };
        let untold = Vec::from_iter(listed.iter().filter(|it| !is_told(it)));
        omissions.extend(untold.iter().map(|it| (it.to_path_buf(), Omission::Listed)));
    }

    /// Those whose unseen entries stay.
    fn listed(&self) -> BTreeSet<&Path> {
        let stand_ins =
            (self.given.iter()).filter(|it| it.1.stands_for() == Some(StandsFor::Entries));
        let folders = stand_ins.filter_map(|(entry, _)| {
            (entry.parent()).filter(|it| self.consulted.contains(*it) && !self.has_lost(entry))
        });
        folders
            .filter(|it| !is_cache(it) && !self.is_passing(it))
            .collect()
    }

    /// Of their files, each with its folder. Not even to compare is a credential opened.
    fn unseen_texts(&self) -> Vec<(&Path, Vec<u8>)> {
        let speller = Speller::new(&self.home);
        let is_secret =
            |it: &Path| Area::of(speller.spell(it).raw()).is_some_and(Area::holds_credentials);
        let mut texts = Vec::new();
        for folder in self.listed() {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            for path in entries.take(MOST_PARTS).map(|it| it.path()) {
                if !self.given.contains_key(&path)
                    && let Ok(real) = path.canonicalize()
                    && real.is_file()
                    && !is_secret(&path)
                    && !is_secret(&real)
                    && let Ok(text) = Entry::at(&real).and_then(|it| it.read(LARGEST_PART))
                {
                    texts.push((folder, text));
                }
            }
        }
        texts
    }
}
