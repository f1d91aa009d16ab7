//! What follows a `$` or a backquote. Every word in it is kept, since any may hold a command.

use std::mem::{replace, take};

use super::words::Quoting;
use super::{Parsed, Parser, is_name};
use crate::shell::syntax::{Edit, Expansion, Node, Part, Word};

const SPECIAL: [&str; 7] = ["@", "*", "#", "?", "-", "$", "!"];

impl Parser<'_> {
    /// The expansion that `opener` has begun. A `$` may also be only itself.
    pub fn expansion(&mut self, opener: char, quoting: Quoting) -> Parsed<Option<Expansion>> {
        if opener == '`' {
            return self.backquoted(quoting).map(Some);
        }
        while self.eat("\\\n") {}
        let start = self.at;
        Ok(Some(match self.peek() {
            Some('(') => match self.arithmetic()? {
                Some(word) => Expansion::Other(vec![word]),
                None => Expansion::Command(self.substitution()?),
            },
            Some('[') => {
                let mut word = Vec::new();
                self.bracketed('[', ']', Quoting::Inner, &mut word)?;
                Expansion::Other(vec![word])
            }
            Some('{') => {
                self.at += 1;
                let expansion = self.deeper(|parser| parser.parameter(quoting))?;
                self.expect("}").map(|()| expansion)?
            }
            Some(c) if is_name(c) || self.eat_any(&SPECIAL).is_some() => {
                if c.is_ascii_digit() {
                    self.at += 1;
                } else if is_name(c) {
                    self.eat_while(is_name);
                }
                self.spend(1)?;
                let name = &self.text[start..self.at];
                Expansion::variable(name, None, None).joined_if(name == "*")
            }
            _ => return Ok(None),
        }))
    }

    /// `((…))`, unless it turns out to begin with two subshells.
    pub fn arithmetic(&mut self) -> Parsed<Option<Word>> {
        if !self.rest().starts_with("((") {
            return Ok(None);
        }
        self.attempt(|parser| {
            let mut word = Vec::new();
            parser.at += 1;
            parser.bracketed('(', ')', Quoting::Inner, &mut word)?;
            parser.expect(")").map(|()| word)
        })
    }

    /// The commands of `$(…)` or `<(…)`.
    pub fn substitution(&mut self) -> Parsed<Box<Node>> {
        self.expect("(")?;
        // A document that was announced outside begins after the line on which this ends.
        let outer = take(&mut self.documents);
        let in_substitution = replace(&mut self.in_substitution, true);
        let nodes = self.deeper(Self::commands);
        self.in_substitution = in_substitution;
        let inner = replace(&mut self.documents, outer);
        self.documents.extend(inner);
        let body = Box::new(Node::Sequence(nodes?));
        self.expect(")").map(|()| body)
    }

    fn backquoted(&mut self, quoting: Quoting) -> Parsed<Expansion> {
        let (line, mut text, mut nodes) = (self.line(), String::new(), Vec::new());
        let mut chars = self.escaped('`')?.chars().peekable();
        let is_escaped =
            |c: &char| "$`\\".contains(*c) || (*c == '"' && quoting == Quoting::Double);
        while let Some(c) = chars.next() {
            text.push(
                chars
                    .next_if(|next| c == '\\' && is_escaped(next))
                    .unwrap_or(c),
            );
        }
        // With a blank after it, a last backslash is no sign that the text was cut.
        self.inside(&(text + " "), line, |inner| {
            while inner.peek().is_some() {
                nodes.push(inner.statement()?);
            }
            Ok(())
        })?;
        Ok(Expansion::Command(Box::new(Node::Sequence(nodes))))
    }

    /// What stands in `${…}`. A shell looks at it only when it gets there, so any text will do.
    fn parameter(&mut self, quoting: Quoting) -> Parsed<Expansion> {
        if self.eat_any(&[" ", "\t", "\n", "|"]).is_some() {
            let body = Node::Sequence(self.commands()?);
            return Ok(Expansion::Inline(Box::new(body)));
        }
        let (pattern, text) = match quoting {
            Quoting::None | Quoting::Pattern => (quoting, quoting),
            _ => (Quoting::Pattern, Quoting::Inner),
        };
        let mut name = self.eat_while(is_name);
        if name.is_empty() && !self.rest().starts_with("$(") && !self.rest().starts_with("${") {
            name = self.eat_any(&SPECIAL).unwrap_or_default();
        }
        let (start, mut subscript) = (self.at, Vec::new());
        if self.peek() == Some('[') {
            self.bracketed('[', ']', Quoting::Inner, &mut subscript)?;
        }
        let index = self.text[start..self.at].trim_matches(['[', ']']);
        let is_joined = name == "*" || index == "*";
        let is_list = is_joined || name == "@" || index == "@";
        let index = match index {
            "" | "@" | "*" => None,
            index => Some(index.parse().unwrap_or(usize::MAX)),
        };
        let variable = |fallback| Expansion::variable(name, index, fallback);
        let edited = |edit| Expansion::Edited {
            name: name.replace('*', "@"),
            edit,
        };
        let part = |of| vec![Part::Expansion { of, quoted: true }];
        let made_from = |word| Expansion::Other(vec![part(variable(None)), word]);
        let operator = self.eat_any(&[
            ":-", ":=", ":+", ":?", ":", "-", "=", "+", "?", "//", "/", "##", "#", "%%", "%",
        ]);
        let mut operand = |ends, quoting| {
            let mut word = Vec::new();
            self.until(ends, quoting, &mut word).map(|()| word)
        };
        let mut unused = vec![subscript];
        let expansion = match operator.unwrap_or_default() {
            ":-" | "-" => variable(Some((operand("}", text)?, false))),
            ":=" | "=" => variable(Some((operand("}", text)?, true))),
            ":+" | "+" => edited(Edit::Alternative(operand("}", text)?)),
            ":?" | "?" => {
                unused.push(operand("}", text)?);
                variable(None)
            }
            ":" => {
                let range = operand("}", Quoting::Inner)?;
                substring(&range, is_list).map_or_else(|| made_from(range), edited)
            }
            "/" | "//" => {
                let (sought, mut replacement) = (operand("/}", pattern)?, Vec::new());
                self.eat("/");
                self.until("}", pattern, &mut replacement)?;
                edited(Edit::Replace {
                    pattern: sought,
                    replacement,
                    all: operator == Some("//"),
                })
            }
            "" => match operand("}", pattern)? {
                rest if rest.is_empty() => variable(None),
                rest => made_from(rest),
            },
            trim => Expansion::Trimmed {
                words: vec![part(variable(None)), operand("}", pattern)?],
                at_end: trim.starts_with('%'),
            },
        };
        let expansion = expansion.joined_if(is_joined);
        unused.retain(|word| word.iter().any(|part| !matches!(part, Part::Literal(_))));
        Ok(match unused.is_empty() {
            true => expansion,
            false => Expansion::After(unused, Box::new(expansion)),
        })
    }
}

fn substring(range: &Word, of_list: bool) -> Option<Edit> {
    let [Part::Literal(range)] = &range[..] else {
        return None;
    };
    let mut numbers = range.splitn(2, ':').map(|number| number.trim().parse());
    Some(Edit::Substring {
        offset: numbers.next()?.ok()?,
        length: numbers.next().transpose().ok()?,
        of_list,
    })
}
