//! Parses text one top-level statement at a time, as a shell does: what stands before a
//! syntax error still runs.
//!
//! brush-parser recurses, backtracks, and takes some hundred bytes a token. So it is given
//! only a window of the text, and only what is not nested too deeply.

use std::borrow::Cow;
use std::collections::VecDeque;

use brush_parser::{ParseError, ParserOptions, Token, TokenizerError, ast};

use super::{nesting, repair};

const FIRST_WINDOW: usize = 32 << 10;
/// Bounds the memory that the tokens of one window take.
const MAX_SEPARATORS: usize = 250_000;
/// Bounds the memory that the tree of one statement takes.
const MAX_TOKENS: usize = 100_000;
/// Bounds the time that one text takes, in tokens. It is about 1 MB of dense shell.
const MAX_WORK: usize = 200_000;
/// Reading this many bytes takes about as long as parsing a token.
const BYTES_PER_TOKEN: usize = 96;
/// After this many errors the text is taken for something else than shell.
const MAX_ERRORS: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Syntax,
    TooDeep,
    TooLong,
    TooSlow,
}

/// A statement, and the number of lines that stand before the text that it was parsed from.
pub type Parsed = Result<(ast::Program, u32), (Problem, u32)>;

pub struct Statements<'a> {
    text: Cow<'a, str>,
    /// Where the next window starts, and how many lines stand before that.
    offset: usize,
    lines_before: u32,
    ready: VecDeque<Parsed>,
    repaired: bool,
    errors: u32,
    /// The tokens read so far, with a share for the bytes. What is read again counts again.
    pub work: usize,
}

pub fn options() -> ParserOptions {
    ParserOptions {
        // brush-parser panics on `~+` with a long number, and a tilde needs no expanding here.
        tilde_expansion_at_word_start: false,
        ..ParserOptions::default()
    }
}

impl<'a> Statements<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text: text.into(),
            offset: 0,
            lines_before: 0,
            ready: VecDeque::new(),
            repaired: false,
            errors: 0,
            work: 0,
        }
    }

    /// Parses at least one more statement, or reports why not.
    fn advance(&mut self) {
        self.skip_comments();
        let mut size = FIRST_WINDOW;
        while self.offset < self.text.len() {
            let rest = &self.text[self.offset..];
            let window = &rest[..line_end(rest, size)];
            let (length, is_last) = (window.len(), window.len() == rest.len());
            let separators = window.bytes().filter(|byte| b" \t\n;&|()<>".contains(byte));
            if self.work + length / BYTES_PER_TOKEN > MAX_WORK
                || separators.count() > MAX_SEPARATORS
            {
                return self.fail(Problem::TooLong, 1);
            }
            let (tokens, cut) = tokenize(window, &mut self.work);
            self.work += tokens.len();
            let (lines, error) = self.parse_all(&repair::tokens(tokens), is_last && cut.is_none());
            // The line ends that `tokenize` adds are not the text's.
            let lines = cut.map_or(lines, |(_, line)| lines.min(line - 1));
            match (error, cut) {
                _ if lines > 0 => return self.skip_lines(lines),
                (Some((problem, line)), _) => return self.fail(problem, line),
                (None, Some((Problem::TooDeep, line))) => return self.fail(Problem::TooDeep, line),
                (None, Some((problem, line))) if is_last => return self.fail(problem, line),
                (None, None) if is_last => return self.offset = self.text.len(),
                (None, _) => size = length * 2,
            }
        }
    }

    /// Queues the complete statements among `tokens`. Gives the lines that they take, and
    /// the error that stands after them.
    fn parse_all(&mut self, tokens: &[Token], is_last: bool) -> (u32, Option<(Problem, u32)>) {
        let (mut start, mut lines) = (0, 0);
        for end in nesting::statement_ends(tokens, is_last) {
            let statement = &tokens[start..end.index];
            let last_line = statement
                .iter()
                .map(|token| token.location().end.line)
                .max();
            let last_line = last_line.unwrap_or(1).saturating_sub(1) as u32;
            if end.too_deep || statement.len() > MAX_TOKENS {
                let problem = if end.too_deep {
                    Problem::TooDeep
                } else {
                    Problem::TooLong
                };
                self.ready
                    .push_back(Err((problem, self.lines_before + lines + 1)));
            } else {
                match brush_parser::parse_tokens(statement, &options()) {
                    Ok(program) => self.ready.push_back(Ok((program, self.lines_before))),
                    Err(ParseError::ParsingNear(at)) => {
                        return (lines, Some((Problem::Syntax, at.line as u32)));
                    }
                    Err(_) if is_last && end.index == tokens.len() => {
                        return (lines, Some((Problem::Syntax, lines + 1)));
                    }
                    // It goes on, as after `&&`.
                    Err(_) => continue,
                }
            }
            (start, lines) = (end.index, last_line);
        }
        (lines, None)
    }

    /// The error may be the parser's and not the script's, so reading goes on at the next line.
    fn fail(&mut self, problem: Problem, line: u32) {
        if problem == Problem::Syntax && !self.repaired {
            self.text = repair::text(&self.text[self.offset..]).into();
            (self.offset, self.repaired) = (0, true);
            return;
        }
        self.ready
            .push_back(Err((problem, self.lines_before + line)));
        self.errors += 1;
        self.skip_lines(1);
        if self.errors == MAX_ERRORS || problem == Problem::TooLong {
            self.offset = self.text.len();
        }
    }

    /// Comments between statements cost no work, so padding with them hides nothing.
    fn skip_comments(&mut self) {
        let lines = self.text[self.offset..].split_inclusive('\n');
        let is_idle = |line: &&str| {
            line.trim_start_matches([' ', '\t'])
                .starts_with(['#', '\n'])
        };
        for line in lines.take_while(is_idle) {
            self.offset += line.len();
            self.lines_before += 1;
        }
    }

    fn skip_lines(&mut self, count: u32) {
        self.offset += lines_length(&self.text[self.offset..], count);
        self.lines_before += count;
    }
}

impl Iterator for Statements<'_> {
    type Item = Parsed;

    fn next(&mut self) -> Option<Parsed> {
        while self.ready.is_empty() && self.offset < self.text.len() {
            self.advance();
        }
        self.ready.pop_front()
    }
}

/// The tokens of the longest start of `window` that has some, and why and where it was cut.
fn tokenize(mut window: &str, work: &mut usize) -> (Vec<Token>, Option<(Problem, u32)>) {
    let mut cut = None;
    if let Some(offset) = nesting::too_deep_at(window) {
        window = &window[..line_start(window, offset)];
        cut = Some((Problem::TooDeep, line_count(window) + 1));
    }
    for attempt in 0.. {
        // The line ends added below would count as lines read, and skip the line that was cut.
        if window.is_empty() {
            break;
        }
        *work += window.len() / BYTES_PER_TOKEN;
        // Without a line end after it, an empty here-document tag makes the tokenizer loop.
        let ended = format!(
            "{window}{}",
            if window.ends_with('\n') && !window.ends_with("\\\n") {
                ""
            } else {
                "\n\n"
            }
        );
        let error =
            match brush_parser::uncached_tokenize_str(&ended, &options().tokenizer_options()) {
                Ok(tokens) => return (tokens, cut),
                Err(error) => error,
            };
        let offset = match &error {
            _ if attempt > 16 || *work > MAX_WORK => window.len() / 2,
            TokenizerError::UnterminatedSingleQuote(at)
            | TokenizerError::UnterminatedAnsiCQuote(at)
            | TokenizerError::UnterminatedDoubleQuote(at)
            | TokenizerError::UnterminatedBackquote(at) => lines_length(window, at.line as u32 - 1),
            TokenizerError::UnterminatedHereDocuments(_, positions) => {
                let line = positions
                    .split(',')
                    .next()
                    .and_then(|line| line.parse::<u32>().ok());
                lines_length(window, line.unwrap_or(1) - 1)
            }
            _ => ["$(", "${", "$[", "<<", "("]
                .iter()
                .filter_map(|opener| window.rfind(opener))
                .max()
                .unwrap_or(0),
        };
        window = &window[..line_start(window, offset.min(window.len().saturating_sub(1)))];
        cut = Some((Problem::Syntax, line_count(window) + 1));
    }
    (Vec::new(), cut)
}

fn line_start(text: &str, offset: usize) -> usize {
    text.as_bytes()[..offset]
        .iter()
        .rposition(|&byte| byte == b'\n')
        .map_or(0, |end| end + 1)
}

/// The end of the line that holds `offset`, and of those that a backslash joins to it.
fn line_end(text: &str, offset: usize) -> usize {
    let bytes = text.as_bytes();
    (offset..bytes.len())
        .find(|&index| bytes[index] == b'\n' && bytes[index - 1] != b'\\')
        .map_or(bytes.len(), |end| end + 1)
}

fn lines_length(text: &str, count: u32) -> usize {
    text.split_inclusive('\n')
        .take(count as usize)
        .map(str::len)
        .sum()
}

fn line_count(text: &str) -> u32 {
    text.bytes().filter(|&byte| byte == b'\n').count() as u32
}
