//! Whether a firewall that the script turns on still lets SSH in.

use lgtmit_sandbox::command::ServiceAction;

use super::Facts;
use super::query::Run;
use super::side_effects::{Mishap, SideEffect};
use crate::shell::effects::among;

const SSH: u16 = 22;

/// The rules that the machine already has are root's to read, so only the script's count.
pub(super) fn lock_out(facts: &Facts) -> Option<SideEffect> {
    let port = facts.machine.ssh_port.unwrap_or(SSH);
    let runs = facts.runs("ufw iptables nft firewall-cmd systemctl service");
    let is_open = runs.iter().any(|run| opens(run, port));
    let closes = |run: &&Run<'_>| shuts(run, port) || !is_open && closes_the_rest(run, port);
    let run = runs.iter().find(closes)?;
    let kind = match facts.machine.ssh_port {
        Some(_) => Mishap::SessionClosed,
        None => Mishap::SshClosed,
    };
    Some(SideEffect::new(kind, &port.to_string(), run.site))
}

fn closes_the_rest(run: &Run<'_>, port: u16) -> bool {
    match run.program {
        "ufw" => {
            run.operand(0) == "enable"
                || run.operand(0) == "default"
                    && run.names("deny reject")
                    && !run.names("outgoing routed")
        }
        "iptables" if run.text("--policy") == Some("INPUT") => run.names("DROP"),
        // A rule with no condition.
        "iptables" => drops_input(run) && run.arguments.len() == 4,
        "nft" => {
            let rule = run.operands().collect::<Vec<_>>().join(" ");
            rule.contains("hook input") && rule.contains("policy drop")
        }
        // Out of the box, firewalld lets in SSH on its usual port.
        _ => run.service().is_some_and(|service| {
            matches!(service.action, ServiceAction::Start | ServiceAction::Enable)
                && service.units.contains(&"firewalld")
                && port != SSH
        }),
    }
}

fn opens(run: &Run<'_>, port: u16) -> bool {
    let allows = match run.program {
        "ufw" if run.operand(0) == "default" => {
            return run.names("allow") && !run.names("outgoing routed");
        }
        "ufw" => run.names("allow limit") && !run.names("delete out"),
        "iptables" => run.text("--jump") == Some("ACCEPT"),
        "nft" => run.operands().any(|words| words.contains("accept")),
        _ => run.has("--add-port"),
    };
    allows && names_port(run, port)
}

fn shuts(run: &Run<'_>, port: u16) -> bool {
    let denies = match run.program {
        "ufw" => run.names("deny reject") != run.names("delete") && !run.names("from out"),
        "iptables" => drops_input(run) && !run.has("-s --source --match"),
        _ => run.has("--remove-port --remove-service"),
    };
    denies && names_port(run, port)
}

fn drops_input(run: &Run<'_>) -> bool {
    run.text("--append") == Some("INPUT") && among(run.text("--jump").unwrap_or(""), "DROP REJECT")
}

/// By number, in a list or a range, or by its service's name.
fn names_port(run: &Run<'_>, port: u16) -> bool {
    let words = run
        .arguments
        .iter()
        .filter(|word| !word.text.ends_with("/udp"));
    // What follows the slash is a protocol, or the size of a network.
    let words = words.flat_map(|word| word.text.split([' ', ',', '=', '{', '}']));
    words.filter_map(|word| word.split('/').next()).any(|word| {
        let (low, high) = word.split_once([':', '-']).unwrap_or((word, word));
        match (low.parse::<u16>(), high.parse()) {
            (Ok(low), Ok(high)) => (low..=high).contains(&port),
            _ => port == SSH && among(&word.to_lowercase(), "ssh openssh"),
        }
    })
}
