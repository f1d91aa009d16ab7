//! The facts in one plain sentence.

use std::fmt::Display;

use lgtmit_sandbox::trace::{GapKind, Outcome};

use super::words::{and, count, name};
use crate::checks::evidence::Evidence;
use crate::facts::{Facts, Root, distinct};
use crate::shell::effects::path::file_name;

pub fn sentence(evidence: &Evidence) -> String {
    let Some(trace) = &evidence.trace else {
        return "Nothing was traced, so what this script does was not seen.".to_owned();
    };
    let facts = &evidence.facts;
    let root = match facts.privilege.root {
        Root::Nothing => None,
        Root::SomeCommands => Some("uses sudo".to_owned()),
        Root::Everything => Some("runs as root".to_owned()),
    };
    let mut deeds: Vec<String> = [credentials(facts)]
        .into_iter()
        .chain(changes(facts))
        .chain([root, lingers(facts)])
        .flatten()
        .collect();
    // Lesser deeds are left to the rows where there is more to say.
    if deeds.is_empty() {
        let commands = facts.managed.system_commands.iter();
        let programs = commands.filter_map(|argv| Some(file_name(argv.first()?.raw())));
        deeds.extend(clause("runs", &distinct(programs), "system command"));
    }
    if deeds.is_empty() {
        deeds.extend(clause("tries to change", &facts.files.denied, "path"));
    }
    if deeds.len() < 3
        && facts
            .credentials
            .iter()
            .all(|secret| secret.sent_to.is_empty())
    {
        let hosts: Vec<_> = facts.network.hosts.iter().map(|host| &host.host).collect();
        deeds.extend(clause("contacts", &hosts, "host"));
    }

    let start = match (deeds.is_empty(), facts.gaps.is_empty()) {
        (true, _) => "This script was not seen to change anything".to_owned(),
        (false, true) => format!("This script {}", and(&deeds)),
        (false, false) => format!("This script at least {}", and(&deeds)),
    };
    let hands_over = evidence
        .gaps()
        .any(|gap| gap.kind == GapKind::UnseenDownload);
    let end = match trace.outcome {
        Outcome::Limit { limit } => format!("; the {limit} limit cut the run short"),
        _ if hands_over => "; it runs downloaded code that was not seen".to_owned(),
        Outcome::Exited { code: 0 } => String::new(),
        Outcome::Exited { code } => format!("; it failed in the jail with status {code}"),
        Outcome::Signaled { signal } => format!("; signal {signal} ended it in the jail"),
    };
    let blocking = evidence.assessment.blocking().map(|finding| finding.check);
    match clause("blocked by", &distinct(blocking), "check") {
        Some(blocked) => format!("{start}{end} ({blocked})."),
        None => format!("{start}{end}."),
    }
}

fn credentials(facts: &Facts) -> Option<String> {
    let all = &facts.credentials;
    let sent = all.iter().filter(|secret| !secret.sent_to.is_empty());
    let hosts = distinct(sent.clone().flat_map(|secret| &secret.sent_to));
    if hosts.is_empty() {
        let paths: Vec<_> = all.iter().map(|secret| &secret.path).collect();
        return clause("reads", &paths, "credential");
    }
    let paths: Vec<_> = sent.map(|secret| &secret.path).collect();
    Some(format!(
        "{} {}",
        clause("sends", &paths, "credential")?,
        clause("to", &hosts, "host")?
    ))
}

fn changes(facts: &Facts) -> [Option<String>; 3] {
    let files = &facts.files;
    let programs = files.installs.iter().flat_map(|tree| &tree.programs);
    let packages = &facts.managed.packages;
    let programs = distinct(programs);
    let installs = match (programs.is_empty(), packages.is_empty()) {
        (true, true) => {
            let paths: Vec<_> = files.installs.iter().map(|tree| &tree.path).collect();
            let downloaded = files.installs.iter().any(|tree| tree.stand_in);
            clause(
                if downloaded { "installs" } else { "creates" },
                &paths,
                "path",
            )
        }
        (true, false) => clause("installs", packages, "package"),
        (false, _) => clause("installs", &[&programs[..], packages].concat(), "program"),
    };
    let edited: Vec<_> = files.edits.iter().map(|edit| &edit.path).collect();
    let deleted: Vec<_> = files.deletes.iter().map(|tree| &tree.path).collect();
    // An installer clears away what an older version left; that is not what it is for.
    let absent = files.would_delete.iter().filter(|_| installs.is_none());
    let absent: Vec<_> = absent.collect();
    [
        clause("deletes", &deleted, "path").or(clause("tries to delete", &absent, "path")),
        installs,
        clause("changes", &edited, "file"),
    ]
}

fn lingers(facts: &Facts) -> Option<String> {
    match facts.network.listens.iter().find(|listen| listen.port != 0) {
        Some(listen) => Some(format!("listens on port {}", listen.port)),
        None if !facts.left_running.is_empty() => Some("leaves work running".to_owned()),
        None => clause("starts", &facts.managed.services, "service"),
    }
}

/// Names one thing, and counts more.
fn clause(verb: &str, names: &[impl Display], noun: &str) -> Option<String> {
    match names {
        [] => None,
        [only] => Some(format!("{verb} {}", name(only))),
        _ => Some(format!("{verb} {}", count(names.len(), noun))),
    }
}
