//! All that depends on the processor.

use nix::sys::ptrace;
use nix::unistd::Pid;

#[cfg(target_arch = "x86_64")]
pub const AUDIT_ARCH: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
pub const AUDIT_ARCH: u32 = 0xc000_00b7;

/// The bit that marks a call of the x32 ABI.
pub const X32_BIT: u64 = 0x4000_0000;

/// Keeps the call at which `thread` is stopped from running, and makes it return `value`.
#[cfg(target_arch = "x86_64")]
pub fn skip_call(thread: Pid, value: i64) -> nix::Result<()> {
    let mut registers = ptrace::getregs(thread)?;
    registers.orig_rax = u64::MAX;
    registers.rax = value as u64;
    ptrace::setregs(thread, registers)
}

/// Keeps the call at which `thread` is stopped from running, and makes it return `value`.
#[cfg(target_arch = "aarch64")]
pub fn skip_call(thread: Pid, value: i64) -> nix::Result<()> {
    const NT_ARM_SYSTEM_CALL: usize = 0x404;
    let mut none: libc::c_int = -1;
    let number = libc::iovec {
        iov_base: (&raw mut none).cast(),
        iov_len: size_of_val(&none),
    };
    // SAFETY: the kernel reads one `int` through the `iovec`, and both outlive the call.
    let set = unsafe {
        libc::ptrace(
            libc::PTRACE_SETREGSET,
            thread.as_raw(),
            NT_ARM_SYSTEM_CALL,
            &number,
        )
    };
    nix::errno::Errno::result(set)?;
    let mut registers = ptrace::getregs(thread)?;
    registers.regs[0] = value as u64;
    ptrace::setregs(thread, registers)
}
