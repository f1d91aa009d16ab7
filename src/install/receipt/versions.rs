//! The receipts of one install: the first, and one for each upgrade since.

use std::io;

use super::{About, Key, Own, Receipt, Store};
use crate::install::disk::Entry;

/// How many upgrades in a row `rollback` can take back.
pub const EARLIER_VERSIONS: u32 = 3;

impl Store {
    /// Those that are installed, the oldest first.
    fn versions(&self, name: &str, family: &str) -> io::Result<Vec<(Key, About)>> {
        let named = self.keys()?.into_iter().filter(|key| key.name() == name);
        let readable = named.filter_map(|key| self.about(&key).ok().map(|it| (key, it)));
        let mut all: Vec<_> = readable
            .filter(|(_, it)| it.family == family && !it.removed)
            .collect();
        all.sort_by_key(|(_, about)| about.version);
        Ok(all)
    }

    pub fn own(&self, name: &str, family: &str) -> io::Result<Own> {
        let mut own = Own::default();
        for (key, _) in self.versions(name, family)? {
            let receipt = self.read(&key)?;
            own.add(receipt.plan);
            own.done.extend(receipt.done);
        }
        Ok(own)
    }

    /// The whole receipts of that name, be they of removed versions.
    pub fn all_of(&self, name: &str) -> io::Result<impl Iterator<Item = Receipt>> {
        let keys = self.keys()?.into_iter().filter(move |it| it.name() == name);
        Ok(keys.flat_map(|it| self.read(&it)))
    }

    /// It is there once the version before `key` has been forgotten.
    fn mark(&self, key: &Key) -> io::Result<Entry> {
        Ok(self.kept(key, 0)?.beside("forgotten"))
    }

    pub fn keeps_version_before(&self, key: &Key) -> io::Result<bool> {
        Ok(!self.mark(key)?.exists()?)
    }

    /// Deletes the files of the versions that are too old to return to. The user's originals stay.
    pub(in crate::install) fn forget_old_versions(&self, newest: &Key) -> io::Result<()> {
        let About {
            family, version, ..
        } = self.about(newest)?;
        let is_old =
            |(_, it): &(Key, About)| it.version > 0 && it.version + EARLIER_VERSIONS <= version;
        for (key, _) in self
            .versions(newest.name(), &family)?
            .into_iter()
            .filter(is_old)
        {
            if !self.keeps_version_before(&key)? {
                continue;
            }
            self.mark(&key)?.create()?;
            let undo = self.read(&key)?.undo.into_iter().map(|it| it.1);
            for number in undo.filter(|it| it.is_earlier).filter_map(|it| it.kept) {
                self.kept(&key, number)?.remove()?;
            }
        }
        Ok(())
    }
}
