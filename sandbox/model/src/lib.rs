//! The values that pass between lgtmit, its jail, and the world that a script meets there.

#![forbid(unsafe_code)]

mod asked;
pub mod boundary;
mod clock;
pub mod command;
mod kept;
pub mod outline;
pub mod profile;
mod real;
mod run;
mod shape;
pub mod trace;
mod untrusted;
pub mod wire;

pub use asked::{Answerer, Asked};
pub use clock::Moment;
pub use kept::{Keep, Kept, Owned, in_tree};
pub use profile::Profile;
pub use real::{OnProgress, Progress, Real};
pub use run::{Description, Error, Feed, Follow, Options, Ran, Run};
pub use shape::{Shape, placeholder};
pub use trace::Trace;
pub use untrusted::{Untrusted, is_hidden, starts_workflow_command};

/// A stand-in holds this text followed by the host that it came from. When it runs, it tries
/// that path with `access(W_OK)`, as `test -w` does, and the tracer records the hand-over.
pub const STAND_IN_MARK: &str = "/.lgtmit/stand-in/";
