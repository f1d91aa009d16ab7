//! Past reviews, kept under the user's state folder.

mod behaviour;
mod drift;
mod entry;
mod folder;
mod listing;
mod steady;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use etcetera::BaseStrategy;
use lgtmit_sandbox::Profile;
use serde_json::json;

#[cfg(feature = "fuzz")]
pub use behaviour::facts as behaviour;

use crate::checks::evidence::Evidence;
use crate::review::{Drift, Kind, Options, Review, Usage, Verdict};
use crate::source::failure::Failure;
use crate::source::script::sha256_hex;
use entry::Entry;
use folder::{Folder, Name};

/// Older reviews of a source are dropped.
const KEPT_PER_SOURCE: usize = 50;

pub struct Store {
    folder: Folder,
}

impl Store {
    /// Creates nothing until there is a review to keep.
    pub fn open() -> Result<Self, Failure> {
        let base = etcetera::choose_base_strategy().map_err(|error| {
            Failure::new(
                format!("there is no folder for the history: {error}"),
                "set HOME",
            )
        })?;
        let state = base.state_dir().unwrap_or_else(|| base.data_dir());
        if state.is_relative() {
            return Err(Failure::new(
                "the history would be kept in the working folder",
                "set HOME to an absolute path",
            ));
        }
        Ok(Self::at(state.join("lgtmit").join("history")))
    }

    fn at(path: PathBuf) -> Self {
        Self {
            folder: Folder::new(path),
        }
    }

    /// How the script differs from the last one that its source served, if it does.
    pub fn drift(&self, evidence: &Evidence) -> Option<Drift> {
        let names = self.folder.of_source(evidence.script.place()?);
        let last = names.iter().find_map(|name| self.folder.read(name))?;
        (last.sha256 != evidence.script.sha256()).then(|| Drift::since(&last, evidence))
    }

    /// The reviews that approved this very case, if the last word on it was an approval.
    /// They cost nothing this time, so their usage is empty.
    pub fn approval(
        &self,
        evidence: &Evidence,
        profile: &Profile,
        options: &Options,
    ) -> Option<Vec<Review>> {
        if options
            .reviewers
            .iter()
            .all(|choice| choice.kind == Kind::Rules)
        {
            return None;
        }
        let key = key(evidence, profile, options);
        let names = self.folder.of_source(evidence.script.filed_under());
        // If the newest is damaged it may have been a refusal, so no older one stands in for it.
        let newest = names.iter().find(|name| name.has_key(&key))?;
        let entry = self.folder.read(newest)?;
        let approved = entry.key == key
            && self.folder.can_withdraw(newest)
            && entry.verdict.safe
            && entry.reviews.len() == options.reviewers.len()
            && entry.reviews.iter().all(|review| review.verdict.safe);
        let free = |review| Review {
            usage: Usage::default(),
            ..review
        };
        approved.then(|| entry.reviews.into_iter().map(free).collect())
    }

    /// Keeps a review, a reused one too: the newest entry is what [`Self::drift`] compares with.
    /// `verdict` is the decision with blocking findings counted, before any answer by the user.
    pub fn record(
        &self,
        evidence: &Evidence,
        profile: &Profile,
        options: &Options,
        reviews: &[Review],
        verdict: &Verdict,
    ) -> Result<(), Failure> {
        let entry = Entry::new(evidence, key(evidence, profile, options), reviews, verdict);
        let earlier = self.folder.of_source(&entry.source);
        let written = self
            .folder
            .write(&Name::after(earlier.first(), &entry), &entry);
        if written.is_err() && !verdict.safe {
            let mut same_case = earlier.iter().filter(|name| name.has_key(&entry.key));
            same_case.try_for_each(|name| self.folder.withdraw(name))?;
        }
        written?;
        (earlier.iter().skip(KEPT_PER_SOURCE - 1)).try_for_each(|name| self.folder.remove(name))
    }

    /// The text of `lgtmit history`: a line for each review, the newest first. It is escaped
    /// for a terminal, and not yet made inert for a shell.
    pub fn list(&self) -> Result<String, Failure> {
        let names = self.folder.all()?;
        Ok(listing::table(
            names.iter().map(|name| (name.id(), self.folder.read(name))),
        ))
    }

    /// The newest review with this id, source or SHA-256, as text of the same kind as
    /// [`Self::list`]. The start of an id or a hash is enough.
    pub fn show(&self, wanted: &str) -> Result<String, Failure> {
        let start = wanted.to_lowercase();
        let file = std::path::absolute(wanted).unwrap_or_default();
        let is_source = |source: &str| source == wanted || file.as_os_str() == source;
        let found = self.folder.all()?.into_iter().find_map(|name| {
            let (id, entry) = (name.id(), self.folder.read(&name)?);
            let named = id.starts_with(&start) || entry.sha256.starts_with(&start);
            (named || is_source(entry.source.raw())).then(|| listing::page(&id, &entry))
        });
        found.ok_or_else(|| {
            Failure::new(
                format!("the history has no readable review \"{wanted}\""),
                "list them with `lgtmit history`",
            )
        })
    }

    /// Forgets every review, and says how many there were.
    pub fn clear(&self) -> Result<usize, Failure> {
        self.folder.clear()
    }
}

/// A hash of all that must be the same for an approval to hold again.
fn key(evidence: &Evidence, profile: &Profile, options: &Options) -> String {
    let invocation = &evidence.invocation;
    let case = json!([
        evidence.script.sha256(),
        evidence.script.source(),
        [
            // It differs with how the script is fed.
            json!(invocation.argv),
            json!(invocation.sudo),
            json!(invocation.env)
        ],
        behaviour::facts(evidence),
        profile,
        options.identity(),
    ]);
    sha256_hex(case.to_string().as_bytes())
}
