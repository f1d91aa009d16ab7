//! What the stand-ins know of a script: its outline, and its lines to search.

use std::sync::Arc;

use lgtmit_model::outline::{Outline, Step};

use super::variables::Variables;

/// A longer script is mostly payload, and is searched this far.
const LONGEST_TEXT: usize = 256 << 10;
const LONGEST_LINE: usize = 2048;

pub struct Text {
    /// Without comments, and with continued lines joined. Each has the number of its last part.
    lines: Vec<(u32, String)>,
    pub outline: Arc<Outline>,
    pub variables: Variables,
}

impl Text {
    pub fn new(script: &[u8], outline: Arc<Outline>) -> Self {
        let mut variables = Variables::default();
        for (name, value) in &outline.values {
            variables.add(name, value);
        }
        for Step { words, .. } in &outline.steps {
            // A call may stand behind a wrapper, which is a function too.
            for (at, function) in words.iter().enumerate().take(2) {
                if outline.functions.contains(function) {
                    for (number, argument) in (1..10).zip(&words[at + 1..]) {
                        variables.add(&format!("{function}#{number}"), argument);
                    }
                }
            }
        }
        for (name, list) in &outline.lists {
            variables.add_each(name, list);
        }
        Self {
            lines: joined_lines(&String::from_utf8_lossy(script)),
            outline,
            variables,
        }
    }

    pub fn relevant(script: &[u8]) -> &[u8] {
        &script[..script.len().min(LONGEST_TEXT)]
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(|(_, line)| line.as_str())
    }

    /// Each line that has commands, and those commands.
    pub fn steps_by_line(&self) -> impl Iterator<Item = (&str, &[Step])> {
        let index = move |step: &Step| self.lines.partition_point(|(last, _)| *last < step.line);
        (self.outline.steps)
            .chunk_by(move |one, next| index(one) == index(next))
            .filter_map(move |steps| Some((self.lines.get(index(&steps[0]))?.1.as_str(), steps)))
    }

    pub fn mentions(&self, words: &str) -> bool {
        self.lines().any(|line| line.contains(words))
    }
}

fn joined_lines(script: &str) -> Vec<(u32, String)> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for (number, part) in (1..).zip(script.lines().map(str::trim_end)) {
        if part.is_empty() || part.trim_start().starts_with('#') {
            continue;
        }
        line += part.strip_suffix('\\').unwrap_or(part);
        if !part.ends_with(['\\', '|']) {
            line.truncate(line.floor_char_boundary(LONGEST_LINE));
            lines.push((number, std::mem::take(&mut line)));
        }
    }
    lines
}
