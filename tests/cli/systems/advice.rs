//! Where the jail cannot start, the advice names the real cause.

use super::*;

fn advice(ran: Ran) -> String {
    assert_eq!(ran.code, Some(1), "{}{}", ran.text(), ran.stderr);
    ran.text()
}

const CHECK: &str = "lgtmit --check --reviewer rules";

#[test]
fn a_bwrap_that_hides_the_systems_is_named() {
    let machine = Machine::new();
    let path = machine.path("bin/bwrap").display().to_string();
    for words in ["setting up uid map: Permission denied", "Unknown option"] {
        let failing = format!("#!/bin/sh\necho 'bwrap: {words}' >&2\nexit 1\n");
        machine.install("bwrap", &failing);
        assert_says(
            &advice(machine.shell(CHECK)),
            &[&path, "`PATH=/usr/bin:$PATH`"],
        );
    }
    let advised = machine.shell(&format!("PATH=/usr/bin:$PATH {CHECK}"));
    assert_eq!(advised.code, Some(0), "{}", advised.text());
}

/// Landlock forbids mounts, as a container's AppArmor profile does.
#[test]
fn a_sandbox_that_forbids_mounts_is_named() {
    let machine = Machine::new();
    let confine = "my $block_devices = pack 'Q', 1 << 11; \
        syscall(446, syscall(444, $block_devices, 8, 0), 0) == 0 or die $!; exec @ARGV";
    machine.write("work/confine.pl", confine);
    let said = advice(machine.shell(&format!("setpriv --no-new-privs perl confine.pl {CHECK}")));
    assert_says(
        &said,
        &["make / slave", "forbids mounts", "apparmor=unconfined"],
    );
}

#[test]
fn a_namespace_that_is_refused_gets_a_sysctl_only_where_that_is_the_cause() {
    let machine = Machine::new();
    let own_proc = "mount -t proc proc /proc";
    let none = format!("{own_proc} && echo 0 >/proc/sys/user/max_user_namespaces");
    let said = advice(machine.shell_with_mounts(&none, CHECK));
    assert_says(&said, &["sudo sysctl user.max_user_namespaces="]);

    let chroot = format!(
        "{own_proc} && mount --rbind / ../tmp && \
         exec /usr/sbin/chroot ../tmp setpriv --inh-caps=-all --ambient-caps=-all {CHECK}"
    );
    let said = advice(machine.shell_with_mounts(&chroot, ""));
    assert!(
        said.contains("chroot") && !said.contains("sysctl"),
        "{said}"
    );
}
