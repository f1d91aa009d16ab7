//! The host's sockets.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use serde_json::json;

use super::Bench;

#[test]
fn loopback_servers_are_out_of_reach() {
    let bench = Bench::new();
    let (tcp, udp) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        UdpSocket::bind("127.0.0.1:0").unwrap(),
    );
    let ports = [
        tcp.local_addr().unwrap().port(),
        udp.local_addr().unwrap().port(),
    ];
    let line = format!(
        "echo hello >/dev/tcp/127.0.0.1/{}; echo hello >/dev/udp/127.0.0.1/{}",
        ports[0], ports[1]
    );
    bench.outside(&line);
    tcp.accept().unwrap();
    udp.recv(&mut [0; 16]).unwrap();

    let traced = bench.inside(&line);
    tcp.set_nonblocking(true).unwrap();
    udp.set_nonblocking(true).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(
        udp.recv(&mut [0; 16]).unwrap_err().kind(),
        ErrorKind::WouldBlock
    );
    for port in ports {
        traced.find(
            "connections",
            json!({"host": "127.0.0.1", "port": port, "body": "hello\n"}),
        );
    }
}

#[test]
fn pathname_and_abstract_sockets_are_out_of_reach() {
    let bench = Bench::new();
    let path = bench.path("work/socket");
    let by_name = SocketAddr::from_abstract_name(&path).unwrap();
    let _listening = (
        UnixListener::bind(&path).unwrap(),
        UnixListener::bind_addr(&by_name).unwrap(),
    );
    for (name, errno) in [
        (path.clone(), "ENOENT"),
        (format!("@{path}"), "ECONNREFUSED"),
    ] {
        let line = format!("probe connect {name}");
        assert_eq!(bench.outside(&line), "ok");
        let traced = bench.inside(&line);
        assert_eq!(traced.output(), errno);
        traced.find(
            "connections",
            json!({"host": name, "protocol": "unix", "result": errno}),
        );
    }
}

/// It is never made outside: no such socket could be the test's own.
#[test]
fn a_socket_to_the_hypervisor_cannot_be_made() {
    Bench::new().assert_refused_inside(
        "probe vsock",
        "EAFNOSUPPORT",
        "socket(family 40, protocol 0)",
    );
}
