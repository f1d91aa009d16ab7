//! systemctl and service. A service runs once the script has started or enabled it.

use std::{env, fs};

use lgtmit_model::command::{Service, ServiceAction};
use nix::unistd::getuid;

use super::call::{Call, Status, is_real_run, say};
use super::memory::Fact;

/// The status by which both say that a service is not running.
const INACTIVE: i32 = 3;

pub fn manage(call: &Call<'_>) -> Status {
    let Some(Service { action, units }) = call.service() else {
        return if call.has("--version") {
            say("systemd 252")
        } else {
            Ok(0)
        };
    };
    if action == ServiceAction::Enable && call.has("--user") && is_real_run() && !getuid().is_root()
    {
        // The real one makes this for its links. As a step, it leaves with the install.
        let _ = env::home_dir().map(|it| fs::create_dir_all(it.join(".config/systemd/user")));
    }
    let mut units = units.into_iter();
    let (yes, no) = match action {
        ServiceAction::Start | ServiceAction::Enable => {
            units.for_each(|unit| Fact::Service.note(unit));
            return Ok(0);
        }
        ServiceAction::IsActive => ("active", "inactive"),
        ServiceAction::IsEnabled => ("enabled", "disabled"),
        _ if call.operand(0) == "is-system-running" => return say("running"),
        _ => return Ok(0),
    };
    // A package often starts the service of its own name.
    let runs = units.all(|unit| Fact::Service.holds(unit) || Fact::Package.holds(unit));
    if !call.has("-q --quiet") {
        say(if runs { yes } else { no })?;
    }
    Ok(if runs { 0 } else { INACTIVE })
}
