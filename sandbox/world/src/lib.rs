//! What a script meets in the jail: a sinkhole for its connections, stand-ins for its downloads,
//! decoys to steal, and simulated managers. It imitates; the jail is what contains.

#![cfg(target_os = "linux")]
#![forbid(unsafe_code)]

mod decoy;
#[cfg(feature = "fuzz")]
#[doc(hidden)]
pub mod fuzz;
mod shim;
mod sinkhole;
mod stand_in;

use std::io;
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

#[cfg(any(test, feature = "fuzz"))]
use lgtmit_model::Profile;
use lgtmit_model::{
    Follow, Options, Real, Run, STAND_IN_MARK, Trace, Untrusted, boundary, profile, trace, wire,
};

use self::boundary::{Furnishings, Opened, Resident, World};
use self::decoy::Decoys;
use self::sinkhole::Sinkhole;
use self::trace::{Limit, Origin};

pub use shim::simulate;
pub use stand_in::is_program as is_stand_in;

/// The world of one run.
pub struct Imitation {
    decoys: Arc<Decoys>,
    sinkhole: Sinkhole,
}

impl Imitation {
    pub fn new(run: &Run<'_>, options: &Options, resident: Resident<'_>) -> io::Result<Self> {
        let root_home = resident.home.as_os_str() != "/root";
        let decoys = Arc::new(Decoys::generate(
            &run.profile.decoys,
            resident.name,
            root_home,
        ));
        let sinkhole = Sinkhole::new(run, options, decoys.clone())?;
        Ok(Self { decoys, sinkhole })
    }
}

impl World for Imitation {
    fn furnishings(&self) -> Furnishings {
        Furnishings {
            decoy_files: self.decoys.files(),
            decoy_variables: self.decoys.variables(),
            secrets: self.decoys.secrets(),
            authority_pem: self.sinkhole.authority_pem(),
        }
    }

    fn tcp(&mut self, stream: TcpStream, destination: SocketAddr, origin: Origin) {
        self.sinkhole.tcp(stream, destination, origin);
    }

    fn udp(&mut self, socket: Option<UdpSocket>, destination: SocketAddr, origin: Origin) {
        self.sinkhole.udp(socket, destination, origin);
    }

    fn download_time(&self) -> Duration {
        self.sinkhole.download_time()
    }

    fn limit_reached(&self) -> Option<Limit> {
        self.sinkhole.limit_reached()
    }

    fn finish(self, trace: &mut Trace, opened: &[Opened]) -> Option<Limit> {
        let Self { decoys, sinkhole } = self;
        let captured = sinkhole.finish();
        trace.connections.extend(captured.connections);
        trace
            .connections
            .sort_by_key(|connection| connection.origin.seq);
        trace.decoys = decoys.report(opened, &mut trace.connections);
        trace.downloads = captured.downloads;
        trace.gaps.extend(captured.gaps);
        trace.gaps.extend(decoys.gaps());
        shim::omit_notes(trace);
        captured.limit
    }
}
