//! A line that a person types, with all that the tree of a script leaves out: which operator
//! joins two commands, and how each word is written.

use super::{Parsed, Parser, Problem};
use crate::shell::syntax::{RedirectKind, Word};

const MAX_WORK: usize = 10_000;

/// What stands between `;`, `&&` and line ends: pipelines, joined by `||`.
pub struct Item<'a> {
    pub written: &'a str,
    pub choices: Vec<Vec<Stage<'a>>>,
}

#[derive(Default)]
pub struct Stage<'a> {
    pub written: &'a str,
    /// Assignments too.
    pub words: Vec<Typed<'a>>,
    pub redirects: Vec<(i32, RedirectKind, Typed<'a>)>,
    /// The text in `( … )` or `{ …; }`.
    pub group: Option<&'a str>,
}

pub struct Typed<'a> {
    pub written: &'a str,
    pub parts: Word,
}

/// An error has the text from where the line stops being a list of pipelines.
pub fn items(text: &str) -> Result<Vec<Item<'_>>, (Problem, &str)> {
    let mut parser = Parser::new(text, 1, MAX_WORK);
    match parser.items() {
        Ok(items) if parser.peek().is_none() => Ok(items),
        parsed => Err((parsed.err().unwrap_or(Problem::Syntax), parser.rest())),
    }
}

impl<'a> Parser<'a> {
    fn items(&mut self) -> Parsed<Vec<Item<'a>>> {
        let (mut items, mut is_owed) = (Vec::new(), false);
        loop {
            self.newlines()?;
            if !is_owed && (self.keyword() == "}" || matches!(self.peek(), None | Some(')'))) {
                return Ok(items);
            }
            let start = self.at;
            let mut choices = vec![vec![self.stage()?]];
            while !self.rest().starts_with("|&")
                && let Some(operator) = self.eat_any(&["||", "|"])
            {
                self.newlines()?;
                match choices.last_mut().filter(|_| operator == "|") {
                    Some(pipeline) => pipeline.push(self.stage()?),
                    None => choices.push(vec![self.stage()?]),
                }
            }
            let written = self.text[start..self.at].trim();
            items.push(Item { written, choices });
            is_owed = self.eat("&&");
            if !is_owed && !self.eat(";") && self.peek() != Some('\n') {
                return Ok(items);
            }
        }
    }

    fn stage(&mut self) -> Parsed<Stage<'a>> {
        let is_braced = self.keyword() == "{";
        let (start, mut stage) = (self.at, Stage::default());
        if is_braced || self.peek() == Some('(') {
            self.at += 1;
            self.deeper(Self::items)?;
            stage.group = Some(&self.text[start + 1..self.at]);
            self.expect(if is_braced { "}" } else { ")" })?;
        }
        loop {
            let (mut redirects, mut words) = (Vec::new(), Vec::new());
            stage.written = &self.text[start..self.at];
            if let Some(shown) = self.redirect(&mut redirects)? {
                let target = shown.split_once(' ').unwrap_or_default().1;
                let written =
                    &self.text[self.text.ceil_char_boundary(self.at - target.len())..self.at];
                stage.redirects.extend(redirects.into_iter().map(|it| {
                    let parts = it.word;
                    (it.descriptor, it.kind, Typed { written, parts })
                }));
            } else if stage.group.is_none() && self.at_word() {
                let from = self.at;
                self.words(&mut words)?;
                let written = &self.text[from..self.at];
                let typed = words.into_iter().map(|parts| Typed { written, parts });
                stage.words.extend(typed);
            } else if stage.written.is_empty() {
                return Err(self.unexpected());
            } else {
                return Ok(stage);
            }
        }
    }
}
