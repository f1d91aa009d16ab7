//! The events of a trace, whatever their kind, each as a verb and a line of text.

use lgtmit_sandbox::trace::{
    CallResult, Connection, Decoy, DecoyRead, Exec, FileEvent, FileOp, Listener, Origin, Protocol,
    Read, RefusedCall, Reply, Sleep,
};
use lgtmit_sandbox::{Trace, Untrusted};

use super::page::shorten;
use super::words::{bytes, command, list, note, noted};
use crate::shell::effects::path::file_name;

/// How much of a request's body is shown.
const BODY_COLUMNS: usize = 120;

#[derive(Clone, Copy)]
pub enum Event<'a> {
    Exec(&'a Exec),
    File(&'a FileEvent),
    Connection(&'a Connection),
    Listener(&'a Listener),
    Decoy(&'a Decoy, &'a DecoyRead),
    Read(&'a Read),
    Refused(&'a RefusedCall),
    Sleep(&'a Sleep),
}

impl<'a> Event<'a> {
    pub fn all(trace: &'a Trace) -> Vec<Self> {
        let reads = |decoy: &'a Decoy| decoy.read_by.iter().map(|read| Self::Decoy(decoy, read));
        (trace.execs.iter().map(Self::Exec))
            .chain(trace.files.iter().map(Self::File))
            .chain(trace.connections.iter().map(Self::Connection))
            .chain(trace.listeners.iter().map(Self::Listener))
            .chain(trace.decoys.iter().flat_map(reads))
            .chain(trace.reads.iter().map(Self::Read))
            .chain(trace.refused.iter().map(Self::Refused))
            .chain(trace.sleeps.iter().map(Self::Sleep))
            .collect()
    }

    pub fn origin(self) -> Origin {
        match self {
            Self::Exec(exec) => exec.origin,
            Self::File(file) => file.origin,
            Self::Connection(connection) => connection.origin,
            Self::Listener(listener) => listener.origin,
            Self::Decoy(_, read) => read.origin,
            Self::Read(read) => read.origin,
            Self::Refused(call) => call.origin,
            Self::Sleep(sleep) => sleep.origin,
        }
    }

    pub fn verb(self) -> &'static str {
        match self {
            Self::Exec(_) => "run",
            Self::File(file) => match file.op {
                FileOp::Create => "create",
                FileOp::Write => "write",
                FileOp::Delete => "delete",
                FileOp::Mkdir => "mkdir",
                FileOp::Rename => "rename",
                FileOp::Link => "link",
                FileOp::Chmod => "chmod",
                FileOp::Chown => "chown",
            },
            Self::Connection(connection) if connection.url.is_some() => "request",
            Self::Connection(connection) if connection.protocol == Protocol::Dns => "look up",
            Self::Connection(_) => "connect",
            Self::Listener(listener) if listener.listening => "listen",
            Self::Listener(_) => "bind",
            Self::Decoy(..) | Self::Read(_) => "read",
            Self::Refused(_) => "refused",
            Self::Sleep(_) => "sleep",
        }
    }

    /// The errno, where the call failed.
    pub fn failure(self) -> Option<&'a str> {
        let result: &CallResult = match self {
            Self::Exec(exec) => &exec.result,
            Self::File(file) => &file.result,
            Self::Connection(connection) => &connection.result,
            Self::Listener(listener) => &listener.result,
            Self::Read(read) => &read.result,
            Self::Refused(call) => &call.result,
            Self::Decoy(..) | Self::Sleep(_) => return None,
        };
        (!result.is_ok()).then(|| result.as_str())
    }

    pub fn text(self) -> String {
        let (text, mut notes) = match self {
            Self::Exec(exec) => describe_exec(exec),
            Self::File(file) => describe_file(file),
            Self::Connection(connection) => describe_connection(connection),
            Self::Listener(socket) => (endpoint(&socket.address, socket.port), Vec::new()),
            Self::Decoy(decoy, read) => {
                let whose = note(read.ordinary, "its own settings");
                (
                    decoy.path.clone(),
                    vec![note(true, "decoy"), by(&read.program), whose],
                )
            }
            Self::Read(read) => (read.path.to_string(), vec![by(&read.program)]),
            Self::Refused(call) => (call.call.clone(), Vec::new()),
            Self::Sleep(sleep) => (format!("{} s", sleep.millis as f64 / 1000.0), Vec::new()),
        };
        notes.push(note(self.origin().sudo, "as root"));
        notes.push(self.failure().map(|errno| format!("failed: {errno}")));
        noted(text, notes)
    }

    /// All that tells it from another event. What sets it apart most comes first, where folding
    /// looks first.
    pub fn key(self) -> String {
        let Origin { sudo, line, .. } = self.origin();
        let (verb, result) = (self.verb(), self.failure().unwrap_or_default());
        let line = line.unwrap_or_default();
        format!("{sudo}:{result}:{verb} {} {line}", self.text())
    }
}

type Described = (String, Vec<Option<String>>);

fn describe_exec(exec: &Exec) -> Described {
    // A program chooses the name that it is called by, so that name alone could mislead.
    let called = exec.argv.first().map(|name| file_name(name.raw()));
    let disguised = called != Some(file_name(exec.path.raw()));
    let notes = vec![
        note(disguised, format_args!("really {}", exec.path)),
        note(exec.stand_in, "stand-in"),
        note(exec.simulated, "simulated"),
    ];
    (command(&exec.argv), notes)
}

fn describe_file(file: &FileEvent) -> Described {
    let text = match (&file.from, file.op) {
        (Some(from), FileOp::Rename) => format!("{from} to {}", file.path),
        (Some(target), _) => format!("{} -> {target}", file.path),
        (None, _) => file.path.to_string(),
    };
    let notes = vec![
        file.mode.map(|mode| format!("mode {mode:o}")),
        note(file.truncated && file.op == FileOp::Write, "overwritten"),
        note(file.stand_in, "stand-in"),
        note(file.count > 1, format_args!("{} times", file.count)),
    ];
    (text, notes)
}

fn describe_connection(connection: &Connection) -> Described {
    let text = match (&connection.method, &connection.url, connection.protocol) {
        (Some(method), Some(url), _) => format!("{method} {url}"),
        (.., Protocol::Dns | Protocol::Unix) => connection.host.to_string(),
        (.., protocol) => {
            let protocol = format!("{protocol:?}").to_uppercase();
            format!(
                "{} over {protocol}",
                endpoint(&connection.host, connection.port)
            )
        }
    };
    let body = connection
        .body
        .as_ref()
        .filter(|_| connection.body_bytes > 0);
    let decoys: Vec<_> = connection
        .carries
        .iter()
        .map(|carried| &carried.decoy)
        .collect();
    let notes = vec![
        note(!decoys.is_empty(), format!("carries {}", list(&decoys, 3))),
        body.map(|body| {
            let start = shorten(&body.to_string(), BODY_COLUMNS);
            format!("sends {}: {start}", bytes(connection.body_bytes))
        }),
        note(connection.reply == Reply::StandIn, "stand-in reply"),
        note(connection.reply == Reply::Real, "real reply"),
    ];
    (text, notes)
}

fn endpoint(host: &Untrusted, port: u16) -> String {
    match port {
        0 => host.to_string(),
        _ if host.raw().contains(':') => format!("[{host}]:{port}"),
        _ => format!("{host}:{port}"),
    }
}

fn by(program: &Untrusted) -> Option<String> {
    Some(format!("by {}", file_name(program.raw())))
}
