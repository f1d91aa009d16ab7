//! Finds the interpreter on the other end of the pipe.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, iter, thread};

use lgtmit_sandbox::Feed;

use super::Outlet;
use super::launch::{self, Launch, Parsed};
use crate::source::file_name;
use crate::source::processes::{self, Process};
use crate::source::script::Language;

/// How long a subshell or a wrapper script may take to start the real reader.
const SHELL_PATIENCE: Duration = Duration::from_secs(5);
/// How long a process that holds the pipe may compute before it shows what it is.
const BUSY_PATIENCE: Duration = Duration::from_secs(1);
/// A scan is not atomic, and can miss a pipe that is just changing hands.
const SECOND_LOOK: Duration = Duration::from_millis(10);
const INTERVAL: Duration = Duration::from_millis(5);
/// Wrappers such as `npx` stand between lgtmit and the shell that made the pipe.
const ANCESTORS: usize = 8;
/// Programs that hand on what they read, and how many of them in a row are seen through.
const RELAYS: [&str; 3] = ["tee", "cat", "pv"];
const MOST_RELAYS: usize = 8;
/// A shell sets these for each command by itself.
const SHELL_VARIABLES: [&str; 4] = ["_", "SHLVL", "PWD", "OLDPWD"];

/// What is seen, and how long an interpreter may yet take to appear.
type Look = (Outlet, Duration);

/// What reads the stdout of process `writer`, waiting for an interpreter that is on its way.
pub fn find(writer: u32) -> Outlet {
    let mut since = None;
    let mut was_overdue = false;
    loop {
        let Some((outlet, patience)) = look(writer, MOST_RELAYS) else {
            return nothing(!processes::are_our_own());
        };
        // A process may exec in the middle of a look, so one look alone never ends the wait.
        let is_overdue = since.get_or_insert_with(Instant::now).elapsed() >= patience;
        if outlet.reader().is_some() || (is_overdue && was_overdue) {
            return outlet;
        }
        was_overdue = is_overdue;
        thread::sleep(INTERVAL);
    }
}

/// As [`find`], without waiting.
pub fn glance(writer: u32) -> Outlet {
    look(writer, MOST_RELAYS).map_or(Outlet::Other, |(outlet, _)| outlet)
}

fn look(writer: u32, relays: usize) -> Option<Look> {
    Some(Scene::of(writer)?.look(relays))
}

fn found(launch: Launch) -> Look {
    (Outlet::Reader(launch), Duration::ZERO)
}

fn nothing(may_be_hidden: bool) -> Outlet {
    match may_be_hidden {
        true => Outlet::Hidden,
        false => Outlet::Other,
    }
}

struct Scene {
    pipe: PathBuf,
    all: Vec<Process>,
    /// The writer, its parent, and so on.
    line: Vec<Process>,
}

impl Scene {
    /// `None` unless the writer's stdout is a pipe.
    fn of(writer: u32) -> Option<Self> {
        processes::are_our_own().then_some(())?;
        let pipe = std::fs::read_link(format!("/proc/{writer}/fd/1")).ok()?;
        pipe.to_str()?.strip_prefix("pipe:")?;
        let all = processes::all();
        let with_pid = |pid| all.iter().find(|process| process.pid == pid).copied();
        let line = iter::successors(with_pid(writer), |process| with_pid(process.parent));
        let line = line.take(ANCESTORS).collect();
        Some(Self { pipe, all, line })
    }

    fn look(&self, relays: usize) -> Look {
        let has_it_as_stdin =
            |process: &&Process| process.descriptor(0).is_ok_and(|to| to == self.pipe);
        let holders: Vec<&Process> = self.all.iter().filter(has_it_as_stdin).collect();
        if holders.is_empty() {
            return self.among_relatives();
        }

        let is_held_by =
            |process: &&Process| holders.iter().any(|holder| holder.pid == process.parent);
        let private = self
            .all
            .iter()
            .filter(is_held_by)
            .filter(|child| child.is_private());
        if let Some(launch) = holders
            .iter()
            .copied()
            .chain(private)
            .find_map(|one| self.reads(one))
        {
            return found(launch);
        }
        let relay = holders.iter().find(|holder| relays > 0 && is_relay(holder));
        if let Some(beyond) = relay.and_then(|relay| look(relay.pid, relays - 1)) {
            return beyond;
        }
        if holders.iter().any(|holder| holder.waits_on_a_pipe()) {
            (Outlet::Other, Duration::ZERO)
        } else if holders.iter().any(|holder| may_hand_over(holder)) {
            (nothing(processes::some_are_hidden()), SHELL_PATIENCE)
        } else if holders.iter().any(|holder| holder.is_busy) {
            (Outlet::Other, BUSY_PATIENCE)
        } else {
            (Outlet::Other, SECOND_LOOK)
        }
    }

    /// No process that we can see has the pipe as its stdin. Either the pipeline is still being
    /// set up, or our output is being captured, or the reader belongs to root.
    fn among_relatives(&self) -> Look {
        let siblings = self.siblings();
        let mut patience = None;
        for relative in self.line.iter().chain(siblings.iter().copied()) {
            if !relative.has_reading_end(&self.pipe) {
                continue;
            }
            // As in `bash <(lgtmit …)`.
            if let Some(Parsed::RunsFile(launch, file)) = parse(relative)
                && let Some(number) = descriptor_named(&file)
                && relative.descriptor(number).is_ok_and(|to| to == self.pipe)
            {
                let feed = Feed::Descriptor;
                return found(Launch { feed, ..launch });
            }
            let own = if relative.is_busy {
                BUSY_PATIENCE
            } else {
                SECOND_LOOK
            };
            patience = patience.max(Some(own));
        }
        if let Some(patience) = patience {
            let captures = |one: &Process| one.has_reading_end(&self.pipe) && may_hand_over(one);
            return match self.line.iter().any(captures) {
                true => (Outlet::Captured, patience),
                false => (Outlet::Other, patience),
            };
        }
        let unseen = nothing(processes::some_are_hidden());
        match siblings.into_iter().find(|sibling| sibling.is_private()) {
            Some(sibling) if sibling.command_line().is_empty() => (unseen, BUSY_PATIENCE),
            // It is root's, even if sudo has already replaced itself.
            Some(sibling) => (self.reads(sibling)).map_or((unseen, SECOND_LOOK), |launch| {
                found(Launch {
                    sudo: true,
                    ..launch
                })
            }),
            None => (unseen, SECOND_LOOK),
        }
    }

    /// The processes that could be later commands of our pipeline, the nearest first.
    fn siblings(&self) -> Vec<&Process> {
        let after = |ours: Process| {
            self.all.iter().filter(move |other| {
                (ours.parent, ours.session) == (other.parent, other.session)
                    && (ours.started, ours.pid) < (other.started, other.pid)
            })
        };
        self.line.iter().copied().flat_map(after).collect()
    }

    fn reads(&self, process: &Process) -> Option<Launch> {
        let Parsed::Reads(mut launch) = parse(process)? else {
            return None;
        };
        launch.env.splice(..0, self.own_variables(process));
        Some(launch)
    }

    /// The variables that were set for the reader alone, as in `| VERSION=2 sh`.
    fn own_variables(&self, reader: &Process) -> Vec<(String, String)> {
        let is_ours = |(name, value): &(String, String)| {
            env::var_os(name).is_some_and(|ours| ours.to_string_lossy() == *value)
        };
        let mut variables = reader.environment();
        // After `env -i lgtmit`, the difference would be the user's whole environment.
        let is_basic = |(name, _): &&(String, String)| name == "HOME" || name == "USER";
        if !variables.iter().filter(is_basic).all(is_ours) {
            return Vec::new();
        }
        let parent = self.all.iter().find(|process| process.pid == reader.parent);
        let inherited = parent.map(Process::environment).unwrap_or_default();
        variables.retain(|pair| {
            !is_ours(pair)
                && !inherited.contains(pair)
                && launch::is_variable_name(&pair.0)
                && !SHELL_VARIABLES.contains(&pair.0.as_str())
                // The jail has its own, which lead to its own programs.
                && pair.0 != "PATH"
        });
        variables
    }
}

fn parse(process: &Process) -> Option<Parsed> {
    if process.is_bare_fork {
        return None;
    }
    match Launch::parse(&process.command_line())? {
        // A script that stands in for a program, as the shims of version managers do.
        Parsed::RunsFile(shim, file) if launch::is_known(&file) => {
            Launch::parse(&[vec![file], shim.args].concat())
        }
        parsed => Some(parsed),
    }
}

/// Whether `process` is a shell at other work, which may yet start a reader.
fn may_hand_over(process: &Process) -> bool {
    parse(process).is_none_or(|parsed| {
        launch::language(&parsed.into_launch().program) == Some(Language::Shell)
    })
}

fn is_relay(process: &Process) -> bool {
    matches!(parse(process), Some(Parsed::Unknown(launch))
        if RELAYS.contains(&file_name(&launch.program)))
}

fn descriptor_named(path: &str) -> Option<u32> {
    ["/dev/fd/", "/proc/self/fd/"]
        .iter()
        .find_map(|folder| path.strip_prefix(folder)?.parse().ok())
}
