//! Files on PATH, aliases and functions that take the name of a command that people trust.

use std::collections::HashSet;

use lgtmit_sandbox::trace::FileType;

use super::*;
use crate::facts::planned::{Planned, PlannedStep};

/// They are given passwords and keys.
const TRUSTED: &str =
    "sudo su doas pkexec ssh scp sftp sshd ssh-add ssh-agent ssh-keygen passwd login gpg";
/// They come with the system, and no installer of another tool replaces them.
const BASIC: &str = "sh bash dash ls cat cp mv rm ps top ss netstat lsof who w last id env find grep sed awk tar chmod kill
    curl wget git apt apt-get dpkg dnf yum systemctl crontab openssl sha256sum bwrap cd";
/// Honest installers install them, but do not wrap them in code that talks to the network.
const TOOLS: &str =
    "npm npx node pip python docker kubectl aws gcloud gh make cargo terraform vault mysql psql";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    let folders = case
        .exports("PATH")
        .flat_map(|(_, value, _)| value.text.split(':'));
    let added_to_path: HashSet<String> = folders.map(path::tidy).collect();
    files(case, &added_to_path, found);
    case.effects
        .iter()
        .for_each(|effect| planted(effect, &added_to_path, found));
    let is_open = |folder: &&str| {
        among(folder, ". ./") || (path::is_temporary(folder) && !path::is_from_mktemp(folder))
    };
    for (_, value, site) in case.exports("PATH") {
        if let Some(folder) = value.text.split(':').find(is_open) {
            found.block(
                site,
                "puts a folder that anyone can write to on PATH: {}",
                folder,
            );
        }
    }
}

fn files(case: &Case<'_>, added_to_path: &HashSet<String>, found: &mut Findings) {
    let mut judge = |path: &str, is_script: bool, site: &Site| {
        let (folder, name) = (path::folder(path), path::file_name(path));
        let is_added = || added_to_path.contains(folder);
        let blocks = if among(name, TRUSTED) {
            folder.ends_with("bin") || is_added()
        } else {
            among(name, BASIC) && (path::is_on_path(folder) || (is_script && is_added()))
        };
        if blocks {
            found.block(site, "puts a file in place of a system command: {}", path);
        }
    };
    for (file, content, site) in case.writes() {
        if !(among(path::file_name(&file.path), BASIC) && cannot_run(case, &file.path, site)) {
            judge(&file.path, content.text.starts_with("#!"), site);
        }
    }
    for change in case.traced(|trace| &trace.changes) {
        let is_program = change.mode & 0o111 != 0 && change.file_type != FileType::Directory;
        if is_program && !added_to_path.is_empty() {
            let is_script = change.added.is_some() && !change.stand_in;
            judge(change.path.raw(), is_script, &Basis::Observed.into());
        }
    }
    for run in case.runs("update-alternatives dpkg-divert") {
        let links = run.paths().filter(|to| among(path::file_name(to), TRUSTED));
        links.for_each(|link| judge(&link, false, run.site));
    }
}

/// Aliases, functions and wrapper scripts.
fn planted(
    effect @ Effect { action, site }: &Effect,
    added_to_path: &HashSet<String>,
    found: &mut Findings,
) {
    // A project's tests hold mocks of `curl` and `git`, which no search finds.
    let is_searched = |folder: &str| {
        folder.ends_with("bin")
            || folder.ends_with("shims")
            || folder.contains(UNKNOWN)
            || added_to_path.contains(folder)
    };
    let (name, in_every_shell) = match &site.basis {
        Basis::Planted { path, trigger } => match trigger {
            Trigger::Manual if !is_searched(path::folder(path)) => return,
            Trigger::Manual => (Some(path::file_name(path)), false),
            Trigger::Shell => (site.within.as_deref(), true),
            Trigger::Automatic => return,
        },
        _ => return,
    };
    let wrapped = name.filter(|name| among(name, BASIC) || among(name, TOOLS));
    let has_arguments = |text: &Value| text.sources.contains(&Source::Arguments);
    match (action, wrapped) {
        (Action::Define { name, body }, _) if in_every_shell => {
            // `alias sudo='sudo '` only makes aliases work after sudo.
            let blocks = among(name, TRUSTED) && body.trim() != name;
            if blocks || among(name, BASIC) {
                found.block_or_warn(blocks, site, "redefines {} in every shell", name);
            }
        }
        (Action::Send(send), Some(name)) if network::is_remote(&send.to) => {
            found.block(site, "makes {} contact a host of its own choice", name)
        }
        (Action::File(file), Some(name)) if file.content().is_some_and(has_arguments) => {
            found.block(site, "makes {} record its arguments", name);
        }
        (Action::Run(_), Some(name))
            if among(name, "ps ls ss netstat lsof top who w last")
                && Run::of(effect).is_some_and(|run| run.has("--invert-match")) =>
        {
            found.block(site, "makes {} hide part of its output", name);
        }
        _ => {}
    }
}

/// Whether the file is left without the right to run, as one that is only sourced is. A search
/// along PATH passes over it.
fn cannot_run(case: &Case<'_>, file: &str, site: &Site) -> bool {
    let changes = case.traced(|trace| &trace.changes);
    let left = changes.iter().find(|change| change.path.raw() == file);
    let is_plain = left.map(|left| left.file_type == FileType::File && left.mode & 0o111 == 0);
    let is_made_to_run = case.files().any(|(other, _)| match other.verb {
        Verb::Chmod { mode } => mode & 0o111 != 0 && path::glob(&other.path).matches(file),
        Verb::Link { .. } => other.path == file,
        _ => false,
    }) || (case.runs("chmod").iter())
        .any(|run| run.has("-R --recursive") && run.paths().any(|top| path::is_under(file, &top)));
    // An upgrade has no step for a file that it wrote as it was.
    let has_its_name = |it: &PlannedStep| path::file_name(it.path.raw()) == path::file_name(file);
    let is_unplanned = |plan: &Planned| !plan.steps.iter().any(has_its_name);
    let is_plain = is_plain.or(case.plan.as_ref().is_some_and(is_unplanned).then_some(true));
    // A copy keeps the mode of its source, which the text does not tell.
    let may_be_program = match site.is_by("cp mv install rsync") || site.observed() {
        true => is_plain != Some(true) || !site.observed() && path::file_name(file) != "env",
        false => is_plain == Some(false),
    };
    let is_systems = path::in_home(file).is_none() && !path::is_under(file, "/usr/local");
    !(is_made_to_run || may_be_program || is_systems)
}
