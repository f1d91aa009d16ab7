//! Opening one port for a service is a warning. Switching a protection off blocks.

use lgtmit_sandbox::command::ServiceAction;

use super::*;

const GUARDS: &str = "auditd apparmor firewalld ufw nftables fail2ban rsyslog syslog systemd-journald falcon-sensor osqueryd
    wazuh-agent clamav-daemon clamd mdatp unattended-upgrades iptables ip6tables netfilter-persistent";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for run in case.all_runs() {
        if turns_off(&run) {
            found.block_run(&run, "turns off a protection: {}");
        } else if match run.program {
            "ufw" => run.names("allow"),
            "iptables" => run.text("--jump") == Some("ACCEPT"),
            program => program == "firewall-cmd" && run.has("--add-port"),
        } {
            found.warn(run.site, "opens the firewall: {}", &run.shown());
        }
    }
    for (path, content, site) in case.writes_to(Area::Defence) {
        let weakens = content.text.trim() == "0"
            || path::is_under(path, "/etc/apparmor.d/disable")
            // An edit may name the value alone.
            || settings(content).any(|line| match path::file_name(path) {
                "ufw.conf" => line == "no",
                _ => line.split(' ').any(|word| among(word, "disabled permissive")) && !line.contains('#'),
            })
            || mentions(
                &content.text.replace([' ', '"', '\''], ""),
                "=disabled =permissive enabled=no",
            );
        found.block_or_warn(weakens, site, "changes a protection's settings: {}", path);
    }
}

fn turns_off(run: &Run<'_>) -> bool {
    let is_guard = |name: &&str| among(name, GUARDS);
    match run.program {
        "setenforce" => among(&run.operand(0).to_lowercase(), "0 permissive"),
        "ufw" | "csrutil" => run.names("disable reset"),
        "auditctl" => run.has("-D") || run.text("-e") == Some("0"),
        "spctl" => run.has("--master-disable --global-disable"),
        "aa-teardown" | "aa-disable" => true,
        "nft" => {
            let words: Vec<&str> = run
                .operands()
                .flat_map(|words| words.split([' ', ';']))
                .collect();
            words.contains(&"flush") && words.contains(&"ruleset")
        }
        // Flushing a chain of its own is what a network tool does. A number is the value of `-w`.
        "iptables" if run.has("--flush") => run
            .operands()
            .all(|chain| chain == "INPUT" || chain.parse::<u32>().is_ok()),
        "iptables" if run.has("--policy") => {
            run.text("--policy") == Some("INPUT") && run.names("ACCEPT")
        }
        "iptables" => run.operand(0) == "stop",
        "pkill" | "killall" => run.killed().iter().any(is_guard),
        // Its script in /etc/init.d.
        program if is_guard(&program) => run.names("stop"),
        _ => run.service().is_some_and(|service| {
            matches!(service.action, ServiceAction::Stop | ServiceAction::Disable)
                && service.units.iter().any(is_guard)
        }),
    }
}
