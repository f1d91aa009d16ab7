//! Words: their quotes, escapes and braces.

use super::{BYTES_PER_WORD, Parsed, Parser, Problem, SEPARATORS};
use crate::shell::programs::unescape;
use crate::shell::syntax::{Expansion, Part, Word};

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    None,
    /// As `None`, but `<(` is text.
    Pattern,
    Double,
    Document,
    /// In arithmetic or `"${a:-…}"`, where single quotes come in pairs but stop no expansion.
    Inner,
}

pub fn push(word: &mut Word, text: &str) {
    match word.last_mut() {
        Some(Part::Literal(last)) => last.push_str(text),
        _ => word.push(Part::Literal(text.to_owned())),
    }
}

impl<'a> Parser<'a> {
    pub fn at_process(&self) -> bool {
        self.rest().starts_with("<(") || self.rest().starts_with(">(")
    }

    pub fn at_word(&mut self) -> bool {
        !self.keyword().is_empty() || self.at_process()
    }

    /// The next word, as it is written and as it is meant.
    pub fn word(&mut self) -> Parsed<(&'a str, Word)> {
        if !self.at_word() {
            return Err(self.unexpected());
        }
        self.spend(1)?;
        let (start, mut word) = (self.at, Vec::new());
        self.until(SEPARATORS, Quoting::None, &mut word)?;
        Ok((&self.text[start..self.at], word))
    }

    /// Adds the next word, or the words that `a{b,c}` stands for.
    pub fn words(&mut self, words: &mut Vec<Word>) -> Parsed<()> {
        if !self.at_word() {
            return Err(self.unexpected());
        }
        self.spend(1)?;
        let (start, line, mut word) = (self.at, self.line(), Vec::new());
        // The offsets of each open brace and its commas, and of the outermost closed list.
        let (mut open, mut list) = (Vec::<Vec<usize>>::new(), Vec::new());
        loop {
            self.until(" \t\n;&|()<>{,}", Quoting::None, &mut word)?;
            let at = self.at;
            let Some(mark) = self.eat_any(&["{", ",", "}"]) else {
                break;
            };
            push(&mut word, mark);
            if mark == "{" {
                self.spend(1)?;
                open.push(Vec::new());
            }
            open.last_mut().into_iter().for_each(|marks| marks.push(at));
            if let Some(marks) = open.pop_if(|_| mark == "}")
                && marks.len() > 2
                && list.first().is_none_or(|&first| marks[0] < first)
            {
                list = marks;
            }
        }
        let [first, .., last] = list[..] else {
            words.push(word);
            return Ok(());
        };
        let (before, after) = (&self.text[start..first], &self.text[last + 1..self.at]);
        for pair in list.windows(2) {
            // The quotes keep a `#` at the start from being a comment.
            let text = format!("''{before}{}{after}", &self.text[pair[0] + 1..pair[1]]);
            self.spend(1 + text.len() / BYTES_PER_WORD)?;
            if text != "''" {
                self.inside(&text, line, |inner| inner.words(words))?;
            }
        }
        Ok(())
    }

    /// Adds to `word` up to one of `ends` that is not quoted, or to the end of the text.
    pub fn until(&mut self, ends: &str, quoting: Quoting, word: &mut Word) -> Parsed<()> {
        let quoted = !matches!(quoting, Quoting::None | Quoting::Pattern);
        let has_quotes = !matches!(quoting, Quoting::Double | Quoting::Document);
        while let Some(c) = self.peek() {
            if quoting == Quoting::None && self.at_process() {
                self.at += 1;
                let (body, reads) = (self.substitution()?, c == '>');
                let of = Expansion::Process { body, reads };
                word.push(Part::Expansion { of, quoted: true });
                continue;
            }
            if ends.contains(c) {
                break;
            }
            self.at += c.len_utf8();
            match c {
                '\\' => self.escape(quoting, word)?,
                '$' if has_quotes && self.eat("'") => push(word, &unescape(self.escaped('\'')?)),
                '$' if has_quotes && self.peek() == Some('"') => {}
                '$' | '`' => match self.expansion(c, quoting)? {
                    Some(of) => word.push(Part::Expansion { of, quoted }),
                    None => push(word, "$"),
                },
                '"' if has_quotes => {
                    if self.peek() == Some('"') {
                        push(word, "");
                    }
                    self.until("\"", Quoting::Double, word)?;
                    self.expect("\"")?;
                }
                '\'' if has_quotes => self.single_quoted(quoting, word)?,
                _ => {
                    push(word, c.encode_utf8(&mut [0; 4]));
                    // An extended glob.
                    if quoting == Quoting::None && "?*+@!".contains(c) && self.peek() == Some('(') {
                        self.bracketed('(', ')', quoting, word)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn escape(&mut self, quoting: Quoting, word: &mut Word) -> Parsed<()> {
        if matches!(self.rest(), "" | "\n") && quoting != Quoting::Document {
            return Err(Problem::CutShort);
        }
        let c = self.peek().ok_or(Problem::CutShort)?;
        self.at += c.len_utf8();
        let is_escape = match quoting {
            Quoting::None | Quoting::Pattern => true,
            Quoting::Document => "$`\\".contains(c),
            Quoting::Double => "$`\\\"".contains(c),
            Quoting::Inner => "$`\\\"}".contains(c),
        };
        if c != '\n' {
            push(word, if is_escape { "" } else { "\\" });
            push(word, c.encode_utf8(&mut [0; 4]));
        }
        Ok(())
    }

    fn single_quoted(&mut self, quoting: Quoting, word: &mut Word) -> Parsed<()> {
        let text = self.eat_while(|c| c != '\'');
        self.expect("'")?;
        if quoting != Quoting::Inner {
            push(word, text);
            return Ok(());
        }
        // dash sees no quotes here, and would run as commands what bash takes for text.
        if text.contains('"') && text.matches('}').count() > text.matches('{').count() {
            return Err(Problem::Syntax);
        }
        let line = self.line() - text.matches('\n').count() as u32;
        self.inside(&format!("'{text}'"), line, |inner| {
            inner.until("", Quoting::Document, word)
        })
    }

    /// The text up to a `quote` that has no backslash before it.
    pub fn escaped(&mut self, quote: char) -> Parsed<&'a str> {
        let start = self.at;
        loop {
            self.eat_while(|c| c != quote && c != '\\');
            if !self.eat("\\") {
                let text = &self.text[start..self.at];
                return self.expect(&quote.to_string()).map(|()| text);
            }
            self.at += self.peek().map_or(0, char::len_utf8);
        }
    }

    /// Adds a pair of brackets and all that is between them.
    pub fn bracketed(
        &mut self,
        open: char,
        close: char,
        quoting: Quoting,
        word: &mut Word,
    ) -> Parsed<()> {
        let (opener, closer) = (open.to_string(), close.to_string());
        self.expect(&opener)?;
        push(word, &opener);
        self.deeper(|parser| {
            loop {
                parser.until(&format!("{open}{close}"), quoting, word)?;
                if parser.peek() != Some(open) {
                    push(word, &closer);
                    return parser.expect(&closer);
                }
                parser.bracketed(open, close, quoting, word)?;
            }
        })
    }
}
