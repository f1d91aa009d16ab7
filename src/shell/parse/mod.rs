//! Parses bash's grammar, one top-level statement at a time, as a shell does: what stands
//! before a syntax error still runs.
//!
//! What cannot be parsed blocks, so this must accept what bash accepts, and must bound its own
//! depth and work. There is no separate tokenizer, since a word can hold whole commands.

mod commands;
mod compounds;
mod expansions;
pub mod line;
mod redirects;
mod words;

use std::borrow::Cow;

use self::redirects::Document;
use super::Problem;
use super::syntax::Node;

const MAX_DEPTH: usize = 64;
/// Bounds the memory that the tree of one statement takes, in words and expansions.
const MAX_STATEMENT_WORK: usize = 200_000;
/// Bounds the time that one text takes. It is about 2 MB of dense shell.
const MAX_WORK: usize = 250_000;
/// Going over this many bytes again counts as much as a word.
const BYTES_PER_WORD: usize = 96;
/// What ends a word.
const SEPARATORS: &str = " \t\n;&|()<>";

type Parsed<T> = Result<T, Problem>;

pub struct Statement {
    /// Nothing, if the shell would stop here.
    pub node: Option<Node>,
    /// What could not be read, and its line.
    pub problem: Option<(Problem, u32)>,
}

pub struct Statements<'a> {
    text: Cow<'a, str>,
    has_crlf: bool,
    at: usize,
    /// Where the next statement starts.
    pub line: u32,
    /// Words and expansions so far. What is read again counts again.
    pub work: usize,
}

impl<'a> Statements<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text: text.into(),
            has_crlf: text.contains("\r\n"),
            at: 0,
            line: 1,
            work: 0,
        }
    }

    /// Passes over lines of base64 or hex, which are too long to be a command's name.
    pub fn skip_encoded(&mut self) {
        let is_digit = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
        self.skip_lines(|line| line.len() >= 60 && line.trim_end().chars().all(is_digit));
    }

    fn skip_lines(&mut self, mut is_skipped: impl FnMut(&str) -> bool) {
        let lines = self.text[self.at..].split_inclusive('\n');
        for line in lines.take_while(|line| is_skipped(line)) {
            self.at += line.len();
            self.line += 1;
        }
    }
}

impl Iterator for Statements<'_> {
    type Item = Statement;

    fn next(&mut self) -> Option<Statement> {
        // Comments cost no work, so padding with them hides nothing.
        self.skip_lines(|line| {
            line.trim_start_matches([' ', '\t'])
                .starts_with(['#', '\n'])
        });
        let rest = Some(&self.text[self.at..]).filter(|rest| !rest.is_empty())?;
        let allowed = MAX_STATEMENT_WORK.min(MAX_WORK.saturating_sub(self.work));
        let mut parser = Parser::new(rest, self.line, allowed);
        let parsed = parser.statement();
        let (length, line, nested) = (parser.at, parser.line(), parser.nested_problem);
        self.work += allowed - parser.work_left;
        let problem = match parsed {
            Ok(node) => {
                (self.at, self.line) = (self.at + length, line);
                return Some(Statement {
                    node: Some(node),
                    problem: nested,
                });
            }
            Err(problem) => problem,
        };
        // The shell stops here too, and a check names the cause. The rest is read as it was meant.
        if problem.is_syntax() && std::mem::take(&mut self.has_crlf) {
            (self.text, self.at) = (rest.replace("\r\n", "\n").into(), 0);
            return self.next();
        }
        let line = match problem {
            Problem::Syntax => line,
            _ => self.line,
        };
        // Another shell may understand it, so reading goes on at the next line.
        let mut is_first = true;
        self.skip_lines(|_| std::mem::take(&mut is_first));
        self.work += 1 + length / BYTES_PER_WORD;
        let is_spent = self.work >= MAX_WORK;
        if is_spent {
            self.at = self.text.len();
        }
        Some(Statement {
            node: None,
            problem: Some((if is_spent { Problem::TooLong } else { problem }, line)),
        })
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// An offset, and the line that it is on.
    counted: (usize, u32),
    depth: usize,
    work_left: usize,
    /// Here-documents whose text begins on the next line.
    documents: Vec<Document>,
    in_substitution: bool,
    /// An error in text that the shell parses only when it gets there, and then goes on.
    nested_problem: Option<(Problem, u32)>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, line: u32, work_left: usize) -> Self {
        Self {
            text,
            at: 0,
            counted: (0, line),
            depth: 0,
            work_left,
            documents: Vec::new(),
            in_substitution: false,
            nested_problem: None,
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn eat(&mut self, text: &str) -> bool {
        self.eat_any(&[text]).is_some()
    }

    fn eat_any<'t>(&mut self, texts: &[&'t str]) -> Option<&'t str> {
        let text = texts.iter().find(|text| self.rest().starts_with(**text))?;
        self.at += text.len();
        Some(text)
    }

    fn eat_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !is_wanted(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        self.eat(text).then_some(()).ok_or(self.unexpected())
    }

    fn unexpected(&self) -> Problem {
        match self.peek() {
            Some(_) => Problem::Syntax,
            None => Problem::CutShort,
        }
    }

    /// Skips blanks and a comment, and gives the next word as far as a keyword could reach.
    fn keyword(&mut self) -> &'a str {
        // A backslash that joins the last line to nothing is left for `word` to refuse.
        while self.rest() != "\\\n" && self.eat_any(&[" ", "\t", "\\\n"]).is_some() {}
        if self.peek() == Some('#') {
            self.eat_while(|c| c != '\n');
        }
        let start = &self.rest()[..self.rest().floor_char_boundary(12)];
        let word = start.split(|c| SEPARATORS.contains(c)).next();
        let word = word.unwrap_or_default();
        let is_continued = self.rest()[word.len()..].starts_with('\n');
        let after = self.rest().get(word.len() + 1..).unwrap_or_default();
        (word.strip_suffix('\\'))
            .filter(|_| is_continued && after.starts_with(|c| SEPARATORS.contains(c)))
            .unwrap_or(word)
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.keyword() == keyword && self.eat(keyword)
    }

    fn expect_keyword(&mut self, keyword: &str) -> Parsed<()> {
        (self.eat_keyword(keyword).then_some(())).ok_or(self.unexpected())
    }

    fn operator(&mut self, operator: &str) -> bool {
        self.keyword();
        self.eat(operator)
    }

    /// Skips line ends, and reads the here-documents that follow them.
    fn newlines(&mut self) -> Parsed<()> {
        while self.operator("\n") {
            self.read_documents()?;
        }
        Ok(())
    }

    fn line(&mut self) -> u32 {
        let (offset, line) = self.counted;
        let between = &self.text[offset.min(self.at)..offset.max(self.at)];
        let ends = between.matches('\n').count() as u32;
        let line = if offset < self.at {
            line + ends
        } else {
            line - ends
        };
        self.counted = (self.at, line);
        line
    }

    fn spend(&mut self, work: usize) -> Parsed<()> {
        self.work_left = self.work_left.checked_sub(work).ok_or(Problem::TooLong)?;
        Ok(())
    }

    fn deeper<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Problem::TooDeep);
        }
        self.spend(1)?;
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Tries one reading of what could be two things, and goes back if it does not fit.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let (at, documents, nested) = (self.at, self.documents.len(), self.nested_problem);
        match parse(self) {
            Err(problem) if problem.is_syntax() => {
                self.spend((self.at - at) / BYTES_PER_WORD)?;
                self.documents.truncate(documents);
                (self.at, self.nested_problem) = (at, nested);
                Ok(None)
            }
            parsed => parsed.map(Some),
        }
    }

    /// Parses text that was cut out of this one, within the same bounds.
    fn inside(
        &mut self,
        text: &str,
        line: u32,
        parse: impl FnOnce(&mut Parser<'_>) -> Parsed<()>,
    ) -> Parsed<()> {
        let mut inner = Parser::new(text, line, self.work_left);
        inner.depth = self.depth;
        let parsed = inner.deeper(parse);
        self.work_left = inner.work_left;
        self.nested_problem = self.nested_problem.or(inner.nested_problem);
        match parsed {
            Err(problem) if problem.is_syntax() => {
                self.nested_problem.get_or_insert((Problem::Syntax, line));
                Ok(())
            }
            parsed => parsed,
        }
    }
}

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
