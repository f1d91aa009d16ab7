//! A script that moves a folder aside looks for the user's files under the new name.

use std::collections::{BTreeMap, BTreeSet};

use lgtmit_sandbox::command::{Command, Word};

use crate::shell::effects::{among, path};

/// How many originals one name stands for.
const MOST_ORIGINALS: usize = 16;

#[derive(Default)]
pub struct Copies {
    /// What was moved or copied, by where it may have landed.
    sources: BTreeMap<String, BTreeSet<String>>,
    /// What has been deleted or moved so far.
    gone: BTreeSet<String>,
    /// The sources that are patterns, and lie in none of those.
    patterns: BTreeSet<String>,
}

impl Copies {
    /// `resolve` gives the tidy path of an operand.
    pub fn note<W: Word>(&mut self, command: &Command<'_, W>, resolve: impl Fn(&str) -> String) {
        let makes_folders = command.program == "install" && command.has("--directory");
        if command.program == "rm" {
            return self.gone.extend(command.operands().map(resolve));
        } else if !among(command.program, "cp install mv rsync") || makes_folders {
            return;
        }
        let Some((target, sources)) = command.target_and_sources() else {
            return;
        };
        let target = resolve(target.text());
        for source in sources.iter().map(|it| resolve(it.text())) {
            let mut folders = source.match_indices('/').map(|(at, _)| &source[..at]);
            // A last `*` finds the placeholder of the folder's entries, which shows where they go.
            let is_choosy = path::is_pattern(source.strip_suffix("/*").unwrap_or(&source));
            if is_choosy && !folders.any(|it| self.gone.contains(it)) {
                self.patterns.insert(source.clone());
            }
            let inside = format!("{target}/{}", path::file_name(&source));
            for landing in [target.clone(), inside] {
                self.sources
                    .entry(landing)
                    .or_default()
                    .insert(source.clone());
            }
            self.gone
                .extend((command.program == "mv").then_some(source));
        }
    }

    /// All that was moved or copied.
    #[cfg(target_os = "linux")]
    pub fn sources(&self) -> BTreeSet<&String> {
        self.sources.values().flatten().collect()
    }

    /// The patterns by which files are copied that may be the user's.
    pub fn saved(&self) -> BTreeSet<String> {
        let with_originals = |it: &String| Vec::from_iter(self.originals(it).chain([it.clone()]));
        self.patterns.iter().flat_map(with_originals).collect()
    }

    /// The paths that something inside a copy had before.
    pub fn originals<'a>(&'a self, path: &'a str) -> impl Iterator<Item = String> {
        let cuts = path.rmatch_indices('/').map(|(at, _)| path.split_at(at));
        let all = cuts.flat_map(|(folder, rest)| {
            let sources = self.sources.get(folder).into_iter().flatten();
            sources.map(move |source| format!("{source}{rest}"))
        });
        all.take(MOST_ORIGINALS)
    }
}
