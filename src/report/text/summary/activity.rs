//! The summary's rows on credentials, root, the network and what is left running.

use super::{MOST_NAMES, MOST_ROWS, capped, names, titled};
use crate::facts::{Facts, Host, Network, Privilege, Root};
use crate::report::text::page::{RED, Row, YELLOW};
use crate::report::text::words::{bytes, command, count, list, note, noted};

pub fn credentials(facts: &Facts) -> Vec<Row> {
    let all = facts.credentials.iter();
    let (read, sent): (Vec<_>, Vec<_>) = all.partition(|secret| secret.sent_to.is_empty());
    let mut rows = capped(&sent, |secret| {
        let hosts = list(&secret.sent_to, 3);
        Row::new(format!("sends {} to {hosts}", secret.path)).styled(RED)
    });
    let read: Vec<_> = read.iter().map(|secret| &secret.path).collect();
    rows.extend(titled("reads ", &read));
    rows
}

pub fn root(privilege: &Privilege, traced: bool) -> Vec<Row> {
    let commands = &privilege.commands;
    match privilege.root {
        Root::Nothing if traced => vec![Row::new("nothing that was seen")],
        Root::Nothing => Vec::new(),
        Root::Everything => vec![Row::new("the whole script")],
        Root::SomeCommands if (1..MOST_ROWS).contains(&commands.len()) => {
            capped(commands, |argv| Row::new(command(argv)))
        }
        Root::SomeCommands => {
            let calls = count(commands.len(), "command");
            let programs = list(&privilege.programs, 2 * MOST_NAMES);
            vec![Row::new(format!("{calls}: {programs}")).lines(3)]
        }
    }
}

pub fn contacts(network: &Network) -> Vec<Row> {
    let all = network.hosts.iter();
    let (fetched_from, sent_to): (Vec<_>, Vec<_>) = all.partition(|host| host.sent_bytes == 0);
    let mut rows = capped(&sent_to, |host| {
        let sent = bytes(host.sent_bytes);
        Row::new(format!("{} (sends {sent})", address(host))).styled(YELLOW)
    });
    let fetched_from: Vec<_> = fetched_from.into_iter().map(address).collect();
    rows.extend(names(&fetched_from));
    rows
}

fn address(host: &Host) -> String {
    if host.ports.iter().all(|&port| port == 443) {
        noted(&host.host, [note(host.ports.is_empty(), "lookup only")])
    } else {
        let ports: Vec<_> = host.ports.iter().map(u16::to_string).collect();
        format!("{}:{}", host.host, ports.join(","))
    }
}

pub fn running(facts: &Facts) -> Vec<Row> {
    let mut rows = capped(&facts.left_running, |argv| Row::new(command(argv)));
    rows.extend(titled("service: ", &facts.managed.services));
    rows.extend(capped(&facts.network.listens, |listen| {
        let port = note(listen.port != 0, format!("port {}", listen.port));
        Row::new(noted(format!("a listener on {}", listen.address), [port]))
    }));
    rows
}
