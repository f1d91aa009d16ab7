//! The far end of every connection that the script makes. It runs outside the jail.
//!
//! `stream` and `datagram` find out which protocol a client speaks, `ledger` keeps what it
//! said, and `reply` answers with a stand-in or, if the user asked for it, the real thing.

mod address;
mod authority;
mod budget;
mod content;
mod datagram;
mod dns;
mod follow;
mod http;
mod ledger;
mod real;
mod reply;
mod scripts;
mod stream;
mod tap;
#[cfg(test)]
mod tests;
mod wait;
mod worker;

use std::collections::HashMap;
use std::io;
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;

use self::authority::Authority;
use self::follow::Follower;
use self::ledger::Ledger;
use self::real::Relay;
use self::worker::{Ending, Worker};
use crate::decoy::Decoys;
use crate::stand_in::StandIns;
use crate::trace::{Connection, Download, Gap, Limit, Origin};
use crate::{Options, Run};

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// All that the sinkhole saw.
#[derive(Default)]
pub struct Captured {
    pub connections: Vec<Connection>,
    pub downloads: Vec<Download>,
    pub gaps: Vec<Gap>,
    /// A limit that was reached, perhaps by the last bytes.
    pub limit: Option<Limit>,
}

/// None of its methods blocks, apart from `finish`.
pub struct Sinkhole {
    shared: Arc<Shared>,
    /// Started by the first connection, so that an offline script pays nothing for it.
    worker: Option<Worker>,
    /// Who last sent to each destination.
    senders: HashMap<SocketAddr, watch::Sender<Origin>>,
}

/// What every connection of a run works with.
struct Shared {
    ledger: Ledger,
    authority: Authority,
    stand_ins: Mutex<StandIns>,
    follower: Option<Follower>,
    /// Where there is one, it answers every request.
    relay: Option<Relay>,
    ending: Ending,
}

impl Sinkhole {
    pub fn new(run: &Run<'_>, options: &Options, decoys: Arc<Decoys>) -> io::Result<Self> {
        let shared = Shared {
            ledger: Ledger::new(&run.profile.limits, decoys),
            authority: Authority::new().map_err(io::Error::other)?,
            stand_ins: Mutex::new(StandIns::new(run.script, Arc::clone(&options.outline))),
            follower: (run.follow.as_ref())
                .map(|follow| Follower::new(follow, run.profile.downloads)),
            relay: (options.real.as_ref()).map(|real| Relay::new(real, run.profile.downloads)),
            ending: Ending::default(),
        };
        Ok(Self {
            shared: Arc::new(shared),
            worker: None,
            senders: HashMap::new(),
        })
    }

    /// The certificate of this run's authority, as PEM, for the jail's trust store.
    pub fn authority_pem(&self) -> String {
        self.shared.authority.pem()
    }

    pub fn tcp(&mut self, stream: TcpStream, destination: SocketAddr, origin: Origin) {
        if self.shared.ledger.admit() {
            self.spawn(stream::serve(
                self.shared.clone(),
                stream,
                destination,
                origin,
            ));
        }
    }

    pub fn udp(&mut self, socket: Option<UdpSocket>, destination: SocketAddr, origin: Origin) {
        match socket {
            Some(socket) if self.shared.ledger.admit() => {
                let (sender, latest) = watch::channel(origin);
                self.senders.insert(destination, sender);
                self.spawn(datagram::serve(
                    self.shared.clone(),
                    socket,
                    destination,
                    latest,
                ));
            }
            _ => {
                if let Some(sender) = self.senders.get(&destination) {
                    sender.send_replace(origin);
                }
            }
        }
    }

    /// The time so far, up to this moment, in which a real download was under way.
    pub fn download_time(&self) -> Duration {
        match (&self.shared.relay, &self.shared.follower) {
            (Some(relay), _) => relay.time_spent(),
            (None, Some(follower)) => follower.time_spent(),
            (None, None) => Duration::ZERO,
        }
    }

    pub fn limit_reached(&self) -> Option<Limit> {
        self.shared.ledger.limit()
    }

    /// Reads what is still in flight. The jail's processes are gone by now.
    pub fn finish(self) -> Captured {
        self.shared.ending.begin();
        if let Some(relay) = &self.shared.relay {
            relay.finish(&self.shared.ledger);
        }
        if self.worker.is_some_and(|worker| !worker.join()) {
            self.shared.ledger.lost("the sinkhole failed");
        }
        self.shared.ledger.close()
    }

    fn spawn(&mut self, task: impl Future<Output = io::Result<()>> + Send + 'static) {
        let shared = self.shared.clone();
        let task = async move {
            if let Err(error) = task.await {
                shared.ledger.lost(error);
            }
        };
        match self.worker.take().map_or_else(Worker::start, Ok) {
            Ok(worker) => self.worker.insert(worker).spawn(task),
            Err(error) => self.shared.ledger.lost(error),
        }
    }
}

/// What was recorded before a task failed is still worth reporting.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
