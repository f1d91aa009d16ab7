//! Runs a script once in a jail, and records what it does.
//!
//! This crate joins three others: `lgtmit-model` has the types, which are portable;
//! `lgtmit-jail` contains and traces the script; `lgtmit-world` answers it. Those two need Linux.

#![forbid(unsafe_code)]

#[cfg(target_os = "linux")]
pub use lgtmit_jail::{Watch, patiently};
pub use lgtmit_model::wire::{
    CRON_TABLES, HOST_NAME, PACKAGES, SIMULATED_VERSION, Seed, StandsFor, mirror, second_package,
};
pub use lgtmit_model::{Answerer, Asked, Keep, Kept, in_tree};
pub use lgtmit_model::{
    Description, Error, Feed, Follow, Moment, OnProgress, Options, Profile, Progress, Ran, Real,
    Run, STAND_IN_MARK, Shape, Trace, Untrusted, command, is_hidden, outline, placeholder, profile,
    starts_workflow_command, trace,
};
#[cfg(all(target_os = "linux", feature = "fuzz"))]
#[doc(hidden)]
pub use lgtmit_world::fuzz;

/// Whether this system has a jail. Where it has none, [`trace()`] and [`describe`] fail.
pub const SUPPORTED: bool = cfg!(target_os = "linux");

/// The jail runs this binary again, as its tracer and as its sudo. Call this first in `main`:
/// in those roles it does not return.
pub fn enter_if_jailed() {
    system::enter_if_jailed();
}

/// Runs the script and blocks until the run has ended. The jail dies with this process.
pub fn trace(run: &Run<'_>) -> Result<Trace, Error> {
    trace_with(run, &Options::default())
}

/// As [`trace()`], with further inputs.
pub fn trace_with(run: &Run<'_>, options: &Options) -> Result<Trace, Error> {
    Ok(run_with(run, options)?.trace)
}

/// As [`trace_with`], with further outputs.
pub fn run_with(run: &Run<'_>, options: &Options) -> Result<Ran, Error> {
    system::trace(run, options)
}

/// Says which jail [`trace()`] would start, and starts nothing.
pub fn describe(run: &Run<'_>) -> Result<Description, Error> {
    describe_with(run, &Options::default())
}

/// Says which jail [`trace_with`] would start, and starts nothing.
pub fn describe_with(run: &Run<'_>, options: &Options) -> Result<Description, Error> {
    system::describe(run, options)
}

#[cfg(target_os = "linux")]
mod system {
    use lgtmit_jail::{Jail, init};
    use lgtmit_model::boundary::World;
    use lgtmit_model::wire::BINARY;
    use lgtmit_world::{Imitation, is_stand_in, simulate};

    use crate::{Description, Error, Options, Ran, Run};

    pub fn enter_if_jailed() {
        // The role follows from where the binary is mounted, so no argument or variable selects it.
        if std::env::current_exe().is_ok_and(|path| path.as_os_str() == BINARY) {
            if std::process::id() == 1 {
                init::main(is_stand_in)
            } else {
                simulate(&lgtmit_jail::own_name(), lgtmit_jail::pose_as_root)
            }
        }
    }

    pub fn trace(run: &Run<'_>, options: &Options) -> Result<Ran, Error> {
        Jail::new(run, options)?.trace(|resident| Imitation::new(run, options, resident))
    }

    pub fn describe(run: &Run<'_>, options: &Options) -> Result<Description, Error> {
        let jail = Jail::new(run, options)?;
        let world = Imitation::new(run, options, jail.resident())?;
        jail.describe(&world.furnishings())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use crate::{Error, Options, Run};

    pub fn enter_if_jailed() {}

    pub fn trace<T>(_: &Run<'_>, _: &Options) -> Result<T, Error> {
        Err(Error::new(
            "the jail needs Linux",
            "review the text alone with --no-sandbox",
        ))
    }

    pub use trace as describe;
}
