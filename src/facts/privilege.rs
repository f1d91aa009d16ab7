//! What the script does as root.

use lgtmit_sandbox::command::switches_user;
use lgtmit_sandbox::trace::Exec;
use lgtmit_sandbox::{Trace, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;

use super::distinct;
use crate::shell::effects::path::file_name;
use crate::source::script::Invocation;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Privilege {
    pub root: Root,
    /// The arguments of each call of sudo, su or doas.
    pub commands: Vec<Vec<Untrusted>>,
    /// The names of the programs that ran through those calls.
    pub programs: Vec<String>,
}

/// How much of the script runs as root.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Root {
    Nothing,
    /// What it runs through sudo, su or doas.
    SomeCommands,
    /// It is started as root.
    Everything,
}

impl Privilege {
    pub fn of(trace: &Trace, invocation: &Invocation) -> Self {
        let started = || trace.execs.iter().filter(|exec| exec.result.is_ok());
        let commands = distinct(
            started()
                .filter(|exec| is_sudo(exec))
                .map(|exec| &*exec.argv),
        );
        let elevated = started().filter(|exec| exec.origin.sudo && !is_sudo(exec));
        let programs = distinct(elevated.map(|exec| file_name(exec.path.raw())));
        let root = if trace.started_as_root || invocation.sudo {
            Root::Everything
        } else if commands.is_empty() && programs.is_empty() {
            Root::Nothing
        } else {
            Root::SomeCommands
        };
        Self {
            root,
            commands,
            programs,
        }
    }
}

pub(super) fn is_sudo(exec: &Exec) -> bool {
    exec.simulated && switches_user(file_name(exec.path.raw()))
}
