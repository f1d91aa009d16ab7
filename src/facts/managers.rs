//! What the script asked of the package, service, user and cron managers.

use lgtmit_sandbox::command::{Command, PackageAction, ServiceAction};
use lgtmit_sandbox::{Trace, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;

use super::distinct;
use super::privilege::is_sudo;
use super::queries::only_asks;
use crate::shell::effects::among;
use crate::shell::effects::path::file_name;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Managed {
    /// Packages that a package manager was asked to install.
    pub packages: Vec<String>,
    /// Services that were started or enabled.
    pub services: Vec<String>,
    /// The arguments of other requests to a manager, such as `useradd` or `crontab`.
    pub system_commands: Vec<Vec<Untrusted>>,
}

impl Managed {
    pub fn of(trace: &Trace) -> Self {
        let (mut packages, mut services, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for exec in trace
            .execs
            .iter()
            .filter(|exec| exec.simulated && !is_sudo(exec))
        {
            let command = exec.command();
            if is_routine(&command) {
                continue;
            }
            if let Some(call) = command.packages()
                && call.action == PackageAction::Install
                && !call.packages.is_empty()
            {
                packages.extend(
                    call.packages
                        .iter()
                        .map(|name| file_name(name.raw()).to_owned()),
                );
            } else if let Some(call) = command.service()
                && matches!(call.action, ServiceAction::Start | ServiceAction::Enable)
            {
                // As the script spells them, with or without `.service`.
                let is_unit = |word: &&str| call.units.contains(&word.trim_end_matches(".service"));
                services.extend(command.operands().filter(is_unit).map(str::to_owned));
            } else {
                others.push(&exec.argv);
            }
        }
        Self {
            packages: distinct(&packages),
            services: distinct(&services),
            system_commands: distinct(others),
        }
    }
}

/// Whether it changes nothing that is worth a line.
fn is_routine(command: &Command<'_, Untrusted>) -> bool {
    let takes_verbs = command.packages().is_some() || command.service().is_some();
    only_asks(command)
        || (command.packages()).is_some_and(|call| call.action == PackageAction::Refresh)
        || takes_verbs && among(command.operand(0), "clean daemon-reload")
}
