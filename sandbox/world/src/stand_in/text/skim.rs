//! Cuts one line of a script into commands and words.
//!
//! This is no parser, and nothing is judged by it. It must get something out of any line, of
//! a here-document or of Python too, and a wrong guess costs only a stand-in that fits badly.

use std::mem;

/// Deeper substitutions are read as plain text.
const DEEPEST: usize = 8;

/// Words lose their quotes. A variable is written `${name}`, and the output of a command
/// `${(name)}`.
#[derive(Debug, Default, PartialEq)]
pub struct Skimmed {
    pub commands: Vec<Vec<String>>,
    /// Each `${name:-default}`.
    pub defaults: Vec<(String, String)>,
}

pub fn skim(line: &str) -> Skimmed {
    let mut skimmer = Skimmer {
        rest: line,
        depth: 0,
        found: Skimmed::default(),
    };
    skimmer.commands(None);
    // What is handed to `eval` or `sh -c` is a line too.
    let pairs = skimmer
        .found
        .commands
        .iter()
        .flat_map(|words| words.windows(2));
    let is_evaluated = |pair: &&[String]| {
        pair[0] == "eval" || pair[0].trim_end_matches('}').ends_with("_c") || pair[0] == "-c"
    };
    let quoted: Vec<String> = pairs
        .filter(is_evaluated)
        .map(|pair| pair[1].clone())
        .collect();

    for line in quoted.iter().filter(|line| line.contains(' ')) {
        skimmer.rest = line;
        skimmer.commands(None);
    }
    skimmer.found
}

struct Skimmer<'a> {
    rest: &'a str,
    depth: usize,
    found: Skimmed,
}

impl<'a> Skimmer<'a> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let end = self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }

    fn commands(&mut self, closer: Option<char>) {
        let mut words = Vec::new();
        loop {
            self.rest = self.rest.trim_start();
            match self.rest.chars().next() {
                None | Some('#') => break,
                c if c == closer => break self.rest = &self.rest[1..],
                Some(';' | '&' | '|' | '(' | ')') => {
                    self.next();
                    self.push(mem::take(&mut words));
                }
                Some('<' | '>') => words.push(self.take_while(|c| "<>|&".contains(c))[..1].into()),
                Some(_) => words.push(
                    self.word(|c| c.is_whitespace() || ";&|()<>".contains(c) || Some(c) == closer),
                ),
            }
        }
        self.push(words);
    }

    fn push(&mut self, words: Vec<String>) {
        if !words.is_empty() {
            self.found.commands.push(words);
        }
    }

    fn word(&mut self, ends: impl Fn(char) -> bool) -> String {
        let mut word = String::new();
        let mut quoted = false;
        while (quoted || !self.rest.starts_with(&ends))
            && let Some(c) = self.next()
        {
            match c {
                '"' => quoted = !quoted,
                '\'' if !quoted => {
                    word += self.take_while(|c| c != '\'');
                    self.next();
                }
                '\\' => word.extend(self.next()),
                '$' | '`' if self.depth < DEEPEST => {
                    self.depth += 1;
                    word += &self.substitution(c);
                    self.depth -= 1;
                }
                c => word.push(c),
            }
        }
        word
    }

    fn substitution(&mut self, opener: char) -> String {
        let name = if opener == '`' {
            self.output('`')
        } else if let Some(rest) = self.rest.strip_prefix('(') {
            self.rest = rest;
            self.output(')')
        } else if let Some(rest) = self.rest.strip_prefix('{') {
            self.rest = rest;
            self.parameter()
        } else {
            match self.take_while(is_name) {
                "" => return "$".into(),
                name => name.into(),
            }
        };
        format!("${{{name}}}")
    }

    fn output(&mut self, closer: char) -> String {
        self.rest = self.rest.trim_start();
        let program = self.rest.split(|c| !is_name(c)).next().unwrap_or_default();
        self.commands(Some(closer));
        format!("({program})")
    }

    fn parameter(&mut self) -> String {
        let name = self.take_while(is_name).to_owned();
        let operation = self.word(|c| c == '}');
        self.next();
        if let Some(default) = operation.trim_start_matches(':').strip_prefix(['-', '=']) {
            if !default.is_empty() {
                self.found.defaults.push((name.clone(), default.into()));
            }
        } else if operation == "#v" {
            return "version".into();
        } else if operation.starts_with(['%', '#', '/']) && operation != "%/" {
            return "(edited)".into();
        }
        name
    }
}

pub fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_commands_within_commands() {
        let found =
            skim(r#"v="$(get "$base/x y" | cut -d'"' -f4)" && cp ${A:-"$B/c"} `pwd` >|f # no"#);
        let commands: Vec<String> = found.commands.iter().map(|words| words.join(",")).collect();
        assert_eq!(
            commands,
            [
                "get,${base}/x y",
                "cut,-d\",-f4",
                "v=${(get)}",
                "pwd",
                "cp,${A},${(pwd)},>,f"
            ]
        );
        assert_eq!(found.defaults, [("A".into(), "${B}/c".into())]);
    }

    #[test]
    fn survives_any_depth() {
        assert!(!skim(&"$(\"${a:-".repeat(100_000)).commands.is_empty());
    }
}
