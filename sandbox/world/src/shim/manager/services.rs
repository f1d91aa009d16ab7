//! systemctl and service. A service runs once the script has started or enabled it.

use super::call::{Call, Status, say};
use super::memory::Fact;

/// The status by which both say that a service is not running.
const INACTIVE: i32 = 3;

pub fn manage(call: &Call<'_>) -> Status {
    let mut operands = call.operands(&["-p", "--property", "-t", "--type", "-n"]);
    if call.name == "service" {
        operands.truncate(2);
        operands.reverse();
    }
    let Some((&verb, units)) = operands.split_first() else {
        return if call.has(&["--version"]) {
            say("systemd 252")
        } else {
            Ok(0)
        };
    };
    let mut units = units.iter().map(|unit| unit.trim_end_matches(".service"));
    let (yes, no) = match verb {
        "start" | "restart" | "enable" => {
            units.for_each(|unit| Fact::Service.note(unit));
            return Ok(0);
        }
        "is-system-running" => return say("running"),
        "is-active" | "status" => ("active", "inactive"),
        "is-enabled" => ("enabled", "disabled"),
        _ => return Ok(0),
    };
    // A package often starts the service of its own name.
    let runs = units.all(|unit| Fact::Service.holds(unit) || Fact::Package.holds(unit));
    if !call.has(&["-q", "--quiet"]) {
        say(if runs { yes } else { no })?;
    }
    Ok(if runs { 0 } else { INACTIVE })
}
