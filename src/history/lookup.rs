//! The questions that `lgtmit history` answers.

use lgtmit_sandbox::Untrusted;

use super::Store;
use super::entry::Entry;
use super::event::{Deed, Event};
use super::folder::Name;
use super::listing::{self, View};
use crate::source::failure::Failure;
use crate::source::{fetch, secret};

impl Store {
    /// Every review and event, the newest first.
    pub fn list(&self) -> Result<View, Failure> {
        let mut rows = Vec::new();
        for name in self.folder.all()? {
            let row = (self.folder.read(&name)).map(|entry| listing::review(&name, &entry));
            rows.push((name, row));
        }
        for name in self.events.all()? {
            let row = (self.events.read(&name)).map(|event| listing::event(&name, &event));
            rows.push((name, row));
        }
        rows.sort_by(|(a, _), (b, _)| b.cmp(a));
        Ok(listing::table(rows))
    }

    /// The newest review that `wanted` names and the events of those bytes, or else one event.
    pub fn show(&self, wanted: &str) -> Result<View, Failure> {
        let mut events = self.readable_events()?;
        if let Some((name, entry)) = self.review(wanted, &events)? {
            events.retain(|(_, event)| event.sha256 == entry.sha256);
            return Ok(listing::review_page(&name, &entry, &events));
        }
        let (name, event) = find_event(wanted, &events).ok_or_else(|| unknown(wanted))?;
        Ok(listing::event_page(name, event))
    }

    /// How the newest review that `wanted` names differs from the version that it was compared
    /// with. If the bytes never changed, it is compared with an earlier run of them.
    pub fn diff(&self, wanted: &str) -> Result<View, Failure> {
        let events = self.readable_events();
        let mut found = self.review(wanted, events.as_deref().unwrap_or_default())?;
        if found.is_none()
            && let events = events?
            && let Some((_, event)) = find_event(wanted, &events)
        {
            found = self.review(&event.sha256, &events)?;
        }
        let (name, entry) = found.ok_or_else(|| unknown(wanted))?;
        let mut older = self.folder.of_source(&entry.source);
        older.retain(|other| *other < name);
        let before = (self.baseline(&older, |other| other.sha256 != entry.sha256))
            .or_else(|| self.baseline(&older, |_| true));
        Ok(listing::comparison(before, (&name, entry)))
    }

    fn review(
        &self,
        wanted: &str,
        events: &[(Name, Event)],
    ) -> Result<Option<(Name, Entry)>, Failure> {
        // An install named `fd` is not the start of a hash.
        let is_name = events.iter().any(|it| installs(wanted, &it.1));
        Ok(self.folder.all()?.into_iter().find_map(|name| {
            let entry = self.folder.read(&name)?;
            let is_it = is_source(wanted, &entry.source)
                || !is_name && starts(wanted, &name, &entry.sha256);
            is_it.then_some((name, entry))
        }))
    }

    fn readable_events(&self) -> Result<Vec<(Name, Event)>, Failure> {
        let read = |name| self.events.read(&name).map(|event| (name, event));
        Ok(self.events.all()?.into_iter().filter_map(read).collect())
    }
}

/// The start of an id or a hash is enough.
fn starts(wanted: &str, name: &Name, sha256: &str) -> bool {
    let start = wanted.to_lowercase();
    !start.is_empty() && (name.id().starts_with(&start) || sha256.starts_with(&start))
}

/// A source may be typed as it was for its review.
fn is_source(wanted: &str, source: &Untrusted) -> bool {
    source.raw() == wanted
        || source.raw() == secret::without_url_credentials(wanted)
        || std::path::absolute(wanted).is_ok_and(|file| file.as_os_str() == source.raw())
        || fetch::place(wanted.as_ref()).is_some_and(|file| file == source.raw())
}

fn installs(wanted: &str, event: &Event) -> bool {
    matches!(&event.deed, Deed::Install { name } | Deed::Upgrade { name } if name == wanted)
}

fn find_event<'a>(wanted: &str, events: &'a [(Name, Event)]) -> Option<&'a (Name, Event)> {
    let is_named = |(name, event): &&(Name, Event)| {
        starts(wanted, name, &event.sha256) || is_source(wanted, &event.source)
    };
    let install = events.iter().find(|it| installs(wanted, &it.1));
    install.or_else(|| events.iter().find(is_named))
}

fn unknown(wanted: &str) -> Failure {
    let wanted = secret::without_url_credentials(wanted);
    Failure::new(
        format!("the history has no readable review \"{wanted}\""),
        "list them with `lgtmit history`",
    )
}
