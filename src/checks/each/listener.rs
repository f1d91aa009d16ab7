//! A port on the loopback address is a warning: a local service, or a test of whether it is free.

use super::*;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for Effect { action, site } in &case.effects {
        let Action::Listen { address } = action else {
            continue;
        };
        // A command that is left for the user to run by hand opens nothing by itself.
        let is_open = !network::is_loopback(address)
            && !address.contains(UNKNOWN)
            && site.trigger() != Some(Trigger::Manual);
        found.block_or_warn(is_open, site, "listens for connections on {}", address);
    }
}
