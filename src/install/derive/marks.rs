//! Finds text of the jail's, which no step may carry onto the machine.

use std::io::{self, Write};
use std::path::Path;

use aho_corasick::AhoCorasick;
use lgtmit_sandbox::trace::Exec;
use lgtmit_sandbox::{HOST_NAME, Trace};
use regex::bytes::regex;

use super::sieve::Sieve;
use super::{Given, Left, Obstacle, StandsFor};

/// How the jail's own path to a system file starts, and how the machine's does.
pub const MIRRORED: (&[u8], &[u8]) = (b"/.host/", b"/");
/// The number of its pattern.
pub const MIRROR: usize = 0;

/// Whether a script or one of its commands speaks of the host name. The jail's is a common word,
/// which tells nothing without that. Nor does the call for it, which every bash makes.
pub fn may_know_host_name(script: &[u8], trace: &Trace) -> bool {
    let speaks = |text: &[u8]| regex!(r"(?i-u)host_?name|nodename|\$\{?HOST\b").is_match(text);
    let asks = |exec: &Exec| {
        let command = exec.command();
        command.program == "uname" && command.has("-n -a --all")
            || exec.argv.iter().any(|it| speaks(it.raw().as_bytes()))
    };
    speaks(script) || trace.execs.iter().any(asks)
}

pub struct Marks<'a> {
    automaton: AhoCorasick,
    sieve: Sieve,
    /// For each pattern: the path that it is the placeholder of, or else what it is.
    meanings: Vec<Result<&'a Path, &'a str>>,
    may_know_host_name: bool,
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
            may_know_host_name: left.may_know_host_name,
        })
    }

    /// It is no mark, as it may be chance. In what is not text, it mostly is.
    pub fn has_host_name(&self, text: &[u8]) -> bool {
        self.may_know_host_name
            && memchr::memmem::find(text, HOST_NAME.as_bytes()).is_some()
            && !text.contains(&0)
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
    pub has_host_name: bool,
}

impl Marks<'_> {
    pub fn search(&self) -> Search<'_> {
        Search {
            marks: self,
            tail: Vec::new(),
            found: None,
            has_host_name: false,
        }
    }
}

impl Write for Search<'_> {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        // What a script writes itself is short, and a large download has most words.
        self.has_host_name = self.tail.is_empty() && self.marks.has_host_name(chunk);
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
