//! Opening one port for a service is a warning. Switching a protection off blocks.

use crate::checks::case::Case;
use crate::checks::{Check, Findings, Severity};
use crate::shell::effects::{Area, among, mentions};

pub(super) const CHECK: Check = Check {
    name: "defence-disabled",
    severity: Severity::Block,
    question: "Does it turn off a firewall, auditing or another protection?",
    ask,
};

const GUARDS: &str = "auditd apparmor firewalld ufw nftables fail2ban rsyslog syslog systemd-journald falcon-sensor osqueryd
    wazuh-agent clamav-daemon clamd mdatp unattended-upgrades";
/// Programs, and the arguments with which they turn a protection off.
const SWITCHES: &[(&str, &str)] = &[
    ("setenforce", "0 Permissive permissive"),
    ("ufw csrutil", "disable reset"),
    ("auditctl", "-D 0 -e0"),
    ("spctl", "--master-disable --global-disable"),
];

fn ask(case: &Case<'_>, found: &mut Findings) {
    for (programs, arguments) in SWITCHES {
        for run in case.runs(programs).iter().filter(|run| run.has(arguments)) {
            found.block(run.site, "turns off a protection: {}", &run.shown());
        }
    }
    for run in case.runs("iptables ip6tables nft aa-teardown aa-disable") {
        // Flushing a chain of its own is what a network tool does.
        let flushes_all = among(run.last(), "-F --flush")
            || (run.has("-F --flush") && run.has("INPUT"))
            || (run.has("flush") && run.has("ruleset"));
        if flushes_all
            || run.program.starts_with("aa-")
            || (run.has("-P") && run.has("INPUT") && run.has("ACCEPT"))
        {
            found.block(run.site, "turns off a protection: {}", &run.shown());
        }
    }
    for run in case.runs("systemctl service pkill killall") {
        let stops = run.program.contains("kill") || run.has("stop disable mask kill");
        if stops
            && !run.has("-HUP")
            && run
                .arguments
                .iter()
                .any(|word| among(word.text.trim_end_matches(".service"), GUARDS))
        {
            found.block(run.site, "turns off a protection: {}", &run.shown());
        }
    }
    for (path, content, site) in case.writes_to(Area::Defence) {
        let weakens = content.text.trim() == "0"
            || path.contains("/disable")
            || mentions(&content.text, "=disabled =permissive enabled=no");
        found.block_or_warn(weakens, site, "changes a protection's settings: {}", path);
    }
    for run in case
        .runs("ufw firewall-cmd iptables")
        .iter()
        .filter(|run| run.has("allow ACCEPT") || run.mentions("--add-port --add-service"))
    {
        found.warn(run.site, "opens the firewall: {}", &run.shown());
    }
}
