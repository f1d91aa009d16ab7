//! A command line, read the way that its program reads it.
//!
//! The text of a script, its trace and the jail's shims all ask a [`Command`], so that no spelling
//! means one thing to a check and another to the program.

mod managers;
pub mod mode;
mod syntax;
#[cfg(test)]
mod tests;
mod wrappers;

pub use managers::{Account, Crontab, Mount, PackageAction, Packages, Service, ServiceAction};
pub use wrappers::{Wrapped, switches_user};

use self::syntax::{Syntax, Takes};
use crate::Untrusted;
use crate::trace::Exec;

/// One argument. It may hold more than its text: bytes, or where it comes from.
pub trait Word: Clone + for<'a> From<&'a str> {
    fn text(&self) -> &str;

    /// Other text of the same origin.
    fn retold(&self, text: &str) -> Self {
        text.into()
    }

    /// The word from that byte of its text on.
    fn tail(&self, from: usize) -> Self {
        self.retold(&self.text()[from..])
    }
}

impl Word for String {
    fn text(&self) -> &str {
        self
    }
}

impl Word for Untrusted {
    fn text(&self) -> &str {
        self.raw()
    }
}

impl Exec {
    /// The call, as its program reads it.
    pub fn command(&self) -> Command<'_, Untrusted> {
        Command::parse(self.path.raw(), self.argv.get(1..).unwrap_or_default())
    }
}

#[cfg(unix)]
impl Word for std::ffi::OsString {
    /// As far as it is UTF-8, which the name of every option is.
    fn text(&self) -> &str {
        let first = self.as_encoded_bytes().utf8_chunks().next();
        first.map_or("", |chunk| chunk.valid())
    }

    fn tail(&self, from: usize) -> Self {
        std::os::unix::ffi::OsStringExt::from_vec(self.as_encoded_bytes()[from..].to_vec())
    }
}

#[derive(Clone, Debug)]
pub struct Command<'a, W> {
    /// As [`program_name`] gives it.
    pub program: &'a str,
    pub arguments: &'a [W],
    /// Each with all of its names, joined by `|`.
    options: Vec<(String, Option<W>)>,
    /// The name that each of them was given by.
    spellings: Vec<String>,
    pub operands: Vec<W>,
}

impl<'a, W: Word> Command<'a, W> {
    /// Splits `arguments` as `getopt_long` does for the program at `path`. An option that the
    /// table lacks is taken to have no value.
    pub fn parse(path: &'a str, arguments: &'a [W]) -> Self {
        let program = program_name(path);
        let syntax = Syntax::of(program);
        let (mut options, mut spellings, mut operands) = (Vec::new(), Vec::new(), Vec::new());
        let mut rest = arguments.iter();
        'words: while let Some(word) = rest.next() {
            let text = word.text();
            let is_bundle = syntax.is_tar && rest.len() + 1 == arguments.len();
            let has_sign = text.starts_with('-') || (syntax.is_shell && text.starts_with('+'));
            if text == "--" {
                break;
            } else if !(has_sign && text.len() > 1 || is_bundle) {
                operands.push(word.clone());
                if syntax.is_leading && !(syntax.assigns && text.contains('=')) {
                    break;
                }
                continue;
            }
            let long = text.split('=').next().unwrap_or(text);
            // Each option's name, and where its value would start in the word.
            let spelled: Vec<(String, Option<usize>)> =
                if text.starts_with("--") || (long.len() > 2 && syntax.find(long).is_some()) {
                    vec![(long.into(), (long != text).then_some(long.len() + 1))]
                } else {
                    let sign = if has_sign { &text[..1] } else { "-" };
                    let attaches = has_sign && !syntax.is_shell;
                    let letter = |(at, letter): (usize, char)| {
                        let end = at + letter.len_utf8();
                        let value = (attaches && end < text.len()).then_some(end);
                        (format!("{sign}{letter}"), value)
                    };
                    let mut seen = std::collections::HashSet::new();
                    let letters = text.char_indices().skip(has_sign.into());
                    let letters = letters.filter(|&(_, c)| seen.insert(c));
                    letters.take(128).map(letter).collect()
                };
            for (name, attached) in spelled {
                let (names, takes) = syntax.find(&name).unwrap_or((&name, Takes::Nothing));
                let attached = attached.filter(|_| takes != Takes::Nothing || name == long);
                let value = match (attached, takes) {
                    (Some(at), _) => Some(word.tail(at)),
                    (None, Takes::Value | Takes::Last) => rest.next().cloned(),
                    (None, _) => None,
                };
                options.push((names.to_owned(), value));
                spellings.push(name);
                if takes == Takes::Last {
                    break 'words;
                } else if attached.is_some() {
                    break;
                }
            }
        }
        operands.extend(rest.cloned());
        Self {
            program,
            arguments,
            options,
            spellings,
            operands,
        }
    }

    /// Every option under its first name, with its value.
    pub fn options(&self) -> impl Iterator<Item = (&str, Option<&W>)> {
        let options = self.options.iter();
        options.map(|(names, value)| (names.split('|').next().unwrap_or(names), value.as_ref()))
    }

    /// Every option under the name that it was given by, for where the table joins too many.
    pub fn as_spelled(&self) -> impl Iterator<Item = (&str, Option<&W>)> {
        let values = self.options.iter().map(|(_, value)| value.as_ref());
        self.spellings.iter().map(String::as_str).zip(values)
    }

    fn given<'s>(&'s self, wanted: &str) -> impl Iterator<Item = Option<&'s W>> {
        let options = self.options.iter();
        options
            .filter(move |(names, _)| names.split('|').any(|name| among(name, wanted)))
            .map(|(_, value)| value.as_ref())
    }

    /// Whether one of the options that `names` lists is given, in any spelling.
    pub fn has(&self, names: &str) -> bool {
        self.given(names).next().is_some()
    }

    pub fn values<'s>(&'s self, names: &str) -> impl Iterator<Item = &'s W> {
        self.given(names).flatten()
    }

    /// The value that counts: the last.
    pub fn value(&self, names: &str) -> Option<&W> {
        self.values(names).last()
    }

    /// The text of that value.
    pub fn text(&self, names: &str) -> Option<&str> {
        self.value(names).map(W::text)
    }

    /// The text of an operand, or nothing.
    pub fn operand(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", W::text)
    }

    pub fn operands(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.operands.iter().map(W::text)
    }

    /// Of `cp` and its kin.
    pub fn target_and_sources(&self) -> Option<(&W, &[W])> {
        let folder = self.value("--target-directory");
        let into_folder = folder.map(|folder| (folder, &self.operands[..]));
        into_folder.or(self.operands.split_last())
    }

    /// Every argument as it was given, for a program that has no options in the usual sense.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(W::text)
    }

    /// Whether an operand is one of `words`.
    pub fn names(&self, words: &str) -> bool {
        self.operands().any(|operand| among(operand, words))
    }
}

/// Whether `word` is one of the words of `list`. Tables of names read best as plain text.
pub fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

/// The name that a program is known by: `/usr/bin/python3.12` is `python`.
pub fn program_name(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        stem @ ("python" | "perl" | "ruby" | "php" | "lua" | "pip" | "gpg") => stem,
        "nc.openbsd" | "nc.traditional" | "ncat" | "netcat" => "nc",
        "gawk" | "mawk" | "nawk" => "awk",
        "egrep" | "fgrep" | "rg" => "grep",
        "pypy" => "python",
        "nodejs" => "node",
        "dnf" | "dnf-" | "microdnf" => "dnf",
        "iptables-legacy" | "iptables-nft" | "ip6tables" => "iptables",
        _ => name,
    }
}
