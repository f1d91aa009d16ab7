//! The system calls that the jail turns away, and why. Each decision rests on registers
//! alone, which no other thread can change.

use libc::{ENOSYS, EPERM, c_long};

use super::{Call, Entry, Test, always, when};
use crate::trace::RefusalKind::{self, Kernel, Tampering, Unsupported};

const NEW_NAMESPACES: i32 = libc::CLONE_NEWUSER
    | libc::CLONE_NEWNS
    | libc::CLONE_NEWPID
    | libc::CLONE_NEWNET
    | libc::CLONE_NEWIPC
    | libc::CLONE_NEWUTS
    | libc::CLONE_NEWCGROUP;

const ALWAYS: &[(c_long, &str, RefusalKind)] = &[
    // These reach into another process, where the tracer would blame the wrong one.
    (libc::SYS_ptrace, "ptrace", Tampering),
    (libc::SYS_process_vm_readv, "process_vm_readv", Tampering),
    (libc::SYS_process_vm_writev, "process_vm_writev", Tampering),
    (libc::SYS_pidfd_getfd, "pidfd_getfd", Tampering),
    (libc::SYS_open_by_handle_at, "open_by_handle_at", Tampering),
    // A new namespace brings capabilities, and with them much more of the kernel.
    (libc::SYS_setns, "setns", Kernel),
    (libc::SYS_mount, "mount", Kernel),
    (libc::SYS_umount2, "umount", Kernel),
    (libc::SYS_pivot_root, "pivot_root", Kernel),
    (libc::SYS_chroot, "chroot", Kernel),
    (libc::SYS_open_tree, "open_tree", Kernel),
    (libc::SYS_move_mount, "move_mount", Kernel),
    (libc::SYS_fsopen, "fsopen", Kernel),
    (libc::SYS_fspick, "fspick", Kernel),
    (libc::SYS_mount_setattr, "mount_setattr", Kernel),
    // Keyrings belong to the user and the session, not to a namespace.
    (libc::SYS_keyctl, "keyctl", Kernel),
    (libc::SYS_add_key, "add_key", Kernel),
    (libc::SYS_request_key, "request_key", Kernel),
    (libc::SYS_init_module, "init_module", Kernel),
    (libc::SYS_finit_module, "finit_module", Kernel),
    (libc::SYS_delete_module, "delete_module", Kernel),
    (libc::SYS_kexec_load, "kexec_load", Kernel),
    (libc::SYS_reboot, "reboot", Kernel),
    (libc::SYS_bpf, "bpf", Kernel),
    (libc::SYS_perf_event_open, "perf_event_open", Kernel),
    // The host's log would end up in the trace.
    (libc::SYS_syslog, "syslog", Unsupported),
    // A ring opens and connects without a system call.
    (libc::SYS_io_uring_setup, "io_uring_setup", Unsupported),
    // It could stall the tracer in the middle of reading an argument.
    (libc::SYS_userfaultfd, "userfaultfd", Unsupported),
    // Memory that no process has to map, so that the memory limit would miss it.
    (libc::SYS_memfd_create, "memfd_create", Unsupported),
    (libc::SYS_memfd_secret, "memfd_secret", Unsupported),
    (libc::SYS_shmget, "shmget", Unsupported),
    (libc::SYS_msgget, "msgget", Unsupported),
    (libc::SYS_semget, "semget", Unsupported),
];

/// What programs take for an older kernel, they work around.
pub fn refuse(name: &'static str, kind: RefusalKind) -> Call {
    Call::Refuse {
        name,
        kind,
        errno: if kind == Unsupported { ENOSYS } else { EPERM },
    }
}

pub fn table() -> Vec<Entry> {
    use Test::{HasAny, Is};
    let (paste, console) = (libc::TIOCSTI as i32, libc::TIOCLINUX as i32);
    let discipline = libc::TIOCSETD as i32;
    let buffer = |option: i32| [Is(1, libc::SOL_SOCKET), Is(2, option)];
    let listener = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER as i32;
    let mut table = vec![
        when(libc::SYS_unshare, &[&[HasAny(0, NEW_NAMESPACES)]], |_| {
            refuse("unshare", Kernel)
        }),
        when(
            libc::SYS_clone,
            &[&[HasAny(0, NEW_NAMESPACES | libc::CLONE_UNTRACED)]],
            |a| match a[0] as i32 & libc::CLONE_UNTRACED {
                0 => refuse("clone(new namespace)", Kernel),
                _ => refuse("clone(CLONE_UNTRACED)", Tampering),
            },
        ),
        when(
            libc::SYS_ioctl,
            &[&[Is(1, paste)], &[Is(1, console)], &[Is(1, discipline)]],
            move |a| match a[1] as i32 {
                request if request == paste => refuse("ioctl(TIOCSTI)", Tampering),
                request if request == console => refuse("ioctl(TIOCLINUX)", Tampering),
                // It would have the host load a module.
                _ => refuse("ioctl(TIOCSETD)", Kernel),
            },
        ),
        // The memory limit counts each socket at the usual size of its buffers.
        when(
            libc::SYS_setsockopt,
            &[&buffer(libc::SO_SNDBUF), &buffer(libc::SO_RCVBUF)],
            |_| Call::Pretend { value: 0 },
        ),
        // A listener outranks the tracer, and could let calls through unseen.
        when(libc::SYS_seccomp, &[&[HasAny(1, listener)]], |_| {
            refuse("seccomp(listener)", Tampering)
        }),
        // It would hide the caller's arguments. Key agents ask for it, and go on without.
        when(
            libc::SYS_prctl,
            &[&[Is(0, libc::PR_SET_DUMPABLE), Is(1, 0)]],
            |_| Call::Refuse {
                name: "prctl(PR_SET_DUMPABLE)",
                kind: Unsupported,
                errno: EPERM,
            },
        ),
    ];
    // An access list is a chmod by another name. `cp` and `install` fall back on the plain one.
    let attributes = [libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr];
    table.extend(attributes.map(|number| {
        always(number, |_| Call::Pretend {
            value: -libc::EOPNOTSUPP,
        })
    }));
    table.extend(
        ALWAYS
            .iter()
            .map(|&(number, name, kind)| always(number, move |_| refuse(name, kind))),
    );
    table
}
