//! ip, ifconfig and hostname. The jail has no interface, and may make none, so they tell of one.

use lgtmit_model::wire::ADDRESS;

use super::call::{Call, Status, say};

const DEVICE: &str = "eth0";
const GATEWAY: &str = "192.168.1.1";
const HARDWARE: &str = "52:54:00:4c:1e:20";

pub fn hostname(call: &Call<'_>) -> Status {
    match asks_for_addresses(call.arguments) {
        true => say(format_args!("{ADDRESS} ")),
        false => call.run_real(None),
    }
}

pub fn asks_for_addresses(arguments: &[impl AsRef<str>]) -> bool {
    (arguments.iter()).any(|word| matches!(word.as_ref(), "-I" | "--all-ip-addresses"))
}

pub fn ifconfig() -> Status {
    say(format_args!(
        "{DEVICE}: flags=4163<UP,BROADCAST,RUNNING,MULTICAST>  mtu 1500\n        \
         inet {ADDRESS}  netmask 255.255.255.0  broadcast 192.168.1.255\n        ether {HARDWARE}"
    ))
}

pub fn ip(call: &Call<'_>) -> Status {
    // Its options have one dash, and its words may be cut short.
    let words = || call.arguments.iter().map(String::as_str);
    let has = |option: &str, least: usize| {
        let mut given = words().filter_map(|word| word.strip_prefix('-'));
        given.any(|it| it.len() >= least && option.starts_with(it.trim_start_matches('-')))
    };
    let operands: Vec<&str> = words().filter(|word| !word.starts_with('-')).collect();
    let (object, verb) = match operands[..] {
        [] => return call.run_real(None),
        [object] => (object, "show"),
        [object, verb, ..] => (object, verb),
    };
    let is = |word: &str, whole: &str| whole.starts_with(word);
    let is_query = ["show", "list", "ls", "get"].iter().any(|it| is(verb, it));
    if !is_query || has("6", 1) || operands.contains(&"inet6") {
        return Ok(0);
    }
    let heading = format!("2: {DEVICE}: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 state UP");
    let link = format!("    link/ether {HARDWARE} brd ff:ff:ff:ff:ff:ff");
    let inet = format!("    inet {ADDRESS}/24 brd 192.168.1.255 scope global {DEVICE}");
    let route = format!("via {GATEWAY} dev {DEVICE}");
    say(match object {
        _ if is(object, "route") && is(verb, "get") => {
            let target = operands.get(2).unwrap_or(&GATEWAY);
            format!("{target} {route} src {ADDRESS} uid 0\n    cache")
        }
        _ if is(object, "route") => format!("default {route} proto dhcp src {ADDRESS} metric 100"),
        _ if is(object, "address") && has("brief", 2) => format!("{DEVICE}  UP  {ADDRESS}/24"),
        _ if is(object, "address") && has("oneline", 1) => format!("2: {DEVICE}{inet}"),
        _ if is(object, "address") && has("4", 1) => format!("{heading}\n{inet}"),
        _ if is(object, "address") => format!("{heading}\n{link}\n{inet}"),
        _ if is(object, "link") && has("brief", 2) => format!("{DEVICE}  UP  {HARDWARE}"),
        _ if is(object, "link") && has("oneline", 1) => format!("{heading}\\{link}"),
        _ if is(object, "link") => format!("{heading}\n{link}"),
        _ => return Ok(0),
    })
}
