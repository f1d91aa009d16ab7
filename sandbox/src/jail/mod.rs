//! The outside of the jail: plans it, starts it, and listens until the run has ended.

mod account;
mod environment;
mod launch;
mod layout;
mod reconcile;
mod record;
mod seeds;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use self::account::Account;
use self::launch::Launcher;
use self::layout::Layout;
use self::record::Recorder;
use crate::decoy::Decoys;
use crate::sinkhole::Sinkhole;
use crate::trace::{Gap, GapKind, Limit};
use crate::wire::channel::{Received, Receiver};
use crate::wire::{Event, Plan};
use crate::{Description, Error, Run, Trace};

/// How often the clock and the sinkhole's limits are looked at while the jail is silent.
const TICK: Duration = Duration::from_millis(20);
/// How long a jail that was asked to stop may stay silent before it is killed.
const PATIENCE: Duration = Duration::from_secs(10);

/// What `describe` and `trace` both start from, so that the audit shows the jail that runs.
struct Blueprint {
    account: Account,
    layout: Layout,
    decoys: Arc<Decoys>,
    launcher: Launcher,
}

impl Blueprint {
    fn new(run: &Run<'_>) -> Result<Self, Error> {
        let account = Account::current(&run.profile.mounts);
        let layout = Layout::new(&run.profile.mounts);
        let root_home = account.home.as_os_str() != "/root";
        let decoys = Arc::new(Decoys::generate(
            &run.profile.decoys,
            &account.name,
            root_home,
        ));
        let launcher = Launcher::new(&layout, &account)?;
        Ok(Self {
            account,
            layout,
            decoys,
            launcher,
        })
    }

    fn plan(&self, run: &Run<'_>, authority_pem: &str) -> Plan {
        let Self {
            account,
            layout,
            decoys,
            ..
        } = self;
        let variables = environment::variables(run, account, decoys);
        let own = ["/", "/dev"].map(PathBuf::from);
        let more_writable = [account.home.clone(), "/dev/shm".into()];
        Plan {
            argv: run.argv.clone(),
            env: [variables.generated, variables.from_host, variables.added].concat(),
            sudo: run.sudo,
            home: account.home.clone(),
            limits: run.profile.limits,
            writable: [&layout.writable[..], &layout.layered, &more_writable].concat(),
            layered: layout.layered.clone(),
            read_only: layout.read_only.clone(),
            file_systems: layout.covers().cloned().chain(own).collect(),
            watch: run.profile.system.watch.clone(),
            seeds: seeds::seeds(run.profile, layout, account, decoys, authority_pem),
        }
    }
}

pub fn describe(run: &Run<'_>) -> Result<Description, Error> {
    let Blueprint {
        account,
        decoys,
        launcher,
        ..
    } = Blueprint::new(run)?;
    let variables = environment::variables(run, &account, &decoys);
    Ok(Description {
        command: launcher.command_line(),
        ..variables
    })
}

pub fn trace(run: &Run<'_>) -> Result<Trace, Error> {
    let blueprint = Blueprint::new(run)?;
    let mut sinkhole = Sinkhole::new(run, blueprint.decoys.clone())?;
    let plan = blueprint.plan(run, &sinkhole.authority_pem());
    let (mut jail, channel) = blueprint.launcher.start(&plan, run.script)?;

    let mut recorder = Recorder::new(run.profile.limits);
    if !listen(
        Receiver::new(channel, TICK)?,
        run,
        &mut sinkhole,
        &mut recorder,
    )? {
        let error = jail.diagnose();
        if !recorder.has_started() || recorder.limit().is_none() {
            return Err(error);
        }
        let message = "the tracer stalled, so the last events and the final state are missing";
        recorder.record(Event::Gap(Gap::new(GapKind::Unreadable, message)), 0);
    }
    drop(jail);
    Ok(Trace {
        started_as_root: run.sudo || blueprint.account.id == 0,
        home: plan.home.to_string_lossy().into_owned(),
        ..recorder.finish(sinkhole.finish(), &blueprint.decoys)
    })
}

/// Passes events on until the last. Returns whether that came.
fn listen(
    mut channel: Receiver,
    run: &Run<'_>,
    sinkhole: &mut Sinkhole,
    recorder: &mut Recorder,
) -> Result<bool, Error> {
    let allowed = Duration::from_secs(run.profile.limits.time_seconds);
    let started = Instant::now();
    let mut last_heard = started;
    let mut stopping = false;
    loop {
        match channel.receive()? {
            Received::Closed => return Ok(false),
            Received::Nothing if stopping && last_heard.elapsed() > PATIENCE => {
                recorder.reach(Limit::Time);
                return Ok(false);
            }
            Received::Nothing => {}
            Received::Event(event, bytes) => {
                last_heard = Instant::now();
                match *event {
                    Event::Done => return Ok(true),
                    Event::Failed { cause, fix } => return Err(Error { cause, fix }),
                    Event::Tcp {
                        destination,
                        origin,
                    } => {
                        sinkhole.tcp(channel.descriptor()?.into(), destination, origin);
                    }
                    Event::Udp {
                        destination,
                        origin,
                        first,
                    } => {
                        let socket = first.then(|| channel.descriptor()).transpose()?;
                        sinkhole.udp(socket.map(Into::into), destination, origin);
                    }
                    event => {
                        stopping |= matches!(event, Event::Ended { .. });
                        recorder.record(event, bytes);
                    }
                }
            }
        }
        if stopping {
            continue;
        }
        let late = started.elapsed().saturating_sub(sinkhole.download_time()) > allowed;
        if let Some(limit) = late
            .then_some(Limit::Time)
            .or_else(|| sinkhole.limit_reached())
        {
            recorder.reach(limit);
        }
        if recorder.limit().is_some() {
            channel.ask_to_stop();
            (stopping, last_heard) = (true, Instant::now());
        }
    }
}

impl From<nix::errno::Errno> for Error {
    fn from(errno: nix::errno::Errno) -> Self {
        io::Error::from(errno).into()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(format!("the jail failed: {error}"), "run `lgtmit --check`")
    }
}
