//! The jail's first process. It furnishes the jail, starts the script, traces it, and reports
//! how the files ended up. As process 1 it cannot be killed from inside, and its end is the
//! end of every other process.

mod answers;
mod caller;
mod collect;
mod confine;
mod content;
mod dialogue;
mod furnish;
mod missing;
mod pace;
mod printed;
mod spawn;
mod terminal;
mod usage;
mod watchdog;

use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::thread;

use lgtmit_model::Feed;

use self::dialogue::Dialogue;
use self::terminal::Terminal;
use self::watchdog::Watchdog;
use crate::Error;
use crate::boundary::IsStandIn;
use crate::channel::Sender;
use crate::spares::Spares;
use crate::trace::Outcome;
use crate::tracer::{Progress, Tracer, filter};
use crate::wire::{Event, Plan, Seed, StandsFor};

pub fn main(is_stand_in: IsStandIn) -> ! {
    let Ok(channel) = io::stdout()
        .as_fd()
        .try_clone_to_owned()
        .map(UnixStream::from)
    else {
        std::process::exit(1)
    };
    let Ok(mut events) = channel.try_clone().map(Sender::new) else {
        std::process::exit(1)
    };
    let last = match run(channel, &mut events, is_stand_in) {
        Ok(()) => Event::Done,
        Err(Error { cause, fix }) => Event::Failed { cause, fix },
    };
    events.send(&last);
    events.flush();
    std::process::exit(0)
}

fn run(channel: UnixStream, events: &mut Sender, is_stand_in: IsStandIn) -> Result<(), Error> {
    // This byte says that the orders are whole.
    (&channel).read_exact(&mut [0])?;
    let mut orders = io::stdin().lock();
    let mut plan = Plan::read(&mut orders)?;
    let mut script = Vec::new();
    orders.read_to_end(&mut script)?;
    if plan.feed == Feed::File {
        let file = Seed::File {
            content: script.clone(),
            mode: 0o755,
            decoy: false,
            stands_for: StandsFor::Nothing,
        };
        plan.seeds.insert(Feed::FILE.into(), file);
    }

    let (mut layers, baseline) = furnish::furnish(&plan)?;
    let mut spares = Spares::new()?;
    let terminal = Terminal::open(pace::Pace::new(plan.keeps))?;
    // If the machine runs out of memory, the jail goes first.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    let landlock_abi = confine::this_process(&plan, &spares)?;
    let hides_links = filter::hides_links(&plan, &script);
    let child = spawn::start(&plan, &spares, script, terminal.device())?;
    events.send(&Event::Started { landlock_abi });
    events.flush();

    let dialogue = match plan.caller_answers {
        true => Dialogue::with_caller(events)?,
        false => Dialogue::default(),
    };
    let progress = Progress::default();
    let (finished, finishing) = io::pipe()?;
    let disks = usage::Disks::open(&plan.file_systems)?;
    std::env::set_current_dir("/proc")?;
    let watchdog = Watchdog {
        plan: &plan,
        progress: &progress,
        terminal,
        dialogue,
        disks,
        channel,
        finished,
    };
    let (outcome, (terminal, dialogue)) = thread::scope(|scope| {
        let watchdog = scope.spawn(|| watchdog.run());
        let outcome = Tracer::new(
            &plan,
            &progress,
            &mut layers,
            &mut spares,
            events,
            hides_links,
        )
        .and_then(|tracer| tracer.run(child.release(&progress)?));
        drop(finishing);
        (
            outcome,
            watchdog.join().expect("the watchdog does not panic"),
        )
    });
    let outcome = progress
        .limit()
        .map_or(outcome?, |limit| Outcome::Limit { limit });
    let (output, mut missing) = terminal.transcript();
    let (questions, dodged) = dialogue.finish();
    let (line, names) = progress.not_found();
    names.iter().for_each(|name| missing.add(name));
    for gap in (progress.given_up().or(dodged).into_iter()).chain(missing.gap(line)) {
        events.send(&Event::Gap(gap));
    }
    events.send(&Event::Ended {
        outcome,
        output,
        questions,
    });
    events.flush();
    if !plan.keeps {
        collect::collect(&plan, &baseline, &layers, &spares, events, is_stand_in);
    }
    Ok(())
}
