//! The calls by which processes start programs, wait, change user, and act on each other.

use libc::c_long;

use super::{CWD, Call, Entry, Test, Wait, always, at, when};

/// It stays at 1, the only value that keeps a crash from the host's crash handler.
const CORE_LIMIT: i32 = libc::RLIMIT_CORE as i32;
#[cfg(target_arch = "x86_64")]
const SYS_SETRLIMIT: c_long = libc::SYS_setrlimit;
#[cfg(target_arch = "aarch64")]
const SYS_SETRLIMIT: c_long = 164;

pub fn table() -> Vec<Entry> {
    use Test::*;
    let sleep = |timespec: u64| Call::Sleep(Wait::For { timespec });
    let signal = |target: u64, signal: u64| Call::Signal {
        target: target as i32,
        signal: signal as i32,
    };
    let steer = |number: c_long, name: &'static str| {
        when(number, &[&[IsNot(0, 0)]], move |a| Call::Steer {
            name,
            target: a[0] as i32,
        })
    };
    let shared = libc::MAP_SHARED | libc::MAP_ANONYMOUS;
    let mut table = vec![
        always(libc::SYS_execve, |a| Call::Exec {
            at: at(CWD, a[0], true),
            argv: a[1],
        }),
        always(libc::SYS_execveat, |a| Call::Exec {
            at: at(a[0], a[1], true),
            argv: a[2],
        }),
        when(libc::SYS_exit_group, &[&[Is(0, 127)]], |_| {
            Call::ExitUnfound
        }),
        always(libc::SYS_nanosleep, move |a| sleep(a[0])),
        always(libc::SYS_clock_nanosleep, move |a| {
            match a[1] as i32 & libc::TIMER_ABSTIME {
                0 => sleep(a[2]),
                _ => Call::Sleep(Wait::Until {
                    clock: a[0] as i32,
                    timespec: a[2],
                }),
            }
        }),
        always(libc::SYS_restart_syscall, |_| Call::Restart),
        when(libc::SYS_ppoll, &[&[Is(1, 0)]], move |a| sleep(a[2])),
        when(libc::SYS_pselect6, &[&[Is(0, 0)]], move |a| sleep(a[4])),
        always(libc::SYS_setuid, |a| Call::SetUser { id: a[0] as u32 }),
        always(libc::SYS_setreuid, |a| Call::SetUser { id: a[1] as u32 }),
        always(libc::SYS_setresuid, |a| Call::SetUser { id: a[1] as u32 }),
        when(libc::SYS_kill, &[&[IsNot(1, 0)]], move |a| {
            signal(a[0], a[1])
        }),
        when(libc::SYS_tkill, &[&[IsNot(1, 0)]], move |a| {
            signal(a[0], a[1])
        }),
        when(libc::SYS_tgkill, &[&[Is(0, 1)]], move |a| {
            signal(a[0], a[2])
        }),
        when(
            libc::SYS_prlimit64,
            &[&[IsNot(0, 0), NotNull(2)], &[Is(1, CORE_LIMIT), NotNull(2)]],
            |a| match a[1] as i32 {
                CORE_LIMIT => Call::Pretend { value: 0 },
                _ => Call::Steer {
                    name: "prlimit",
                    target: a[0] as i32,
                },
            },
        ),
        when(SYS_SETRLIMIT, &[&[Is(0, CORE_LIMIT)]], |_| Call::Pretend {
            value: 0,
        }),
        // The tracer shares the script's user, so only single processes.
        always(libc::SYS_setpriority, |a| Call::Steer {
            name: "setpriority",
            target: if a[0] as u32 == 0 { a[1] as i32 } else { 1 },
        }),
        always(libc::SYS_sched_getaffinity, |_| Call::GetAffinity),
        steer(libc::SYS_sched_setaffinity, "sched_setaffinity"),
        steer(libc::SYS_sched_setscheduler, "sched_setscheduler"),
        steer(libc::SYS_sched_setattr, "sched_setattr"),
        when(libc::SYS_mmap, &[&[Masked(3, shared, shared)]], |a| {
            Call::ShareMemory { bytes: a[1] }
        }),
    ];
    let groups = [
        libc::SYS_setgid,
        libc::SYS_setregid,
        libc::SYS_setresgid,
        libc::SYS_setgroups,
    ];
    table.extend(groups.map(|number| always(number, |_| Call::SetGroups)));
    table
}
