//! All that containment rests on, and all of lgtmit's `unsafe`.
//!
//! `outside` plans the jail and starts bwrap. `init` is the jail's first process, which confines
//! the script and runs the `tracer`. What the script talks to is a [`boundary::World`].

#![cfg(target_os = "linux")]

mod channel;
pub mod init;
mod layer;
mod outside;
mod patience;
mod session;
mod spares;
mod tracer;

use std::ffi::CStr;

use lgtmit_model::{
    Description, Error, Options, Profile, Run, STAND_IN_MARK, Trace, Untrusted, boundary, profile,
    trace, wire,
};

pub use outside::Jail;
pub use patience::{Watch, patiently};
pub use tracer::filter::install_for_root as pose_as_root;

/// The name in the path that was exec'd, which is the one in the trace. `argv[0]` can be anything.
pub fn own_name() -> String {
    // SAFETY: on Linux this entry always points to a C string that lasts as long as the process.
    let path = unsafe { CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const libc::c_char) };
    path.to_string_lossy()
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .to_owned()
}
