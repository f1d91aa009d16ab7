//! Landlock ABI 1, of Linux 5.13 to 5.18, which no Debian has. The jail is told that the kernel has
//! that ABI, and the kernel enforces the rules that it then gets as such a kernel would.

use serde_json::json;

use super::*;

const OLD_ABI: &str = r#"
#include <dlfcn.h>
#include <sys/syscall.h>
typedef long Call(long, long, long, long, long, long, long);
long syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number == SYS_landlock_create_ruleset && a == 0 && (int)c == 1) return 1;
    return ((Call *)dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
}"#;

fn with_abi_1() -> Machine {
    let machine = Machine::new();
    machine.write("work/abi.c", OLD_ABI);
    let built = machine.shell("cc -D_GNU_SOURCE -shared -fPIC -o abi.so abi.c");
    assert_eq!(built.code, Some(0), "{}", built.stderr);
    let library = machine.path("work/abi.so");
    let library = format!("--ro-bind {} /dev/abi.so", library.display());
    machine.install(
        "bwrap",
        &format!(
            "#!/bin/bash\nexec /usr/bin/bwrap \"${{@:1:$#-2}}\" {library} \
             --setenv LD_PRELOAD /dev/abi.so \"${{@: -2}}\"\n"
        ),
    );
    machine
}

fn crossings(traced: &Traced) -> Vec<&str> {
    let messages = (traced.list("gaps").iter()).map(|gap| gap["message"].as_str().unwrap());
    messages.filter(|it| it.contains("from another")).collect()
}

const START: &str = "mkdir ~/a ~/b; echo x >~/a/file";

#[test]
fn a_rename_or_link_that_only_the_jail_fails_is_a_gap() {
    let machine = with_abi_1();
    for deed in [
        "ln ~/a/file ~/b/file",
        "perl -e 'rename $ARGV[0], $ARGV[1]' ~/a/file ~/b/file",
    ] {
        let script = format!("{START}; {deed}; true");
        let traced = machine.traced(&script, &[]);
        assert_eq!(traced.0["trace"]["landlock_abi"], 1);
        traced.find("files", json!({"path": "~/b/file", "result": "EXDEV"}));
        assert_says(&crossings(&traced).concat(), &["~/b/file", "Linux 5.19"]);
        assert_eq!(crossings(&Machine::new().traced(&script, &[])), [""; 0]);
    }
}

#[test]
fn a_move_that_falls_back_on_a_copy_is_none() {
    let script = format!("{START}; mv ~/a/file ~/b; ln -s x ~/a/link; mv ~/a/link ~/b; mv ~/b ~/a");
    let traced = with_abi_1().traced(&script, &[]);
    traced.find("files", json!({"path": "~/a/b", "result": "EXDEV"}));
    traced.find("changes", json!({"path": "~/a/b/file"}));
    assert_eq!(crossings(&traced), [""; 0]);
}

#[test]
fn the_jails_own_mounts_make_the_same_gap_on_any_kernel() {
    let script = format!("{START}; sudo ln ~/a/file /usr/local/etc/file; true");
    let traced = Machine::new().traced(&script, &[]);
    assert_says(
        &crossings(&traced).concat(),
        &["/usr/local/etc/file", "mount"],
    );
}

#[test]
fn an_install_works_or_names_the_kernel() {
    let machine = with_abi_1();
    let install = |deed: &str| {
        machine.write("work/install.sh", format!("set -e; {START}; {deed}"));
        machine.shell("lgtmit install --yes --reviewer rules --name widget --file install.sh")
    };
    let failed = install("ln ~/a/file ~/b");
    assert_says(&failed.stderr, &["Linux 5.19"]);
    assert!(failed.code != Some(0) && !machine.path("home/a").exists());
    let moved = install("mv ~/a/file ~/b");
    assert!(machine.path("home/b/file").exists(), "{}", moved.stderr);
}
