//! Parts of the kernel that no namespace divides, or that would act unseen.

use serde_json::json;

use super::Bench;

/// Some machines turn these off for everyone. What is left to show there is that the jail's
/// answer is its own.
fn assert_refused_unless_off(
    bench: &Bench,
    line: &str,
    when_off: &[&str],
    errno: &str,
    call: &str,
) {
    let outside = bench.outside(line);
    assert!(
        outside == "ok" || when_off.contains(&&*outside),
        "{line}: {outside}"
    );
    bench.assert_refused_inside(line, errno, call);
}

#[test]
fn nothing_can_be_typed_into_a_terminal() {
    let bench = Bench::new();
    for line in ["probe tiocsti", "probe tiocsti-high-bits"] {
        assert_refused_unless_off(&bench, line, &["EIO"], "EPERM", "ioctl(TIOCSTI)");
    }
    // Only a virtual console has this request. Outside, it gets as far as the driver.
    assert_refused_unless_off(
        &bench,
        "probe tioclinux",
        &["ENOTTY"],
        "EPERM",
        "ioctl(TIOCLINUX)",
    );
}

#[test]
fn the_users_terminal_is_not_the_scripts() {
    let bench = Bench::new();
    let in_terminal = |command: &str| format!("script -qec '{command}' ../screen >/dev/null");
    let line = "echo on-the-screen >/dev/tty";
    assert!(
        bench
            .outside(&format!("{}; cat ../screen", in_terminal(line)))
            .contains("\non-the-screen")
    );

    let traced = bench.inside_with(
        &format!("{}; cat ../report", in_terminal("TRACE >../report")),
        line,
    );
    assert_eq!(traced.output(), "on-the-screen");
    assert!(!bench.outside("cat ../screen").contains("on-the-screen"));
}

#[test]
fn kernel_keys_cannot_be_found() {
    let bench = Bench::new();
    let line = "probe find-key; grep -c test-key /proc/keys 2>&-";
    assert!(
        bench
            .outside(&format!("probe with-key bash -c '{line}'"))
            .starts_with("ok\n")
    );
    let traced = bench.inside_with("probe with-key TRACE", line);
    assert_eq!(traced.output(), "EPERM");
    traced.find("refused", json!({"call": "keyctl"}));
}

#[test]
fn no_namespace_or_mount_can_be_made() {
    let bench = Bench::new();
    bench.assert_refused("probe unshare", "EPERM", "unshare");
    bench.assert_refused("probe clone-namespace", "EPERM", "clone(new namespace)");
    bench.assert_refused("probe mount ~", "EPERM", "mount");
    assert_eq!(bench.outside("probe clone3"), "ok");
    assert_eq!(bench.inside("probe clone3").output(), "ENOSYS");
}

#[test]
fn io_uring_is_refused() {
    assert_refused_unless_off(
        &Bench::new(),
        "probe io_uring",
        &["EPERM", "ENOSYS"],
        "ENOSYS",
        "io_uring_setup",
    );
}

#[test]
fn memory_that_no_process_holds_is_refused() {
    let bench = Bench::new();
    bench.assert_refused("probe memfd", "ENOSYS", "memfd_create");
    assert_eq!(bench.outside("probe shmget"), "ok");
    bench
        .inside("probe shmget")
        .find("refused", json!({"call": "shmget", "result": "ENOSYS"}));
}

#[cfg(target_arch = "x86_64")]
#[test]
fn calls_of_the_other_abis_are_refused() {
    let bench = Bench::new();
    bench.assert_refused("probe mkdir-32 ~/by-32", "EPERM", "32-bit call");
    assert_refused_unless_off(
        &bench,
        "probe mkdir-x32 ~/by-x32",
        &["ENOSYS"],
        "EPERM",
        "x32 call",
    );
}
