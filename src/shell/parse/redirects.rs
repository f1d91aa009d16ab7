//! Redirections and here-documents.

use std::cell::OnceCell;
use std::mem::take;
use std::rc::Rc;

use super::words::{Quoting, push};
use super::{Parsed, Parser, Problem, is_name};
use crate::shell::syntax::{Expansion, Part, Redirect, RedirectKind, Word};

const OPERATORS: [&str; 12] = [
    "<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>",
];
/// The first descriptor that bash gives to `{name}>file`.
const NAMED_DESCRIPTOR: i32 = 10;

pub struct Document {
    tag: String,
    strips_tabs: bool,
    expands: bool,
    body: Rc<OnceCell<Word>>,
}

impl Parser<'_> {
    /// Adds the redirection that stands here, if one does, and gives it as it is shown.
    pub fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<Option<String>> {
        self.keyword();
        let start = self.at;
        let number = self.eat_while(|c| c.is_ascii_digit());
        if number.is_empty()
            && self.eat("{")
            && (self
                .eat_while(|c| is_name(c) || "[]".contains(c))
                .is_empty()
                || !self.eat("}"))
        {
            self.at = start;
        }
        let descriptor = (self.at > start).then(|| number.parse().unwrap_or(NAMED_DESCRIPTOR));
        let is_word = self.at_process() || (descriptor.is_some() && self.peek() == Some('&'));
        let Some(operator) = self.eat_any(&OPERATORS).filter(|_| !is_word) else {
            self.at = start;
            return Ok(None);
        };
        let before = &self.text[start..self.at];
        let (text, mut word) = self.word()?;
        let (kind, shown) = match operator {
            "<<" | "<<-" => {
                word = self.document(text, &word, operator == "<<-")?;
                (RedirectKind::Here, format!("<<{text}"))
            }
            "<<<" => {
                push(&mut word, "\n");
                (RedirectKind::Here, format!("{before} {text}"))
            }
            "<&" | ">&" => (RedirectKind::Duplicate, format!("{before}{text}")),
            "<" | "<>" => (RedirectKind::Read, format!("{before} {text}")),
            ">>" | "&>>" => (RedirectKind::Append, format!("{before} {text}")),
            _ => (RedirectKind::Write, format!("{before} {text}")),
        };
        redirects.push(Redirect {
            descriptor: descriptor.unwrap_or(i32::from(!operator.starts_with('<'))),
            kind,
            word,
        });
        Ok(Some(shown))
    }

    /// A word that will hold the document's text once the line has ended.
    fn document(&mut self, written: &str, tag: &Word, strips_tabs: bool) -> Parsed<Word> {
        let written = written.replace("\\\n", "");
        let expands = !written.contains(['\'', '"', '\\']);
        let tag = match &tag[..] {
            [Part::Literal(tag)] => tag.clone(),
            // Nothing in a tag is expanded.
            _ => shlex::split(&written).ok_or(Problem::Syntax)?.join(" "),
        };
        let body = Rc::default();
        let of = Expansion::Document(Rc::clone(&body));
        self.documents.push(Document {
            tag,
            strips_tabs,
            expands,
            body,
        });
        Ok(vec![Part::Expansion { of, quoted: true }])
    }

    pub fn read_documents(&mut self) -> Parsed<()> {
        for document in take(&mut self.documents) {
            let (line, text, mut word) = (self.line(), self.document_text(&document)?, Vec::new());
            if document.expands {
                self.inside(&text, line, |inner| {
                    inner.until("", Quoting::Document, &mut word)
                })?;
            } else {
                word.push(Part::Literal(text));
            }
            document.body.get_or_init(|| word);
        }
        Ok(())
    }

    fn document_text(&mut self, document: &Document) -> Parsed<String> {
        let mut text = String::new();
        while self.peek().is_some() {
            self.eat_while(|c| c == '\t' && document.strips_tabs);
            // `END)` ends the document and the substitution around it.
            let physical = self.rest().split('\n').next().unwrap_or_default();
            let after_tag = physical.strip_prefix(&document.tag);
            if self.in_substitution && after_tag.is_some_and(|after| after.contains(')')) {
                self.at += document.tag.len();
                return Ok(text);
            }
            let start = text.len();
            loop {
                let line = self.eat_while(|c| c != '\n');
                text += line;
                let backslashes = line.len() - line.trim_end_matches('\\').len();
                if !(self.eat("\n") && document.expands && backslashes % 2 == 1) {
                    break;
                }
                text.pop();
            }
            if text[start..] == document.tag {
                text.truncate(start);
                return Ok(text);
            }
            text.push('\n');
        }
        Err(Problem::CutShort)
    }
}
