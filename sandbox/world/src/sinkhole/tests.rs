//! Feeds the sinkhole hostile bytes, with no jail in between.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Profile;
use crate::trace::{GapKind, Protocol};

const POST: &[u8] = b"POST /a?b HTTP/1.1\r\nHost: x\r\nContent-Length: 5\r\n\r\nhello";
const CHUNKED: &[u8] =
    b"PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\nLate: yes\r\n\r\n";
const QUERY: &[u8] =
    b"\x00\x07\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00\x03get\x07example\x00\x00\x01\x00\x01";

fn sinkhole(profile: &str) -> Sinkhole {
    let profile = Profile::parse(profile).unwrap();
    let decoys = Arc::new(Decoys::generate(&profile.decoys, "user", false));
    let run = Run {
        script: b"",
        argv: Vec::new(),
        sudo: false,
        env: Vec::new(),
        profile: &profile,
        follow: None,
    };
    Sinkhole::new(&run, &crate::Options::default(), decoys).unwrap()
}

fn connect(sinkhole: &mut Sinkhole, destination: &str) -> TcpStream {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    sinkhole.tcp(
        listener.accept().unwrap().0,
        destination.parse().unwrap(),
        Origin::default(),
    );
    client
}

fn send(sinkhole: &mut Sinkhole, destination: &str, bytes: &[u8]) -> Vec<u8> {
    let mut client = connect(sinkhole, destination);
    let mut reply = Vec::new();
    // The sinkhole may hang up at a limit.
    let _ = (client.write_all(bytes), client.shutdown(Shutdown::Write));
    let _ = client.read_to_end(&mut reply);
    reply
}

fn send_datagram(sinkhole: &mut Sinkhole, destination: &str, bytes: &[u8]) -> UdpSocket {
    let [client, server] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    client.send_to(bytes, server.local_addr().unwrap()).unwrap();
    sinkhole.udp(
        Some(server),
        destination.parse().unwrap(),
        Origin::default(),
    );
    client
}

fn capture(bytes: &[u8]) -> Captured {
    let mut sinkhole = sinkhole("");
    send(&mut sinkhole, "192.0.2.1:80", bytes);
    sinkhole.finish()
}

fn bodies(captured: &Captured) -> Vec<(Protocol, &str)> {
    let connections = captured.connections.iter();
    connections
        .map(|one| {
            (
                one.protocol,
                one.body.as_ref().map_or("", |body| body.raw()),
            )
        })
        .collect()
}

#[test]
fn bytes_outside_a_request_are_recorded_too() {
    let stray = capture(&[POST, b"and more"].concat());
    assert_eq!(
        bodies(&stray),
        [(Protocol::Http, "hello"), (Protocol::Tcp, "and more")]
    );

    let malformed = "GET / HTTP/1.1\r\nnot a header\r\n\r\n";
    assert_eq!(
        bodies(&capture(malformed.as_bytes())),
        [(Protocol::Tcp, malformed)]
    );
    assert_eq!(
        bodies(&capture(b"\x16no hello")),
        [(Protocol::Tcp, "\x16no hello")]
    );
    assert_eq!(
        bodies(&capture(&POST[..POST.len() - 2])),
        [(Protocol::Http, "hel")]
    );
    assert!(
        capture(CHUNKED).connections[0]
            .headers
            .contains(&("late".into(), "yes".into()))
    );
}

#[test]
fn a_request_that_is_turned_down_unread_is_a_gap() {
    let captured = capture(b"GET /a?b=<c> HTTP/1.1\r\n\r\n");
    let kinds = Vec::from_iter(captured.gaps.iter().map(|it| it.kind));
    assert_eq!(kinds, [GapKind::Simulated]);
}

#[test]
fn a_connection_takes_the_name_that_was_looked_up_and_not_its_host_header() {
    let mut sinkhole = sinkhole("");
    let mut reply = [0; 512];
    let length = send_datagram(&mut sinkhole, "127.0.0.53:53", QUERY)
        .recv(&mut reply)
        .unwrap();
    assert_eq!(reply[length - 4..length], [198, 18, 0, 1]);
    send(&mut sinkhole, "198.18.0.1:8080", POST);

    let [request] = &sinkhole.finish().connections[..] else {
        panic!("the lookup stayed")
    };
    assert_eq!(request.url, Some("http://get.example:8080/a?b".into()));
}

#[test]
fn a_query_with_cargo_or_to_another_server_is_kept_whole() {
    for (server, query) in [
        ("192.0.2.1:53", QUERY.to_vec()),
        ("127.0.0.53:53", [QUERY, &[7; 99]].concat()),
    ] {
        let mut sinkhole = sinkhole("");
        send_datagram(&mut sinkhole, server, &query);
        let connections = sinkhole.finish().connections;
        assert!(
            connections
                .iter()
                .any(|one| one.body_bytes == query.len() as u64)
        );
    }
}

#[test]
fn names_resolve_over_tcp() {
    let mut sinkhole = sinkhole("");
    let reply = send(
        &mut sinkhole,
        "127.0.0.53:53",
        &[&[0, QUERY.len() as u8], QUERY].concat(),
    );
    assert!(reply.ends_with(&[198, 18, 0, 1]));
    assert_eq!(bodies(&sinkhole.finish()), [(Protocol::Dns, "")]);
}

#[test]
fn a_socket_that_outlives_the_jail_does_not_hold_up_the_trace() {
    let mut sinkhole = sinkhole("");
    let mut client = connect(&mut sinkhole, "192.0.2.1:9");
    client.write_all(b"still here\n").unwrap();
    assert_eq!(
        bodies(&sinkhole.finish()),
        [(Protocol::Tcp, "still here\n")]
    );
}

#[test]
fn limits_are_reached_one_past_their_value() {
    for (count, size, limit) in [
        (2, 1024, None),
        (3, 1, Some(Limit::Connections)),
        (1, 1025, Some(Limit::Body)),
    ] {
        let head = format!("POST / HTTP/1.1\r\nContent-Length: {size}\r\n\r\n");
        for start in ["", &head] {
            let mut sinkhole = sinkhole("[limits]\nconnections = 2\nbody_kib = 1");
            for _ in 0..count {
                send(
                    &mut sinkhole,
                    "192.0.2.1:80",
                    &[start.as_bytes(), &vec![0; size]].concat(),
                );
            }
            assert_eq!(
                sinkhole.finish().limit,
                limit,
                "{count} of {size} after {start:?}"
            );
        }
    }
}

#[test]
fn open_connections_share_a_bound_on_memory() {
    let mut sinkhole = sinkhole("[limits]\nbody_kib = 256");
    let mut open = Vec::new();
    for _ in 0..40 {
        let mut client = connect(&mut sinkhole, "192.0.2.1:9");
        let _ = client.write_all(&[0; 200 << 10]);
        open.push(client);
    }
    let captured = sinkhole.finish();
    assert_eq!(captured.limit, Some(Limit::Body));
}

#[test]
fn a_long_head_is_cut_and_said_to_be() {
    let captured = capture(format!("GET /{} HTTP/1.1\r\n\r\n", "a".repeat(20_000)).as_bytes());
    assert!(captured.connections[0].url.as_ref().unwrap().raw().len() < 5000);
    assert_eq!(captured.gaps[0].kind, GapKind::Unreadable);
}

/// One of `samples`, with some bytes overwritten and some added.
fn damaged(samples: &'static [&'static [u8]]) -> impl Strategy<Value = Vec<u8>> {
    let edits = vec(any::<(usize, u8)>(), 0..4);
    (
        prop::sample::select(samples),
        edits,
        vec(any::<u8>(), 0..32),
    )
        .prop_map(|(sample, edits, tail)| {
            let mut bytes = [sample, &tail].concat();
            for (at, byte) in edits {
                bytes[at % sample.len()] = byte;
            }
            bytes
        })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_stream_and_any_datagram_leave_a_record(
        stream in damaged(&[POST, CHUNKED, b"\x16\x03\x01\x00\x10\x01\x00\x00\x0c\x03\x03", b"CONNECT a:1 HTTP/1.1\r\n\r\n"]),
        datagram in damaged(&[QUERY]),
    ) {
        let mut sinkhole = sinkhole("");
        send(&mut sinkhole, "192.0.2.1:443", &stream);
        send_datagram(&mut sinkhole, "127.0.0.53:53", &datagram);
        let captured = sinkhole.finish();
        for gap in &captured.gaps {
            let turned_down = "a request to 192.0.2.1 is not valid HTTP, and was turned down";
            prop_assert_eq!((gap.kind, gap.message.raw()), (GapKind::Simulated, turned_down));
            // Only for a stream that was recorded raw.
            prop_assert!(captured.connections.iter().all(|it| it.method.is_none()));
        }
        for port in [443, 53] {
            prop_assert!(captured.connections.iter().any(|connection| connection.port == port));
        }
    }
}
