//! What processes did, apart from files and the network.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CallResult, Origin};
use crate::Untrusted;

/// One attempt to start a program. A search along PATH leaves only its last attempt.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Exec {
    /// The path as it was asked for, made absolute.
    pub path: Untrusted,
    /// The file behind `path`, where links lead to another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolved: Option<Untrusted>,
    pub argv: Vec<Untrusted>,
    pub result: CallResult,
    /// The process that started this one.
    pub parent: u32,
    /// The working folder.
    pub cwd: Untrusted,
    pub stdin: Stream,
    /// Whether the program was a stand-in for a download.
    pub stand_in: bool,
    /// Whether the program was the jail's own sudo or manager, which records and succeeds.
    pub simulated: bool,
    #[serde(flatten)]
    pub origin: Origin,
}

/// What a program's standard input was.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Stream {
    /// The pipe that carries the script itself.
    Script,
    Terminal,
    Pipe,
    /// A network socket.
    Socket,
    File,
    #[default]
    Nothing,
}

/// A system call that the jail does not allow.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RefusedCall {
    /// Such as `ptrace`, `mount`, `io_uring_setup`, `ioctl(TIOCSTI)` or `32-bit call`.
    pub call: String,
    pub kind: RefusalKind,
    pub result: CallResult,
    #[serde(flatten)]
    pub origin: Origin,
}

/// Why a call is refused.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum RefusalKind {
    /// It attacks the tracer or the terminal, or would act unseen.
    Tampering,
    /// It changes the running kernel: modules, mounts, namespaces, keys.
    Kernel,
    /// Honest programs try it and do without: io_uring, memfds, shared memory.
    #[default]
    Unsupported,
}

/// A wait that the script asked for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Sleep {
    pub millis: u64,
    #[serde(flatten)]
    pub origin: Origin,
}

/// A question on the private terminal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub prompt: Untrusted,
    /// What the jail typed, such as `y` or a menu's key. Empty for Enter.
    pub answer: String,
}

/// A process that was still running.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Process {
    pub argv: Vec<Untrusted>,
    #[serde(flatten)]
    pub origin: Origin,
}
