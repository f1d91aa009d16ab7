//! Takes each word for a path, with every value that its variables have had on any branch.

use std::collections::{HashMap, HashSet};

use super::{LONGEST_PATH, Surroundings, paths_in};
use crate::shell::effects::{Action, FileAction, UNKNOWN, Value, Verb};
use crate::shell::syntax::{Assignment, Expansion, Part, Word};
use crate::shell::walk::Walker;

/// For one variable, and for one word.
const MOST_VALUES: usize = 8;
const MOST_SPELLINGS: usize = 32;

pub struct Namer {
    /// The folder in which the script starts.
    start: String,
    values: HashMap<String, Vec<String>>,
    seen: HashSet<String>,
}

impl Walker<'_> {
    /// From now on, each path that a word may be is an effect: a read of it.
    pub fn start_naming(&mut self, around: Surroundings) {
        for (name, value) in around.variables {
            self.bind(&name, vec![value.into()]);
        }
        if !around.arguments.is_empty() {
            let arguments = around.arguments.into_iter().map(Value::from);
            self.bind("@", arguments.collect());
        }
        self.files.cwd.clone_from(&around.folder);
        self.namer = Some(Namer {
            start: around.folder,
            values: HashMap::new(),
            seen: HashSet::new(),
        });
    }

    /// `values` are what the `words` have just become.
    pub fn name(&mut self, words: &[Word], values: &[Value]) {
        let Some(namer) = &self.namer else { return };
        let folder = match self.files.cwd.contains(UNKNOWN) {
            true => &namer.start,
            false => &self.files.cwd,
        };
        let others: Vec<String> = words.iter().flat_map(|it| self.spellings(it)).collect();
        let texts = values.iter().map(|value| &value.text).chain(&others);
        let paths: Vec<String> = texts.flat_map(|text| paths_in(folder, text)).collect();
        self.spend(others.iter().map(String::len).sum());
        for path in paths {
            if (self.namer.as_mut()).is_some_and(|namer| namer.seen.insert(path.clone())) {
                let (area, verb) = (None, Verb::Read);
                self.emit(Action::File(FileAction { path, area, verb }));
            }
        }
    }

    /// Keeps what the variable is about to lose, and all that it may get.
    pub fn keep_values(&mut self, assignment: &Assignment) {
        let ([word], Some(_)) = (&assignment.words[..], &self.namer) else {
            return;
        };
        let mut values = self.spellings(word);
        values.extend(self.values_of(&assignment.name, None));
        let mut seen = HashSet::new();
        values.retain(|value| !value.starts_with(UNKNOWN) && seen.insert(value.clone()));
        values.truncate(MOST_VALUES);
        if let Some(namer) = &mut self.namer {
            namer.values.insert(assignment.name.clone(), values);
        }
    }

    fn values_of(&self, name: &str, index: Option<usize>) -> Vec<String> {
        let kept = self.namer.as_ref().and_then(|namer| namer.values.get(name));
        let unassigned = self
            .variables
            .get(name)
            .is_none()
            .then(|| self.variable(name));
        let list = self.variables.get(name).or(unassigned.as_ref());
        let now = list.and_then(|list| list.get(index.unwrap_or(0)));
        (now.map(|value| &value.text).into_iter())
            .chain(kept.into_iter().flatten())
            .filter(|text| text.len() <= LONGEST_PATH)
            .cloned()
            .collect()
    }

    fn spellings(&self, word: &Word) -> Vec<String> {
        let mut spellings = vec![String::new()];
        for part in word {
            let mut ways = match part {
                Part::Literal(text) => vec![text.clone()],
                Part::Expansion { of, .. } => self.ways(of),
            };
            if ways.is_empty() {
                ways.push(UNKNOWN.to_string());
            }
            let longer = (spellings.iter())
                .flat_map(|start| ways.iter().map(move |way| format!("{start}{way}")));
            let longer = longer.filter(|text| text.len() <= LONGEST_PATH);
            spellings = longer.take(MOST_SPELLINGS).collect();
        }
        spellings
    }

    fn ways(&self, expansion: &Expansion) -> Vec<String> {
        match expansion {
            Expansion::Variable {
                name,
                index,
                fallback,
                ..
            } => {
                let mut ways = self.values_of(name, *index);
                ways.extend(fallback.iter().flat_map(|word| self.spellings(word)));
                ways.sort();
                ways.dedup();
                ways
            }
            // `${folder%/}` most often leaves the value as it is.
            Expansion::Other(words) | Expansion::Trimmed { words, .. } => (words.iter().take(1))
                .flat_map(|word| self.spellings(word))
                .collect(),
            Expansion::After(_, expansion) | Expansion::Joined(expansion) => self.ways(expansion),
            _ => Vec::new(),
        }
    }
}
