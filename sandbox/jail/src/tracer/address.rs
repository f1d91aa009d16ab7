//! Reads a socket address from a thread's memory.

use std::ffi::OsStr;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::Tracer;
use super::paths::resolve;
use super::tracee::Tracee;
use crate::Untrusted;

pub enum Address {
    Internet(SocketAddr),
    /// A path, or `@` and an abstract name.
    Unix(Untrusted),
    Other,
}

impl Tracer<'_> {
    pub(super) fn read_address(
        &self,
        tracee: Tracee,
        address: u64,
        length: u64,
    ) -> nix::Result<Address> {
        let bytes = tracee.read(
            address,
            (length as u32 as usize).min(size_of::<libc::sockaddr_storage>()),
        )?;
        let Some((family, rest)) = bytes.split_first_chunk() else {
            return Ok(Address::Other);
        };
        let internet = |ip: Option<IpAddr>| match (ip, rest.first_chunk()) {
            (Some(ip), Some(&port)) => {
                Address::Internet(SocketAddr::new(ip.to_canonical(), u16::from_be_bytes(port)))
            }
            _ => Address::Other,
        };
        Ok(match (u16::from_ne_bytes(*family).into(), rest) {
            // A send takes an address of no family for IPv4. A connect to one has no port.
            (libc::AF_UNSPEC, [0, 0, ..]) => Address::Other,
            (libc::AF_INET | libc::AF_UNSPEC, _) => internet(
                rest.get(2..)
                    .and_then(<[u8]>::first_chunk::<4>)
                    .map(|&ip| ip.into()),
            ),
            (libc::AF_INET6, _) => internet(
                rest.get(6..)
                    .and_then(<[u8]>::first_chunk::<16>)
                    .map(|&ip| ip.into()),
            ),
            (libc::AF_UNIX, [0, name @ ..]) => abstract_name(name),
            (libc::AF_UNIX, [_, ..]) => {
                let path = rest.split(|&byte| byte == 0).next().unwrap_or_default();
                self.unix_path(tracee, Path::new(OsStr::from_bytes(path)))
            }
            _ => Address::Other,
        })
    }

    pub(super) fn unix_path(&self, tracee: Tracee, path: &Path) -> Address {
        let start = tracee
            .link(format_args!("cwd"))
            .unwrap_or_else(|_| "/".into());
        Address::Unix(self.shown(&resolve(start, path, true, tracee.id()).path))
    }
}

pub fn abstract_name(name: &[u8]) -> Address {
    let end = name
        .iter()
        .rposition(|&byte| byte != 0)
        .map_or(0, |last| last + 1);
    Address::Unix(Untrusted::from_path(&[b"@", &name[..end]].concat()))
}
