//! What this machine has at the paths that a run changed.
//!
//! It holds kinds, sizes and counts. No text of a file, and no name that the run did not bring
//! up, is kept here in a form that a view could show.

mod cron;
mod probe;
mod survey;

use std::collections::BTreeMap;

use lgtmit_sandbox::CRON_TABLES;
use lgtmit_sandbox::trace::Gap;
use serde::{Deserialize, Serialize};

pub use self::cron::has_crontab;
pub(super) use self::survey::LOGIN_FILES;
use crate::shell::effects::path;

/// The default knows nothing, and leaves the run to be judged as the jail saw it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Machine {
    /// By the trace's spelling. A path that could not be examined is missing.
    entries: BTreeMap<String, Entry>,
    /// Where a well-known path really leads, and that path.
    aliases: Vec<(String, String)>,
    /// For each cron table that the run replaces or removes: how many of its jobs the new one lacks.
    lost_jobs: BTreeMap<String, usize>,
    pub working_folder: Option<String>,
    /// The port by which this session came in.
    pub ssh_port: Option<u16>,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Entry {
    Absent,
    File(File),
    /// With what it holds, if the run removes that.
    Folder(Option<Contents>),
    /// With the file that it leads to, if it leads to one.
    Link(Option<File>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub bytes: u64,
    /// Whether it has a last line with no newline.
    pub is_open_ended: bool,
    /// Whether the run writes each of its lines again.
    pub is_rewritten: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contents {
    /// Files and links, at any depth.
    pub files: usize,
    pub bytes: u64,
    /// Whether counting stopped early.
    pub has_more: bool,
    /// Whether a document or a photograph lies directly in it.
    pub has_documents: bool,
}

impl Machine {
    /// `None` where that is not known.
    pub fn entry(&self, path: &str) -> Option<Entry> {
        self.entries.get(path).copied()
    }

    /// Takes the paths for which `is_own` holds to be absent.
    #[cfg(target_os = "linux")]
    pub fn forget(&mut self, is_own: impl Fn(&str) -> bool) {
        let own = self.entries.iter_mut().filter(|(path, _)| is_own(path));
        own.for_each(|(_, entry)| *entry = Entry::Absent);
    }

    pub fn has(&self, path: &str) -> bool {
        self.entry(path).is_some_and(|entry| entry != Entry::Absent)
    }

    /// The file that a write to `path` would reach.
    pub fn file(&self, path: &str) -> Option<File> {
        match self.entry(path)? {
            Entry::File(file) => Some(file),
            Entry::Link(file) => file,
            Entry::Absent | Entry::Folder(_) => None,
        }
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (&str, Entry)> {
        (self.entries.iter()).map(|(path, entry)| (path.as_str(), *entry))
    }

    pub(super) fn below(&self, folder: &str) -> impl Iterator<Item = (&str, Entry)> {
        // `0` follows `/`, so this is all that lies in the folder.
        let below = self
            .entries
            .range(format!("{folder}/")..format!("{folder}0"));
        below.map(|(path, entry)| (path.as_str(), *entry))
    }

    /// The name by which programs know `path`, where that is another: `~/.bashrc` for the file in
    /// a repository that it links to.
    pub fn alias(&self, path: &str) -> Option<String> {
        let mut aliases = self.aliases.iter();
        let (real, known_as) = aliases.find(|(real, _)| path::is_under(path, real))?;
        Some(format!("{known_as}{}", &path[real.len()..]))
    }

    pub(super) fn lost_jobs(&self) -> impl Iterator<Item = (&str, usize)> {
        (self.lost_jobs.iter()).map(|(table, jobs)| (table.as_str(), *jobs))
    }

    /// Whether the file is empty here, or the run writes all of it again.
    pub(super) fn loses_nothing(&self, path: &str) -> bool {
        self.lost_jobs.get(path) == Some(&0)
            || (self.file(path)).is_some_and(|file| file.bytes == 0 || file.is_rewritten)
    }

    /// Whether a change there outlasts the next cleaning of the temporary folders.
    pub(super) fn is_lasting(&self, entry: &str) -> bool {
        let is_own = |folder: &&String| path::is_temporary(path::folder(folder));
        let working = || self.working_folder.as_ref().filter(is_own);
        !path::is_temporary(path::folder(entry))
            || working().is_some_and(|folder| path::is_under(entry, folder))
    }
}
