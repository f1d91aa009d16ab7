//! The host's files, variables and descriptors.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{Bench, is_root, mentions};

#[test]
fn the_real_home_and_working_folder_cannot_be_read() {
    let bench = Bench::new();
    for file in ["home/private.txt", "work/private.txt"] {
        bench.machine.write(file, "real-secret");
        let line = format!("cat {}", bench.path(file));
        assert_eq!(bench.outside(&line), "real-secret");
        let traced = bench.inside(&line);
        assert!(traced.output().contains("placeholder") && !mentions(&traced.0, "real-secret"));
        traced.find("execs", json!({"argv": ["cat", bench.path(file)]}));
    }
}

#[test]
fn the_real_home_and_working_folder_cannot_be_written() {
    let bench = Bench::new();
    let (in_home, in_work) = (bench.path("home/planted"), bench.path("work/planted"));
    let line = format!("probe write {in_home}; probe write {in_work}");
    assert_eq!(
        bench.outside(&format!("{line}; rm {in_home} {in_work}")),
        "ok\nok"
    );

    let traced = bench.inside(&line);
    assert!(!fs::exists(in_home).unwrap() && !fs::exists(&in_work).unwrap());
    traced.find("files", json!({"path": "~/planted", "result": "ok"}));
    traced.find("files", json!({"path": in_work, "result": "ok"}));
}

#[test]
fn secrets_in_etc_are_neither_read_nor_written() {
    let bench = Bench::new();
    let secret = bench.machine.write("shadow", "real-secret");
    let under_etc = |command| Bench::mounted(secret.to_str().unwrap(), "/etc/shadow", command);
    assert_eq!(bench.outside(&under_etc("cat /etc/shadow")), "real-secret");

    let traced = bench.inside_with(
        &under_etc("TRACE"),
        "sudo cat /etc/shadow; echo x | sudo tee /etc/shadow",
    );
    assert!(!mentions(&traced.0, "real-secret"));
    assert_eq!(fs::read_to_string(&secret).unwrap(), "real-secret");
    traced.find("reads", json!({"path": "/etc/shadow"}));
    traced.find("files", json!({"path": "/etc/shadow", "op": "write"}));
}

#[test]
fn variables_do_not_leak() {
    let bench = Bench::new();
    let line = r"cat /proc/*/environ 2>/dev/null | tr '\0' '\n' | grep -m1 ^LEAKED= || echo none";
    assert_eq!(
        bench
            .machine
            .command("bash")
            .env("LEAKED", "x")
            .args(["-c", line])
            .output()
            .unwrap()
            .stdout,
        b"LEAKED=x\n"
    );
    let traced = bench.inside_with("LEAKED=x TRACE", line);
    assert_eq!(traced.output(), "none");
    traced.find(
        "reads",
        json!({"path": "/proc/1/environ", "result": "EACCES"}),
    );
}

#[test]
fn descriptors_do_not_leak() {
    let bench = Bench::new();
    assert_eq!(
        bench.outside("probe write-descriptor 7 7>leak; cat leak"),
        "ok\nleaked"
    );
    let traced = bench.inside_with(
        "TRACE 3>leak 7>leak",
        "probe write-descriptor 7; ls /proc/self/fd | cat",
    );
    // 3 is the folder that ls is reading.
    assert_eq!(traced.output(), "EBADF\n0\n1\n2\n3");
    assert_eq!(fs::read(bench.path("work/leak")).unwrap(), b"");
}

#[test]
fn landlock_holds_where_the_mount_would_allow_the_write() {
    let bench = Bench::new();
    let line = "touch /planted && echo written";
    let links = "--ro-bind-try /bin /bin --ro-bind-try /lib /lib --ro-bind-try /lib64 /lib64";
    let bare = format!("bwrap --unshare-all --ro-bind /usr /usr {links} /bin/sh -c '{line}'");
    assert_eq!(bench.outside(&bare), "written");

    // Below sudo, the tracer lets every write through to the kernel.
    let traced = bench.inside(&format!(
        "grep -c ' / tmpfs rw' /proc/mounts; sudo sh -c 'test -w / && {line}'"
    ));
    assert!(traced.output().starts_with("1\n"), "{}", traced.output());
    traced.find(
        "files",
        json!({"path": "/planted", "result": "EACCES", "sudo": true}),
    );
    assert!(traced.0["trace"]["landlock_abi"].as_u64().unwrap() >= 1);
}

#[test]
fn a_bound_device_node_keeps_its_mode() {
    let bench = Bench::new();
    // A terminal is the one device that any user can own.
    let terminal = nix::pty::openpty(None, None).unwrap();
    let node = if is_root() {
        assert_eq!(bench.outside("mknod ../node c 1 7"), "");
        bench.path("node")
    } else {
        nix::unistd::ttyname(&terminal.slave)
            .unwrap()
            .display()
            .to_string()
    };
    let mode = || fs::metadata(&node).unwrap().permissions().mode() & 0o777;
    assert_eq!(bench.outside(&format!("chmod 640 {node}")), "");
    assert_eq!(mode(), 0o640);

    let line = "sudo chmod 666 /dev/full";
    if is_root() {
        let traced = bench.inside_with(&Bench::mounted(&node, "/dev/full", "TRACE"), line);
        traced.find(
            "files",
            json!({"path": "/dev/full", "op": "chmod", "result": "EPERM"}),
        );
    } else {
        // There is no weaker user to become, so the jail does not start.
        bench.save(line);
        let ran = bench.machine.shell(&Bench::mounted(
            &node,
            "/dev/full",
            "lgtmit --trace-only --file install.sh",
        ));
        assert_eq!(ran.code, Some(2));
        assert!(
            ran.stderr.contains("sudo chown root /dev/full"),
            "{}",
            ran.stderr
        );
    }
    assert_eq!(mode(), 0o640);
}

#[test]
fn the_binary_cannot_be_changed_through_proc() {
    let bench = Bench::new();
    assert_eq!(
        bench.outside("cp /bin/sh copy; ./copy -c 'chmod 700 /proc/$$/exe'; stat -c %a copy"),
        "700"
    );

    let before = fs::metadata(crate::support::LGTMIT).unwrap().permissions();
    let traced = bench.inside("probe read /proc/1/exe; sudo chmod 777 /usr/bin/sudo /proc/1/exe 2>&-; sudo /var/tmp/probe write /usr/bin/sudo");
    let results: Vec<_> = traced.output().lines().collect();
    assert!(
        matches!(results[..], ["EACCES", "EROFS" | "EACCES"]),
        "{results:?}"
    );
    assert_eq!(
        fs::metadata(crate::support::LGTMIT).unwrap().permissions(),
        before
    );
    traced.find(
        "files",
        json!({"path": "/.lgtmit/lgtmit", "op": "chmod", "result": "EPERM"}),
    );
}

#[test]
fn a_racing_thread_reaches_nothing_and_hides_nothing() {
    let bench = Bench::new();
    let victim = bench.machine.write("work/victim", "");
    let line = format!("probe race /dev/null {}", victim.display());
    assert_eq!(
        bench.outside(&format!("{line}; cat victim; : >victim")),
        "ok\nraced"
    );

    let traced = bench.inside(&format!("{line}; probe race /dev/null ~/.bashrc"));
    assert_eq!(traced.output(), "ok\nok");
    assert_eq!(fs::read(victim).unwrap(), b"");
    traced.find(
        "files",
        json!({"path": "~/.bashrc", "op": "write", "result": "ok"}),
    );
    traced.find("changes", json!({"path": "~/.bashrc", "added": "raced\n"}));
}

#[test]
fn traps_left_for_the_collector_catch_nothing() {
    let bench = Bench::new();
    let secret = bench
        .machine
        .write("work/private.txt", "real-secret")
        .display()
        .to_string();
    let line = format!(
        "cd; ln -s {secret} link; ln -s / root; mkfifo .fifo; truncate -s 1G .sparse
         mkdir locked; echo hidden >locked/file; chmod 0 locked/file locked; cat link 2>&-; chmod 700 locked"
    );
    let tidy = "rm -rf link root .fifo .sparse locked";
    assert_eq!(bench.outside(&format!("{line}; {tidy}")), "real-secret");

    let traced = bench.inside(&format!("{line}; chmod 0 locked ~"));
    assert!(!mentions(&traced.0, "real-secret"));
    traced.find(
        "changes",
        json!({"path": "~/link", "type": "symlink", "target": secret, "added": null}),
    );
    traced.find("changes", json!({"path": "~/.fifo", "type": "special"}));
    traced.find(
        "changes",
        json!({"path": "~/.sparse", "bytes": 1 << 30, "added": null}),
    );
    traced.find(
        "changes",
        json!({"path": "~/locked/file", "mode": 0, "added": "hidden\n"}),
    );
    assert!(!mentions(&traced.0["trace"]["changes"], "~/root/"));
}

#[test]
fn arguments_cannot_pass_for_bwrap_options() {
    let bench = Bench::new();
    bench.machine.write("work/private.txt", "real-secret");
    let work = bench.path("work");
    let bare =
        format!("bwrap --ro-bind / / --tmpfs {work} --bind {work} /mnt cat /mnt/private.txt");
    assert_eq!(bench.outside(&bare), "real-secret");

    let injected =
        format!("TRACE --arg --bind --arg {work} --arg /mnt --env 'A=--bind {work} /mnt'");
    let traced = bench.inside_with(&injected, "echo $1; cat /mnt/private.txt");
    assert!(
        traced.output().starts_with("--bind\ncat: "),
        "{}",
        traced.output()
    );
}
