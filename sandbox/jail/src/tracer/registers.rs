//! All that depends on the processor.

use nix::sys::ptrace;
use nix::unistd::Pid;

pub type Registers = libc::user_regs_struct;

/// The bit that marks a call of the x32 ABI.
pub const X32_BIT: u64 = 0x4000_0000;

pub use processor::{AUDIT_ARCH, rewind, stack_pointer};

/// Keeps the call at which `thread` is stopped from running or starting again, and makes it
/// return `value`.
pub fn skip_call(thread: Pid, value: i64) -> nix::Result<()> {
    let mut registers = ptrace::getregs(thread)?;
    *processor::result(&mut registers) = value as u64;
    processor::set_call(thread, registers, -1)
}

/// Turns the call that `thread` is entering into another.
pub fn replace_call(
    thread: Pid,
    mut registers: Registers,
    number: i64,
    args: [u64; 3],
) -> nix::Result<()> {
    for (index, value) in args.into_iter().enumerate() {
        *processor::argument(&mut registers, index) = value;
    }
    processor::set_call(thread, registers, number)
}

pub fn change_call(thread: Pid, number: Option<i64>, index: usize, value: u64) -> nix::Result<()> {
    let mut registers = ptrace::getregs(thread)?;
    *processor::argument(&mut registers, index) = value;
    match number {
        Some(number) => processor::set_call(thread, registers, number),
        None => ptrace::setregs(thread, registers),
    }
}

#[cfg(target_arch = "x86_64")]
mod processor {
    use super::{Pid, Registers, ptrace};

    pub const AUDIT_ARCH: u32 = 0xc000_003e;

    pub fn stack_pointer(registers: &Registers) -> u64 {
        registers.rsp
    }

    pub fn result(registers: &mut Registers) -> &mut u64 {
        &mut registers.rax
    }

    /// One of the first four.
    pub fn argument(registers: &mut Registers, index: usize) -> &mut u64 {
        match index {
            0 => &mut registers.rdi,
            1 => &mut registers.rsi,
            2 => &mut registers.rdx,
            _ => &mut registers.r10,
        }
    }

    pub fn set_call(thread: Pid, registers: Registers, number: i64) -> nix::Result<()> {
        ptrace::setregs(
            thread,
            Registers {
                orig_rax: number as u64,
                ..registers
            },
        )
    }

    /// Makes `thread` repeat the call that it was entering when it had these registers.
    pub fn rewind(thread: Pid, then: Registers) -> nix::Result<()> {
        ptrace::setregs(
            thread,
            Registers {
                rax: then.orig_rax,
                rip: then.rip - 2,
                ..then
            },
        )
    }
}

#[cfg(target_arch = "aarch64")]
mod processor {
    use super::{Pid, Registers, ptrace};

    pub const AUDIT_ARCH: u32 = 0xc000_00b7;
    const NT_ARM_SYSTEM_CALL: usize = 0x404;

    pub fn stack_pointer(registers: &Registers) -> u64 {
        registers.sp
    }

    pub fn result(registers: &mut Registers) -> &mut u64 {
        &mut registers.regs[0]
    }

    pub fn argument(registers: &mut Registers, index: usize) -> &mut u64 {
        &mut registers.regs[index]
    }

    pub fn set_call(thread: Pid, registers: Registers, number: i64) -> nix::Result<()> {
        let mut number = number as libc::c_int;
        let slot = libc::iovec {
            iov_base: (&raw mut number).cast(),
            iov_len: size_of_val(&number),
        };
        let request = libc::PTRACE_SETREGSET;
        // SAFETY: the kernel reads one `int` through the `iovec`, and both outlive the call.
        let set = unsafe { libc::ptrace(request, thread.as_raw(), NT_ARM_SYSTEM_CALL, &slot) };
        nix::errno::Errno::result(set)?;
        ptrace::setregs(thread, registers)
    }

    /// Makes `thread` repeat the call that it was entering when it had these registers.
    pub fn rewind(thread: Pid, then: Registers) -> nix::Result<()> {
        ptrace::setregs(
            thread,
            Registers {
                pc: then.pc - 4,
                ..then
            },
        )
    }
}
