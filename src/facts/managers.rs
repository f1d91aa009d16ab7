//! What the script asked of the package, service, user and cron managers.

use lgtmit_sandbox::command::{Command, Crontab, PackageAction, ServiceAction};
use lgtmit_sandbox::{Trace, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;

use super::distinct;
use super::privilege::is_sudo;
use crate::shell::effects::among;
use crate::shell::effects::path::file_name;

/// Further requests that change nothing worth a line.
const ROUTINE_VERBS: &str =
    "clean daemon-reload is-system-running list list-unit-files show status";
const ROUTINE_OPTIONS: &str = "--version --help --print-architecture --print-foreign-architectures";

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
            } else if !is_routine(&command) {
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

fn is_routine(command: &Command<'_, Untrusted>) -> bool {
    use PackageAction::{Query, Refresh, Search};
    use ServiceAction::{IsActive, IsEnabled};
    let (packages, service) = (command.packages(), command.service());
    let takes_verbs =
        packages.is_some() || service.is_some() || among(command.program, "ufw loginctl udevadm");
    packages.is_some_and(|call| matches!(call.action, Refresh | Query | Search))
        || service.is_some_and(|call| matches!(call.action, IsActive | IsEnabled))
        || command.crontab() == Some(Crontab::List)
        || among(command.program, "apt-cache dpkg-query")
        || command.has(ROUTINE_OPTIONS)
        || takes_verbs && among(command.operand(0), ROUTINE_VERBS)
}
