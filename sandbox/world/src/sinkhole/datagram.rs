//! Serves the datagrams that the script sends to one destination.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;

use tokio::io::Interest;
use tokio::sync::watch;

use super::{Shared, dns};
use crate::trace::{Origin, Protocol};

const LARGEST_DATAGRAM: usize = 65_535;

pub async fn serve(
    shared: Arc<Shared>,
    socket: UdpSocket,
    destination: SocketAddr,
    sender: watch::Receiver<Origin>,
) -> io::Result<()> {
    socket.set_nonblocking(true)?;
    // The runtime learns late that a socket is readable, so the last reads go around it.
    let watched = tokio::net::UdpSocket::from_std(socket.try_clone()?)?;
    let receive = || receive(&shared, &socket, destination, *sender.borrow());
    while shared.ledger.limit().is_none() {
        tokio::select! {
            _ = watched.async_io(Interest::READABLE, receive) => tokio::task::yield_now().await,
            () = shared.ending.begun() => break,
        }
    }
    while shared.ledger.limit().is_none() && receive().is_ok() {}
    Ok(())
}

fn receive(
    shared: &Shared,
    socket: &UdpSocket,
    destination: SocketAddr,
    origin: Origin,
) -> io::Result<()> {
    let ledger = &shared.ledger;
    let mut buffer = [0; LARGEST_DATAGRAM];
    let (length, client) = socket.recv_from(&mut buffer)?;
    let datagram = &buffer[..length];
    let answer = dns::answer(ledger, datagram, destination, origin);
    if !answer.as_ref().is_some_and(|answer| answer.plain) && ledger.admit() {
        ledger.record(
            ledger.connection(destination, Protocol::Udp, origin),
            datagram,
        );
    }
    if let Some(answer) = answer {
        // A client that has gone needs no answer.
        let _ = socket.send_to(&answer.bytes, client);
    }
    Ok(())
}
