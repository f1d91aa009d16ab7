//! A script that moves a folder aside looks for the user's files under the new name.

use std::collections::{BTreeMap, BTreeSet};

use lgtmit_sandbox::command::{Command, Word};

use crate::shell::effects::{among, path};

/// How many originals one name stands for.
const MOST_ORIGINALS: usize = 16;

/// What was moved or copied, by where it may have landed.
#[derive(Default)]
pub struct Copies(BTreeMap<String, BTreeSet<String>>);

impl Copies {
    /// `resolve` gives the tidy path of an operand.
    pub fn note<W: Word>(&mut self, command: &Command<'_, W>, resolve: impl Fn(&str) -> String) {
        if !among(command.program, "cp mv rsync") {
            return;
        }
        let mut operands = command.operands().map(resolve);
        let Some(target) = operands.next_back() else {
            return;
        };
        for source in operands {
            let inside = format!("{target}/{}", path::file_name(&source));
            for landing in [target.clone(), inside] {
                self.0.entry(landing).or_default().insert(source.clone());
            }
        }
    }

    /// The paths that something inside a copy had before.
    pub fn originals<'a>(&'a self, path: &'a str) -> impl Iterator<Item = String> {
        let cuts = path.rmatch_indices('/').map(|(at, _)| path.split_at(at));
        let all = cuts.flat_map(|(folder, rest)| {
            let sources = self.0.get(folder).into_iter().flatten();
            sources.map(move |source| format!("{source}{rest}"))
        });
        all.take(MOST_ORIGINALS)
    }
}
