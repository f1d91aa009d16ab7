//! What stops working for the user, although nothing of theirs is deleted.

use std::collections::HashSet;

use lgtmit_sandbox::command::{Command, switches_user};
use lgtmit_sandbox::trace::{Change, ChangeKind, FileEvent, FileOp, FileType, Origin};
use lgtmit_sandbox::{Untrusted, placeholder};
use schemars::JsonSchema;
use serde::Serialize;

use super::deeds::{Deeds, ancestors, stands_for};
use super::machine::{Entry, LOGIN_FILES};
use super::{Facts, firewall};
use crate::shell::effects::{Area, Site, among, path};
use crate::source::script::Invocation;

/// How far up a process's parents the call of sudo is looked for.
const MOST_PARENTS: usize = 64;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SideEffect {
    pub kind: Mishap,
    /// A path, or a port.
    pub subject: Untrusted,
    #[serde(skip)]
    pub site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mishap {
    /// A new start-up file keeps bash from reading this one at login.
    Shadowed,
    /// This link becomes a plain file.
    Unlinked,
    /// Added text joins this file's last line, which has no newline.
    Joined,
    /// This path in HOME is left to root.
    RootOwned,
    /// HOME, or this top folder of it, gets another owner.
    GivenAway,
    /// A firewall closes SSH's usual port.
    SshClosed,
    /// A firewall closes the port of the SSH session in which lgtmit runs.
    SessionClosed,
}

impl SideEffect {
    pub(super) fn new(kind: Mishap, subject: &str, site: &Site) -> Self {
        Self {
            kind,
            subject: subject.into(),
            site: site.clone(),
        }
    }
}

pub(super) fn list(facts: &Facts, deeds: &Deeds<'_>, invocation: &Invocation) -> Vec<SideEffect> {
    let is_root = deeds.trace.started_as_root && !invocation.sudo;
    let mut found = Vec::new();
    let mut roots = HashSet::new();
    for change in (deeds.trace.changes.iter()).filter(|change| change.kind != ChangeKind::Deleted) {
        let path = change.path.raw();
        let mut note = |kind, subject: &str| {
            let origin = deeds.events(path).next().map(|event| event.origin);
            let site = Site::from(&origin.unwrap_or_default());
            found.push(SideEffect::new(kind, subject, &site));
        };
        if let Some(hidden) = shadowed(facts, change) {
            note(Mishap::Shadowed, hidden);
        }
        let added = change.added.as_ref().map_or("\n", Untrusted::raw);
        if change.file_type != FileType::Symlink
            && matches!(facts.machine.entry(path), Some(Entry::Link(_)))
            && deeds.is_unlinked(path)
        {
            note(Mishap::Unlinked, path);
        } else if facts
            .machine
            .file(path)
            .is_some_and(|file| file.is_open_ended)
            && !added.starts_with(['\n', '\r'])
            && deeds.is_only_added_to(path)
        {
            note(Mishap::Joined, path);
        }
        if !is_root
            && path.starts_with("~/")
            && !ancestors(path).any(|folder| roots.contains(folder))
            && stands_for(path).is_none()
            && is_left_to_root(facts, deeds, path, invocation.sudo)
        {
            roots.insert(path);
            note(Mishap::RootOwned, path);
        }
    }
    found.extend(given_away(facts, is_root));
    found.extend(firewall::lock_out(facts));
    let mut seen = HashSet::new();
    found.retain(|one| seen.insert((one.kind as u8, one.subject.clone())));
    found
}

/// The login file that bash reads now, if `change` makes one that comes before it.
fn shadowed(facts: &Facts, change: &Change) -> Option<&'static str> {
    let new = (LOGIN_FILES.iter()).position(|file| *file == change.path.raw())?;
    let read = (LOGIN_FILES.iter()).position(|file| facts.machine.has(file))?;
    let text = change.added.as_ref().map_or("", Untrusted::raw);
    let hidden = LOGIN_FILES[read];
    let is_passed_on = text.contains(&placeholder::line(hidden))
        || (text.lines())
            .any(|line| !line.trim_start().starts_with('#') && line.contains(&hidden[1..]));
    let has_content = facts
        .machine
        .file(hidden)
        .is_some_and(|file| file.bytes > 0);
    (new < read && has_content && !is_passed_on).then_some(hidden)
}

fn is_left_to_root(facts: &Facts, deeds: &Deeds<'_>, path: &str, under_sudo: bool) -> bool {
    let decides = |event: &FileEvent| match event.op {
        FileOp::Create | FileOp::Mkdir | FileOp::Link
            if !facts.machine.has(path) || deeds.is_unlinked(path) =>
        {
            Some((under_sudo || event.origin.sudo) && is_root(deeds, &event.origin))
        }
        FileOp::Rename => Some(false),
        FileOp::Chown => deeds.by(&event.origin, |command| match command.program {
            "chown" => Some(owner(command.operand(0)))
                .filter(|name| !name.is_empty())
                .map(|name| among(name, "root 0")),
            "install" => command.text("-o --owner").map(|name| among(name, "root 0")),
            "chgrp" | "tar" => None,
            // It keeps the owner of what it copies.
            _ => Some(false),
        })?,
        _ => None,
    };
    deeds.events(path).rev().find_map(decides) == Some(true)
}

/// Whether a process below sudo is root, and has not become somebody else since.
fn is_root(deeds: &Deeds<'_>, origin: &Origin) -> bool {
    let becomes_root = |command: &Command<'_, String>| {
        let user = command.wrapped().and_then(|wrapped| wrapped.user);
        user.is_none_or(|user| among(&user, "root #0"))
    };
    let mut pid = origin.pid;
    for _ in 0..MOST_PARENTS {
        let mut programs = deeds.programs(pid);
        if let Some(sudo) = programs.find(|exec| switches_user(path::file_name(exec.path.raw()))) {
            return deeds.parsed(sudo, becomes_root);
        }
        match deeds.programs(pid).next() {
            Some(exec) => pid = exec.parent,
            None => break,
        }
    }
    true
}

fn owner(owner_and_group: &str) -> &str {
    owner_and_group.split([':', '.']).next().unwrap_or_default()
}

/// A `chown` of HOME or a top folder of it, to an account that cannot be the user's.
fn given_away(facts: &Facts, is_root: bool) -> Vec<SideEffect> {
    let added = facts.runs("useradd adduser");
    let is_another = |name: &str| {
        among(name, "nobody daemon www-data")
            || among(name, "root 0") && !is_root
            || (added.iter()).any(|run| {
                run.account()
                    .is_some_and(|new| new.is_new && new.user == name)
            }) && name.chars().all(|c| c.is_ascii_graphic() && c != '$')
    };
    let is_whole = |path: &String| match path.trim_end_matches(['*', '/']) {
        "~" | "/home" | "/" | "" => true,
        top => {
            let is_users = matches!(Area::of(top), Some(Area::Home | Area::Personal | Area::Key));
            is_users && path::folder(top) == "~"
        }
    };
    let mut found = Vec::new();
    for run in facts.runs("chown") {
        if is_another(owner(run.operand(0))) {
            let sure = run.operands.iter().skip(1).filter(|name| !name.doubtful);
            let paths = sure.map(|name| run.resolve(&name.text)).filter(is_whole);
            found.extend(paths.map(|path| SideEffect::new(Mishap::GivenAway, &path, run.site)));
        }
    }
    found
}
