//! Past reviews, and what was done beside them, kept under the user's state folder.

mod behaviour;
mod drift;
mod entry;
mod event;
mod folder;
mod listing;
mod lookup;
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
pub use event::Deed;
use event::Event;
use folder::{Folder, Name};
pub use listing::View;
#[cfg(target_os = "linux")]
pub use listing::date;

/// Older reviews of a source are dropped.
const KEPT_PER_SOURCE: usize = 50;

pub struct Store {
    folder: Folder<Entry>,
    /// Apart from the reviews, so that none can pass for an approval or crowd one out.
    events: Folder<Event>,
}

/// Where lgtmit keeps its history and its receipts.
pub fn state_folder() -> Result<PathBuf, Failure> {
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
    let folder = state.join("lgtmit");
    #[cfg(unix)]
    if would_lock_out_caller(&folder) {
        return Err(Failure::new(
            format!(
                "root would make {} among your own folders, and you could not use it",
                folder.display()
            ),
            "run lgtmit without sudo, or with sudo -H",
        ));
    }
    Ok(folder)
}

/// `sudo -E` leaves root in the HOME of the user who called it.
#[cfg(unix)]
pub fn would_lock_out_caller(folder: &std::path::Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let caller = std::env::var("SUDO_UID")
        .ok()
        .and_then(|it| it.parse().ok());
    let nearest = || folder.ancestors().find_map(|it| it.metadata().ok());
    nix::unistd::geteuid().is_root()
        && !folder.exists()
        && nearest().is_some_and(|it| it.uid() != 0 && Some(it.uid()) == caller)
}

impl Store {
    /// Creates nothing until there is a review to keep.
    pub fn open() -> Result<Self, Failure> {
        Ok(Self::at(state_folder()?.join("history")))
    }

    fn at(path: PathBuf) -> Self {
        Self {
            events: Folder::new(path.join("events")),
            folder: Folder::new(path),
        }
    }

    /// How the script differs from the last that was approved from its source, if it does.
    /// If none ever was, it is compared with the last that was refused.
    pub fn drift(&self, evidence: &Evidence) -> Option<Drift> {
        let names = self.folder.of_source(evidence.script.place()?);
        let (_, last) = self.baseline(&names, |_| true)?;
        (last.sha256 != evidence.script.sha256()).then(|| Drift::since(&last, evidence))
    }

    /// Of the reviews that `fit`, the newest that approved, or else the newest.
    fn baseline<'n>(
        &self,
        names: &'n [Name],
        fit: impl Fn(&Entry) -> bool,
    ) -> Option<(&'n Name, Entry)> {
        let reviews = || {
            (names.iter())
                .filter_map(|name| Some((name, self.folder.read(name)?)))
                .filter(|(_, entry)| fit(entry))
        };
        (reviews().find(|(_, entry)| entry.verdict.safe)).or_else(|| reviews().next())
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

    /// Keeps a review, a reused one too: the newest approval is what [`Self::drift`] compares with.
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
        let name = Name::after(earlier.first(), &entry.source, &entry.key);
        let written = self.folder.write(&name, &entry);
        if written.is_err() && !verdict.safe {
            let mut same_case = earlier.iter().filter(|name| name.has_key(&entry.key));
            same_case.try_for_each(|name| self.folder.withdraw(name))?;
        }
        written?;
        let Some(surplus @ [_, ..]) = earlier.get(KEPT_PER_SOURCE - 1..) else {
            return Ok(());
        };
        // No run of refusals pushes out the baseline, nor the refusal that has withdrawn it.
        let baseline = (!verdict.safe).then(|| self.baseline(&earlier, |_| true));
        let spared = baseline.flatten().map_or([None; 2], |(name, entry)| {
            let last_word = earlier.iter().find(|name| name.has_key(&entry.key));
            [Some(name), last_word]
        });
        (surplus.iter().filter(|name| !spared.contains(&Some(name))))
            .try_for_each(|name| self.folder.remove(name))
    }

    /// Forgets everything, and says how many reviews and events there were.
    pub fn clear(&self) -> Result<(usize, usize), Failure> {
        Ok((self.folder.clear()?, self.events.clear()?))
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
    // An approval of a plan is of those very bytes.
    let plan = evidence.facts.plan.as_ref().map_or("", |plan| &plan.sha256);
    sha256_hex((case.to_string() + plan).as_bytes())
}
