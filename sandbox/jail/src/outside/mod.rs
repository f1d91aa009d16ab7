//! The outside of the jail: plans it, starts it, and listens until the run has ended.

mod account;
mod advice;
mod crossings;
mod environment;
mod keeping;
mod launch;
mod layout;
mod links;
mod passwd;
mod plan;
mod questions;
mod reconcile;
mod record;
mod seeds;
mod survey;
mod tree;

use std::time::Duration;

use lgtmit_model::Moment;

use lgtmit_model::Ran;
use nix::unistd::{User, geteuid};

use self::account::Account;
use self::keeping::Keeping;
use self::launch::Launcher;
use self::layout::Layout;
use self::questions::Questions;
use self::record::Recorder;
use self::survey::{Brief, Survey};
use crate::boundary::{Furnishings, Resident, World};
use crate::channel::{Received, Receiver};
use crate::trace::{Gap, GapKind, Limit};
use crate::wire::Event;
use crate::{Description, Error, Options, Run, Trace};

/// How often the clock and the sinkhole's limits are looked at while the jail is silent.
const TICK: Duration = Duration::from_millis(20);
/// How long a jail that was asked to stop may stay silent before it is killed.
const PATIENCE: Duration = Duration::from_secs(10);

/// A jail that has not started. `describe` and `trace` both work from it, so that the audit
/// shows the jail that runs.
pub struct Jail<'a> {
    run: &'a Run<'a>,
    options: &'a Options,
    account: Account,
    layout: Layout,
    launcher: Launcher,
}

impl<'a> Jail<'a> {
    pub fn new(run: &'a Run<'a>, options: &'a Options) -> Result<Self, Error> {
        let shape = options.shape.as_ref();
        let programs = shape.map_or(&[][..], |shape| &shape.policy.programs);
        let entry = User::from_uid(geteuid()).ok().flatten();
        let layout = Layout::new(&run.profile.mounts, programs, entry.as_ref());
        let keeps = options.keep.is_some();
        let account = Account::current(entry, &run.profile.mounts, &layout, shape.is_some(), keeps);
        let launcher = Launcher::new(&layout, &account, options.keep.as_ref().map(|it| &*it.tree))?;
        Ok(Self {
            run,
            options,
            account,
            layout,
            launcher,
        })
    }

    fn survey(&self) -> Result<Survey, Error> {
        let Some(shape) = &self.options.shape else {
            return Ok(Survey::default());
        };
        Survey::take(Brief {
            shape,
            profile: self.run.profile,
            layout: &self.layout,
            home: &self.account.home,
            own: self.options.keep.as_ref().map(|keep| &keep.own),
            search_path: &environment::search_path(self.run, shape),
        })
    }

    pub fn resident(&self) -> Resident<'_> {
        Resident {
            name: &self.account.name,
            home: &self.account.home,
        }
    }

    /// Fails, as a run would, if something cannot be revealed.
    pub fn describe(&self, furnishings: &Furnishings) -> Result<Description, Error> {
        self.survey()?;
        let shape = self.options.shape.as_ref();
        Ok(Description {
            command: self.launcher.command_line(),
            ..environment::variables(self.run, shape, &self.account, &self.layout, furnishings)
        })
    }

    /// Runs the script and blocks until the run has ended.
    pub fn trace<W: World>(
        self,
        world: impl FnOnce(Resident<'_>) -> std::io::Result<W>,
    ) -> Result<Ran, Error> {
        let (run, host_user) = (self.run, self.launcher.host_user);
        let mut keeping = (self.options.keep.as_ref())
            .map(|keep| Keeping::prepare(&keep.tree, &self.layout, host_user, &run.profile.limits))
            .transpose()?;
        let (mut jail, channel) = self.launcher.start()?;
        let survey = self.survey()?;
        let mut world = world(self.resident())?;
        let mut planned = self.plan(&survey, &world.furnishings());
        keeping
            .iter_mut()
            .for_each(|it| it.excuse(planned.plan.seeds.len()));
        jail.order(&planned.plan, run.script, &channel)?;

        let mut recorder = Recorder::new(run.profile.limits, keeping.is_some());
        if !listen(
            Receiver::new(channel, TICK)?,
            run,
            self.options,
            &mut world,
            &mut recorder,
            keeping,
        )? {
            let error = jail.diagnose();
            if !recorder.has_started() || recorder.limit().is_none() {
                return Err(error);
            }
            let message = "the tracer stalled, so the last events and the final state are missing";
            recorder.record(Event::Gap(Gap::new(GapKind::Unreadable, message)), 0);
        }
        drop(jail);
        planned.kept.owners = std::mem::take(&mut recorder.owners);
        if planned.plan.keeps {
            planned.kept.reads = recorder.reads();
        }
        recorder.rename_decoys(&planned.decoys);
        Ok(planned.finish(Trace {
            started_as_root: run.sudo || self.account.id == 0,
            home: self.account.home.to_string_lossy().into_owned(),
            ..recorder.finish(world)
        }))
    }
}

/// Passes events on until the last. Returns whether that came.
fn listen(
    mut channel: Receiver,
    run: &Run<'_>,
    options: &Options,
    world: &mut impl World,
    recorder: &mut Recorder,
    mut keeping: Option<Keeping<'_>>,
) -> Result<bool, Error> {
    let allowed = Duration::from_secs(run.profile.limits.time_seconds);
    let started = Moment::now();
    let mut last_heard = started;
    let mut stopping = false;
    let mut questions = Questions::default();
    loop {
        match channel.receive()? {
            Received::Closed => return Ok(false),
            Received::Nothing if stopping && last_heard.elapsed() > PATIENCE => {
                recorder.reach(Limit::Time);
                return Ok(false);
            }
            Received::Nothing => {}
            Received::Event(event, bytes) => {
                last_heard = Moment::now();
                match *event {
                    Event::Done => return Ok(true),
                    Event::Failed { cause, fix } => return Err(Error { cause, fix }),
                    Event::Questions => questions.connect(channel.descriptor()?)?,
                    Event::Tcp {
                        destination,
                        origin,
                    } => {
                        world.tcp(channel.descriptor()?.into(), destination, origin);
                    }
                    Event::Udp {
                        destination,
                        origin,
                        first,
                    } => {
                        let socket = first.then(|| channel.descriptor()).transpose()?;
                        world.udp(socket.map(Into::into), destination, origin);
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
        questions.serve(options.answerer.as_ref(), || {
            if let Some(limit) = keeping.as_mut().and_then(Keeping::limit_reached) {
                recorder.reach(limit);
                channel.ask_to_stop();
            }
        })?;
        let excused = world.download_time() + questions.waited;
        let late = started.elapsed().saturating_sub(excused) > allowed;
        if let Some(limit) = late
            .then_some(Limit::Time)
            .or_else(|| world.limit_reached())
            .or_else(|| keeping.as_mut()?.limit_reached())
        {
            recorder.reach(limit);
        }
        if recorder.limit().is_some() {
            channel.ask_to_stop();
            (stopping, last_heard) = (true, Moment::now());
        }
    }
}
