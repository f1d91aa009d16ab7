//! Programs being started.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::calls::At;
use super::paths::resolve;
use super::redirect::is_internet;
use super::scrutiny::Scrutiny;
use super::task::{Pending, Program};
use super::tracee::{Tracee, borrow_descriptor};
use super::waiting::is_terminal;
use super::{Action, Tracer};
use crate::Untrusted;
use crate::trace::{CallResult, Exec, Stream};
use crate::wire::{BINARY, Event};

/// How much of one command line is kept.
const ARGV_BYTES: usize = 256 * 1024;
const ARGV_COUNT: usize = 8192;

impl Tracer<'_> {
    pub(super) fn exec(&mut self, tracee: Tracee, at: At, argv: u64) -> nix::Result<Action> {
        self.note_decoy_reads(tracee);
        let (start, spelled) = self.spelled(tracee, at)?;
        let asked: PathBuf = start.join(&spelled).components().collect();
        let file = resolve(start, &spelled, true, tracee.id()).path;
        let simulated = file == Path::new(BINARY);
        let (path, resolved) = (self.shown(&asked), self.shown(&file));
        let exec = Exec {
            resolved: (resolved != path && !simulated).then_some(resolved),
            path,
            argv: self.read_argv(tracee, argv)?,
            parent: self.task(tracee).parent,
            cwd: self.shown(&tracee.link(format_args!("cwd")).unwrap_or_default()),
            stdin: self.standard_input(tracee),
            simulated,
            origin: self.origin(tracee),
            ..Exec::default()
        };
        Ok(Action::Await(Pending::Exec(Box::new(Attempt {
            exec,
            file,
        }))))
    }

    fn read_argv(&mut self, tracee: Tracee, mut address: u64) -> nix::Result<Vec<Untrusted>> {
        let mut argv = Vec::new();
        let mut room = ARGV_BYTES;
        while address != 0 {
            let [argument] = tracee.read_words(address)?;
            if argument == 0 {
                break;
            }
            let argument = tracee.read_string(argument, room)?;
            room = room.saturating_sub(argument.len());
            argv.push(Untrusted::from_bytes(&argument));
            if room == 0 || argv.len() == ARGV_COUNT {
                self.gap(
                    tracee,
                    "a command line was too long to keep whole".to_owned(),
                );
                break;
            }
            address += 8;
        }
        Ok(argv)
    }

    fn standard_input(&self, tracee: Tracee) -> Stream {
        let Ok(input) = tracee.link(format_args!("fd/0")) else {
            return Stream::Nothing;
        };
        let is_network = || {
            borrow_descriptor(self.tasks[&tracee].pid, 0).is_ok_and(|socket| is_internet(&socket))
        };
        match input.as_os_str().as_bytes() {
            [b'p', ..] if self.progress.script_pipe.get() == Some(&input) => Stream::Script,
            b"/dev/null" => Stream::Nothing,
            _ if is_terminal(&input) => Stream::Terminal,
            name if name.starts_with(b"socket:") && is_network() => Stream::Socket,
            [b'/', ..] => Stream::File,
            _ => Stream::Pipe,
        }
    }

    pub(super) fn execed(&mut self, tracee: Tracee) {
        // A thread that execs takes over its process's id, and the first thread ends unreported.
        if let Some(task) = tracee
            .other_thread()
            .ok()
            .and_then(|former| self.tasks.remove(&former))
        {
            self.tasks.insert(tracee, task);
            self.progress.sleepers.remove(tracee);
        }
        let Some(Pending::Exec(mut attempt)) = self.task(tracee).pending.take() else {
            return tracee.resume(0);
        };
        // For a script, this is its interpreter.
        let running = tracee.link(format_args!("exe")).unwrap_or_default();
        self.verify_exec(tracee, &mut attempt, &running);
        let is_interpreter = self.shell.is_none();
        if is_interpreter {
            let input = tracee.link(format_args!("fd/0")).unwrap_or_default();
            let _ = self.progress.script_pipe.set(input);
        }
        if matches!(self.tasks[&tracee].scrutiny, Scrutiny::Usual)
            && self.deserves_scrutiny(&running)
        {
            self.task(tracee).scrutiny = Scrutiny::Due;
            tracee.resume_until_result();
        } else {
            tracee.resume(0);
        }

        let start = |word: &Untrusted| word.raw()[..word.raw().floor_char_boundary(256)].into();
        let Attempt { exec, file, .. } = *attempt;
        self.end_search(tracee, &exec);
        // A subshell may do nothing but start programs, so it learns its line from them.
        if let Some(parent) = self.tasks.get_mut(&Tracee::from_id(exec.parent)) {
            parent.line = exec.origin.line;
        }
        self.task(tracee).program = Rc::new(Program {
            file: file.into(),
            argv: exec.argv.iter().take(32).map(start).collect(),
        });
        match is_interpreter {
            true => self.shell = Some(self.task(tracee).program.clone()),
            false => self.events.send(&Event::Exec(exec)),
        }
    }

    /// A thread, or a process that shares its memory, could have swapped the arguments after they were read. The new program
    /// has not run yet, so what the kernel gave it is the truth.
    fn verify_exec(&mut self, tracee: Tracee, attempt: &mut Attempt, file: &Path) {
        let Ok(line) = tracee.command_line(ARGV_BYTES) else {
            return;
        };
        let line = line.strip_suffix(b"\0").unwrap_or(&line);
        let argv: Vec<_> = line
            .split(|&byte| byte == 0)
            .take(ARGV_COUNT)
            .map(Untrusted::from_bytes)
            .collect();
        let read = &attempt.exec.argv;
        // A script's interpreter comes in front of the script's path and arguments.
        let interpreted = argv.len() > read.len()
            && argv.ends_with(read.get(1..).unwrap_or_default())
            && Path::new(argv[argv.len() - read.len().max(1)].raw()).file_name()
                == Path::new(attempt.exec.path.raw()).file_name();
        // A program that is gone, or cannot be read, says nothing.
        if !interpreted
            && file.is_absolute()
            && !line.is_empty()
            && (file != attempt.file || argv != *read)
        {
            self.gap(
                tracee,
                "a command changed while it was being started".to_owned(),
            );
            let simulated = file == Path::new(BINARY);
            attempt.exec = Exec {
                path: self.shown(file),
                resolved: None,
                argv,
                simulated,
                ..attempt.exec.clone()
            };
            attempt.file = file.to_owned();
        }
    }

    pub(super) fn exec_failed(&mut self, tracee: Tracee, exec: Exec, result: CallResult) {
        self.end_search(tracee, &exec);
        let exec = Exec {
            result,
            simulated: false,
            ..exec
        };
        if exec.result.as_str() == "ENOENT" {
            self.task(tracee).not_found = Some(exec);
        } else {
            self.events.send(&Event::Exec(exec));
        }
    }

    /// Reports the exec that was held back, unless `next` is the same command in another folder.
    fn end_search(&mut self, tracee: Tracee, next: &Exec) {
        if let Some(previous) = self
            .task(tracee)
            .not_found
            .take()
            .filter(|previous| previous.argv != next.argv)
        {
            self.events.send(&Event::Exec(previous));
        }
    }
}

/// An exec that is under way.
pub struct Attempt {
    pub exec: Exec,
    file: PathBuf,
}
