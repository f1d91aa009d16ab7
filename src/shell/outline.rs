//! Writes a parsed script down for the stand-ins, with its variables left as they are.

use std::mem::{replace, take};
use std::sync::Arc;

use lgtmit_sandbox::outline::{Outline, Step};

use super::parse::Statements;
use super::syntax::{Edit, Expansion, Node, Part, RedirectKind, Simple, Word};
use crate::shell::effects::{among, is_shell};

/// A longer script is mostly payload, and is outlined this far.
const MAX_WORDS: usize = 50_000;
const MAX_WORD_BYTES: usize = 2048;

#[derive(Default)]
pub struct Outliner {
    pub outline: Outline,
    function: String,
    folder: Option<Arc<str>>,
    /// The line of the command whose quoted code this is.
    quoting_line: Option<u32>,
    words: usize,
}

impl Outliner {
    pub fn node(&mut self, node: &Node) {
        match node {
            _ if self.words > MAX_WORDS => {}
            Node::Simple(simple) => self.simple(simple),
            Node::Sequence(nodes) | Node::Pipeline(nodes) => {
                nodes.iter().for_each(|node| self.node(node));
            }
            Node::Branch(body)
            | Node::Subshell(body)
            | Node::Background(body)
            | Node::Redirected { body, .. } => self.node(body),
            Node::For { name, words, body } => {
                for word in words {
                    let list = self.word(word);
                    self.outline.lists.push((short(name), list));
                }
                self.node(body);
            }
            Node::Function { name, body, .. } => {
                self.outline.functions.insert(short(name));
                let outer = (
                    replace(&mut self.function, short(name)),
                    take(&mut self.folder),
                );
                self.node(body);
                (self.function, self.folder) = outer;
            }
        }
    }

    fn simple(&mut self, simple: &Simple) {
        let mut step = Step {
            words: simple.words.iter().map(|word| self.word(word)).collect(),
            line: self.quoting_line.unwrap_or(simple.line),
            folder: self.folder.clone(),
            ..Step::default()
        };
        for assignment in &simple.assignments {
            step.assigns.push(assignment.name.clone());
            for word in &assignment.words {
                self.value(&assignment.name, word);
            }
        }
        let runs_code = |word: &str| among(word, "eval -c") || word.ends_with("_c}");
        let pairs = step.words.windows(2).filter(|pair| runs_code(&pair[0]));
        let mut quoted: Vec<String> = pairs.map(|pair| pair[1].clone()).collect();
        for redirect in &simple.redirects {
            let word = self.word(&redirect.word);
            match redirect.kind {
                RedirectKind::Write | RedirectKind::Append => step.writes.push(word),
                RedirectKind::Here if step.words.iter().any(|it| is_shell(it)) => quoted.push(word),
                _ => {}
            }
        }
        match step.words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [print, output] | [print @ "printf", _, output]
                if (print.ends_with("echo") || print == "printf") && !output.contains(' ') =>
            {
                let name = format!("({})", self.function);
                self.outline.values.push((name, output.to_owned()));
            }
            [.., "cd" | "pushd", to] | ["cd" | "pushd", to, ..] => self.folder = Some(to.into()),
            _ => {}
        }
        let line = step.line;
        self.outline.steps.push(step);
        if self.quoting_line.is_none() {
            self.quoting_line = Some(line);
            let code = quoted.iter().filter(|code| code.contains(' '));
            for statement in code.flat_map(|code| Statements::new(code)) {
                statement.node.iter().for_each(|node| self.node(node));
            }
            self.quoting_line = None;
        }
    }

    fn value(&mut self, name: &str, word: &Word) {
        let value = self.word(word);
        self.outline.values.push((short(name), value));
    }

    fn word(&mut self, word: &Word) -> String {
        self.words += 1;
        let mut text = String::new();
        for part in word {
            match part {
                Part::Literal(literal) => text += literal,
                Part::Expansion {
                    of: Expansion::Document(body),
                    ..
                } => text.extend(body.get().map(|word| self.word(word))),
                Part::Expansion { of, .. } => text += &format!("${{{}}}", self.name(of)),
            }
        }
        text[..text.floor_char_boundary(MAX_WORD_BYTES)].to_owned()
    }

    /// What stands between `${` and `}`.
    fn name(&mut self, expansion: &Expansion) -> String {
        match expansion {
            Expansion::Variable {
                name,
                index,
                fallback,
                ..
            } => {
                let name = match index {
                    Some(index @ 0..9) if name == "@" => format!("{}#{}", self.function, index + 1),
                    _ => name.clone(),
                };
                for word in fallback.iter().filter(|word| !word.is_empty()) {
                    self.value(&name, word);
                }
                name
            }
            Expansion::Edited { name, edit } if !matches!(edit, Edit::Replace { .. }) => {
                name.clone()
            }
            Expansion::Command(body)
            | Expansion::Inline(body)
            | Expansion::Process { body, .. } => {
                self.node(body);
                format!("({})", program(body))
            }
            Expansion::After(_, expansion) | Expansion::Joined(expansion) => self.name(expansion),
            Expansion::Other(words) | Expansion::Trimmed { words, .. } => {
                let words: Vec<String> = words.iter().map(|word| self.word(word)).collect();
                match &words[..] {
                    [_, cut] if cut == "v" => "version".to_owned(),
                    [variable, edit] if among(edit, "/ , ,, ^ ^^") => {
                        variable.trim_matches(['$', '{', '}']).to_owned()
                    }
                    _ => "(edited)".to_owned(),
                }
            }
            _ => "(edited)".to_owned(),
        }
    }
}

/// The name of the first command.
fn program(node: &Node) -> &str {
    match node {
        Node::Simple(simple) => {
            let mut names =
                (simple.written).split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            names.next().unwrap_or_default()
        }
        Node::Sequence(nodes) | Node::Pipeline(nodes) => nodes.first().map_or("", program),
        _ => "",
    }
}

/// A name is copied for each of its uses.
fn short(name: &str) -> String {
    name[..name.floor_char_boundary(64)].to_owned()
}
