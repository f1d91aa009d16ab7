//! Root's half, on a machine whose `/opt` and `/var/lib` are the test's own, and whose sudo is a
//! user namespace.

use super::*;
use crate::support::assert_says;

pub const SYSTEM_WIDGET: &str = "echo tool >/tmp/tool; sudo mkdir /opt/widget; \
    sudo install -m 755 /tmp/tool /opt/widget/; echo 'PATH=/opt/widget:$PATH' >>~/.bashrc\n";

impl Machine {
    /// Each line sees the same `/opt` and `/var/lib`, which only the stand-in for sudo can write.
    pub(super) fn with_system(&self, line: &str) -> Ran {
        if !self.path("bin/sudo").exists() {
            self.install(
                "sudo",
                "#!/bin/sh\necho \"$2\" >>~/../sudo\nexec unshare -r \"$@\"\n",
            );
        }
        let mounts = "mkdir -pm 555 ../opt ../lib && mount --bind ../opt /opt && \
            mount --bind ../lib /var/lib && mount -t proc proc /proc";
        self.shell_with_mounts(mounts, line)
    }
}

#[test]
fn only_the_steps_that_need_it_go_through_sudo_and_come_back() {
    let machine = Machine::with_home("");
    machine.write("work/install.sh", SYSTEM_WIDGET);
    let before = machine.home();
    let ran = machine
        .with_system(&format!("{INSTALL} --yes --format json"))
        .ended(0);
    assert_says(&ran.stderr, &["Needs root", "/opt/widget"]);
    for step in ran.json()["plan"]["steps"].as_array().unwrap() {
        assert_eq!(
            step["root"],
            step["path"].as_str().unwrap().starts_with("/opt")
        );
    }
    assert_eq!(machine.read("opt/widget/tool"), "tool\n");
    assert_eq!(machine.read("sudo"), "as-root\n");

    machine
        .with_system("lgtmit uninstall --yes widget")
        .ended(0);
    assert_eq!(
        (snapshot(&machine.path("opt")), machine.home()),
        (Snapshot::new(), before)
    );
}

#[test]
fn a_plan_that_needs_no_root_never_calls_sudo_whatever_the_script_did() {
    let machine = Machine::with_home("");
    machine.write(
        "work/install.sh",
        "sudo touch ~/.widget; sudo chown \"$USER\" ~/.widget",
    );
    machine.with_system(&format!("{INSTALL} --yes")).ended(0);
    assert!(machine.path("home/.widget").exists() && !machine.path("sudo").exists());
}

#[test]
fn a_refusal_by_sudo_changes_nothing() {
    let machine = Machine::with_home("");
    machine.install("sudo", "#!/bin/sh\nexit 1\n");
    machine.write("work/install.sh", SYSTEM_WIDGET);
    let before = machine.home();
    let said = machine
        .with_system(&format!("{INSTALL} --yes"))
        .ended(2)
        .stderr;
    assert_says(&said, &["sudo did not start", "nothing was changed"]);
    assert_eq!(machine.home(), before);
}
