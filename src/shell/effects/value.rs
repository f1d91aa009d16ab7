//! Text that may be known only in part, and where it comes from.

use std::mem::discriminant;

use lgtmit_sandbox::command::Word;

/// Stands for a stretch of text that only a run could tell. No script can type it: a shell drops
/// it, and no argument or path can hold it.
pub const UNKNOWN: char = '\0';

/// A value that doubles in a loop must not take all memory.
const MAX_BYTES: usize = 256 << 10;
const MAX_SOURCES: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub text: String,
    pub sources: Vec<Source>,
    /// Whether a variable in it was empty, or has other values on other branches.
    pub doubtful: bool,
}

/// Only origins that a check asks about are tracked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A private file.
    File(String),
    /// A variable that holds a well-known service's token.
    Token(String),
    /// All of the environment.
    Environment,
    /// What the user types: commands, the clipboard, a password.
    Typed(&'static str),
    /// The arguments that the user gives to planted code.
    Arguments,
    /// The reply from this URL.
    Download(String),
    /// A raw connection to this host.
    Socket(String),
    /// The output of a shell that takes its commands from its input.
    Session,
    /// It was stored in an encoding that a reader cannot read.
    Decoded,
    /// An edit that takes the lines with this text out of a file. Empty, if it may do anything.
    Removal(String),
}

impl Value {
    pub fn unknown() -> Self {
        UNKNOWN.to_string().into()
    }

    pub fn from_source(source: Source) -> Self {
        Self::unknown().with(source)
    }

    /// Unknown text that is made from `inputs`.
    pub fn derived<'a>(inputs: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut value = Self::unknown();
        for input in inputs {
            value.inherit(input);
        }
        value
    }

    pub fn with(mut self, source: Source) -> Self {
        self.add_source(&source);
        self
    }

    /// Other text from the same sources.
    pub fn retold(&self, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            sources: self.sources.clone(),
            doubtful: self.doubtful,
        }
    }

    /// The same, as one of several values that it may have.
    pub fn doubted(mut self) -> Self {
        self.doubtful = true;
        self
    }

    pub fn is_known(&self) -> bool {
        !self.text.contains(UNKNOWN)
    }

    /// Whether the end of the text was dropped for its length.
    pub fn is_clipped(&self) -> bool {
        self.text.len() >= MAX_BYTES && !self.is_known()
    }

    /// Whether nothing at all is known of the text.
    pub fn is_opaque(&self) -> bool {
        !self.is_known() && self.text.chars().all(|c| c == UNKNOWN || c.is_whitespace())
    }

    pub fn removals(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().filter_map(|source| match source {
            Source::Removal(line) => Some(line.as_str()),
            _ => None,
        })
    }

    pub fn push(&mut self, other: &Self) {
        self.push_str(&other.text);
        self.inherit(other);
        self.doubtful |= other.doubtful;
    }

    pub fn push_str(&mut self, text: &str) {
        let room = MAX_BYTES.saturating_sub(self.text.len());
        if room > 0 {
            self.text.push_str(&text[..text.floor_char_boundary(room)]);
            if text.len() >= room {
                self.text.push(UNKNOWN);
            }
        }
    }

    pub fn inherit(&mut self, other: &Self) {
        for source in &other.sources {
            self.add_source(source);
        }
    }

    pub fn join(values: &[Self], separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                joined.push_str(separator);
            }
            joined.push(value);
        }
        joined
    }

    /// The bytes that a copy of `values` takes.
    pub fn weight(values: &[Self]) -> usize {
        size_of_val(values) + values.iter().map(|it| it.text.len()).sum::<usize>()
    }

    /// The URL that this was downloaded from.
    pub fn download(&self) -> Option<&str> {
        self.sources.iter().find_map(|source| match source {
            Source::Download(url) => Some(url.as_str()),
            _ => None,
        })
    }

    /// The peer of the raw connection that this came through.
    pub fn peer(&self) -> Option<&str> {
        self.sources.iter().find_map(|source| match source {
            Source::Socket(peer) => Some(peer.as_str()),
            _ => None,
        })
    }

    fn add_source(&mut self, source: &Source) {
        // The bound is per kind, so that many downloads cannot crowd out one key.
        let is_alike = |other: &&Source| discriminant(*other) == discriminant(source);
        if self.sources.iter().filter(is_alike).count() < MAX_SOURCES
            && !self.sources.contains(source)
        {
            self.sources.push(source.clone());
        }
    }
}

impl Word for Value {
    fn text(&self) -> &str {
        &self.text
    }

    fn retold(&self, text: &str) -> Self {
        self.retold(text)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}
