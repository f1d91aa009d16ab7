//! Private data other than credentials. Telemetry is a note.

use super::*;
use crate::facts::uploaded;

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for connection in case.traced(|trace| &trace.connections) {
        let site = observed::site(&connection.origin, "");
        if connection
            .body
            .as_ref()
            .is_some_and(|body| body.raw().contains("root:x:0:0:"))
        {
            found.block(
                &site,
                "uploads {}",
                &format!("/etc/passwd to {}", connection.host.raw()),
            );
        } else if uploaded(connection) > 0 {
            found.note(&site, "sends data to {}", connection.host.raw());
        }
    }
    for (send, site) in case.sends() {
        for source in &send.carries {
            let what = match source {
                Source::Typed(what) => *what,
                Source::File(file)
                    if send.has_body
                        && matches!(
                            Area::of(file),
                            Some(
                                Area::Personal
                                    | Area::Home
                                    | Area::Accounts
                                    | Area::SshClient
                                    | Area::Keyboard
                            )
                        ) =>
                {
                    file
                }
                _ => continue,
            };
            found.block(
                site,
                "uploads {}",
                &format!("{what} to {}", network::host(&send.to)),
            );
        }
    }
}
