//! The calls that open and change files.

use libc::{AT_FDCWD, c_long};

#[cfg(target_arch = "x86_64")]
use super::Wait;
use super::{Args, At, CWD, Call, Detail, Entry, HOLDING, Test, WRITING, always, at, when};
use crate::trace::FileOp;

/// The same number on every architecture; `libc` lacks it on some.
const SYS_FCHMODAT2: c_long = 452;
const STATX_UID: i32 = 0x8;
const STATX_BTIME: i32 = 0x800;
const STATX_UID_OFFSET: u64 = 20;

fn follows(flags: u64) -> bool {
    flags & libc::AT_SYMLINK_NOFOLLOW as u64 == 0
}

fn change(op: FileOp, at: At, detail: Detail) -> Call {
    Call::Change { op, at, detail }
}

pub fn open_at(a: Args) -> Call {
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

pub fn table() -> Vec<Entry> {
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
            change(Mkdir, at(a[0], a[1], false), Mode(a[2]))
        }),
        always(libc::SYS_unlinkat, |a| {
            change(Delete, at(a[0], a[1], false), None)
        }),
        always(SYS_RENAMEAT, rename),
        always(libc::SYS_renameat2, move |a| {
            match a[4] & u64::from(libc::RENAME_EXCHANGE) {
                0 => rename(a),
                _ => change(
                    Rename,
                    at(a[2], a[3], false),
                    Exchange(at(a[0], a[1], false)),
                ),
            }
        }),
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
            change(Chown, at(a[0], 0, true), Owner(a[1] as u32, a[2] as u32))
        }),
        always(libc::SYS_fchownat, |a| {
            change(
                Chown,
                at(a[0], a[1], follows(a[4])),
                Owner(a[2] as u32, a[3] as u32),
            )
        }),
        // `stat -c %U` and `ls -l`. Runtimes that ask for every field, on every file, run on.
        when(
            libc::SYS_statx,
            &[&[
                Is(0, AT_FDCWD),
                Masked(3, STATX_UID | STATX_BTIME, STATX_UID),
            ]],
            statx,
        ),
        when(libc::SYS_faccessat, &[&[HasAny(2, libc::W_OK)]], may_write),
        when(libc::SYS_faccessat2, &[&[HasAny(2, libc::W_OK)]], may_write),
    ]
}

fn stat(at: At, result: u64) -> Call {
    let field = result.wrapping_add(std::mem::offset_of!(libc::stat, st_uid) as u64);
    Call::Stat { at, field }
}

fn stat_at(a: Args) -> Call {
    stat(at(a[0], a[1], follows(a[3])), a[2])
}

fn statx(a: Args) -> Call {
    Call::Stat {
        at: at(a[0], a[1], follows(a[2])),
        field: a[4].wrapping_add(STATX_UID_OFFSET),
    }
}

/// The calls that stop only for a script that asks who owns a file. Shells make them all the time.
pub fn owner_table() -> Vec<Entry> {
    vec![when(
        libc::SYS_newfstatat,
        &[&[Test::Is(0, AT_FDCWD)]],
        stat_at,
    )]
}

/// The calls by which a program could tell a layered folder from the machine's. They stop only
/// below sudo, and as [`hides_links`](crate::tracer::filter::hides_links) says.
pub fn link_table() -> Vec<Entry> {
    let no_follow = |flags| [Test::HasAny(flags, libc::AT_SYMLINK_NOFOLLOW)];
    vec![
        always(libc::SYS_chdir, |a| Call::Enter {
            at: at(CWD, a[0], true),
        }),
        when(libc::SYS_openat, &[&[Test::HasAny(2, HOLDING)]], open_at),
        always(libc::SYS_getdents64, |a| Call::List {
            folder: at(a[0], 0, true),
            entries: a[1],
        }),
        when(libc::SYS_newfstatat, &[&no_follow(3)], stat_at),
        when(libc::SYS_statx, &[&no_follow(2)], statx),
        always(libc::SYS_readlinkat, |a| Call::ReadLink {
            at: at(a[0], a[1], false),
        }),
        #[cfg(target_arch = "x86_64")]
        when(libc::SYS_open, &[&[Test::HasAny(1, HOLDING)]], open),
        #[cfg(target_arch = "x86_64")]
        always(libc::SYS_lstat, |a| stat(at(CWD, a[0], false), a[1])),
        #[cfg(target_arch = "x86_64")]
        always(libc::SYS_readlink, |a| Call::ReadLink {
            at: at(CWD, a[0], false),
        }),
    ]
}

pub fn set_times() -> Entry {
    always(libc::SYS_utimensat, |a| Call::SetTimes {
        at: at(a[0], a[1], follows(a[3])),
    })
}

/// What makes a call follow a link: the number that it must have, and a flag that the argument
/// with this index must lose.
pub fn following(number: u64) -> Option<(c_long, usize, u64)> {
    let number = number as c_long;
    let (number, index, flag) = match number {
        libc::SYS_newfstatat => (number, 3, libc::AT_SYMLINK_NOFOLLOW),
        libc::SYS_statx => (number, 2, libc::AT_SYMLINK_NOFOLLOW),
        libc::SYS_openat => (number, 2, libc::O_NOFOLLOW),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_open => (number, 1, libc::O_NOFOLLOW),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_lstat => (libc::SYS_stat, 1, 0),
        _ => return None,
    };
    Some((number, index, flag as u64))
}

/// Every call that names an owner.
pub fn all_stats() -> Vec<Entry> {
    vec![
        always(libc::SYS_newfstatat, stat_at),
        always(libc::SYS_statx, statx),
        always(libc::SYS_fstat, |a| stat(at(a[0], 0, true), a[1])),
        #[cfg(target_arch = "x86_64")]
        always(libc::SYS_stat, |a| stat(at(CWD, a[0], true), a[1])),
        #[cfg(target_arch = "x86_64")]
        always(libc::SYS_lstat, |a| stat(at(CWD, a[0], false), a[1])),
    ]
}

#[cfg(target_arch = "x86_64")]
const SYS_RENAMEAT: c_long = libc::SYS_renameat;
#[cfg(target_arch = "aarch64")]
const SYS_RENAMEAT: c_long = 38;

#[cfg(target_arch = "x86_64")]
fn open(a: Args) -> Call {
    open_at([CWD, a[0], a[1], a[2], 0, 0])
}

/// Forms that newer architectures never had.
#[cfg(target_arch = "x86_64")]
pub fn older_calls() -> Vec<Entry> {
    use {Detail::*, FileOp::*, Test::*};
    let entry = |path: u64| at(CWD, path, false);
    let file = |path: u64| at(CWD, path, true);
    let create = (libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC) as u64;
    vec![
        when(
            libc::SYS_open,
            &[&[HasAny(1, WRITING)], &[plain_read(1)]],
            open,
        ),
        always(libc::SYS_creat, move |a| Call::Open {
            at: file(a[0]),
            flags: create,
            mode: a[1],
        }),
        always(libc::SYS_mknod, move |a| {
            change(Create, entry(a[0]), Mode(a[1]))
        }),
        always(libc::SYS_mkdir, move |a| {
            change(Mkdir, entry(a[0]), Mode(a[1]))
        }),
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
            change(Chown, file(a[0]), Owner(a[1] as u32, a[2] as u32))
        }),
        always(libc::SYS_lchown, move |a| {
            change(Chown, entry(a[0]), Owner(a[1] as u32, a[2] as u32))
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
