//! Builds the trace from the jail's events, within a bound on memory.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash, RandomState};

use lgtmit_model::Owned;
use lgtmit_model::command::{among, program_name};

use super::reconcile::reconcile;
use crate::boundary::{Opened, World};
use crate::profile::Limits;
use crate::trace::{
    CallResult, Exec, FileEvent, Gap, GapKind, Limit, Origin, Outcome, Read, Stream,
};
use crate::wire::Event;
use crate::{Trace, Untrusted};

/// What the events may weigh together, however few they are. Long arguments reach this first.
const EVENT_BYTES: usize = 24 << 20;
/// The same, where the files are kept, and may be those of a whole toolchain.
const KEPT_EVENT_BYTES: usize = 512 << 20;
/// What is still taken in between that limit and the end of the run.
const LATE_BYTES: usize = 4 << 20;
/// What one argument costs in memory beyond its text.
const ARGUMENT_BYTES: usize = 48;

pub struct Recorder {
    trace: Trace,
    opened: Vec<Opened>,
    pub owners: Vec<(Untrusted, Owned)>,
    limits: Limits,
    limit: Option<Limit>,
    events: u64,
    bytes: usize,
    most_bytes: usize,
    /// Keyed at random, so that a script cannot make two events look like repeats.
    hasher: RandomState,
    seen: HashSet<u64>,
    files: HashMap<u64, usize>,
}

impl Recorder {
    pub fn new(limits: Limits, keeps: bool) -> Self {
        Self {
            trace: Trace::default(),
            opened: Vec::new(),
            owners: Vec::new(),
            most_bytes: if keeps { KEPT_EVENT_BYTES } else { EVENT_BYTES },
            limits,
            limit: None,
            events: 0,
            bytes: 0,
            hasher: RandomState::new(),
            seen: HashSet::new(),
            files: HashMap::new(),
        }
    }

    /// Notes a limit. The first one is the cause.
    pub fn reach(&mut self, limit: Limit) {
        self.limit.get_or_insert(limit);
    }

    pub fn limit(&self) -> Option<Limit> {
        self.limit
    }

    pub fn has_started(&self) -> bool {
        self.trace.landlock_abi > 0
    }

    /// No event is dropped for want of room: too many end the run instead.
    pub fn record(&mut self, event: Event, mut bytes: usize) {
        // Stopping takes a moment. By now the run is blocked, and its outcome says why.
        let is_last = matches!(event, Event::Ended { .. } | Event::Change(_));
        if self.bytes > self.most_bytes + LATE_BYTES && !is_last || self.is_repeat(&event) {
            return;
        }
        let trace = &mut self.trace;
        match event {
            Event::Started { landlock_abi } => return trace.landlock_abi = landlock_abi,
            Event::Ended {
                outcome,
                output,
                questions,
            } => {
                (trace.outcome, trace.output, trace.questions) = (outcome, output, questions);
                return;
            }
            Event::Change(change) => return trace.changes.push(change),
            Event::Exec(exec) => {
                bytes += exec.argv.len() * ARGUMENT_BYTES;
                trace.execs.push(exec);
            }
            Event::File(file) => trace.files.push(file),
            Event::Owned(path, owned) => self.owners.push((path, owned)),
            Event::Read(read) => trace.reads.push(read),
            Event::DecoyRead {
                path,
                program,
                installed,
                origin,
            } => {
                self.opened.push(Opened {
                    path,
                    program,
                    installed,
                    origin,
                });
            }
            Event::HandOver { host, origin } => self.hand_over(host, origin),
            Event::Connection(connection) => trace.connections.push(connection),
            Event::Listener(listener) => trace.listeners.push(listener),
            Event::Refused(call) => trace.refused.push(call),
            Event::Sleep(sleep) => trace.sleeps.push(sleep),
            Event::LeftRunning(process) => trace.left_running.push(process),
            Event::Gap(gap) => trace.gaps.push(gap),
            Event::Tcp { .. } | Event::Udp { .. } | Event::Questions => return,
            Event::Failed { .. } | Event::Done => return,
        }
        self.events += 1;
        self.bytes += bytes;
        if self.events > self.limits.events || self.bytes > self.most_bytes {
            self.reach(Limit::Events);
        }
    }

    fn is_repeat(&mut self, event: &Event) -> bool {
        match event {
            Event::File(file) => self.count_file(file),
            Event::Read(read) => self.was_seen(("read", &read.path, &read.program, &read.result)),
            Event::DecoyRead {
                path,
                program,
                installed,
                origin,
            } => self.was_seen(("decoy", path, program, installed, origin.line)),
            Event::Refused(call) => self.was_seen(("refused", &call.call, call.origin.line)),
            Event::Gap(gap) => self.was_seen(("gap", gap.kind, &gap.message)),
            _ => false,
        }
    }

    fn was_seen(&mut self, key: impl Hash) -> bool {
        !self.seen.insert(self.hasher.hash_one(key))
    }

    fn count_file(&mut self, file: &FileEvent) -> bool {
        let FileEvent {
            path,
            op,
            result,
            from,
            mode,
            truncated,
            origin,
            ..
        } = file;
        let key = (
            path,
            op,
            result,
            from,
            mode,
            truncated,
            origin.line,
            origin.sudo,
        );
        match self.files.entry(self.hasher.hash_one(key)) {
            Entry::Occupied(first) => {
                let count = &mut self.trace.files[*first.get()].count;
                *count = count.saturating_add(1);
                true
            }
            Entry::Vacant(place) => {
                place.insert(self.trace.files.len());
                false
            }
        }
    }

    fn hand_over(&mut self, host: Untrusted, origin: Origin) {
        // A stand-in says so as it starts, so its exec is among the latest.
        let mut latest = self
            .trace
            .execs
            .iter_mut()
            .rev()
            .take(self.limits.processes as usize);
        let mut only_asks = false;
        if let Some(exec) = latest.find(|exec| exec.origin.pid == origin.pid) {
            exec.stand_in = !exec.simulated;
            only_asks = exec.stand_in && asks_version(exec);
        }
        if !self.was_seen(("hand-over", &host, only_asks)) {
            self.trace.gaps.push(Gap {
                line: origin.line,
                ..Gap::hand_over(host, only_asks)
            });
        }
    }

    /// Of the decoys and the placeholders, by the trace's names.
    pub fn reads(&self) -> Vec<Read> {
        let read = |it: &Opened| Read {
            path: it.path.as_str().into(),
            program: it.program.as_str().into(),
            result: CallResult::ok(),
            origin: it.origin,
        };
        self.opened.iter().map(read).collect()
    }

    /// Tells each read of a decoy by the world's name for it.
    pub fn rename_decoys(&mut self, names: &HashMap<String, String>) {
        for opened in &mut self.opened {
            if let Some(name) = names.get(&opened.path) {
                opened.path.clone_from(name);
            }
        }
    }

    pub fn finish(self, world: impl World) -> Trace {
        let mut trace = self.trace;
        let limit = world.finish(&mut trace, &self.opened);
        let stopped_itself = matches!(trace.outcome, Outcome::Limit { .. });
        if let Some(limit) = self.limit.or(limit).filter(|_| !stopped_itself) {
            trace.outcome = Outcome::Limit { limit };
        }
        trace.execs.sort_by_key(|exec| exec.origin.seq);
        reconcile(&mut trace);
        let gaps = gaps_of_the_whole_run(&trace);
        trace.gaps.extend(gaps);
        trace
    }
}

/// `sh -v` is no such question: it runs its input.
fn asks_version(exec: &Exec) -> bool {
    let program = program_name(exec.resolved.as_ref().unwrap_or(&exec.path).raw());
    matches!(&exec.argv[..], [_, only] if among(only.raw(), "--version -version version -V -v --help -h"))
        && exec.stdin != Stream::Pipe
        && !among(
            program,
            "sh bash dash zsh ksh ash mksh busybox fish python perl",
        )
}

fn gaps_of_the_whole_run(trace: &Trace) -> Vec<Gap> {
    let rest = "what would have come after was not seen";
    let ending = match trace.outcome {
        Outcome::Exited { code: 0 } => None,
        Outcome::Exited { code } => Some(Gap::new(
            GapKind::Failed,
            format!("the script failed with status {code}; {rest}"),
        )),
        Outcome::Signaled { signal } => Some(Gap::new(
            GapKind::Failed,
            format!("signal {signal} ended the script; {rest}"),
        )),
        Outcome::Limit { limit } => Some(Gap::new(
            GapKind::Limit,
            format!("the {limit} limit ended the run; {rest}"),
        )),
    };
    let left_running = trace.left_running.first().map(|process| Gap {
        line: process.origin.line,
        ..Gap::new(
            GapKind::LeftRunning,
            "work was still running in the background, and was stopped: its end was not seen, and its files may be incomplete",
        )
    });
    let managers: BTreeSet<&str> = (trace.execs.iter())
        .filter(|exec| exec.simulated)
        .filter_map(|exec| exec.path.raw().rsplit('/').next())
        .filter(|name| !lgtmit_model::command::switches_user(name))
        .collect();
    let simulated = (!managers.is_empty()).then(|| {
        let names = managers.into_iter().take(12).collect::<Vec<_>>().join(", ");
        Gap::new(
            GapKind::Simulated,
            format!("the work of {names} was simulated, not seen"),
        )
    });
    [
        ending,
        left_running,
        simulated,
        super::crossings::gap(trace),
    ]
    .into_iter()
    .flatten()
    .collect()
}
