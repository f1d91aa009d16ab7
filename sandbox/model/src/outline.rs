//! A script's commands as they are written, from which the stand-ins guess what it expects.
//!
//! Words have lost their quotes. A variable is written `${name}`, a function's first argument
//! `${function#1}`, and a command's output `${(command)}`. Nothing is judged by an outline.

use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// In the order of the text, those of a substitution before the one that holds it.
    pub steps: Vec<Step>,
    /// Each value that a variable is given, on any branch.
    pub values: Vec<(String, String)>,
    /// The variable of each `for`, with each word of its list.
    pub lists: Vec<(String, String)>,
    pub functions: std::collections::BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Step {
    /// Empty for assignments alone.
    pub words: Vec<String>,
    /// The names that it assigns to.
    pub assigns: Vec<String>,
    /// The files that its output is redirected to.
    pub writes: Vec<String>,
    pub line: u32,
    /// Where the last `cd` of the same function went.
    pub folder: Option<Arc<str>>,
}
