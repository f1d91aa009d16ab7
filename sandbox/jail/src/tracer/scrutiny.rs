//! Watches more of the reads of programs that can be made to do anything.
//!
//! The filter leaves out opens with `O_CLOEXEC`, since the loader and the C library make dozens
//! for each exec. But Python and its like open every file that way. So an interpreter, or a
//! program that the script brought, is made to install one more filter as its first call.
//! So is one that may read a decoy, since only a read that was witnessed is excused.

use std::path::Path;

use nix::sys::ptrace;

use super::registers::{self, Registers};
use super::tracee::Tracee;
use super::{Tracer, filter};
use crate::wire::BINARY;

const INTERPRETERS: [&str; 8] = [
    "python", "perl", "ruby", "node", "php", "lua", "tclsh", "busybox",
];
/// The part of the stack below its pointer that the program may be using.
const RED_ZONE: u64 = 256;

#[derive(Clone, Default)]
pub enum Scrutiny {
    #[default]
    Usual,
    /// The next call that the thread enters is to be replaced.
    Due,
    /// The filter is being installed, in place of the call that had these registers.
    Installing(Box<Registers>),
    Close,
}

impl Tracer<'_> {
    pub(super) fn deserves_scrutiny(&self, program: &Path) -> bool {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        INTERPRETERS
            .iter()
            .any(|interpreter| name.starts_with(interpreter))
            || is_uutils(program)
            || self.plan.decoys_readers.contains(&*name)
            || !self.is_installed(program) && program != Path::new(BINARY)
    }

    /// After a stop outside any call, which may come between an exec and the first call.
    pub(super) fn resume_for_scrutiny(&self, tracee: Tracee, signal: i32) {
        match self.tasks[&tracee].scrutiny {
            Scrutiny::Due => tracee.resume_until_call(signal),
            _ => tracee.resume(signal),
        }
    }

    /// Handles a stop at either end of a call, if it is one of those that install the filter.
    pub(super) fn advance_scrutiny(&mut self, tracee: Tracee) -> bool {
        let scrutiny = &mut self.task(tracee).scrutiny;
        match scrutiny {
            Scrutiny::Usual | Scrutiny::Close => return false,
            // This is the end of the exec.
            Scrutiny::Due if !tracee.is_entering_native_call() => tracee.resume_until_result(),
            Scrutiny::Due => {
                *scrutiny = install(tracee).map_or(Scrutiny::Usual, Scrutiny::Installing);
                tracee.resume_until_result();
            }
            Scrutiny::Installing(then) => {
                let _ = registers::rewind(tracee.0, **then);
                *scrutiny = Scrutiny::Close;
                tracee.resume(0);
            }
        }
        true
    }
}

/// Those coreutils are one program, which opens every file as the loader does.
fn is_uutils(program: &Path) -> bool {
    let is_it = |name: &std::ffi::OsStr| name == "coreutils" || name == "uu-coreutils";
    program.iter().rev().take(2).any(is_it)
}

fn install(tracee: Tracee) -> nix::Result<Box<Registers>> {
    let then = ptrace::getregs(tracee.0)?;
    let steps = filter::for_scrutiny();
    let size = (steps.len() + size_of::<libc::sock_fprog>()) as u64;
    let header = registers::stack_pointer(&then).saturating_sub(RED_ZONE + size) & !15;
    let count = (steps.len() / size_of::<libc::sock_filter>()) as u64;
    let program = [count, header + size_of::<libc::sock_fprog>() as u64].map(u64::to_ne_bytes);
    tracee.write(header, &[program.as_flattened(), steps].concat())?;
    let args = [libc::SECCOMP_SET_MODE_FILTER.into(), 0, header];
    registers::replace_call(tracee.0, then, libc::SYS_seccomp, args)?;
    Ok(Box::new(then))
}
