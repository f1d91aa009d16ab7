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
        deeds.extend(clause("runs", distinct(programs), "system command"));
    }
    if deeds.is_empty() {
        deeds.extend(clause("tries to change", &facts.files.denied, "path"));
    }
    let steals = facts.credentials.iter().any(|one| !one.sent_to.is_empty());
    if deeds.len() < 3 && !steals {
        let hosts = facts.network.hosts.iter().map(|host| &host.host);
        deeds.extend(clause("contacts", hosts, "host"));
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
    match clause("blocked by", distinct(blocking), "check") {
        Some(blocked) => format!("{start}{end} ({blocked})."),
        None => format!("{start}{end}."),
    }
}

fn credentials(facts: &Facts) -> Option<String> {
    let all = facts.credentials.iter();
    let sent = all.clone().filter(|secret| !secret.sent_to.is_empty());
    let hosts = distinct(sent.clone().flat_map(|secret| &secret.sent_to));
    match clause("sends", sent.map(|secret| &secret.path), "credential") {
        Some(sends) => Some(format!("{sends} {}", clause("to", hosts, "host")?)),
        None => clause("reads", all.map(|secret| &secret.path), "credential"),
    }
}

fn changes(facts: &Facts) -> [Option<String>; 3] {
    let (files, packages) = (&facts.files, &facts.managed.packages);
    let programs = distinct(files.installs.iter().flat_map(|tree| &tree.programs));
    let installs = if programs.is_empty() {
        let downloaded = files.installs.iter().any(|tree| tree.stand_in);
        let verb = if downloaded { "installs" } else { "creates" };
        let paths = files.installs.iter().map(|tree| &tree.path);
        clause("installs", packages, "package").or(clause(verb, paths, "path"))
    } else {
        clause("installs", programs.iter().chain(packages), "program")
    };
    let deleted = files.deletes.iter().map(|tree| &tree.path);
    // An installer clears away what an older version left; that is not what it is for.
    let absent = files.would_delete.iter().filter(|_| installs.is_none());
    [
        clause("deletes", deleted, "path").or(clause("tries to delete", absent, "path")),
        installs,
        clause("changes", files.edits.iter().map(|edit| &edit.path), "file"),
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
fn clause(verb: &str, names: impl IntoIterator<Item: Display>, noun: &str) -> Option<String> {
    let mut names = names.into_iter();
    Some(match (names.next()?, names.count()) {
        (only, 0) => format!("{verb} {}", name(only)),
        (_, more) => format!("{verb} {}", count(more + 1, noun)),
    })
}
