//! Finds text of the jail's, which no step may carry onto the machine.

use std::io::{self, Write};
use std::path::Path;

use aho_corasick::AhoCorasick;

use super::sieve::Sieve;
use super::{Given, Left, Obstacle, StandsFor};

/// How the jail's own path to a system file starts, and how the machine's does.
pub const MIRRORED: (&[u8], &[u8]) = (b"/.host/", b"/");
/// The number of its pattern.
pub const MIRROR: usize = 0;

pub struct Marks<'a> {
    automaton: AhoCorasick,
    sieve: Sieve,
    /// For each pattern: the path that it is the placeholder of, or else what it is.
    meanings: Vec<Result<&'a Path, &'a str>>,
}

impl<'a> Marks<'a> {
    pub fn new(left: &'a Left) -> io::Result<Self> {
        let placeholders = left.given.iter().filter_map(|(path, given)| match given {
            Given::File {
                content,
                stands_for: StandsFor::Content,
                ..
            } => Some((content, Ok(&**path))),
            Given::File {
                content,
                stands_for: StandsFor::Entries,
                ..
            } => Some((content, Ok(path.parent()?))),
            _ => None,
        });
        let others = left.marks.iter().map(|(text, what)| (text, Err(&**what)));
        // The longest word is the part that is unique, and it outlasts most edits.
        let telling = |(text, meaning): (&'a Vec<u8>, Result<&'a Path, &'a str>)| {
            let word = match meaning {
                Ok(_) => text
                    .split(u8::is_ascii_whitespace)
                    .max_by_key(|it| it.len())?,
                Err(_) => text,
            };
            (!word.is_empty()).then_some((word, meaning))
        };
        let mirror = (MIRRORED.0, Err("a path that only the jail has"));
        let all = placeholders.chain(others).filter_map(telling);
        let (patterns, meanings): (Vec<_>, _) = [mirror].into_iter().chain(all).unzip();
        Ok(Self {
            sieve: Sieve::new(&patterns),
            automaton: AhoCorasick::new(patterns).map_err(io::Error::other)?,
            meanings,
        })
    }

    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let mut suspects = self.sieve.suspects(text);
        Some(
            suspects
                .find_map(|it| self.automaton.find(it))?
                .pattern()
                .as_usize(),
        )
    }

    pub fn obstacle(&self, path: &Path, pattern: usize) -> Obstacle {
        match self.meanings[pattern] {
            Ok(original) => Obstacle::EditedPlaceholder(original.to_owned()),
            Err(what) => Obstacle::Holds(path.to_owned(), what.to_owned()),
        }
    }
}

/// Looks for marks in a stream, across the seams of its chunks too.
pub struct Search<'a> {
    marks: &'a Marks<'a>,
    tail: Vec<u8>,
    pub found: Option<usize>,
}

impl Marks<'_> {
    pub fn search(&self) -> Search<'_> {
        Search {
            marks: self,
            tail: Vec::new(),
            found: None,
        }
    }
}

impl Write for Search<'_> {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        let longest = self.marks.automaton.max_pattern_len();
        self.tail.extend(&chunk[..chunk.len().min(longest)]);
        let find = || {
            self.marks
                .find(&self.tail)
                .or_else(|| self.marks.find(chunk))
        };
        self.found = self.found.or_else(find);
        if chunk.len() > longest {
            self.tail = chunk[chunk.len() - longest..].to_vec();
        }
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
