//! What to do about a bwrap that would not start.

use std::io;
use std::path::Path;

/// The only one to which Ubuntu's AppArmor profile applies.
const SYSTEMS_BWRAP: &str = "/usr/bin/bwrap";
const LOAD_PROFILE: &str = "apparmor-profiles && sudo install -m 644 \
    /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && \
    sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict";
/// Each turns user namespaces off when it is 0. With a value that turns them on.
const SWITCHES: [(&str, u32); 2] = [
    ("user.max_user_namespaces", 15000),
    ("kernel.unprivileged_userns_clone", 1),
];

/// For a bwrap that never ran.
pub fn for_error(program: &Path, error: &io::Error) -> String {
    match error.raw_os_error() {
        // From `close_range`, which got its flag in Linux 5.11.
        Some(libc::EINVAL | libc::ENOSYS) => "use Linux 5.14 or later".to_owned(),
        _ => {
            "check that bubblewrap is installed where every user can run it".to_owned()
                + &instead_of(program)
        }
    }
}

/// For a bwrap that ended with these words.
pub fn for_words(program: &Path, words: &str) -> String {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    // Only a security module answers with EACCES. A switch or a seccomp filter gives another error.
    let is_denied = says(&["new namespace failed: Permission denied"]);
    if is_denied || says(&["setting up uid map", "RTM_NEWADDR"]) {
        format!(
            "AppArmor keeps bwrap from using namespaces, as on Ubuntu 24.04. Run: \
             `sudo apt install bubblewrap {LOAD_PROFILE}`{}",
            instead_of(program)
        )
    } else if says(&["namespace"]) {
        for_namespaces()
    } else if says(&["make / slave: Invalid", "pivot_root: Invalid"]) {
        "bwrap cannot work in a chroot or an initramfs: run lgtmit outside it".to_owned()
    } else if says(&["make / slave", "mount tmpfs"]) {
        "the container or sandbox around lgtmit forbids mounts: run lgtmit outside it, or start it \
         with `--security-opt apparmor=unconfined --security-opt seccomp=unconfined`"
            .to_owned()
    } else if says(&["mount proc"]) {
        "this container hides parts of /proc; start it with `--security-opt systempaths=unconfined`"
            .to_owned()
    } else if says(&["execvp"]) {
        "a profile's `read_only` replaces the default list, so it must name /usr and /lib as well"
            .to_owned()
    } else if says(&["Unknown option"]) {
        format!("install bubblewrap 0.6.1 or later{}", instead_of(program))
    } else {
        "run `lgtmit --check`, and `lgtmit --show-jail` to see the command that failed".to_owned()
    }
}

fn for_namespaces() -> String {
    let is_off = |(name, _): &&(&str, u32)| {
        let file = Path::new("/proc/sys").join(name.replace('.', "/"));
        std::fs::read_to_string(file).is_ok_and(|value| value.trim() == "0")
    };
    let off = SWITCHES.iter().filter(is_off);
    let settings: Vec<String> = off.map(|(name, on)| format!("{name}={on}")).collect();
    match settings.join(" ").as_str() {
        "" => "a chroot, a container or a sandbox forbids user namespaces: run lgtmit outside it, \
               or start the container with `--security-opt seccomp=unconfined`"
            .to_owned(),
        settings => format!("allow unprivileged user namespaces: `sudo sysctl {settings}`"),
    }
}

/// Conda and Homebrew put a bwrap of their own on PATH, which no fix of the system's would reach.
fn instead_of(program: &Path) -> String {
    let is_systems = |file: &Path| file == Path::new(SYSTEMS_BWRAP) || file.starts_with("/nix");
    match program.canonicalize().is_ok_and(|file| is_systems(&file)) {
        true => String::new(),
        false => format!(
            ". PATH finds {} first, so put the system's before it: `PATH=/usr/bin:$PATH`",
            program.display()
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_known_failure_has_its_own_fix() {
        for (words, fix) in [
            ("setting up uid map: Permission denied", "userns-restrict"),
            ("loopback: Failed RTM_NEWADDR: Operation", "userns-restrict"),
            ("new namespace failed: Permission denied", "userns-restrict"),
            ("No permissions to create new namespace", "user namespaces"),
            ("Failed to make / slave: Permission denied", "apparmor="),
            ("Failed to make / slave: Invalid argument", "chroot"),
            ("Can't mount proc on /newroot/proc", "systempaths"),
            ("execvp /.lgtmit/lgtmit: No such file", "read_only"),
            ("Unknown option --clearenv", "0.6.1"),
        ] {
            let advice = for_words(SYSTEMS_BWRAP.as_ref(), words);
            assert!(advice.contains(fix) && !advice.contains("PATH"), "{words}");
        }
    }
}
