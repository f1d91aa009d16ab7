//! Joins the script's sockets to the sinkhole. The jail has no route anywhere, and nothing in
//! it may add one, so the tracer connects each socket itself, on loopback, and sends the far
//! end out.

use std::collections::{HashMap, HashSet};
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, SocketAddrV6, TcpListener, TcpStream, UdpSocket};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::socket::{self, SockaddrStorage};

use crate::wire::ADDRESS;

/// A lower one needs a capability.
pub const FIRST_FREE_PORT: u16 = 1024;
/// Resolvers check that a reply comes from the server's address, so this is the one in
/// `resolv.conf`.
const NAME_SERVER: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 53);
/// Stands for the made-up interface's address. Like that, it leaves a port free on 127.0.0.1.
const FOR_THE_INTERFACE: Ipv4Addr = Ipv4Addr::new(127, 0, 1, 20);

#[derive(Default)]
pub struct Redirects {
    /// Where datagrams for each destination arrive.
    datagrams: HashMap<SocketAddr, SocketAddr>,
    /// The ports that the script has bound itself.
    own_ports: HashSet<u16>,
    /// What the script asked to bind, by what it got.
    asked: HashMap<SocketAddr, SocketAddr>,
}

impl Redirects {
    /// Binds another address, where only the jail would refuse the one that is asked for. The
    /// script then goes on to listen, which is seen.
    pub fn bind_in_place_of(
        &mut self,
        socket: &OwnedFd,
        asked: SocketAddr,
        is_root: bool,
    ) -> Option<nix::Result<()>> {
        let mut instead = asked;
        if asked.ip() == ADDRESS {
            instead.set_ip(FOR_THE_INTERFACE.into());
        }
        if is_root && (1..FIRST_FREE_PORT).contains(&asked.port()) {
            instead.set_port(0);
        }
        self.asked.remove(&instead);
        (instead != asked).then(|| {
            socket::bind(socket.as_raw_fd(), &SockaddrStorage::from(instead))?;
            if let Some(got) = local_address(socket) {
                let port = Some(asked.port()).filter(|&it| it != 0);
                let asked = SocketAddr::new(asked.ip(), port.unwrap_or(got.port()));
                self.asked.insert(got, asked);
            }
            Ok(())
        })
    }

    pub fn as_asked(&self, bound: SocketAddr) -> SocketAddr {
        self.asked.get(&bound).copied().unwrap_or(bound)
    }

    pub fn note_own_port(&mut self, port: u16) {
        self.own_ports.insert(port);
    }

    /// Whether the script is talking to itself.
    pub fn is_own(&self, destination: SocketAddr) -> bool {
        let ip = destination.ip();
        (ip.is_loopback() || ip.is_unspecified()) && self.own_ports.contains(&destination.port())
    }

    /// Where to send datagrams meant for `destination`, and the socket there if it is new.
    pub fn datagram_sink(
        &mut self,
        destination: SocketAddr,
    ) -> nix::Result<(SocketAddr, Option<UdpSocket>)> {
        if let Some(&sink) = self.datagrams.get(&destination) {
            return Ok((sink, None));
        }
        let socket = UdpSocket::bind((NAME_SERVER, 0)).map_err(errno)?;
        let sink = socket.local_addr().map_err(errno)?;
        self.datagrams.insert(destination, sink);
        Ok((sink, Some(socket)))
    }
}

/// Connects `socket` to a listener made for it alone. Returns the far end, and what the
/// script's own call would have returned.
pub fn connect_stream(socket: &OwnedFd) -> nix::Result<(TcpStream, nix::Result<()>)> {
    let listen = |ip: IpAddr| TcpListener::bind((ip, 0)).map_err(errno);
    let listener = match local_address(socket) {
        Some(SocketAddr::V6(_)) => {
            listen(std::net::Ipv6Addr::LOCALHOST.into()).or(listen(Ipv4Addr::LOCALHOST.into()))?
        }
        _ => listen(Ipv4Addr::LOCALHOST.into())?,
    };
    let to = listener.local_addr().map_err(errno)?;
    // The handshake is over at once, unless the script has set its socket to drop it. So the
    // tracer never waits in the call itself.
    let flags = OFlag::from_bits_retain(fcntl(socket, FcntlArg::F_GETFL)?);
    fcntl(socket, FcntlArg::F_SETFL(flags | OFlag::O_NONBLOCK))?;
    let connected = match connect(socket, to) {
        Ok(()) | Err(Errno::EINPROGRESS) => accept(&listener),
        Err(errno) => Err(errno),
    };
    let result = match flags.contains(OFlag::O_NONBLOCK) {
        true => Err(Errno::EINPROGRESS),
        // Asking again gives the outcome, and marks the socket as connected.
        false => connect(socket, to).or_else(|errno| {
            if errno == Errno::EISCONN {
                Ok(())
            } else {
                Err(errno)
            }
        }),
    };
    fcntl(socket, FcntlArg::F_SETFL(flags))?;
    Ok((connected?, result))
}

fn accept(listener: &TcpListener) -> nix::Result<TcpStream> {
    match poll(
        &mut [PollFd::new(listener.as_fd(), PollFlags::POLLIN)],
        1000u16,
    )? {
        0 => Err(Errno::ETIMEDOUT),
        _ => Ok(listener.accept().map_err(errno)?.0),
    }
}

pub fn connect(socket: &OwnedFd, to: SocketAddr) -> nix::Result<()> {
    socket::connect(socket.as_raw_fd(), &in_family_of(socket, to))
}

/// An IPv6 socket reaches an IPv4 address by its mapped form.
pub fn in_family_of(socket: &OwnedFd, address: SocketAddr) -> SockaddrStorage {
    match (local_address(socket), address) {
        (Some(SocketAddr::V6(_)), SocketAddr::V4(v4)) => {
            SocketAddrV6::new(v4.ip().to_ipv6_mapped(), v4.port(), 0, 0).into()
        }
        _ => address.into(),
    }
}

pub fn local_address(socket: &OwnedFd) -> Option<SocketAddr> {
    let address: SockaddrStorage = socket::getsockname(socket.as_raw_fd()).ok()?;
    let v4 = address
        .as_sockaddr_in()
        .map(|&v4| SocketAddr::V4(v4.into()));
    v4.or(address
        .as_sockaddr_in6()
        .map(|&v6| SocketAddr::V6(v6.into())))
}

pub fn is_internet(socket: &OwnedFd) -> bool {
    local_address(socket).is_some()
}

fn errno(error: io::Error) -> Errno {
    Errno::from_raw(error.raw_os_error().unwrap_or(libc::EIO))
}
