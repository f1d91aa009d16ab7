//! The calls on sockets.

use super::{Call, Entry, Test, always, when};

pub fn table() -> Vec<Entry> {
    use Test::*;
    let unusual = [
        IsNot(0, libc::AF_UNIX),
        IsNot(0, libc::AF_INET),
        IsNot(0, libc::AF_INET6),
    ];
    let usual_protocols = [
        0,
        libc::IPPROTO_ICMP,
        libc::IPPROTO_TCP,
        libc::IPPROTO_UDP,
        libc::IPPROTO_ICMPV6,
    ];
    let unusual_protocol = usual_protocols.map(|protocol| IsNot(2, protocol));
    vec![
        when(libc::SYS_socket, &[&unusual, &unusual_protocol], |a| {
            Call::Socket {
                family: a[0] as i32,
                protocol: a[2] as i32,
            }
        }),
        when(libc::SYS_socketpair, &[&[IsNot(0, libc::AF_UNIX)]], |a| {
            Call::Socket {
                family: a[0] as i32,
                protocol: a[2] as i32,
            }
        }),
        always(libc::SYS_connect, |a| Call::Connect {
            socket: a[0] as i32,
            address: a[1],
            length: a[2],
        }),
        when(
            libc::SYS_sendto,
            &[&[NotNull(4)]],
            |[socket, data, bytes, flags, address, length]| Call::SendTo {
                socket: socket as i32,
                data,
                bytes,
                flags,
                address,
                length,
            },
        ),
        always(libc::SYS_sendmsg, |a| Call::SendMessage {
            socket: a[0] as i32,
            header: a[1],
            flags: a[2],
            batch: None,
        }),
        when(libc::SYS_sendmmsg, &[&[IsNot(2, 0)]], |a| {
            Call::SendMessage {
                socket: a[0] as i32,
                header: a[1],
                flags: a[3],
                batch: Some(a[2] as u32),
            }
        }),
        always(libc::SYS_bind, |a| Call::Bind {
            socket: a[0] as i32,
            address: a[1],
            length: a[2],
        }),
        always(libc::SYS_listen, |a| Call::Listen {
            socket: a[0] as i32,
        }),
    ]
}
