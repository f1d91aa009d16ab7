//! Lays text out. All of it passes through here, where it is escaped and fitted to the screen.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use lgtmit_sandbox::Untrusted;
use unicode_width::UnicodeWidthChar;

use crate::checks::evidence::Evidence;
use crate::facts::observed::home_as_tilde;
use crate::report::Screen;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();

/// A pipe has no width. A row there is one line, cut as if its lines had this many columns.
const PIPE_COLUMNS: usize = 240;
/// Text keeps this many columns, however narrow the terminal is.
const MIN_COLUMNS: usize = 20;

/// Text that hangs behind a margin of our own words.
#[derive(Clone, Debug)]
pub struct Row {
    margin: Vec<(Style, String)>,
    text: String,
    style: Style,
    lines: usize,
}

impl Row {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            margin: Vec::new(),
            text: text.into(),
            style: PLAIN,
            lines: 2,
        }
    }

    /// Puts `mark`, which is ASCII or one column a character, in front of the row.
    pub fn behind(mut self, style: Style, mark: impl Into<String>) -> Self {
        self.margin.insert(0, (style, mark.into()));
        self
    }

    pub fn styled(self, style: Style) -> Self {
        Self { style, ..self }
    }

    /// How many lines it may take. What does not fit is cut from its middle.
    pub fn lines(self, lines: usize) -> Self {
        Self { lines, ..self }
    }
}

pub struct Page<'a> {
    screen: Screen,
    /// The path that is shown as `~`.
    home: &'a str,
    text: String,
}

impl<'a> Page<'a> {
    pub fn new(screen: Screen, evidence: &'a Evidence) -> Self {
        Self {
            screen,
            home: evidence.trace.as_ref().map_or("", |trace| &trace.home),
            text: String::new(),
        }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn blank(&mut self) {
        self.text
            .push_str(if self.is_piped() { "#\n" } else { "\n" });
    }

    pub fn row(&mut self, row: Row) {
        let text = Untrusted::from(home_as_tilde(&row.text, self.home)).to_string();
        let indent: usize = row
            .margin
            .iter()
            .map(|(_, mark)| mark.chars().count())
            .sum();
        let lines = match self.screen.columns {
            Some(columns) => fit(
                &text,
                columns.saturating_sub(indent).max(MIN_COLUMNS),
                row.lines,
            ),
            None => vec![shorten(&text, PIPE_COLUMNS * row.lines)],
        };
        for (number, line) in lines.iter().enumerate() {
            // A shell may be reading. As a comment, a line is inert and can still be literal.
            if self.is_piped() {
                self.text.push_str("# ");
            }
            if number == 0 {
                row.margin
                    .iter()
                    .for_each(|(style, mark)| self.paint(*style, mark));
            } else {
                self.text.extend(std::iter::repeat_n(' ', indent));
            }
            self.paint(row.style, line);
            self.text.push('\n');
        }
    }

    /// Writes our own words on one line whatever the width, so that they can be copied.
    pub fn unbroken(&mut self, text: String) {
        let columns = self.screen.columns;
        self.screen.columns = columns.map(|_| usize::MAX);
        self.row(Row::new(text).styled(DIM).lines(1));
        self.screen.columns = columns;
    }

    fn is_piped(&self) -> bool {
        self.screen.columns.is_none()
    }

    fn paint(&mut self, style: Style, text: &str) {
        let style = if self.screen.colour { style } else { PLAIN };
        let _ = write!(self.text, "{style}{text}{style:#}");
    }
}

/// Wraps `text` into at most `lines` lines. The last one keeps the end of the text, so that
/// padding cannot push the tail of a command out of sight.
fn fit(mut text: &str, columns: usize, lines: usize) -> Vec<String> {
    let mut fitted = Vec::new();
    while fitted.len() + 1 < lines {
        let full = span(text.chars(), columns);
        if full == text.len() {
            break;
        }
        let space = if text[full..].starts_with(' ') {
            Some(full)
        } else {
            text[..full].rfind(' ')
        };
        let end = space.filter(|&at| at > full / 3).unwrap_or(full);
        fitted.push(text[..end].trim_end().to_owned());
        text = text[end..].trim_start_matches(' ');
    }
    if !text.is_empty() || fitted.is_empty() {
        fitted.push(shorten(text, columns));
    }
    fitted
}

/// Cuts the middle out of text that is wider than `columns`.
pub fn shorten(text: &str, columns: usize) -> String {
    if span(text.chars(), columns) == text.len() {
        return text.to_owned();
    }
    let head = span(text.chars(), columns / 2);
    let tail = span(text.chars().rev(), columns - columns / 2 - 1);
    format!("{}…{}", &text[..head], &text[text.len() - tail..])
}

/// How many bytes of `chars` fit in `columns`. A combining mark counts as a column, so that a
/// pile of them is bounded too.
fn span(chars: impl Iterator<Item = char>, columns: usize) -> usize {
    let mut used = 0;
    let fitting = chars.take_while(|c| {
        used += c.width().unwrap_or(1).max(1);
        used <= columns
    });
    fitting.map(char::len_utf8).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use unicode_width::UnicodeWidthStr;

    use super::*;

    #[test]
    fn wraps_at_spaces_and_keeps_the_end_of_what_is_too_long() {
        assert_eq!(fit("one two three", 7, 3), ["one two", "three"]);
        let padded = format!("export A=1{}; evil", "x".repeat(500));
        assert_eq!(fit(&padded, 21, 1), ["export A=1…xxxx; evil"]);
    }

    #[test]
    fn only_a_path_that_starts_with_home_gets_a_tilde() {
        let text = "cp /home/a/x PATH=$PATH:/home/a /home/ab /home/a-b /tmp/home/a/x";
        assert_eq!(
            home_as_tilde(text, "/home/a"),
            "cp ~/x PATH=$PATH:~ /home/ab /home/a-b /tmp/home/a/x"
        );
        assert_eq!(home_as_tilde(text, "/"), text);
    }

    proptest! {
        #[test]
        fn no_line_is_wider_than_the_terminal(text in "[a 漢\u{301}\n\x1b]{0,300}", columns in 30..100_usize) {
            let screen = Screen { columns: Some(columns), colour: false };
            let mut page = Page { screen, home: "", text: String::new() };
            page.row(Row::new(text).behind(BOLD, "Label  ").lines(3));
            let page = page.finish();
            prop_assert!(page.lines().count() <= 3);
            prop_assert!(page.lines().all(|line| line.width() <= columns), "{}", page);
        }
    }
}
