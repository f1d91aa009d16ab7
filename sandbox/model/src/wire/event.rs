//! What the jail's first process reports.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use crate::Untrusted;
use crate::trace::{
    Change, Connection, Exec, FileEvent, Gap, Listener, Origin, Outcome, Process, Question, Read,
    RefusedCall, Sleep,
};

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// The jail is furnished and confined, and the script is about to start.
    Started {
        landlock_abi: u32,
    },
    /// The script could not be started, or the tracer cannot go on.
    Failed {
        cause: String,
        fix: String,
    },
    /// Comes with the socket on which questions are put to the caller.
    Questions,
    Exec(Exec),
    File(FileEvent),
    /// Only where the files are kept.
    Owned(Untrusted, crate::Owned),
    Read(Read),
    /// Where the files are kept, of a placeholder too, of any file of a placeholder's size, and of a
    /// folder that is not shown whole.
    DecoyRead {
        path: String,
        program: String,
        installed: bool,
        origin: Origin,
    },
    /// A stand-in from `host` ran.
    HandOver {
        host: Untrusted,
        origin: Origin,
    },
    /// Comes with the far end of the connection.
    Tcp {
        destination: SocketAddr,
        origin: Origin,
    },
    /// Comes with the socket on which the datagrams arrive, if `first`.
    Udp {
        destination: SocketAddr,
        origin: Origin,
        first: bool,
    },
    /// A connection that did not go to the sinkhole.
    Connection(Connection),
    Listener(Listener),
    Refused(RefusedCall),
    Sleep(Sleep),
    LeftRunning(Process),
    Gap(Gap),
    /// Every process is gone. The changes follow.
    Ended {
        outcome: Outcome,
        output: Untrusted,
        questions: Vec<Question>,
    },
    Change(Change),
    Done,
}
