//! Private data other than credentials. Telemetry is a note.

use crate::checks::case::Case;
use crate::checks::{Check, Findings, Severity, observed};
use crate::facts::uploaded;
use crate::shell::effects::{Area, Source, network};

pub(super) const CHECK: Check = Check {
    name: "private-data-sent",
    severity: Severity::Block,
    question: "Does it upload the user's files or what the user types?",
    ask,
};

fn ask(case: &Case<'_>, found: &mut Findings) {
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
