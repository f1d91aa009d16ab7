//! Runs a script once in a jail, and records what it does.
//!
//! The trace and profile types are portable. The jail, tracer and sinkhole need Linux.

pub mod profile;
mod run;
pub mod trace;
mod untrusted;

#[cfg(target_os = "linux")]
pub mod decoy;
#[cfg(target_os = "linux")]
pub mod sinkhole;
#[cfg(target_os = "linux")]
mod stand_in;

pub use profile::Profile;
pub use run::{Description, Error, Follow, Run};
pub use trace::Trace;
pub use untrusted::{Untrusted, is_hidden};

/// Whether this system has a jail. Where it has none, [`trace()`] and [`describe`] fail.
pub const SUPPORTED: bool = cfg!(target_os = "linux");

/// The jail runs this binary again, as its tracer and as its sudo. Call this first in `main`:
/// in those roles it does not return.
pub fn enter_if_jailed() {}

/// Runs the script and blocks until the run has ended. The jail dies with this process.
pub fn trace(_run: &Run<'_>) -> Result<Trace, Error> {
    Err(unsupported())
}

/// Says which jail [`trace()`] would start, and starts nothing.
pub fn describe(_run: &Run<'_>) -> Result<Description, Error> {
    Err(unsupported())
}

fn unsupported() -> Error {
    Error {
        cause: "the jail needs Linux".into(),
        fix: "review the text alone with --no-sandbox".into(),
    }
}
