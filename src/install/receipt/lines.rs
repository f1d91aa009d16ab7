//! Lines that several installs want in one file. An install that finds its lines among an earlier
//! one's adds no copy, so the order of the receipts tells whose each copy is.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::About;
use crate::install::disk::resolved;
use crate::install::plan::Lines;

/// Those of the other installs, by the file under any of its names.
#[derive(Debug, Default)]
pub struct SharedLines(HashMap<PathBuf, Vec<(About, Lines)>>);

impl SharedLines {
    pub(super) fn note(&mut self, path: &Path, about: &About, lines: Lines) {
        let all = self.0.entry(resolved(path)).or_default();
        all.push((about.clone(), lines));
    }

    fn of(&self, path: &Path) -> &[(About, Lines)] {
        self.0.get(&resolved(path)).map_or(&[], |it| it)
    }

    /// As [`Lines::add_among`].
    pub fn add(&self, path: &Path, lines: &Lines, content: &[u8]) -> (Vec<u8>, Lines) {
        let all = Vec::from_iter(self.of(path).iter().map(|it| &it.1));
        lines.add_among(content, all)
    }

    /// As [`Lines::take_from`], for the install of `about`.
    pub fn take(
        &self,
        path: &Path,
        about: &About,
        lines: &Lines,
        content: &[u8],
    ) -> (Vec<u8>, bool) {
        let all = self.of(path);
        let is_held_before = |about: &About, part: &[u8]| {
            (all.iter()).any(|it| it.0.order() < about.order() && it.1.holds(part))
        };
        let later = all.iter().filter(|it| it.0.order() >= about.order());
        let parts = later.flat_map(|it| it.1.parts().filter(|part| !is_held_before(&it.0, part)));
        let others = Vec::from_iter(all.iter().map(|it| &it.1));
        let ours = lines.only(|part| !is_held_before(about, &part.0));
        ours.take_from(content, &others, &Vec::from_iter(parts))
    }
}
