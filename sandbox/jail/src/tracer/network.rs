//! Calls on sockets.

use std::net::SocketAddr;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};

use nix::errno::Errno;
use nix::sys::socket::{self, MsgFlags, SockType, UnixAddr, getsockopt, sockopt};

use super::address::{Address, abstract_name};
use super::redirect;
use super::task::Pending;
use super::tracee::{Tracee, borrow_descriptor};
use super::{Action, Tracer};
use crate::trace::{Connection, Listener, Protocol, RefusalKind};
use crate::wire::Event;

const LARGEST_DATAGRAM: u64 = 65535;
const MOST_PIECES: u64 = 1024;
/// The C library looks for this cache before every lookup of a user or host.
const NAME_CACHE: &str = "/run/nscd/socket";

impl Tracer<'_> {
    /// The network namespace does not hold every family: a VM socket reaches the hypervisor.
    /// And a rare family or protocol would have the host load a module.
    pub(super) fn unusual_socket(&mut self, tracee: Tracee, family: i32, protocol: i32) -> Action {
        // Without netlink, `getaddrinfo` cannot find that there is no interface, and asks anyway.
        if family == libc::AF_NETLINK {
            return Action::fail(Errno::EAFNOSUPPORT);
        }
        let name = format!("socket(family {family}, protocol {protocol})");
        self.refuse(tracee, &name, RefusalKind::Unsupported, Errno::EAFNOSUPPORT)
    }

    pub(super) fn connect(
        &mut self,
        tracee: Tracee,
        socket: i32,
        address: u64,
        length: u64,
    ) -> nix::Result<Action> {
        let destination = match self.read_address(tracee, address, length)? {
            Address::Internet(destination) => destination,
            other => return Ok(self.local_connection(tracee, other, Protocol::Unix)),
        };
        let socket = self.socket(tracee, socket)?;
        let protocol = protocol(&socket)?;
        if self.redirects.is_own(destination) || !redirect::is_internet(&socket) {
            return Ok(self.local_connection(tracee, Address::Internet(destination), protocol));
        }
        let result = match protocol {
            Protocol::Udp => self
                .datagram_sink(tracee, destination)
                .and_then(|sink| redirect::connect(&socket, sink)),
            _ => self.connect_stream(tracee, &socket, destination),
        };
        Ok(result.map_or_else(Action::fail, |()| Action::Answer(0)))
    }

    fn connect_stream(
        &mut self,
        tracee: Tracee,
        socket: &OwnedFd,
        destination: SocketAddr,
    ) -> nix::Result<()> {
        // Some clients connect again to learn how the first attempt went.
        if socket::getpeername::<socket::SockaddrStorage>(socket.as_raw_fd()).is_ok() {
            return Err(Errno::EISCONN);
        }
        self.note_decoy_reads(tracee);
        match redirect::connect_stream(socket) {
            Ok((far_end, result)) => {
                let origin = self.origin(tracee);
                self.events.send_with(
                    &Event::Tcp {
                        destination,
                        origin,
                    },
                    far_end.as_fd(),
                );
                result
            }
            Err(errno) => Err(self.failed_connection(tracee, destination, errno)),
        }
    }

    fn datagram_sink(
        &mut self,
        tracee: Tracee,
        destination: SocketAddr,
    ) -> nix::Result<SocketAddr> {
        self.note_decoy_reads(tracee);
        let (sink, new) = self.redirects.datagram_sink(destination)?;
        let event = Event::Udp {
            destination,
            origin: self.origin(tracee),
            first: new.is_some(),
        };
        match new {
            Some(socket) => self.events.send_with(&event, socket.as_fd()),
            None => {
                self.events.send(&event);
                self.events.flush();
            }
        }
        Ok(sink)
    }

    /// A send that names its destination. `pieces` are the addresses and lengths of its data.
    pub(super) fn send(
        &mut self,
        tracee: Tracee,
        socket: i32,
        to: (u64, u64),
        pieces: &[[u64; 2]],
        flags: u64,
    ) -> nix::Result<Action> {
        let destination = match self.read_address(tracee, to.0, to.1)? {
            Address::Internet(destination) => destination,
            other => return Ok(self.local_connection(tracee, other, Protocol::Unix)),
        };
        let socket = self.socket(tracee, socket)?;
        if flags as i32 & libc::MSG_FASTOPEN != 0 {
            // The client falls back on a plain connect.
            return Ok(Action::fail(self.failed_connection(
                tracee,
                destination,
                Errno::EOPNOTSUPP,
            )));
        }
        if protocol(&socket)? != Protocol::Udp || self.redirects.is_own(destination) {
            return Ok(Action::Proceed);
        }
        if pieces
            .iter()
            .fold(0u64, |sum, piece| sum.saturating_add(piece[1]))
            > LARGEST_DATAGRAM
        {
            return Ok(Action::fail(Errno::EMSGSIZE));
        }
        let mut datagram = Vec::new();
        for &[address, length] in pieces {
            datagram.extend(tracee.read(address, length as usize)?);
        }
        let sink = redirect::in_family_of(&socket, self.datagram_sink(tracee, destination)?);
        let sent = socket::sendto(socket.as_raw_fd(), &datagram, &sink, MsgFlags::MSG_DONTWAIT);
        Ok(sent.map_or_else(Action::fail, |bytes| Action::Answer(bytes as i64)))
    }

    /// `sendmsg`, or `sendmmsg`, which may send just the first of its batch and is called again.
    pub(super) fn send_message(
        &mut self,
        tracee: Tracee,
        socket: i32,
        header: u64,
        flags: u64,
        batch: Option<u32>,
    ) -> nix::Result<Action> {
        let [name, name_length, pieces, count] = tracee.read_words(header)?;
        let later = |index: u64| {
            tracee.read_words(header.wrapping_add(index * size_of::<libc::mmsghdr>() as u64))
        };
        if name == 0
            && (1..u64::from(batch.unwrap_or(1)).min(MOST_PIECES))
                .any(|index| later(index).is_ok_and(|[name]| name != 0))
        {
            self.gap(
                tracee,
                "a batch of datagrams went to several places, and was not read".to_owned(),
            );
        }
        if name == 0 || count > MOST_PIECES {
            return Ok(Action::Proceed);
        }
        let pieces: Vec<[u64; 2]> = (0..count)
            .map(|index| tracee.read_words(pieces.wrapping_add(index * 16)))
            .collect::<Result<_, _>>()?;
        match self.send(tracee, socket, (name, name_length), &pieces, flags)? {
            Action::Answer(bytes @ 0..) if batch.is_some() => {
                tracee.write(
                    header + size_of::<libc::msghdr>() as u64,
                    &(bytes as u32).to_ne_bytes(),
                )?;
                Ok(Action::Answer(1))
            }
            action => Ok(action),
        }
    }

    pub(super) fn bind(
        &mut self,
        tracee: Tracee,
        socket: i32,
        address: u64,
        length: u64,
    ) -> nix::Result<Action> {
        let address = self.read_address(tracee, address, length)?;
        let socket = self.socket(tracee, socket)?;
        let is_root = self.task(tracee).user == 0;
        let result = match address {
            Address::Internet(asked) => self.redirects.bind_in_place_of(&socket, asked, is_root),
            _ => None,
        };
        // Port 0 is how a client asks for any port. If it listens there, that is seen next.
        if matches!(address, Address::Internet(address) if address.port() == 0) {
            let answer = |it: nix::Result<()>| it.map_or_else(Action::fail, |()| Action::Answer(0));
            return Ok(result.map_or(Action::Proceed, answer));
        }
        Ok(
            match (self.listener(tracee, &socket, address, false)?, result) {
                (Action::Await(pending), Some(result)) => {
                    let value = result.map_or_else(|errno| -(errno as i64), |()| 0);
                    self.complete(tracee, pending, value);
                    Action::Answer(value)
                }
                (action, _) => action,
            },
        )
    }

    pub(super) fn listen(&mut self, tracee: Tracee, socket: i32) -> nix::Result<Action> {
        let socket = self.socket(tracee, socket)?;
        let address = match redirect::local_address(&socket) {
            Some(address) => Address::Internet(self.redirects.as_asked(address)),
            None => match socket::getsockname::<UnixAddr>(socket.as_raw_fd()) {
                Ok(unix) => match unix.path() {
                    Some(path) => self.unix_path(tracee, path),
                    None => abstract_name(unix.as_abstract().unwrap_or_default()),
                },
                Err(_) => Address::Other,
            },
        };
        self.listener(tracee, &socket, address, true)
    }

    fn listener(
        &mut self,
        tracee: Tracee,
        socket: &OwnedFd,
        address: Address,
        listening: bool,
    ) -> nix::Result<Action> {
        let (address, port, protocol) = match address {
            Address::Internet(address) => (
                address.ip().to_string().into(),
                address.port(),
                protocol(socket)?,
            ),
            Address::Unix(path) => (path, 0, Protocol::Unix),
            Address::Other => return Ok(Action::Proceed),
        };
        // The sinkhole keeps the ports that the script cannot have, the name server's among them.
        if port >= redirect::FIRST_FREE_PORT {
            self.redirects.note_own_port(port);
        }
        let origin = self.origin(tracee);
        Ok(Action::Await(Pending::Listener(Listener {
            address,
            port,
            protocol,
            listening,
            origin,
            ..Listener::default()
        })))
    }

    /// A connection that stays in the jail, and is recorded with the kernel's answer.
    fn local_connection(&mut self, tracee: Tracee, address: Address, protocol: Protocol) -> Action {
        let (host, port) = match address {
            Address::Internet(address) => (address.ip().to_string().into(), address.port()),
            Address::Unix(path) if path.raw() != NAME_CACHE => (path, 0),
            _ => return Action::Proceed,
        };
        let connection = Connection {
            host,
            port,
            protocol,
            origin: self.origin(tracee),
            ..Connection::default()
        };
        Action::Await(Pending::Connection(Box::new(connection)))
    }

    fn failed_connection(
        &mut self,
        tracee: Tracee,
        destination: SocketAddr,
        errno: Errno,
    ) -> Errno {
        if let Action::Await(pending) =
            self.local_connection(tracee, Address::Internet(destination), Protocol::Tcp)
        {
            self.complete(tracee, pending, -(errno as i64));
        }
        errno
    }

    fn socket(&mut self, tracee: Tracee, descriptor: i32) -> nix::Result<OwnedFd> {
        borrow_descriptor(self.task(tracee).pid, descriptor)
    }
}

fn protocol(socket: &OwnedFd) -> nix::Result<Protocol> {
    Ok(
        if getsockopt(socket, sockopt::SockType)? == SockType::Datagram {
            Protocol::Udp
        } else {
            Protocol::Tcp
        },
    )
}
