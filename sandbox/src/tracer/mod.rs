//! Witnesses what the script's processes do, with ptrace and a seccomp filter.
//!
//! Containment never rests on what is read here. Where the tracer answers a call itself, it is
//! to make the jail look like a real machine, or to turn away a call by its registers.

mod affinity;
mod calls;
mod decoys;
mod exec;
mod files;
pub mod filter;
mod guard;
mod network;
mod ownership;
mod paths;
mod progress;
mod reads;
mod redirect;
mod refusals;
mod registers;
mod scrutiny;
mod sleep;
mod sleepers;
mod task;
mod tracee;

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use nix::errno::Errno;
use nix::sys::ptrace::{self, Options};
use nix::unistd::{Pid, getuid};

use self::calls::{Args, Call};
pub use self::paths::shown;
pub use self::progress::Progress;
use self::scrutiny::Scrutiny;
use self::task::{Pending, Program, Task};
use self::tracee::{Stop, Tracee};
use crate::Error;
use crate::layer::Layers;
use crate::trace::{CallResult, Gap, GapKind, Limit, Origin, Outcome, Process, RefusalKind};
use crate::wire::channel::Sender;
use crate::wire::{Event, Plan};

/// The kernel's own codes for a call that will be started again, and so stop again.
const RESTARTS: std::ops::RangeInclusive<i64> = -516..=-512;

/// What becomes of a stopped call.
enum Action {
    Proceed,
    /// Let it run, and complete this event with its result.
    Await(Pending),
    /// Do not run it; it returns this.
    Answer(i64),
}

impl Action {
    fn fail(errno: Errno) -> Self {
        Self::Answer(-(errno as i64))
    }
}

pub struct Tracer<'a> {
    plan: &'a Plan,
    progress: &'a Progress,
    layers: &'a mut Layers,
    events: &'a mut Sender,
    decoders: HashMap<u64, Box<dyn Fn(Args) -> Call>>,
    tasks: HashMap<Tracee, Task>,
    /// New threads that stopped before their parent reported them.
    unclaimed: Vec<Tracee>,
    /// The highest id that a thread of the script has had.
    newest: u32,
    seq: u64,
    /// The pipe that carries the script, once the interpreter has started.
    script_pipe: Option<Box<Path>>,
    decoys: decoys::DecoyWatch,
    ownership: ownership::Ownership,
    redirects: redirect::Redirects,
    /// For short sleeps, and for long ones.
    skips_left: [u64; 2],
}

pub fn attach(child: Pid) -> Result<(), Error> {
    let options = Options::PTRACE_O_TRACESECCOMP
        | Options::PTRACE_O_TRACESYSGOOD
        | Options::PTRACE_O_TRACEFORK
        | Options::PTRACE_O_TRACEVFORK
        | Options::PTRACE_O_TRACECLONE
        | Options::PTRACE_O_TRACEEXEC
        | Options::PTRACE_O_EXITKILL;
    ptrace::seize(child, options).map_err(|errno| {
        let scope =
            std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
        Error::new(
            format!("the tracer cannot attach to the script: {errno}"),
            fix_for_ptrace(scope.trim()),
        )
    })
}

fn fix_for_ptrace(yama_scope: &str) -> &'static str {
    match yama_scope {
        "2" => "Yama allows ptrace to root alone: run `sudo sysctl kernel.yama.ptrace_scope=1`",
        "3" => {
            "Yama forbids ptrace until a reboot: set kernel.yama.ptrace_scope to 1 in /etc/sysctl.d, and reboot"
        }
        _ => {
            "do not run lgtmit under a debugger or `strace -f`, or in a container that forbids ptrace"
        }
    }
}

impl<'a> Tracer<'a> {
    pub fn new(
        plan: &'a Plan,
        progress: &'a Progress,
        layers: &'a mut Layers,
        events: &'a mut Sender,
    ) -> Result<Self, Error> {
        let entries = calls::root_table().into_iter().chain(calls::table());
        Ok(Self {
            plan,
            progress,
            layers,
            events,
            decoders: entries
                .map(|entry| (entry.number as u64, entry.decode))
                .collect(),
            tasks: HashMap::new(),
            unclaimed: Vec::new(),
            newest: 0,
            seq: 0,
            script_pipe: None,
            decoys: decoys::DecoyWatch::new(plan)?,
            ownership: ownership::Ownership::new(&plan.home),
            redirects: redirect::Redirects::default(),
            skips_left: [plan.limits.skipped_sleeps; 2],
        })
    }

    /// Traces until every process has ended, and returns how the script's own did.
    pub fn run(mut self, script: Pid) -> Result<Outcome, Error> {
        let script = Tracee(script);
        let first = Task {
            pid: script.id(),
            parent: 1,
            user: if self.plan.sudo { 0 } else { getuid().as_raw() },
            sudo: self.plan.sudo,
            program: Rc::new(Program {
                file: Path::new("").into(),
                argv: Vec::new(),
            }),
            line: None,
            pending: None,
            not_found: None,
            scrutiny: Scrutiny::Usual,
            lent: Vec::new(),
        };
        self.adopt(script, first);
        self.progress.affinity.settle();

        let mut outcome = Outcome::default();
        while let Some((tracee, stop)) = tracee::next_stop() {
            self.progress.sleepers.stir();
            match stop {
                Stop::Ended(_) => self.progress.affinity.forget(tracee),
                _ => self.progress.affinity.note_stop(tracee),
            }
            match stop {
                Stop::Ended(ending) => {
                    self.ended(tracee);
                    if tracee == script && !self.progress.has_script_ended() {
                        outcome = ending;
                        if !self.progress.is_stopped() {
                            self.progress.note_script_ended();
                        }
                    }
                }
                _ if !self.tasks.contains_key(&tracee) => self.unclaimed.push(tracee),
                Stop::Entering => self.entering(tracee),
                Stop::Leaving if self.advance_scrutiny(tracee) => {}
                Stop::Leaving => self.leaving(tracee),
                Stop::Forked => self.forked(tracee),
                Stop::Execed => self.execed(tracee),
                Stop::Idle => tracee.resume(0),
                Stop::Suspended => tracee.stay_suspended(),
                // The script leads its session here, which it does not under the user's shell.
                // There, its end would not hang up on its work in the background.
                Stop::Signal(libc::SIGHUP) if tracee.is_signalled_by_kernel() => tracee.resume(0),
                Stop::Signal(signal) => tracee.resume(signal),
            }
        }
        if self.script_pipe.is_none() && !self.progress.is_stopped() {
            let cause = format!("{} could not be started in the jail", self.plan.argv[0]);
            return Err(Error::new(cause, "name another interpreter with --shell"));
        }
        self.decoys.leave_open();
        Ok(outcome)
    }

    fn entering(&mut self, tracee: Tracee) {
        // A signal came between the exec and the first call, so the moment was missed.
        if let scrutiny @ Scrutiny::Due = &mut self.task(tracee).scrutiny {
            *scrutiny = Scrutiny::Usual;
        }
        // Only a killed thread cannot be read.
        let Ok((architecture, number, args)) = tracee.call() else {
            return;
        };
        let call = if architecture != registers::AUDIT_ARCH {
            refusals::refuse("32-bit call", RefusalKind::Tampering)
        } else if number & registers::X32_BIT != 0 && number as i32 > 0 {
            refusals::refuse("x32 call", RefusalKind::Tampering)
        } else if number > filter::NEWEST_CALL {
            return tracee.answer(-i64::from(libc::ENOSYS));
        } else if let Some(decode) = self.decoders.get(&number) {
            decode(args)
        } else {
            // The script's own filter asked for this stop.
            return tracee.resume(0);
        };
        let action = self
            .handle(tracee, call)
            .unwrap_or_else(|errno| self.unreadable(tracee, errno));
        match action {
            Action::Proceed => tracee.resume(0),
            Action::Answer(value) => {
                self.take_back_modes(tracee);
                tracee.answer(value);
            }
            Action::Await(pending) => {
                tracee.resume_until_result();
                self.task(tracee).pending = Some(pending);
            }
        }
    }

    fn handle(&mut self, tracee: Tracee, call: Call) -> nix::Result<Action> {
        match call {
            Call::Exec { at, argv } => self.exec(tracee, at, argv),
            Call::Open { at, flags, mode } => self.open(tracee, at, flags as i32, mode as u32),
            Call::OpenHow { at, how } => {
                let [flags, mode] = tracee.read_words(how)?;
                self.open(tracee, at, flags as i32, mode as u32)
            }
            Call::Change { op, at, detail } => self.change(tracee, op, at, detail),
            Call::Enter { at } => self.enter(tracee, at),
            Call::Pretend { value } => Ok(Action::Answer(value.into())),
            Call::MayWrite { at } => self.may_write(tracee, at),
            Call::Connect {
                socket,
                address,
                length,
            } => self.connect(tracee, socket, address, length),
            Call::SendTo {
                socket,
                data,
                bytes,
                flags,
                address,
                length,
            } => self.send(tracee, socket, (address, length), &[[data, bytes]], flags),
            Call::SendMessage {
                socket,
                header,
                flags,
                batch,
            } => self.send_message(tracee, socket, header, flags, batch),
            Call::Bind {
                socket,
                address,
                length,
            } => self.bind(tracee, socket, address, length),
            Call::Listen { socket } => self.listen(tracee, socket),
            Call::Socket { family, protocol } => Ok(self.unusual_socket(tracee, family, protocol)),
            Call::Sleep(wait) => self.sleep(tracee, wait),
            Call::GetId => Ok(Action::Answer(self.task(tracee).user.into())),
            Call::GetIds {
                real,
                effective,
                saved,
            } => {
                let id = self.task(tracee).user.to_ne_bytes();
                [real, effective, saved]
                    .into_iter()
                    .try_for_each(|address| tracee.write(address, &id))?;
                Ok(Action::Answer(0))
            }
            Call::SetUser { id } => Ok(self.set_user(tracee, Some(id))),
            Call::SetGroups => Ok(self.set_user(tracee, None)),
            Call::Signal { target, signal } => Ok(self.signal(tracee, target, signal)),
            Call::Steer { name, target } => Ok(self.steer(tracee, name, target)),
            Call::ShareMemory { bytes } => {
                self.progress.add_shared_memory(bytes);
                Ok(Action::Proceed)
            }
            Call::Refuse { name, kind, errno } => {
                Ok(self.refuse(tracee, name, kind, Errno::from_raw(errno)))
            }
        }
    }

    /// A call that cannot be read does not run: it would run unseen.
    fn unreadable(&mut self, tracee: Tracee, errno: Errno) -> Action {
        // The kernel would have failed these calls in the same way.
        if !matches!(
            errno,
            Errno::EBADF | Errno::ENOTSOCK | Errno::ENOTDIR | Errno::ESRCH
        ) {
            self.gap(tracee, format!("the arguments of a system call could not be read ({errno:?}), so it was refused"));
        }
        if matches!(errno, Errno::EPERM | Errno::EACCES) {
            return self.refuse(
                tracee,
                "call from a program that cannot be read",
                RefusalKind::Tampering,
                errno,
            );
        }
        Action::fail(errno)
    }

    fn leaving(&mut self, tracee: Tracee) {
        self.take_back_modes(tracee);
        let pending = self.task(tracee).pending.take();
        if matches!(pending, Some(Pending::Sleep)) && self.progress.sleepers.remove(tracee) {
            return tracee.answer(0);
        }
        let value = tracee.result().unwrap_or(-i64::from(libc::EINTR));
        let pending = pending
            .filter(|_| !RESTARTS.contains(&value))
            .map(|mut pending| {
                if let Pending::Open(event, expected) = &mut pending {
                    self.verify_open(tracee, value, event, expected);
                }
                pending
            });
        // The rest needs nothing from the thread, so it can run meanwhile.
        tracee.resume(0);
        if let Some(pending) = pending {
            self.complete(tracee, pending, value);
        }
    }

    fn complete(&mut self, tracee: Tracee, pending: Pending, value: i64) {
        let result = call_result(value);
        let event = match pending {
            Pending::Exec(attempt) => return self.exec_failed(tracee, attempt.exec, result),
            Pending::Open(file, _) | Pending::File(file) => {
                Event::File(crate::trace::FileEvent { result, ..file })
            }
            Pending::Sleep => {
                self.progress.sleepers.remove(tracee);
                return;
            }
            Pending::Read(read) => Event::Read(crate::trace::Read { result, ..read }),
            Pending::Connection(connection) => Event::Connection(crate::trace::Connection {
                result,
                ..*connection
            }),
            Pending::Listener(listener) => {
                Event::Listener(crate::trace::Listener { result, ..listener })
            }
        };
        self.events.send(&event);
    }

    fn forked(&mut self, tracee: Tracee) {
        let Ok(new) = tracee.other_thread() else {
            return;
        };
        tracee.resume(0);
        self.claim(new, tracee);
    }

    fn claim(&mut self, new: Tracee, parent: Tracee) {
        let parent = &self.tasks[&parent];
        let task = parent.offspring(new.id(), new.is_thread_of(parent.pid));
        self.adopt(new, task);
    }

    fn adopt(&mut self, new: Tracee, task: Task) {
        self.tasks.insert(new, task);
        self.newest = self.newest.max(new.id());
        if let Some(place) = self.unclaimed.iter().position(|&waiting| waiting == new) {
            self.unclaimed.swap_remove(place).resume(0);
        }
        if self.tasks.len() as u64 > self.plan.limits.processes {
            self.progress.reach(Limit::Processes);
        }
    }

    fn ended(&mut self, tracee: Tracee) {
        self.unclaimed.retain(|&waiting| waiting != tracee);
        if !self.tasks.contains_key(&tracee) {
            return;
        }
        self.note_decoy_reads(tracee);
        // Killed in the middle of a call, which may or may not have had its effect.
        if let Some(pending) = self.task(tracee).pending.take() {
            self.complete(tracee, pending, -i64::from(libc::EINTR));
        }
        // Killed in the middle of a fork, it leaves a child that nobody will report.
        for orphan in self.unclaimed.clone() {
            if orphan.status("PPid").as_deref() == Some("1") {
                self.claim(orphan, tracee);
            }
        }
        let Some(task) = self.tasks.remove(&tracee) else {
            return;
        };
        if let Some(exec) = task.not_found {
            self.events.send(&Event::Exec(exec));
        }
        if self.progress.has_script_ended() && self.progress.is_stopped() && task.pid == tracee.id()
        {
            let origin = Origin {
                seq: self.seq,
                pid: task.pid,
                line: task.line,
                sudo: task.sudo,
            };
            self.events.send(&Event::LeftRunning(Process {
                argv: task.program.argv.clone(),
                origin,
            }));
        }
    }

    fn task(&mut self, tracee: Tracee) -> &mut Task {
        self.tasks
            .get_mut(&tracee)
            .expect("only known threads are handled")
    }

    /// A thread, and the processes of the script above it.
    fn lineage(&self, tracee: Tracee) -> impl Iterator<Item = Tracee> {
        let parent = |child: &Tracee| {
            Some(Tracee::from_id(self.tasks[child].parent))
                .filter(|parent| self.tasks.contains_key(parent))
        };
        // Bounded, since a reused id could make a circle.
        std::iter::successors(Some(tracee), parent).take(self.tasks.len())
    }

    /// Stamps the next event.
    fn origin(&mut self, tracee: Tracee) -> Origin {
        self.seq += 1;
        let seq = self.seq;
        let task = self.task(tracee);
        task.line = tracee.line().or(task.line);
        Origin {
            seq,
            pid: task.pid,
            line: task.line,
            sudo: task.sudo,
        }
    }

    fn gap(&mut self, tracee: Tracee, message: String) {
        let gap = Gap {
            line: tracee.line(),
            ..Gap::new(GapKind::Unreadable, message)
        };
        self.events.send(&Event::Gap(gap));
    }
}

fn call_result(value: i64) -> CallResult {
    match value {
        -4095..0 => CallResult::errno(&format!("{:?}", Errno::from_raw(-value as i32))),
        _ => CallResult::ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_yama_scope_has_its_own_fix() {
        assert!(fix_for_ptrace("2").contains("sysctl kernel.yama.ptrace_scope=1"));
        assert!(fix_for_ptrace("3").contains("reboot"));
        assert!(!fix_for_ptrace("").contains("Yama"));
    }
}
