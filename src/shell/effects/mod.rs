//! One vocabulary for what a script does, whether the run showed it or only the text does.
//!
//! The trace and the shell reader both speak it, so that each check is written once.

mod area;
mod args;
pub mod network;
pub mod path;
mod value;

use std::sync::Arc;

pub use area::Area;
pub use args::Args;
pub use value::{Source, UNKNOWN, Value};

#[derive(Clone, Debug)]
pub struct Effect {
    pub action: Action,
    pub site: Site,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Starts a program or a builtin.
    Run(Vec<Value>),
    /// Hands code to an interpreter, or runs a file whose origin is known.
    Interpret {
        program: String,
        code: Value,
    },
    File(FileAction),
    Send(Send),
    Listen {
        address: String,
    },
    /// Sets a variable. Unsetting is setting it to nothing.
    Set {
        name: String,
        value: Value,
    },
    /// Defines an alias or a function. Only an alias has its `body` here.
    Define {
        name: String,
        body: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileAction {
    /// As [`path::resolve`] writes it.
    pub path: String,
    pub area: Option<Area>,
    pub verb: Verb,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verb {
    Read,
    /// Creates, changes, or lands a copy, a link or a renamed file on the path.
    Write {
        content: Value,
        replaces: bool,
    },
    /// Makes the path another name for `target`.
    Link {
        target: String,
    },
    /// Renames the file to `to`.
    Move {
        to: String,
    },
    Delete,
    /// Grants these permission bits.
    Chmod {
        mode: u32,
    },
    Chown,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Send {
    /// A URL, or a bare host.
    pub to: String,
    /// Where the URL, the headers and the body come from, apart from `authorization`.
    pub carries: Vec<Source>,
    pub authorization: Vec<Source>,
    pub has_body: bool,
}

/// Where an effect comes from.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub basis: Basis,
    /// The line of the script itself, also for code that this line evaluates or plants.
    pub line: Option<u32>,
    /// The command as it is written or was run.
    pub command: Option<Arc<str>>,
    /// The outermost alias or function whose body holds the command.
    pub within: Option<Arc<str>>,
    pub background: bool,
    /// Whether that is an alias, or a function that nothing is seen to call.
    pub uncalled: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Basis {
    /// The run did it, or tried to.
    Observed,
    /// It stands in the script, or in code that the script evaluates.
    #[default]
    Text,
    /// It stands in a second-stage script from this URL.
    Downloaded(Arc<str>),
    /// It stands in text that the script leaves in a file.
    Planted { path: Arc<str>, trigger: Trigger },
}

/// What makes planted text run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trigger {
    /// Every new shell or session, which keeps its variables and aliases.
    Shell,
    /// A timer, a service manager or another program's hook.
    Automatic,
    /// Nothing but being run by hand.
    Manual,
}

impl Action {
    pub fn file(path: String, verb: Verb) -> Self {
        let area = Area::of(&path);
        Self::File(FileAction { path, area, verb })
    }

    pub fn write(path: String, content: Value, replaces: bool) -> Self {
        Self::file(path, Verb::Write { content, replaces })
    }
}

impl FileAction {
    /// What is written, if this is a write.
    pub fn content(&self) -> Option<&Value> {
        match &self.verb {
            Verb::Write { content, .. } => Some(content),
            _ => None,
        }
    }
}

impl Site {
    pub fn observed(&self) -> bool {
        self.basis == Basis::Observed
    }

    pub fn starts_with_shells(&self) -> bool {
        self.trigger() == Some(Trigger::Shell)
    }

    pub fn trigger(&self) -> Option<Trigger> {
        match self.basis {
            Basis::Planted { trigger, .. } => Some(trigger),
            _ => None,
        }
    }
}

/// Whether `word` is one of the words of `list`. Tables of names read best as plain text.
pub fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

/// Whether `text` holds one of the words of `list`, which is in lower case, in either case.
pub fn mentions(text: &str, list: &str) -> bool {
    let text = text.to_ascii_lowercase();
    list.split_ascii_whitespace()
        .any(|entry| text.contains(entry))
}

/// The start of a long text.
pub fn clipped(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    format!("{}{UNKNOWN}", &text[..text.floor_char_boundary(bytes)])
}

/// The text as one word of a shell.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The name that a program is known by: `/usr/bin/python3.12` is `python`.
pub fn program_name(command: &str) -> &str {
    let name = path::file_name(command);
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        stem @ ("python" | "perl" | "ruby" | "php" | "lua" | "pip" | "gpg") => stem,
        "nc.openbsd" | "nc.traditional" | "ncat" | "netcat" => "nc",
        "gawk" | "mawk" | "nawk" => "awk",
        "egrep" | "fgrep" | "rg" => "grep",
        "nodejs" => "node",
        _ => name,
    }
}

pub fn is_shell(program: &str) -> bool {
    matches!(
        program,
        "sh" | "bash" | "dash" | "zsh" | "ksh" | "ash" | "mksh" | "fish" | "csh" | "tcsh"
    )
}

pub fn is_interpreter(program: &str) -> bool {
    is_shell(program) || matches!(program, "python" | "perl" | "ruby" | "php" | "node" | "lua")
}
