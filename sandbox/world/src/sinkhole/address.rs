//! Which addresses a download may come from.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use nix::ifaddrs::getifaddrs;
use nix::sys::socket::SockaddrStorage;
use url::{Position, Url};

use crate::sinkhole::Failure;

const NOT_PUBLIC: [([u8; 4], u32); 15] = [
    ([0, 0, 0, 0], 8),        // this network; Linux takes 0.0.0.0 for loopback
    ([10, 0, 0, 0], 8),       // private
    ([100, 64, 0, 0], 10),    // carrier-grade NAT, and overlay networks
    ([127, 0, 0, 0], 8),      // loopback
    ([168, 63, 129, 16], 32), // a cloud's host agent, at a public address
    ([169, 254, 0, 0], 16),   // link-local, with the clouds' metadata services
    ([172, 16, 0, 0], 12),    // private
    ([192, 0, 0, 0], 24),     // protocol assignments
    ([192, 0, 2, 0], 24),     // documentation
    ([192, 88, 99, 0], 24),   // 6to4 relays
    ([192, 168, 0, 0], 16),   // private
    ([198, 18, 0, 0], 15),    // benchmarks
    ([198, 51, 100, 0], 24),  // documentation
    ([203, 0, 113, 0], 24),   // documentation
    ([224, 0, 0, 0], 3),      // multicast, reserved and broadcast
];

/// The addresses to which a request for `url` is held, all of them public. Empty for an `allowed`
/// host, whose name a proxy may then look up itself.
pub fn checked(url: &Url, allowed: &[String]) -> Result<Vec<SocketAddr>, Failure> {
    if is_allowed(url.host_str().unwrap_or_default(), allowed) {
        return Ok(Vec::new());
    }
    let addresses = url.socket_addrs(|| None).unwrap_or_default();
    if addresses.is_empty() {
        return Err("its name does not resolve on this machine".into());
    }
    if !addresses.iter().all(|address| is_public(address.ip())) {
        return Err(
            "its address is loopback, private or link-local, and --allow-host does not name it"
                .into(),
        );
    }
    let near = own_networks()?;
    let is_near = |to: &SocketAddr| near.iter().any(|network| is_within(to.ip(), *network));
    if addresses.iter().any(is_near) {
        return Err("it is on this machine's network, and --allow-host does not name it".into());
    }
    Ok(addresses)
}

/// Each address of this machine, with its mask. Even a public one leads behind the firewall.
fn own_networks() -> nix::Result<Vec<[IpAddr; 2]>> {
    let ip = |it: SockaddrStorage| {
        let four = it.as_sockaddr_in().map(|it| it.ip().into());
        four.or(it.as_sockaddr_in6().map(|it| it.ip().into()))
    };
    let networks = getifaddrs()?.filter_map(|it| Some([ip(it.address?)?, ip(it.netmask?)?]));
    Ok(networks.collect())
}

fn is_within(address: IpAddr, network: [IpAddr; 2]) -> bool {
    use IpAddr::{V4, V6};
    match (address, network) {
        (V4(address), [V4(own), V4(mask)]) => address & mask == own & mask,
        (V6(address), [V6(own), V6(mask)]) => address & mask == own & mask,
        _ => false,
    }
}

/// The part of a URL that leaves the machine.
pub fn without_login(url: &Url) -> String {
    let rest = &url[Position::BeforeHost..Position::AfterQuery];
    format!("{}://{rest}", url.scheme())
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let within = |&(network, bits): &([u8; 4], u32)| {
        (address.to_bits() ^ u32::from_be_bytes(network)).leading_zeros() >= bits
    };
    !NOT_PUBLIC.iter().any(within)
}

/// Only global unicast is public, less its special ranges. The forms that wrap an IPv4
/// address (mapped, NAT64, 6to4, Teredo) are not, whatever they wrap.
fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        [0x2001, ..0x200 | 0xdb8, ..] | [0x2002, ..] | [0x3fff, ..0x1000, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

/// Whether `--allow-host` names `host`, as a URL spells it.
fn is_allowed(host: &str, allowed: &[String]) -> bool {
    let bare = |host: &str| {
        host.trim_matches(['[', ']'])
            .trim_end_matches('.')
            .to_ascii_lowercase()
    };
    allowed.iter().any(|name| bare(name) == bare(host))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_global_addresses_are_public() {
        let private = "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.255.0.1 \
            169.254.169.254 168.63.129.16 172.16.0.1 172.31.255.255 192.0.0.192 192.168.1.1 \
            198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 \
            ::ffff:8.8.8.8 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1 fc00::1 \
            fd00:ec2::254 fe80::1 fec0::1 ff02::1";
        let public = "1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 \
            172.32.0.0 192.169.0.0 223.255.255.255 2001:4860::1 2606:4700::1";
        for (list, expected) in [(private, false), (public, true)] {
            for address in list.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    #[test]
    fn the_networks_of_this_machine_are_known() {
        let ip = |text: &str| text.parse().unwrap();
        let own = own_networks().unwrap();
        assert!(own.iter().any(|it| is_within(ip("127.0.0.9"), *it)));
        let home = [ip("2a00:1:2:3::9"), ip("ffff:ffff:ffff:ffff::")];
        assert!(is_within(ip("2a00:1:2:3::1"), home));
        assert!(!is_within(ip("2a00:1:2:4::9"), home) && !is_within(ip("1.1.1.1"), home));
    }

    #[test]
    fn an_allowed_host_is_named_whole() {
        let allowed = ["Mirror.example".to_owned(), "::1".to_owned()];
        assert!(is_allowed("mirror.example.", &allowed) && is_allowed("[::1]", &allowed));
        assert!(!is_allowed("a.mirror.example", &allowed) && !is_allowed("example", &allowed));
    }
}
