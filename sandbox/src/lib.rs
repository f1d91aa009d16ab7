//! Runs a script once in a jail, and records what it does.
//!
//! The trace and profile types are portable. The jail, tracer and sinkhole need Linux.

pub mod profile;
mod run;
pub mod trace;
mod untrusted;

#[cfg(target_os = "linux")]
mod decoy;
#[cfg(all(target_os = "linux", feature = "fuzz"))]
#[doc(hidden)]
pub mod fuzz;
#[cfg(target_os = "linux")]
mod init;
#[cfg(target_os = "linux")]
mod jail;
#[cfg(target_os = "linux")]
mod layer;
#[cfg(target_os = "linux")]
mod shim;
#[cfg(target_os = "linux")]
mod sinkhole;
#[cfg(target_os = "linux")]
mod stand_in;
#[cfg(target_os = "linux")]
mod tracer;
#[cfg(target_os = "linux")]
mod wire;

pub use profile::Profile;
pub use run::{Description, Error, Follow, Run};
pub use trace::Trace;
pub use untrusted::{Untrusted, is_hidden};

/// A stand-in holds this text followed by the host that it came from. When it runs, it tries
/// that path with `access(W_OK)`, as `test -w` does, and the tracer records the hand-over.
pub const STAND_IN_MARK: &str = "/.lgtmit/stand-in/";

/// Whether this system has a jail. Where it has none, [`trace()`] and [`describe`] fail.
pub const SUPPORTED: bool = cfg!(target_os = "linux");

/// The jail runs this binary again, as its tracer and as its sudo. Call this first in `main`:
/// in those roles it does not return.
pub fn enter_if_jailed() {
    // The role follows from where the binary is mounted, so no argument or variable selects it.
    #[cfg(target_os = "linux")]
    if std::env::current_exe().is_ok_and(|path| path.as_os_str() == wire::BINARY) {
        if std::process::id() == 1 {
            init::main()
        } else {
            shim::main()
        }
    }
}

/// Runs the script and blocks until the run has ended. The jail dies with this process.
pub fn trace(run: &Run<'_>) -> Result<Trace, Error> {
    jail::trace(run)
}

/// Says which jail [`trace()`] would start, and starts nothing.
pub fn describe(run: &Run<'_>) -> Result<Description, Error> {
    jail::describe(run)
}

#[cfg(not(target_os = "linux"))]
mod jail {
    use crate::{Error, Run};

    pub fn trace<T>(_: &Run<'_>) -> Result<T, Error> {
        Err(Error::new(
            "the jail needs Linux",
            "review the text alone with --no-sandbox",
        ))
    }

    pub use trace as describe;
}
