//! The facts in one plain sentence.

use std::collections::HashSet;
use std::fmt::Display;

use lgtmit_sandbox::Trace;
use lgtmit_sandbox::trace::Outcome;

use super::words::{and, count, name};
use crate::checks::evidence::Evidence;
use crate::facts::observed::home_as_tilde;
use crate::facts::whose::Whose;
use crate::facts::{Casualty, Facts, Fate, Mishap, Root, distinct};
use crate::shell::effects::path::file_name;

pub fn sentence(evidence: &Evidence) -> String {
    if let Some(plan) = &evidence.facts.plan {
        return super::summary::plan::headline(plan);
    }
    let Some(trace) = &evidence.trace else {
        return "Nothing was traced, so what this script does was not seen.".to_owned();
    };
    let facts = &evidence.facts;
    let root = match facts.privilege.root {
        Root::Nothing => None,
        Root::SomeCommands => Some("uses sudo".to_owned()),
        Root::Everything => Some("runs as root".to_owned()),
    };
    let mut deeds: Vec<String> = [credentials(evidence)]
        .into_iter()
        .chain(losses(facts))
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

    let subject = match evidence.failure() {
        Some(failure) => format!("This script {failure}{}. Until then it", last_words(trace)),
        None => "This script".to_owned(),
    };
    let start = match (deeds.is_empty(), facts.gaps.is_empty()) {
        (true, _) => format!("{subject} was not seen to change anything"),
        (false, true) => format!("{subject} {}", and(&deeds)),
        (false, false) => format!("{subject} at least {}", and(&deeds)),
    };
    let end = match facts.ran_unseen_code {
        true => "; it runs downloaded code that was not seen",
        false => "",
    };
    let blocking = evidence.assessment.blocking().map(|finding| finding.check);
    match clause("blocked by", distinct(blocking), "check") {
        Some(blocked) => format!("{start}{end} ({blocked})."),
        None => format!("{start}{end}."),
    }
}

/// As a rule, the last thing that a failing script prints is the cause.
fn last_words(trace: &Trace) -> String {
    let mut lines = trace.output.raw().lines().map(str::trim);
    match lines.rfind(|line| line.contains(char::is_alphabetic)) {
        Some(line) if !matches!(trace.outcome, Outcome::Limit { .. }) => {
            format!(
                ", after printing \"{}\"",
                name(home_as_tilde(line, &trace.home))
            )
        }
        _ => String::new(),
    }
}

fn credentials(evidence: &Evidence) -> Option<String> {
    let all = evidence.facts.credentials.iter();
    let sent = all.clone().filter(|secret| !secret.sent_to.is_empty());
    let hosts = distinct(sent.clone().flat_map(|secret| &secret.sent_to));
    match clause("sends", sent.map(|secret| &secret.path), "credential") {
        Some(sends) => Some(format!("{sends} {}", clause("to", hosts, "host")?)),
        // A look at a tool's settings is left to its row.
        None => {
            let mut blocking = evidence.assessment.blocking();
            blocking.find(|finding| finding.check == "credential-read")?;
            clause("reads", all.map(|secret| &secret.path), "credential")
        }
    }
}

/// What is lost for good, and is not the script's own.
fn yours(facts: &Facts) -> impl Iterator<Item = &Casualty> {
    let all = facts.files.casualties.iter();
    all.filter(|one| one.backup.is_none() && one.whose != Whose::Script)
}

fn losses(facts: &Facts) -> [Option<String>; 3] {
    let lost = |verb, fate| {
        let mut all = yours(facts).filter(|one| one.fate == fate);
        let first = name(all.next()?.described());
        Some(match all.count() {
            0 => format!("{verb} your {first}"),
            more => format!("{verb} your {first} and {more} more"),
        })
    };
    let given = (facts.side_effects.iter())
        .filter(|effect| effect.kind == Mishap::GivenAway && effect.site.observed());
    [
        lost("deletes", Fate::Deleted),
        lost("replaces", Fate::Replaced),
        clause(
            "changes the owner of",
            given.map(|effect| &effect.subject),
            "folder",
        ),
    ]
}

fn changes(facts: &Facts) -> [Option<String>; 3] {
    let (files, packages) = (&facts.files, &facts.managed.packages);
    let programs = distinct(files.installs.iter().flat_map(|tree| &tree.programs));
    let installs = if programs.is_empty() {
        let downloaded = files.installs.iter().any(|tree| tree.stand_in);
        let verb = match &files.installs[..] {
            [only] if only.stand_in && only.folder => "installs a download in",
            _ if downloaded => "installs",
            _ => "creates",
        };
        let paths = files.installs.iter().map(|tree| &tree.path);
        clause("installs", packages, "package").or(clause(verb, paths, "path"))
    } else {
        clause("installs", programs.iter().chain(packages), "program")
    };
    let told: HashSet<_> = yours(facts).map(|one| one.path.raw()).collect();
    let deleted =
        (files.deletes.iter().map(|tree| &*tree.path)).filter(|path| !told.contains(path));
    let changed = files
        .edits
        .iter()
        .filter(|edit| !told.contains(edit.path.raw()));
    // An installer clears away what an older version left; that is not what it is for.
    let absent = files.would_delete.iter().filter(|_| installs.is_none());
    [
        clause("deletes", deleted, "path").or(clause("tries to delete", absent, "path")),
        installs,
        clause("changes", changed.map(|edit| &edit.path), "file"),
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
