//! Witnesses what the script's processes do, with ptrace and a seccomp filter.
//!
//! Containment never rests on what is read here. Where the tracer answers a call itself, it is
//! to make the jail look like a real machine, or to turn away a call by its registers.

mod activity;
mod address;
mod affinity;
mod calls;
mod decoys;
mod dispatch;
mod exec;
mod family;
mod files;
pub mod filter;
mod guard;
mod illusions;
mod layered;
mod lines;
mod network;
mod owners;
mod ownership;
mod paths;
mod progress;
mod reads;
mod recent;
mod redirect;
mod registers;
mod scrutiny;
mod sleep;
mod sleepers;
mod task;
mod tracee;
mod waiting;

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use nix::sys::ptrace::{self, Options};
use nix::unistd::{Pid, getuid};

pub use self::activity::Rest;
use self::calls::{Args, Call};
use self::dispatch::{Action, call_result};
pub use self::paths::shown;
pub use self::progress::Progress;
use self::scrutiny::Scrutiny;
use self::task::{Program, Task};
use self::tracee::{Stop, Tracee};
pub use self::waiting::{is_terminal_polled, sample_calls};
use crate::channel::Sender;
use crate::layer::Layers;
use crate::spares::Spares;
use crate::trace::{Gap, GapKind, Origin, Outcome};
use crate::wire::{Event, Plan};
use crate::{Error, session};

pub struct Tracer<'a> {
    plan: &'a Plan,
    progress: &'a Progress,
    layers: &'a mut Layers,
    spares: &'a mut Spares,
    events: &'a mut Sender,
    /// As [`filter::hides_links`].
    hides_links: bool,
    decoders: HashMap<u64, Box<dyn Fn(Args) -> Call>>,
    tasks: HashMap<Tracee, Task>,
    /// New threads that stopped before their parent reported them.
    unclaimed: Vec<Tracee>,
    /// The highest id that a thread of the script has had.
    newest: u32,
    seq: u64,
    /// The interpreter, which its subshells share.
    shell: Option<Rc<Program>>,
    variables: std::cell::OnceCell<Option<lines::Variables>>,
    decoys: decoys::DecoyWatch,
    owners: owners::Owners,
    recent: recent::Recent,
    redirects: redirect::Redirects,
    /// For short sleeps, and for long ones.
    skips_left: [u64; 2],
    /// How often the script's pipe was seen to be read past its end.
    empty_reads: u32,
    /// Whether a run that keeps real time has slept since the last of those.
    has_slept: bool,
    /// Whether the gap for a change that only the jail denies has been sent.
    has_denied: bool,
    /// The same, for a layered folder that root cannot look into.
    has_met_closed: bool,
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
        spares: &'a mut Spares,
        events: &'a mut Sender,
        hides_links: bool,
    ) -> Result<Self, Error> {
        let entries = [calls::root_table(), calls::owner_table(), calls::table()];
        Ok(Self {
            plan,
            progress,
            layers,
            spares,
            events,
            hides_links,
            decoders: (entries.into_iter().flatten())
                .map(|entry| (entry.number as u64, entry.decode))
                .collect(),
            tasks: HashMap::new(),
            unclaimed: Vec::new(),
            newest: 0,
            seq: 0,
            decoys: decoys::DecoyWatch::new(plan)?,
            owners: owners::Owners::new(plan),
            recent: recent::Recent::default(),
            redirects: redirect::Redirects::default(),
            skips_left: [plan.limits.skipped_sleeps; 2],
            empty_reads: 0,
            has_slept: false,
            has_denied: false,
            has_met_closed: false,
            shell: None,
            variables: Default::default(),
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
            changed_argument: None,
            lent: Vec::new(),
            renamed: None,
            is_ahead: false,
            sleep_left: None,
        };
        self.adopt(script, first);
        self.progress.affinity.settle();

        let mut outcome = Outcome::default();
        while let Some((tracee, stop)) = tracee::next_stop() {
            self.progress.sleepers.stir();
            match stop {
                Stop::Ended(_) => self.progress.affinity.forget(tracee),
                _ if self
                    .tasks
                    .get(&tracee)
                    .is_some_and(|it| it.is_first(tracee)) =>
                {
                    self.progress.affinity.note_stop(tracee)
                }
                _ => {}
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
                    if self.tasks.is_empty() {
                        session::end();
                    }
                }
                _ if !self.tasks.contains_key(&tracee) => self.unclaimed.push(tracee),
                Stop::Entering => self.entering(tracee),
                Stop::Leaving if self.advance_scrutiny(tracee) => {}
                Stop::Leaving => match tracee.sampled_call() {
                    Some((number, first)) => self.sampled(tracee, number, first),
                    None => self.leaving(tracee),
                },
                Stop::Forked => self.forked(tracee),
                Stop::Execed => self.execed(tracee),
                Stop::Idle => self.resume_for_scrutiny(tracee, 0),
                Stop::Suspended => tracee.stay_suspended(),
                Stop::Signal(signal) => self.resume_for_scrutiny(tracee, signal),
            }
        }
        if self.shell.is_none() && !self.progress.is_stopped() {
            let cause = format!("{} could not be started in the jail", self.plan.argv[0]);
            return Err(Error::new(cause, "name another interpreter with --shell"));
        }
        if self.plan.keeps {
            for (path, owned) in self.owners.exceptions() {
                (self.events).send(&Event::Owned(shown(path, &self.plan.home), owned));
            }
        }
        self.decoys.leave_open();
        Ok(outcome)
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
        // Only bash moves on to another line; all else keeps the one that started it.
        let program = task.program.file.as_os_str().as_encoded_bytes();
        let has_moved = task.line.is_none() || program.ends_with(b"sh");
        let line = has_moved.then(|| self.line(tracee)).flatten();
        let task = self.task(tracee);
        task.line = line.or(task.line);
        Origin {
            seq,
            pid: task.pid,
            line: task.line,
            sudo: task.sudo,
        }
    }

    fn gap(&mut self, tracee: Tracee, message: String) {
        let gap = Gap {
            line: self.line(tracee),
            ..Gap::new(GapKind::Unreadable, message)
        };
        self.events.send(&Event::Gap(gap));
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
