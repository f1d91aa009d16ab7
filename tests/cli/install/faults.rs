//! Faults of the whole process. Those at each single change are injected in `src/install/tests`.

use super::root::SYSTEM_WIDGET;
use super::saved::APPLY;
use super::*;
use crate::support::assert_says;

/// With a sudo that runs `then` when the user's half is in place, and root's is not.
fn cut_short(then: &str) -> Machine {
    let machine = Machine::with_home("");
    let sudo = format!(
        "#!/bin/sh\nsupervisor=$(ps -o ppid= $PPID)\necho '{{\"Idle\":null}}'; read request\n\
         cp ~/.bashrc ~/../midway; {then}\n"
    );
    machine.install("sudo", &sudo);
    machine.write("work/install.sh", SYSTEM_WIDGET);
    machine
}

#[test]
fn a_kill_midway_is_undone_by_the_next_command_even_a_list() {
    let machine = cut_short("kill -STOP $supervisor; kill -KILL $PPID $supervisor");
    let before = machine.home();
    machine.with_system(&format!("{INSTALL} --yes; :"));
    assert_says(&machine.read("home/.bashrc"), &["/opt/widget"]);
    assert_says(
        &machine.with_system("lgtmit list").ended(0).stderr,
        &["now undone"],
    );
    assert_eq!(machine.home(), before);
    let staged = machine.path("home/.local/state/lgtmit/installs/staged");
    assert_eq!(snapshot(&staged), Snapshot::new());
}

#[test]
fn a_crash_or_any_number_of_interrupts_midway_is_undone_at_once() {
    for then in [
        "kill -KILL $PPID",
        "for n in 1 2 3; do kill -INT $PPID $supervisor; done",
    ] {
        let machine = cut_short(then);
        let before = machine.home();
        machine
            .with_system(&format!("{INSTALL} --yes; exit"))
            .ended(2);
        assert_says(&machine.read("midway"), &["/opt/widget"]);
        assert_eq!(machine.home(), before);
    }
}

#[test]
fn a_full_or_read_only_disk_leaves_the_machine_as_it_was() {
    for (options, cause) in [("size=64k", "No space"), ("size=9m", "Read-only")] {
        let machine = Machine::with_home("mkdir disk");
        let script = format!("{WIDGET}head -c1M /dev/zero >~/disk/large");
        machine.write("work/install.sh", script);
        // The reviewer runs between the plan and its applying.
        let (before, fifo) = (machine.home(), machine.path("fifo").display().to_string());
        let reply = machine.path("claude/reply");
        machine.claude_does(&format!("echo >{fifo}; cat {fifo} {}", reply.display()));
        let remount = if cause == "Read-only" {
            "mount -o remount,ro ~/disk"
        } else {
            ":"
        };
        let mounts = format!(
            "mount -t proc proc /proc && mount -t tmpfs -o {options},mode=755 tmpfs ~/disk && \
             mkfifo {fifo} && {{ (read it <{fifo}; {remount}; : >{fifo}) & }}"
        );
        let line = format!("{INSTALL} --yes; echo $?; ls -A ~/disk");
        let ran = machine.shell_with_mounts(&mounts, &line);
        assert_eq!(ran.text(), "2\n", "{}", ran.stderr);
        assert_says(&ran.stderr, &[cause, "nothing was changed"]);
        assert_eq!(machine.home(), before);
    }
}

/// Runs its arguments on disks that fail every `syncfs`.
const FAILING_DISK: &str = r"
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char **words) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_syncfs, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EIO),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {4, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) || execvp(words[1], words + 1);
}";

#[test]
fn a_failed_write_of_the_staged_files_stops_the_applying_and_nothing_before_it() {
    let machine = Machine::with_home("");
    machine.write("work/failing.c", FAILING_DISK);
    machine.write("work/install.sh", WIDGET);
    machine.shell("cc -o failing failing.c").ended(0);
    let before = machine.home();
    let save = format!("./failing {INSTALL} --save plan.tar");
    machine.shell(&save).ended(0);
    for line in [&format!("{INSTALL} --yes"), APPLY] {
        let said = machine.shell(&format!("./failing {line}")).ended(2).stderr;
        let (shown, _) = said.split_once("Input/output error").expect(&said);
        assert_says(shown, &["~/.widget", "installs/staged/"]);
        assert!(!said.contains("Applying"), "{said}");
        assert_eq!(machine.home(), before);
    }
}

#[test]
fn two_installs_at_once_each_happen_whole_or_not_at_all() {
    let machine = Machine::with_home("");
    let before = machine.home();
    machine.write(
        "work/install.sh",
        "mkdir ~/.$1; cd ~/.$1; touch {1..200}; echo $1=1 >>~/.bashrc",
    );
    let one = "lgtmit install --yes --reviewer rules --file install.sh --name $n --arg $n";
    machine.shell(&format!("for n in a b; do {one} & done; wait"));
    let installed = machine.installed();
    assert!(!installed.is_empty());
    for name in ["a", "b"] {
        let is_there = installed.contains(&name.to_owned());
        let files = machine
            .home()
            .into_keys()
            .filter(|it| it.starts_with(format!(".{name}")));
        assert_eq!(files.count(), if is_there { 201 } else { 0 });
        assert_eq!(
            machine.read("home/.bashrc").contains(&format!("{name}=1")),
            is_there
        );
    }
    for name in installed {
        machine.lgtmit(&["uninstall", "--yes", &name]).ended(0);
    }
    assert_eq!(machine.home(), before);
}
