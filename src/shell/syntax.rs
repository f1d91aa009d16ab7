//! The little of a shell program's shape that its effects depend on.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Debug)]
pub enum Node {
    Simple(Simple),
    Sequence(Vec<Node>),
    Pipeline(Vec<Node>),
    /// May or may not run: an arm of `if` or `case`, the right of `&&`, a loop's body.
    Branch(Box<Node>),
    Subshell(Box<Node>),
    Background(Box<Node>),
    For {
        name: String,
        words: Vec<Word>,
        body: Box<Node>,
    },
    Function {
        name: String,
        body: Rc<Node>,
        line: u32,
    },
    Redirected {
        body: Box<Node>,
        redirects: Vec<Redirect>,
    },
}

impl Node {
    pub fn branch(self) -> Self {
        Self::Branch(Box::new(self))
    }
}

#[derive(Debug, Default)]
pub struct Simple {
    pub assignments: Vec<Assignment>,
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
    pub line: u32,
    /// The start of the command as it is written.
    pub written: Arc<str>,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    pub words: Vec<Word>,
    /// The `[…]` after the name, or nothing.
    pub index: Word,
    pub array: bool,
    pub append: bool,
}

impl Assignment {
    /// Its index, if that is a number.
    pub fn position(&self) -> Option<usize> {
        let [Part::Literal(index)] = &self.index[..] else {
            return None;
        };
        index.trim_matches(['[', ']']).parse().ok()
    }
}

#[derive(Debug)]
pub struct Redirect {
    pub descriptor: i32,
    pub kind: RedirectKind,
    pub word: Word,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RedirectKind {
    Read,
    Write,
    Append,
    /// A here-document or here-string: the word is the input itself.
    Here,
    /// `<&3`, `>&2`
    Duplicate,
}

pub type Word = Vec<Part>;

#[derive(Debug)]
pub enum Part {
    Literal(String),
    /// What an unquoted expansion gives is split at white space.
    Expansion {
        of: Expansion,
        quoted: bool,
    },
}

#[derive(Debug)]
pub enum Expansion {
    /// `$name`, `$1`, `$@`, `${name[@]}`, with the word of `${name:-word}`.
    Variable {
        name: String,
        index: Option<usize>,
        fallback: Option<Word>,
        /// `${name:=word}`
        assigns: bool,
    },
    /// `$*` or `${name[*]}`, which in quotes is one word.
    Joined(Box<Expansion>),
    /// `${name#pattern}` or `${name%pattern}`: the variable, and then the pattern.
    Trimmed {
        words: Vec<Word>,
        at_end: bool,
    },
    /// `${name/pattern/replacement}` and its kin.
    Edited {
        name: String,
        edit: Edit,
    },
    Command(Box<Node>),
    /// `${ …; }`, which runs in the shell itself.
    Inline(Box<Node>),
    /// `<(…)` or `>(…)`
    Process {
        body: Box<Node>,
        reads: bool,
    },
    /// Something that is not worked out, made from these words.
    Other(Vec<Word>),
    /// An expansion, after words that only matter for the commands in them.
    After(Vec<Word>, Box<Expansion>),
    /// A here-document's text, which is parsed after the command that it belongs to.
    Document(Rc<OnceCell<Word>>),
}

impl Expansion {
    pub fn variable(name: &str, index: Option<usize>, fallback: Option<(Word, bool)>) -> Self {
        let (name, index) = match name.parse::<usize>() {
            Ok(number @ 1..) => ("@".to_owned(), Some(number - 1)),
            _ => (name.replace('*', "@"), index),
        };
        Self::Variable {
            name,
            index,
            assigns: matches!(fallback, Some((_, true))),
            fallback: fallback.map(|(word, _)| word),
        }
    }

    pub fn joined_if(self, is_joined: bool) -> Self {
        match is_joined {
            true => Self::Joined(Box::new(self)),
            false => self,
        }
    }
}

#[derive(Debug)]
pub enum Edit {
    Replace {
        pattern: Word,
        replacement: Word,
        all: bool,
    },
    Substring {
        offset: usize,
        length: Option<usize>,
        /// Whether it counts the items of a list, as `${@:2}` does, and not characters.
        of_list: bool,
    },
    /// `${name:+word}`
    Alternative(Word),
}
