//! Private data other than credentials. Telemetry is a note.

use super::*;
use crate::facts::uploaded;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for connection in case.traced(|trace| &trace.connections) {
        let (origin, host) = (&connection.origin, connection.host.raw());
        if body(connection).contains("root:x:0:0:") {
            found.block(origin, "uploads {}", &format!("/etc/passwd to {host}"));
        } else if uploaded(connection) > 0 {
            found.note(origin, "sends data to {}", host);
        }
    }
    let is_personal = |file| Area::of(file).is_some_and(|area| !area.holds_credentials());
    for (send, site) in case.sends() {
        let host = network::host(&send.to);
        for source in &send.carries {
            let what = match source {
                Source::Typed(what) => *what,
                Source::File(file) if send.has_body && is_personal(file) => file,
                _ => continue,
            };
            found.block(site, "uploads {}", &format!("{what} to {host}"));
        }
    }
}
