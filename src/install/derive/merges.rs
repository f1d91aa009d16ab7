//! The user's files that the script read. For real it would merge its settings with theirs. A
//! parser takes a placeholder for a comment or for damage, and writes only its own.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use lgtmit_sandbox::command::among;
use regex::bytes::regex;

use super::deletions::is_cache;
use super::edits::lines;
use super::{Given, Left, Obstacle, Omission, StandsFor};
use crate::install::disk::Entry;
use crate::install::plan::{Lines, Op, Plan};
use crate::install::stage::Stage;
use crate::install::transaction::LARGEST_EDIT;
use crate::source::secret::is_version;

/// Such a file is no program, though one from a FAT disk has the mode of one.
const SETTINGS: &str = "json jsonc yaml yml toml ini conf cfg xml";
/// A parser keeps their placeholder as a comment, and a key that stands twice spoils the file.
const KEYED: &str = "toml yaml yml";
/// The same holds of a section, where Python reads them.
const SECTIONED: &str = "ini cfg";

impl Left {
    pub(super) fn require_no_blind_merge(
        &self,
        plan: &Plan,
        stage: &Stage,
    ) -> Result<(), Obstacle> {
        if self.consulted.is_empty() {
            return Ok(());
        }
        for step in plan.groups().map(|group| &group[0]) {
            let spoils = |real: &Path| match &step.op {
                Op::Make(_) | Op::Replace(..) | Op::Delete(_) => {
                    !has_all_of(&stage.place_of(&step.path), real)
                }
                Op::AddLines(added) if has_extension(real, KEYED) => {
                    may_clash(added, real, self.rewritten.contains(real))
                }
                Op::AddLines(added) if has_extension(real, SECTIONED) => {
                    repeats_section(added, real)
                }
                _ => false,
            };
            if let Some((real, given)) = self.behind(&step.path)
                && given.stands_for() != Some(StandsFor::Itself)
                && self.went_by(&real, given)
                && spoils(&real)
            {
                return Err(Obstacle::BlindMerge(real));
            }
        }
        Ok(())
    }

    /// Names the other placeholders that the script went by, unless they are named already.
    pub(super) fn note_consulted(&self, omissions: &mut Vec<(PathBuf, Omission)>) {
        let named: HashSet<PathBuf> = omissions.iter().map(|it| it.0.clone()).collect();
        for (path, given) in &self.given {
            if given.stands_for() == Some(StandsFor::Content)
                && self.went_by(path, given)
                && !named.contains(path)
            {
                omissions.push((path.clone(), Omission::Consulted));
            }
        }
    }

    /// Whether the script looked for settings or data in a file.
    fn went_by(&self, path: &Path, given: &Given) -> bool {
        self.consulted.contains(path)
            // An old program is read to be asked for its version.
            && matches!(given, Given::File { mode, .. } if mode & 0o111 == 0 || has_extension(path, SETTINGS))
            // Shells read these, nearly every script searches them, and `destruction` guards them.
            && !self.start_up.values().any(|it| it == path)
            && !is_cache(path)
            && !self.is_passing(path)
    }
}

fn has_extension(path: &Path, list: &str) -> bool {
    (path.extension()).is_some_and(|it| among(&it.to_string_lossy(), list))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    Entry::at(path)?.read(LARGEST_EDIT)
}

/// Whether lines that were made for an empty file may not go with what it has. If the script
/// `rewrote` it, they are a whole document, whose first keys would land in the user's last table.
fn may_clash(added: &Lines, file: &Path, rewrote: bool) -> bool {
    let Ok(old) = read(file) else {
        return true;
    };
    let (whole, new) = added.add_to(&old);
    let new = new.text();
    let has_settings = |text| lines(text).any(|it| !it.starts_with(b"#"));
    let is_toml = |text| toml::from_slice::<toml::Table>(text).is_ok();
    let yaml_keys = |text| {
        let keys = regex!(r#"(?m-u)^["']?([\w.-]+)["']?:"#).captures_iter(text);
        HashSet::<&[u8]>::from_iter(keys.map(|it| it.extract::<1>().1[0]))
    };
    rewrote && has_settings(&old) && has_settings(&new)
        || match has_extension(file, "toml") {
            true => is_toml(&old) && !is_toml(&whole),
            false => !yaml_keys(&old).is_disjoint(&yaml_keys(&new)),
        }
}

fn repeats_section(added: &Lines, file: &Path) -> bool {
    let old = read(file).unwrap_or_default();
    let sections = |text| {
        let headers = lines(text).filter_map(|it| it.strip_prefix(b"["));
        HashSet::<&[u8]>::from_iter(headers.filter_map(|it| it.split(|&byte| byte == b']').next()))
    };
    let new = added.add_to(&old).1.text();
    !sections(&old).is_disjoint(&sections(&new))
}

/// A file that is only a version is meant to change.
fn has_all_of(new: &Path, old: &Path) -> bool {
    let (new, Ok(old)) = (read(new).unwrap_or_default(), read(old)) else {
        return false;
    };
    let new: HashSet<&[u8]> = lines(&new).collect();
    lines(&old).all(|line| new.contains(line))
        || str::from_utf8(old.trim_ascii()).is_ok_and(is_version)
}
