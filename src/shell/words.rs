//! Turns the text of a word into its [`Part`]s.

use brush_parser::ast;
use brush_parser::word::{
    self, Parameter, ParameterExpr, SpecialParameter, SubstringMatchKind, WordPiece,
    WordPieceWithSource,
};

use super::lower::Lowering;
use super::nesting::word_is_too_deep;
use super::programs::unescape;
use super::statements::{Problem, Statements, options};
use super::syntax::{Edit, Expansion, Node, Part, Word};

const MAX_SUBSTITUTION_DEPTH: usize = 16;
/// Each takes some hundred bytes, in the parser's tree and in ours.
const MAX_PIECES: usize = 200_000;
const MAX_ALTERNATIVES: usize = 32;

impl Lowering {
    /// The words that `a{b,c}` stands for.
    pub fn words(&mut self, word: &ast::Word) -> Vec<Word> {
        match alternatives(&word.value) {
            Some(all) => all.iter().map(|text| self.word(text)).collect(),
            None => vec![self.word(&word.value)],
        }
    }

    pub fn word(&mut self, text: &str) -> Word {
        // Most words are plain, or plain in one pair of quotes, and the parser is slow.
        let unquoted = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
        let inner = unquoted('"').or_else(|| unquoted('\'')).unwrap_or(text);
        if !inner.contains(['$', '`', '\\', '\'', '"']) {
            return vec![Part::Literal(inner.to_owned())];
        }
        self.parsed(text, false, |text| word::parse(text, &options()).ok())
    }

    pub fn here_document(&mut self, text: &str) -> Word {
        if !text.contains(['$', '`', '\\']) {
            return vec![Part::Literal(text.to_owned())];
        }
        self.parsed(text, true, |text| {
            word::parse_heredoc(text, &options()).ok()
        })
    }

    fn parsed(
        &mut self,
        text: &str,
        quoted: bool,
        parse: fn(&str) -> Option<Vec<WordPieceWithSource>>,
    ) -> Word {
        let count = text.matches(['$', '`', '\\', '\'', '"']).count();
        let parsed = if self.pieces + count > MAX_PIECES {
            Err(Problem::TooLong)
        } else if self.depth > MAX_SUBSTITUTION_DEPTH || word_is_too_deep(text) {
            Err(Problem::TooDeep)
        } else {
            self.pieces += count;
            parse(text).ok_or(Problem::Syntax)
        };
        let pieces = match parsed {
            Ok(pieces) => pieces,
            Err(problem) => {
                self.problem.get_or_insert((problem, self.line));
                return vec![Part::Expansion {
                    of: Expansion::Other(Vec::new()),
                    quoted,
                }];
            }
        };
        let mut parts = Vec::new();
        self.depth += 1;
        self.pieces(pieces, quoted, &mut parts);
        self.depth -= 1;
        parts
    }

    fn pieces(&mut self, pieces: Vec<WordPieceWithSource>, quoted: bool, parts: &mut Word) {
        for WordPieceWithSource { piece, .. } in pieces {
            let expansion = |of| Part::Expansion { of, quoted };
            match piece {
                // The parser misses a backquote that follows text inside double quotes.
                WordPiece::Text(text) if quoted && text.contains('`') => {
                    for (index, stretch) in text.split('`').enumerate() {
                        let is_command = index % 2 == 1 && text.matches('`').nth(index).is_some();
                        parts.push(if is_command {
                            expansion(self.substitution(stretch))
                        } else {
                            Part::Literal(stretch.to_owned())
                        });
                    }
                }
                WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => {
                    parts.push(Part::Literal(text))
                }
                WordPiece::AnsiCQuotedText(text) => parts.push(Part::Literal(unescape(&text))),
                WordPiece::EscapeSequence(text) => parts.push(Part::Literal(text[1..].to_owned())),
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    if inner.is_empty() {
                        parts.push(Part::Literal(String::new()));
                    }
                    self.pieces(inner, true, parts);
                }
                WordPiece::TildeExpansion(_) => parts.push(Part::Literal("~".to_owned())),
                WordPiece::ParameterExpansion(parameter) => {
                    parts.push(expansion(self.parameter(parameter)))
                }
                WordPiece::CommandSubstitution(text)
                | WordPiece::BackquotedCommandSubstitution(text) => {
                    parts.push(expansion(self.substitution(&text)));
                }
                WordPiece::ArithmeticExpression(arithmetic) => {
                    parts.push(expansion(Expansion::Other(vec![
                        self.word(&arithmetic.value),
                    ])));
                }
            }
        }
    }

    fn substitution(&mut self, text: &str) -> Expansion {
        let (outer_lines, line) = (self.lines_before, self.line);
        let mut nodes = Vec::new();
        for statement in Statements::new(text) {
            match statement {
                Ok((program, lines_before)) => {
                    self.lines_before = line.saturating_sub(1) + lines_before;
                    nodes.push(self.program(&program));
                }
                Err((problem, _)) => drop(self.problem.get_or_insert((problem, line))),
            }
        }
        (self.lines_before, self.line) = (outer_lines, line);
        Expansion::Command(Box::new(Node::Sequence(nodes)))
    }

    fn parameter(&mut self, expression: ParameterExpr) -> Expansion {
        use ParameterExpr as Expr;
        let mut word = |text: Option<String>| self.word(&text.unwrap_or_default());
        let edited = |parameter, edit| Expansion::Edited {
            name: name(&parameter),
            edit,
        };
        match expression {
            Expr::Parameter {
                parameter,
                indirect: false,
            }
            | Expr::IndicateErrorIfNullOrUnset {
                parameter,
                indirect: false,
                ..
            } => variable(&parameter, None),
            Expr::UseDefaultValues {
                parameter,
                indirect: false,
                default_value,
                ..
            }
            | Expr::AssignDefaultValues {
                parameter,
                indirect: false,
                default_value,
                ..
            } => variable(&parameter, Some(word(default_value))),
            Expr::UseAlternativeValue {
                parameter,
                alternative_value,
                ..
            } => edited(parameter, Edit::Alternative(word(alternative_value))),
            Expr::ReplaceSubstring {
                parameter,
                pattern,
                replacement,
                match_kind,
                ..
            } => {
                let all = matches!(match_kind, SubstringMatchKind::Anywhere);
                edited(
                    parameter,
                    Edit::Replace {
                        pattern: word(Some(pattern)),
                        replacement: word(replacement),
                        all,
                    },
                )
            }
            Expr::Substring {
                parameter,
                offset,
                length,
                ..
            } => {
                let number = |text: &str| text.trim().parse::<usize>();
                match (
                    number(&offset.value),
                    length.map(|length| number(&length.value)).transpose(),
                ) {
                    (Ok(offset), Ok(length)) => {
                        edited(parameter, Edit::Substring { offset, length })
                    }
                    _ => made_from(&parameter, Vec::new()),
                }
            }
            Expr::RemoveSmallestSuffixPattern {
                parameter, pattern, ..
            }
            | Expr::RemoveLargestSuffixPattern {
                parameter, pattern, ..
            }
            | Expr::RemoveSmallestPrefixPattern {
                parameter, pattern, ..
            }
            | Expr::RemoveLargestPrefixPattern {
                parameter, pattern, ..
            } => made_from(&parameter, word(pattern)),
            _ => Expansion::Other(Vec::new()),
        }
    }
}

fn name(parameter: &Parameter) -> String {
    match parameter {
        Parameter::Positional(number) => number.to_string(),
        Parameter::Special(SpecialParameter::AllPositionalParameters { .. }) => "@".to_owned(),
        Parameter::Special(special) => special.to_string(),
        Parameter::Named(name)
        | Parameter::NamedWithIndex { name, .. }
        | Parameter::NamedWithAllIndices { name, .. } => name.clone(),
    }
}

fn variable(parameter: &Parameter, fallback: Option<Word>) -> Expansion {
    let (name, index) = match parameter {
        Parameter::Positional(number) => ("@".to_owned(), Some(*number as usize - 1)),
        Parameter::NamedWithIndex { name, index } => {
            (name.clone(), Some(index.parse().unwrap_or(usize::MAX)))
        }
        _ => (name(parameter), None),
    };
    Expansion::Variable {
        name,
        index,
        fallback,
    }
}

fn made_from(parameter: &Parameter, other: Word) -> Expansion {
    let of = variable(parameter, None);
    Expansion::Other(vec![vec![Part::Expansion { of, quoted: true }], other])
}

/// Expands the one unquoted `{a,b}` that a word usually has.
fn alternatives(word: &str) -> Option<Vec<String>> {
    let (before, rest) = word.rsplit_once('{')?;
    let (list, after) = rest.split_once('}')?;
    let unquoted = ['"', '\'']
        .iter()
        .all(|quote| before.matches(*quote).count() % 2 == 0);
    let is_plain = !before.ends_with(['$', '\\'])
        && !before.contains(['(', '`'])
        && !list.contains([' ', '"', '\'']);
    let count = list.split(',').count();
    (unquoted && is_plain && (2..=MAX_ALTERNATIVES).contains(&count) && word.len() < 4096).then(
        || {
            list.split(',')
                .map(|item| format!("{before}{item}{after}"))
                .collect()
        },
    )
}
