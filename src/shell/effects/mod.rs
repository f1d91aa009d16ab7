//! One vocabulary for what a script does, whether the run showed it or only the text does.
//!
//! The trace and the shell reader both speak it, so that each check is written once.

mod area;
pub mod network;
pub mod path;
mod value;

use std::sync::Arc;

pub use area::Area;
pub use lgtmit_sandbox::command::{among, program_name};
pub use value::{Source, UNKNOWN, Value};

/// A command whose words may be known only in part.
pub type Command<'a> = lgtmit_sandbox::command::Command<'a, Value>;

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
    /// Leaves these permission bits, on a file that only its owner could use.
    Chmod {
        mode: u32,
    },
    Chown {
        /// Whether it names an account other than root.
        away: bool,
    },
}

/// Whether chown's `USER:GROUP` is known to name an account other than root.
pub fn names_another(owner: &str) -> bool {
    let user = owner.split([':', '.']).next().unwrap_or_default();
    !matches!(user, "" | "root" | "0" | "+0") && !user.contains(UNKNOWN)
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
    /// The command as it is written or was run, for readers alone.
    pub command: Option<Arc<str>>,
    /// The program that has an effect on a file, where that is known.
    pub program: Option<Arc<str>>,
    /// The folder in which a program is started.
    pub cwd: Option<Arc<str>>,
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

impl Send {
    pub fn new(to: &Value, payload: &Value, has_body: bool) -> Self {
        Self {
            to: to.text.clone(),
            carries: Value::derived([to, payload]).sources,
            authorization: Vec::new(),
            has_body,
        }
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

impl From<&Self> for Site {
    fn from(site: &Self) -> Self {
        site.clone()
    }
}

/// The run, or a text, as a whole.
impl From<Basis> for Site {
    fn from(basis: Basis) -> Self {
        Self {
            basis,
            ..Self::default()
        }
    }
}

impl Site {
    /// A place in the script's text, where there is no command to show.
    pub fn at_line(line: u32) -> Self {
        let line = Some(line);
        Self {
            line,
            ..Self::default()
        }
    }

    pub fn observed(&self) -> bool {
        self.basis == Basis::Observed
    }

    /// Whether the effect is that of a program in `programs`.
    pub fn is_by(&self, programs: &str) -> bool {
        (self.program.as_ref()).is_some_and(|program| among(program_name(program), programs))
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

/// Whether `text` holds one of the words of `list`, which is in lower case, in either case.
pub fn mentions(text: &str, list: &str) -> bool {
    let text = text.to_ascii_lowercase();
    list.split_ascii_whitespace()
        .any(|entry| text.contains(entry))
}

/// The start of a text, to be shown and never to be judged: what is unknown or cut off is `…`.
pub fn clipped(text: &str, bytes: usize) -> String {
    let (start, rest) = text.split_at(text.floor_char_boundary(bytes));
    start.replace(UNKNOWN, "…") + if rest.is_empty() { "" } else { "…" }
}

/// The text as one word of a shell.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A command that a shell splits into these words.
pub fn quoted_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let words = words.into_iter().map(|word| quoted(word.as_ref()));
    words.collect::<Vec<_>>().join(" ")
}

/// The patterns that the tests of `find` hold names or paths against.
pub fn sought_names(arguments: &[Value]) -> impl Iterator<Item = &str> {
    const TESTS: &str = "-name -iname -path -ipath -wholename -regex -iregex";
    let tests = arguments
        .windows(2)
        .filter(|pair| among(&pair[0].text, TESTS));
    tests.map(|pair| pair[1].text.as_str())
}

pub fn is_shell(program: &str) -> bool {
    among(program, "sh bash dash zsh ksh ash mksh fish csh tcsh")
}

/// An interpreter whose language is not parsed.
pub fn is_foreign(program: &str) -> bool {
    among(program, "python perl ruby php node lua pwsh tclsh")
}

pub fn is_interpreter(program: &str) -> bool {
    is_shell(program) || is_foreign(program)
}
