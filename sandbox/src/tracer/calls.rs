//! The system calls that stop for the tracer. One table gives both the seccomp filter and the
//! meaning of each call's arguments; all other calls run at full speed.

use libc::{AT_FDCWD, c_long};

use crate::trace::{FileOp, RefusalKind};

pub type Args = [u64; 6];

/// A path argument.
#[derive(Clone, Copy)]
pub struct At {
    /// The folder that a relative path starts from.
    pub folder: i32,
    /// The address of the path. With 0 or an empty path, `folder` itself is meant.
    pub path: u64,
    /// Whether a link in the last place is followed.
    pub follow: bool,
}

/// What a stopped call asks for.
#[derive(Clone, Copy)]
pub enum Call {
    Exec {
        at: At,
        argv: u64,
    },
    Open {
        at: At,
        flags: u64,
        mode: u64,
    },
    /// `openat2`, whose flags and mode stand in memory.
    OpenHow {
        at: At,
        how: u64,
    },
    Change {
        op: FileOp,
        at: At,
        detail: Detail,
    },
    /// Makes a folder the working one.
    Enter {
        at: At,
    },
    /// Is not run, and returns this: 0, or a negative errno.
    Pretend {
        value: i32,
    },
    MayWrite {
        at: At,
    },
    Connect {
        socket: i32,
        address: u64,
        length: u64,
    },
    SendTo {
        socket: i32,
        data: u64,
        bytes: u64,
        flags: u64,
        address: u64,
        length: u64,
    },
    SendMessage {
        socket: i32,
        header: u64,
        flags: u64,
        /// For `sendmmsg`, the number of messages.
        batch: Option<u32>,
    },
    Bind {
        socket: i32,
        address: u64,
        length: u64,
    },
    Listen {
        socket: i32,
    },
    Socket {
        family: i32,
        protocol: i32,
    },
    Sleep(Wait),
    GetId,
    GetIds {
        real: u64,
        effective: u64,
        saved: u64,
    },
    SetUser {
        id: u32,
    },
    SetGroups,
    Signal {
        target: i32,
        signal: i32,
    },
    /// Changes the limits or the scheduling of another process.
    Steer {
        name: &'static str,
        target: i32,
    },
    ShareMemory {
        bytes: u64,
    },
    Refuse {
        name: &'static str,
        kind: RefusalKind,
        errno: i32,
    },
}

#[derive(Clone, Copy)]
pub enum Detail {
    None,
    From(At),
    /// The address of a symbolic link's text.
    Target(u64),
    Mode(u64),
    Owner(u32),
}

#[derive(Clone, Copy)]
pub enum Wait {
    For {
        timespec: u64,
    },
    Until {
        clock: i32,
        timespec: u64,
    },
    #[cfg(target_arch = "x86_64")]
    ForTimeval {
        timeval: u64,
    },
    #[cfg(target_arch = "x86_64")]
    ForMillis(i32),
}

/// A test of one argument, by its index.
#[derive(Clone, Copy)]
pub enum Test {
    Is(u8, i32),
    IsNot(u8, i32),
    NotNull(u8),
    /// The argument, masked with the first value, equals the second.
    Masked(u8, i32, i32),
    HasAny(u8, i32),
}

pub struct Entry {
    pub number: c_long,
    /// The call stops if all tests of any one list hold, or if there is no list.
    pub when: Vec<Vec<Test>>,
    pub decode: Box<dyn Fn(Args) -> Call>,
}

pub fn always(number: c_long, decode: impl Fn(Args) -> Call + 'static) -> Entry {
    when(number, &[], decode)
}

pub fn when(number: c_long, tests: &[&[Test]], decode: impl Fn(Args) -> Call + 'static) -> Entry {
    Entry {
        number,
        when: tests.iter().map(|all| all.to_vec()).collect(),
        decode: Box::new(decode),
    }
}

/// The same number on every architecture; `libc` lacks it on some.
const SYS_FCHMODAT2: c_long = 452;
pub const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
/// It stays at 1, the only value that keeps a crash from the host's crash handler.
const CORE_LIMIT: i32 = libc::RLIMIT_CORE as i32;
const CWD: u64 = AT_FDCWD as u64;

fn at(folder: u64, path: u64, follow: bool) -> At {
    At {
        folder: folder as i32,
        path,
        follow,
    }
}

fn follows(flags: u64) -> bool {
    flags & libc::AT_SYMLINK_NOFOLLOW as u64 == 0
}

fn change(op: FileOp, at: At, detail: Detail) -> Call {
    Call::Change { op, at, detail }
}

/// The calls that stop for every process.
pub fn table() -> Vec<Entry> {
    let mut table = files();
    #[cfg(target_arch = "x86_64")]
    table.extend(older_calls());
    table.extend(network());
    table.extend(processes());
    table.extend(super::refusals::table());
    table
}

/// The calls that stop only below sudo. Shells make them all the time.
pub fn root_table() -> Vec<Entry> {
    let ids = |a: Args| Call::GetIds {
        real: a[0],
        effective: a[1],
        saved: a[2],
    };
    let folder = |flag: i32| [Test::Is(0, AT_FDCWD), Test::Masked(2, flag, flag)];
    let mut table = vec![
        always(libc::SYS_getresuid, ids),
        always(libc::SYS_getresgid, ids),
        always(libc::SYS_chdir, |a| Call::Enter {
            at: at(CWD, a[0], true),
        }),
        when(
            libc::SYS_openat,
            &[&folder(libc::O_DIRECTORY), &folder(libc::O_PATH)],
            open_at,
        ),
    ];
    let plain = [
        libc::SYS_getuid,
        libc::SYS_geteuid,
        libc::SYS_getgid,
        libc::SYS_getegid,
    ];
    table.extend(plain.map(|number| always(number, |_| Call::GetId)));
    table
}

/// The calls that stop only for programs under close scrutiny.
pub fn scrutiny_table() -> Vec<Entry> {
    vec![when(libc::SYS_openat, &[&[Test::Is(0, AT_FDCWD)]], open_at)]
}

fn open_at(a: Args) -> Call {
    Call::Open {
        at: at(a[0], a[1], true),
        flags: a[2],
        mode: a[3],
    }
}

/// A plain read, as `cat` and the shell make. The loader's opens and those of a walk through a
/// tree are left out: they are most of all opens, and inotify sees them where it matters.
const fn plain_read(flags: u8) -> Test {
    Test::Masked(flags, libc::O_CLOEXEC | libc::O_DIRECTORY | libc::O_PATH, 0)
}

fn files() -> Vec<Entry> {
    use {Detail::*, FileOp::*, Test::*};
    let rename = |a: Args| change(Rename, at(a[2], a[3], false), From(at(a[0], a[1], false)));
    let may_write = |a: Args| Call::MayWrite {
        at: at(a[0], a[1], true),
    };
    vec![
        when(
            libc::SYS_openat,
            &[&[HasAny(2, WRITING)], &[Is(0, AT_FDCWD), plain_read(2)]],
            open_at,
        ),
        always(libc::SYS_openat2, |a| Call::OpenHow {
            at: at(a[0], a[1], true),
            how: a[2],
        }),
        always(libc::SYS_truncate, |a| {
            change(Write, at(CWD, a[0], true), None)
        }),
        always(libc::SYS_mknodat, |a| {
            change(Create, at(a[0], a[1], false), Mode(a[2]))
        }),
        always(libc::SYS_mkdirat, |a| {
            change(Mkdir, at(a[0], a[1], false), None)
        }),
        always(libc::SYS_unlinkat, |a| {
            change(Delete, at(a[0], a[1], false), None)
        }),
        always(SYS_RENAMEAT, rename),
        always(libc::SYS_renameat2, rename),
        always(libc::SYS_linkat, |a| {
            let follow = a[4] & libc::AT_SYMLINK_FOLLOW as u64 != 0;
            change(Link, at(a[2], a[3], false), From(at(a[0], a[1], follow)))
        }),
        always(libc::SYS_symlinkat, |a| {
            change(Link, at(a[1], a[2], false), Target(a[0]))
        }),
        always(libc::SYS_fchmod, |a| {
            change(Chmod, at(a[0], 0, true), Mode(a[1]))
        }),
        always(libc::SYS_fchmodat, |a| {
            change(Chmod, at(a[0], a[1], true), Mode(a[2]))
        }),
        always(SYS_FCHMODAT2, |a| {
            change(Chmod, at(a[0], a[1], follows(a[3])), Mode(a[2]))
        }),
        always(libc::SYS_fchown, |a| {
            change(Chown, at(a[0], 0, true), Owner(a[1] as u32))
        }),
        always(libc::SYS_fchownat, |a| {
            change(Chown, at(a[0], a[1], follows(a[4])), Owner(a[2] as u32))
        }),
        when(libc::SYS_faccessat, &[&[HasAny(2, libc::W_OK)]], may_write),
        when(libc::SYS_faccessat2, &[&[HasAny(2, libc::W_OK)]], may_write),
    ]
}

#[cfg(target_arch = "x86_64")]
const SYS_RENAMEAT: c_long = libc::SYS_renameat;
#[cfg(target_arch = "aarch64")]
const SYS_RENAMEAT: c_long = 38;
#[cfg(target_arch = "x86_64")]
const SYS_SETRLIMIT: c_long = libc::SYS_setrlimit;
#[cfg(target_arch = "aarch64")]
const SYS_SETRLIMIT: c_long = 164;

/// Forms that newer architectures never had.
#[cfg(target_arch = "x86_64")]
fn older_calls() -> Vec<Entry> {
    use {Detail::*, FileOp::*, Test::*};
    let entry = |path: u64| at(CWD, path, false);
    let file = |path: u64| at(CWD, path, true);
    let create = (libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC) as u64;
    vec![
        when(
            libc::SYS_open,
            &[&[HasAny(1, WRITING)], &[plain_read(1)]],
            move |a| Call::Open {
                at: file(a[0]),
                flags: a[1],
                mode: a[2],
            },
        ),
        always(libc::SYS_creat, move |a| Call::Open {
            at: file(a[0]),
            flags: create,
            mode: a[1],
        }),
        always(libc::SYS_mknod, move |a| {
            change(Create, entry(a[0]), Mode(a[1]))
        }),
        always(libc::SYS_mkdir, move |a| change(Mkdir, entry(a[0]), None)),
        always(libc::SYS_unlink, move |a| change(Delete, entry(a[0]), None)),
        always(libc::SYS_rmdir, move |a| change(Delete, entry(a[0]), None)),
        always(libc::SYS_rename, move |a| {
            change(Rename, entry(a[1]), From(entry(a[0])))
        }),
        always(libc::SYS_link, move |a| {
            change(Link, entry(a[1]), From(entry(a[0])))
        }),
        always(libc::SYS_symlink, move |a| {
            change(Link, entry(a[1]), Target(a[0]))
        }),
        always(libc::SYS_chmod, move |a| {
            change(Chmod, file(a[0]), Mode(a[1]))
        }),
        always(libc::SYS_chown, move |a| {
            change(Chown, file(a[0]), Owner(a[1] as u32))
        }),
        always(libc::SYS_lchown, move |a| {
            change(Chown, entry(a[0]), Owner(a[1] as u32))
        }),
        when(libc::SYS_access, &[&[HasAny(1, libc::W_OK)]], move |a| {
            Call::MayWrite { at: file(a[0]) }
        }),
        when(libc::SYS_poll, &[&[Is(1, 0)]], |a| {
            Call::Sleep(Wait::ForMillis(a[2] as i32))
        }),
        when(libc::SYS_select, &[&[Is(0, 0)]], |a| {
            Call::Sleep(Wait::ForTimeval { timeval: a[4] })
        }),
    ]
}

fn network() -> Vec<Entry> {
    use Test::*;
    let unusual = [
        IsNot(0, libc::AF_UNIX),
        IsNot(0, libc::AF_INET),
        IsNot(0, libc::AF_INET6),
    ];
    let usual_protocols = [
        0,
        libc::IPPROTO_ICMP,
        libc::IPPROTO_TCP,
        libc::IPPROTO_UDP,
        libc::IPPROTO_ICMPV6,
    ];
    let unusual_protocol = usual_protocols.map(|protocol| IsNot(2, protocol));
    vec![
        when(libc::SYS_socket, &[&unusual, &unusual_protocol], |a| {
            Call::Socket {
                family: a[0] as i32,
                protocol: a[2] as i32,
            }
        }),
        when(libc::SYS_socketpair, &[&[IsNot(0, libc::AF_UNIX)]], |a| {
            Call::Socket {
                family: a[0] as i32,
                protocol: a[2] as i32,
            }
        }),
        always(libc::SYS_connect, |a| Call::Connect {
            socket: a[0] as i32,
            address: a[1],
            length: a[2],
        }),
        when(
            libc::SYS_sendto,
            &[&[NotNull(4)]],
            |[socket, data, bytes, flags, address, length]| Call::SendTo {
                socket: socket as i32,
                data,
                bytes,
                flags,
                address,
                length,
            },
        ),
        always(libc::SYS_sendmsg, |a| Call::SendMessage {
            socket: a[0] as i32,
            header: a[1],
            flags: a[2],
            batch: None,
        }),
        when(libc::SYS_sendmmsg, &[&[IsNot(2, 0)]], |a| {
            Call::SendMessage {
                socket: a[0] as i32,
                header: a[1],
                flags: a[3],
                batch: Some(a[2] as u32),
            }
        }),
        always(libc::SYS_bind, |a| Call::Bind {
            socket: a[0] as i32,
            address: a[1],
            length: a[2],
        }),
        always(libc::SYS_listen, |a| Call::Listen {
            socket: a[0] as i32,
        }),
    ]
}

fn processes() -> Vec<Entry> {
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
