//! What a script's text says about the downloads that it expects.

mod skim;
mod variables;

use std::collections::HashSet;
use std::sync::Arc;

use self::skim::{is_name, skim};
pub use self::variables::{Variables, fill, split_variable};

/// A longer script is mostly payload, and is read this far.
const LONGEST_TEXT: usize = 256 << 10;
const LONGEST_LINE: usize = 2048;
const LONGEST_NAME: usize = 64;

const KEYWORDS: [&str; 12] = [
    "if", "then", "elif", "else", "while", "until", "do", "!", "{", "command", "builtin", "exec",
];
const DECLARATIONS: [&str; 5] = ["local", "export", "readonly", "declare", "typeset"];

#[derive(Default)]
pub struct Text {
    /// Without comments, and with continued lines joined.
    pub lines: Vec<String>,
    pub commands: Vec<Command>,
    pub variables: Variables,
}

pub struct Command {
    /// Without leading keywords and assignments. Empty for assignments alone.
    pub words: Vec<String>,
    /// The names that it assigns to.
    pub assigns: Vec<String>,
    /// An index into [`Text::lines`].
    pub line: usize,
    /// Where the last `cd` of the same function went.
    pub folder: Option<Arc<str>>,
}

/// Where in the script a line stands.
#[derive(Default)]
struct Scope {
    function: String,
    folder: Option<Arc<str>>,
}

impl Text {
    pub fn read(script: &[u8]) -> Self {
        let lines = logical_lines(&String::from_utf8_lossy(script));
        let functions: HashSet<&str> = lines.iter().filter_map(|line| defined(line)).collect();
        let mut text = Self::default();
        let mut scope = Scope::default();
        for (index, line) in lines.iter().enumerate() {
            if let Some(function) = defined(line) {
                scope = Scope {
                    function: function.into(),
                    folder: None,
                };
            }
            let skimmed = skim(line);
            for (name, value) in &skimmed.defaults {
                text.variables
                    .add(&scope.parameter(name), &scope.qualify(value));
            }
            for words in skimmed.commands {
                let words = words.iter().map(|word| scope.qualify(word)).collect();
                text.add(words, index, &mut scope, &functions);
            }
            if line == "}" {
                scope = Scope::default();
            }
        }
        Self { lines, ..text }
    }

    /// Only the start of a script is read, so only that need be kept.
    pub fn relevant(script: &[u8]) -> &[u8] {
        &script[..script.len().min(LONGEST_TEXT)]
    }

    pub fn mentions(&self, words: &str) -> bool {
        self.lines.iter().any(|line| line.contains(words))
    }

    fn add(
        &mut self,
        mut words: Vec<String>,
        line: usize,
        scope: &mut Scope,
        functions: &HashSet<&str>,
    ) {
        let mut assigns = Vec::new();
        let mut declaring = false;
        let mut prelude = 0;
        for word in &words {
            declaring |= DECLARATIONS.contains(&word.as_str());
            match word.split_once('=') {
                Some((name, value)) if !name.is_empty() && name.chars().all(is_name) => {
                    self.variables.add(name, value);
                    assigns.push(name.to_owned());
                }
                _ if declaring || KEYWORDS.contains(&word.as_str()) => {}
                _ => break,
            }
            prelude += 1;
        }
        words.drain(..prelude);

        let folder = scope.folder.clone();
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["for", name, "in", ref items @ ..] => {
                items
                    .iter()
                    .for_each(|item| self.variables.add_each(name, item));
            }
            [print, output] | [print @ "printf", _, output]
                if (print.ends_with("echo") || print == "printf") && !output.contains(' ') =>
            {
                self.variables.add(&format!("({})", scope.function), output);
            }
            [.., "cd" | "pushd", to] | ["cd" | "pushd", to, ..] => scope.folder = Some(to.into()),
            _ => {}
        }
        // A call may stand behind a wrapper, which is a function too.
        for (at, function) in words.iter().enumerate().take(2) {
            if functions.contains(function.as_str()) {
                for (number, argument) in (1..10).zip(&words[at + 1..]) {
                    self.variables
                        .add(&format!("{function}#{number}"), argument);
                }
            }
        }
        self.commands.push(Command {
            words,
            assigns,
            line,
            folder,
        });
    }
}

impl Scope {
    /// Gives each function's `$1` to `$9` names of their own.
    fn parameter(&self, name: &str) -> String {
        match name.as_bytes() {
            [b'1'..=b'9'] => format!("{}#{name}", self.function),
            _ => name.to_owned(),
        }
    }

    fn qualify(&self, word: &str) -> String {
        fill(word, |name| format!("${{{}}}", self.parameter(name)))
    }
}

/// The name of the function that `line` begins.
fn defined(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let declared = line.strip_prefix("function ");
    let rest = declared.unwrap_or(line);
    let (name, rest) = rest.split_at(rest.find(|c| !is_name(c) && c != '-')?);
    ((1..=LONGEST_NAME).contains(&name.len())
        && (declared.is_some() || rest.trim_start().starts_with("()")))
    .then_some(name)
}

fn logical_lines(script: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for part in script.lines().map(str::trim_end) {
        if part.is_empty() || part.trim_start().starts_with('#') {
            continue;
        }
        line += part.strip_suffix('\\').unwrap_or(part);
        if !part.ends_with(['\\', '|']) {
            line.truncate(line.floor_char_boundary(LONGEST_LINE));
            lines.push(std::mem::take(&mut line));
        }
    }
    lines
}
