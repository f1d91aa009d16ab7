//! A row of the digest, and how a list of them is printed within a budget.

use crate::facts::fold::{Shown, fold};

/// About what a row's line number and counts take, in bytes.
const TRIMMINGS: usize = 8;

pub struct Row {
    text: String,
    line: Option<u32>,
}

impl Row {
    pub fn new(text: String) -> Self {
        Self { text, line: None }
    }

    /// With the script's line.
    pub fn at(self, line: Option<u32>) -> Self {
        Self { line, ..self }
    }
}

/// The lines to print, in the rows' order, with counts that add up to all of them.
pub fn print(rows: impl IntoIterator<Item = Row>, budget: usize) -> Vec<String> {
    let (texts, lines): (Vec<_>, Vec<_>) = rows.into_iter().map(|row| (row.text, row.line)).unzip();
    let print = |row: Shown| {
        let mut text = lines[row.index].map_or_else(String::new, |line| format!("L{line} "));
        text += &row.text;
        if row.repeats > 1 {
            text += &format!(" x{}", row.repeats);
        }
        if !row.similar.is_empty() {
            text += &format!(" (+{} similar)", row.similar.len());
        }
        text
    };
    let shown = fold(texts, budget, |text| text.len() + TRIMMINGS);
    shown.into_iter().map(print).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_fits_is_listed_in_order_with_repeats_counted() {
        let rows = ["b", "a", "b"].map(|text| Row::new(text.to_owned()).at(Some(7)));
        assert_eq!(print(rows, 100), ["L7 b x2", "L7 a"]);
    }

    #[test]
    fn what_does_not_fit_is_counted() {
        let rows = (0..2000).map(|n| Row::new(format!("f{:03}", n % 1000)));
        assert_eq!(print(rows, 1), ["f000 x2 (+1998 similar)"]);
    }
}
