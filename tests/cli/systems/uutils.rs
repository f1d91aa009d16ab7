//! Ubuntu 25.10 has uutils' coreutils, which open every file as the loader does.

use serde_json::json;

use super::*;

/// As on Ubuntu, each name is a file of its own, and not a link to the one program.
fn ubuntu() -> System {
    System::new(
        r#"for path in /usr /bin /sbin /lib* /etc; do show $path; done; mkdir -p home/ada
        tools=usr/lib/cargo/bin/coreutils; mount -t tmpfs tools $tools
        for name in cat head cp mv rm mkdir chmod install base64 sleep tee ls touch; do
            touch $tools/$name; mount --bind /usr/bin/coreutils $tools/$name
        done
        export HOME=/home/ada PATH=$OWN:/$tools:/usr/bin"#,
    )
}

#[test]
fn the_main_jobs_work() {
    ubuntu().does_the_main_jobs();
}

#[test]
fn reads_of_watched_paths_are_seen() {
    let script = "cat /proc/self/status >/dev/null; head ~/.ssh/absent; coreutils wc /etc/shadow";
    let traced = ubuntu().traced(script, "");
    for (path, program) in [
        ("/proc/self/status", "/usr/lib/cargo/bin/coreutils/cat"),
        ("~/.ssh/absent", "/usr/lib/cargo/bin/coreutils/head"),
        ("/etc/shadow", "/usr/bin/coreutils"),
    ] {
        traced.find("reads", json!({"path": path, "program": program}));
    }
}
