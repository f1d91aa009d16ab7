//! What the tracer knows of each thread.

use std::fs::Permissions;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use super::exec::Attempt;
use super::owners::{Ids, Renamed, Shift};
use super::scrutiny::Scrutiny;
use super::tracee::Tracee;
use crate::Untrusted;
use crate::trace::{Connection, Exec, FileEvent, Listener, Read};

pub struct Task {
    /// The process that the thread belongs to.
    pub pid: u32,
    pub parent: u32,
    /// The user that it is told it is.
    pub user: u32,
    pub sudo: bool,
    pub program: Rc<Program>,
    /// The script's line when it last did something.
    pub line: Option<u32>,
    /// The call whose result is awaited.
    pub pending: Option<Pending>,
    /// An exec that found nothing, held back in case it was a step of a search along PATH.
    pub not_found: Option<Exec>,
    pub scrutiny: Scrutiny,
    /// The index and former value of an argument of its call, which it expects to find again.
    pub changed_argument: Option<(usize, u64)>,
    /// Files that were made writable for its call, with the modes to give back.
    pub lent: Vec<(PathBuf, Permissions)>,
    pub renamed: Option<Rc<Renamed>>,
    /// Whether a sleep that was cut short may have put it ahead of the script's other work.
    pub is_ahead: bool,
    /// The rest of a sleep that a signal interrupted, until its next call that stops.
    pub sleep_left: Option<Duration>,
}

/// What a process last exec'd.
pub struct Program {
    /// With its links resolved.
    pub file: Box<Path>,
    /// The start of its command line. Every process that is left running repeats it.
    pub argv: Vec<Untrusted>,
}

/// An event that lacks only its result.
pub enum Pending {
    Exec(Box<Attempt>),
    Open(FileEvent, Box<Path>),
    File(FileEvent),
    /// A change that the owners must follow.
    Shift(FileEvent, Box<Shift>),
    Read(Read),
    Connection(Box<Connection>),
    Listener(Listener),
    /// A sleep, which was recorded as it began.
    Sleep,
    /// A listing of a layered folder, into the buffer at this address.
    Entries(u64),
    /// A `stat`, whose result is to name this owner and group.
    Owner {
        field: u64,
        owner: Ids,
    },
}

impl Task {
    /// Whether `thread`, whose task this is, is the first of its process.
    pub fn is_first(&self, thread: Tracee) -> bool {
        self.pid == thread.id()
    }

    /// A thread or process that this one has started.
    pub fn offspring(&self, id: u32, is_thread: bool) -> Self {
        let (pid, parent) = if is_thread {
            (self.pid, self.parent)
        } else {
            (id, self.pid)
        };
        let program = self.program.clone();
        Self {
            pid,
            parent,
            program,
            pending: None,
            not_found: None,
            scrutiny: self.scrutiny.clone(),
            changed_argument: None,
            lent: Vec::new(),
            renamed: None,
            sleep_left: None,
            ..*self
        }
    }
}
