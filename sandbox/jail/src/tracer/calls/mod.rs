//! The system calls that stop for the tracer. One table gives both the seccomp filter and the
//! meaning of each call's arguments; all other calls run at full speed.

mod files;
mod network;
mod processes;
pub mod refusals;

use libc::{AT_FDCWD, c_long};

use self::files::open_at;
pub use self::files::{following, link_table, owner_table};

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
    ReadLink {
        at: At,
    },
    /// Lists a folder, into the buffer at the address `entries`.
    List {
        folder: At,
        entries: u64,
    },
    SetTimes {
        at: At,
    },
    /// Is not run, and returns this: 0, or a negative errno.
    Pretend {
        value: i32,
    },
    /// Asks about a file. Its owner will be written at the address `field`.
    Stat {
        at: At,
        field: u64,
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
    /// The kernel goes on with a wait that a signal interrupted. Under a tracer, ignored ones do too.
    Restart,
    /// Ends with status 127, which is a shell's for a command that it did not find.
    ExitUnfound,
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
    /// Asks which processors it may use.
    GetAffinity,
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
    /// The two entries change places.
    Exchange(At),
    /// The address of a symbolic link's text.
    Target(u64),
    Mode(u64),
    /// The user and the group. All ones leave one as it is.
    Owner(u32, u32),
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

pub const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
/// How a program opens what it has just looked at, or is about to work in.
pub const HOLDING: i32 = libc::O_DIRECTORY | libc::O_PATH | libc::O_NOFOLLOW;
const CWD: u64 = AT_FDCWD as u64;

fn at(folder: u64, path: u64, follow: bool) -> At {
    At {
        folder: folder as i32,
        path,
        follow,
    }
}

/// The calls that stop for every process.
pub fn table() -> Vec<Entry> {
    let mut table = files::table();
    #[cfg(target_arch = "x86_64")]
    table.extend(files::older_calls());
    table.extend(network::table());
    table.extend(processes::table());
    table.extend(refusals::table());
    table
}

/// The calls that stop only below sudo. Shells make them all the time.
pub fn root_table() -> Vec<Entry> {
    let ids = |a: Args| Call::GetIds {
        real: a[0],
        effective: a[1],
        saved: a[2],
    };
    let mut table = vec![
        always(libc::SYS_getresuid, ids),
        always(libc::SYS_getresgid, ids),
    ];
    let plain = [
        libc::SYS_getuid,
        libc::SYS_geteuid,
        libc::SYS_getgid,
        libc::SYS_getegid,
    ];
    table.extend(plain.map(|number| always(number, |_| Call::GetId)));
    table.push(files::set_times());
    // Of two entries for a call, the later one counts.
    table.extend(link_table());
    table.extend(files::all_stats());
    table
}

/// The calls that stop only for programs under close scrutiny.
pub fn scrutiny_table() -> Vec<Entry> {
    vec![when(libc::SYS_openat, &[&[Test::Is(0, AT_FDCWD)]], open_at)]
}
