//! The user's folders that the script listed. A pattern or a search finds there only what is shown.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::deletions::is_cache;
use super::edits::lines;
use super::{Left, Obstacle, Omission, StandsFor};
use crate::install::describe::Speller;
use crate::install::disk::{Entry, Folder, Status, resolved};
use crate::install::plan::{Kind, Op, Plan};
use crate::install::stage::Stage;
use crate::shell::effects::Area;
use crate::source::secret::is_version;

/// A folder of settings in parts has fewer files, and smaller ones.
const MOST_PARTS: usize = 256;
const LARGEST_PART: u64 = 64 << 10;
const LARGEST_WHOLE: u64 = 1 << 20;

impl Left {
    /// Fails if a file is joined anew from the parts in a listed folder, as by `cat parts/*.conf >all`,
    /// and so loses one that the script did not see.
    pub(super) fn require_no_blind_join(&self, plan: &Plan, stage: &Stage) -> Result<(), Obstacle> {
        let speller = Speller::new(&self.home);
        let is_secret =
            |it: &Path| Area::of(speller.spell(it).raw()).is_some_and(Area::holds_credentials);
        for folder in self.listed() {
            // No link of the script's is followed.
            let staged = Folder::open(&self.in_tree(folder)).and_then(|it| it.entries());
            // One that it copies by name is no part, but its choice among releases or themes.
            let is_part = |it: &&Entry| !self.sought.copied.contains(&folder.join(it.name()));
            let staged = staged.iter().flatten().take(MOST_PARTS).filter(is_part);
            let own = Vec::from_iter(staged.filter_map(|it| it.read(LARGEST_PART).ok()));
            let unseen = LazyCell::new(|| {
                let entries = folder.read_dir().into_iter().flatten().flatten();
                let paths = entries.take(MOST_PARTS).map(|it| it.path());
                let paths = paths.filter(|it| !self.given.contains_key(it) && !is_secret(it));
                let paths = paths.map(|it| resolved(&it)).filter(|it| !is_secret(it));
                Vec::from_iter(paths.filter_map(|it| settings(&it, LARGEST_PART)))
            });
            let tops = plan.groups().take_while(|_| !own.is_empty());
            for step in tops.map(|group| &group[0]) {
                if let Op::Make(_) | Op::Replace(..) | Op::Rewrite(_) = step.op
                    && step.path.parent() != Some(folder)
                    && let Some(old) = settings(&resolved(&step.path), LARGEST_WHOLE)
                    && let Some(new) = settings(&stage.place_of(&step.path), LARGEST_WHOLE)
                    && let [old, new] = [&old, &new].map(|it| HashSet::from_iter(lines(it)))
                    && own.iter().any(|it| holds(&new, it))
                    && unseen.iter().any(|it| holds(&old, it) && !holds(&new, it))
                {
                    return Err(Obstacle::BlindMerge(folder.to_owned()));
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
}

/// A program or a version is rather a copy of one in a folder of releases.
fn settings(path: &Path, limit: u64) -> Option<Vec<u8>> {
    let file = Entry::at(path).ok()?;
    let is_plain = |it: &Status| it.kind == Some(Kind::File) && it.access.mode & 0o111 == 0;
    file.must_exist().ok().filter(is_plain)?;
    (file.read(limit).ok()).filter(|it| !str::from_utf8(it.trim_ascii()).is_ok_and(is_version))
}

fn holds(whole: &HashSet<&[u8]>, part: &[u8]) -> bool {
    let mut settings = lines(part).filter(|it| !it.starts_with(b"#")).peekable();
    settings.peek().is_some() && settings.all(|it| whole.contains(it))
}
