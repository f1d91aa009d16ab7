//! The values that a script's variables may have, whichever way it runs.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};

const MOST_VALUES: usize = 24;
const LONGEST_WORD: usize = 512;
const MOST_REPEATS: usize = 4;

/// Bounds the work on one word, whose forms could otherwise be past counting.
const MOST_STEPS: usize = 128;

/// Bounds the work on all words of a run. Real installers take a few thousand steps.
const MOST_STEPS_IN_ALL: usize = 200_000;

#[derive(Default)]
pub struct Variables {
    values: BTreeMap<String, Vec<String>>,
    steps: Cell<usize>,
}

impl Variables {
    pub fn add(&mut self, name: &str, value: &str) {
        let values = self.values.entry(name.to_owned()).or_default();
        let circular = value.contains(&format!("${{{name}}}"));
        if !circular
            && value.len() <= LONGEST_WORD
            && values.len() < MOST_VALUES
            && !values.iter().any(|known| known == value)
        {
            values.push(value.to_owned());
        }
    }

    /// Adds the words of a list, as `for` does.
    pub fn add_each(&mut self, name: &str, list: &str) {
        for form in self.expand(list, |_| None) {
            form.split_whitespace()
                .for_each(|item| self.add(name, item));
        }
    }

    pub fn values(&self, name: &str) -> &[String] {
        self.values.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn all_values(&self) -> impl Iterator<Item = &String> {
        self.values.values().flatten()
    }

    /// Visits `word`, and what it becomes as the variable at its start is replaced again and
    /// again. A form for which `visit` says true is taken no further.
    pub fn unfold(&self, word: &str, mut visit: impl FnMut(&str) -> bool) {
        self.explore(word, |form| match split_variable(form) {
            _ if visit(form) => Vec::new(),
            Some(("", name, after)) => {
                let values = self.values(name).iter().filter(|value| !value.is_empty());
                values.map(|value| format!("{value}{after}")).collect()
            }
            _ => Vec::new(),
        });
    }

    /// The forms of `word` with every variable replaced: by what `known` says, or else by each
    /// of its values. One that has none stays.
    pub fn expand(&self, word: &str, known: impl Fn(&str) -> Option<String>) -> Vec<String> {
        let mut forms = Vec::new();
        self.explore(word, |form| {
            let mut rest = form;
            while let Some((_, name, after)) = split_variable(rest) {
                let variable = format!("${{{name}}}");
                if let Some(value) = known(name) {
                    return vec![form.replace(&variable, &value)];
                }
                if let values @ [_, ..] = self.values(name) {
                    return values
                        .iter()
                        .map(|value| form.replacen(&variable, value, MOST_REPEATS))
                        .collect();
                }
                rest = after;
            }
            forms.push(form.to_owned());
            Vec::new()
        });
        forms
    }

    /// Depth first, so that some forms are finished when the steps run out.
    fn explore(&self, word: &str, mut step: impl FnMut(&str) -> Vec<String>) {
        let mut seen = HashSet::new();
        let mut pending = vec![word.to_owned()];
        while seen.len() < MOST_STEPS
            && self.steps.get() < MOST_STEPS_IN_ALL
            && let Some(form) = pending.pop()
        {
            self.steps.set(self.steps.get() + 1);
            if form.len() <= LONGEST_WORD && seen.insert(form.clone()) {
                pending.extend(
                    step(&form)
                        .into_iter()
                        .rev()
                        .filter(|next| next.len() <= LONGEST_WORD),
                );
            }
        }
    }
}

/// The text before the first variable, its name, and the text after it.
pub fn split_variable(word: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = word.split_once("${")?;
    let (name, after) = rest.split_once('}')?;
    Some((before, name, after))
}

/// Replaces each variable once.
pub fn fill(mut word: &str, value: impl Fn(&str) -> String) -> String {
    let mut filled = String::new();
    while let Some((before, name, after)) = split_variable(word) {
        filled = filled + before + &value(name);
        word = after;
    }
    filled + word
}
