//! Works out what an archive or a repository must hold: the paths that the script goes on to
//! use below the folder into which it unpacks.

mod commands;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use lgtmit_model::outline::Step;

pub use self::commands::Tool;
use self::commands::{Need, needs, unpacking};
use super::archive::{Format, folders};
use super::checksum;
use super::target::{Role, Target, is_for_another_system, is_plain};
use super::text::Text;
use super::usage::fits;
use super::variables::{fill, split_variable};

const MOST_ROOTS: usize = 64;
const MOST_MEMBERS: usize = 64;
const MOST_MADE: usize = 1024;

const TEMPORARY: &str = "${(mktemp)}";
const HERE: &str = ".";

/// Folders full of other things: of the paths below them, only the project's are a download's.
const SHARED: [&str; 9] = [
    "",
    "/usr",
    "/usr/bin",
    "/usr/local",
    "/usr/local/bin",
    "/opt",
    "/tmp",
    "${HOME}",
    "~",
];

/// Endings by which a project's other programs are commonly named after it.
const COMPANIONS: [&str; 2] = ["ctl", "-cli"];

/// The paths, still with their variables, that the script expects from one tool.
pub struct Layout {
    tool: Tool,
    members: Vec<Member>,
    /// Where the program goes if the script names none.
    fallback: String,
    /// What the script makes itself below the folders that it unpacks into.
    made: HashSet<String>,
}

#[derive(PartialEq)]
struct Member {
    path: String,
    need: Need,
    in_shared_folder: bool,
}

/// Each spelling of a folder that is unpacked into, and how many leading folders are dropped.
type Roots = BTreeMap<String, usize>;

impl Layout {
    pub fn read(text: &Text, tool: Tool) -> Self {
        let mut layout = Self {
            tool,
            members: Vec::new(),
            fallback: String::new(),
            made: HashSet::new(),
        };
        let mut roots = Roots::new();
        let mut least_stripped = None::<usize>;
        for command in &text.outline.steps {
            let Some(found) = unpacking(text, command, tool) else {
                continue;
            };
            let into = match (found.into.as_deref(), command.folder.as_deref()) {
                (Some(into), _) if into != HERE => vec![into],
                (_, Some(folder)) if tool == Tool::Git => vec![folder],
                (_, folder) => folder.into_iter().chain([HERE, TEMPORARY]).collect(),
            };
            for root in into {
                text.variables.unfold(root, |form| {
                    if roots.len() < MOST_ROOTS {
                        roots.insert(form.trim_end_matches('/').into(), found.stripped);
                    }
                    false
                });
            }
            found
                .named
                .iter()
                .for_each(|path| layout.add(path.to_string(), Need::File, false));
            least_stripped = Some(least_stripped.unwrap_or(usize::MAX).min(found.stripped));
        }
        // The script unpacks in a way that was not recognised, most likely in one of these.
        if least_stripped.is_none() && tool != Tool::Git {
            roots.extend([HERE, TEMPORARY].map(|root| (root.to_owned(), 0)));
        }
        layout.fallback = "*/".repeat(least_stripped.unwrap_or(0));
        if tool == Tool::Git || roots.contains_key("/usr/local") || roots.contains_key("/usr") {
            layout.fallback += "bin/";
        }

        for command in &text.outline.steps {
            for (word, need) in needs(text, command) {
                for (root, rest) in locate(text, &roots, &word, command.folder.as_deref()) {
                    let path = "*/".repeat(roots[root]) + &rest;
                    // `cp -r folder/*` needs files in the folder, and no folder below it.
                    let need = if need == Need::Folder && rest.ends_with("/*") {
                        Need::File
                    } else {
                        need
                    };
                    if need == Need::Made {
                        let has_room = layout.made.len() < MOST_MADE;
                        layout.made.extend(has_room.then_some(path));
                    } else if !layout.made.contains(&path) {
                        layout.add(path, need, SHARED.contains(&root));
                    }
                }
            }
        }
        layout
    }

    fn add(&mut self, path: String, need: Need, in_shared_folder: bool) {
        let member = Member {
            path,
            need,
            in_shared_folder,
        };
        if self.members.len() < MOST_MEMBERS && !self.members.contains(&member) {
            self.members.push(member);
        }
    }

    /// The files that the download at `target` should hold.
    pub fn files(&self, text: &Text, target: &Target) -> BTreeSet<String> {
        let project = target.project();
        let mut programs = vec![project.clone()];
        let companions = COMPANIONS.iter().map(|ending| format!("{project}{ending}"));
        programs.extend(companions.filter(|name| text.mentions(&format!("{name} "))));

        // A script that lists the archive, and renames what it finds, has not found that name.
        let lists = |step: &Step| matches!(&step.words[..], [tar, how, ..] if tar == "tar" && how.trim_start_matches('-').starts_with('t'));
        if self.made.contains(&project) && text.outline.steps.iter().any(lists) {
            programs[0] = target.stem();
        }

        let known = |name: &str| target.value_of(name, &text.variables);
        let mut files = BTreeSet::new();
        let mut wanted_folders = Vec::new();
        for member in &self.members {
            let forms = text.variables.expand(&member.path, known);
            for path in forms
                .iter()
                .filter_map(|form| settle(form, member.need, target))
            {
                if member.in_shared_folder && !path.contains(&project) {
                    continue;
                }
                if member.need == Need::Folder || path == target.stem() && path != project {
                    wanted_folders.push(path + "/");
                } else if files.len() < MOST_MEMBERS {
                    files.insert(path);
                }
            }
        }
        let is_program = |path: &String| path.rsplit('/').next() == Some(&project);
        if self.tool == Tool::Git || wanted_folders.is_empty() && !files.iter().any(is_program) {
            wanted_folders.push(self.fallback.replace('*', &target.stem()));
        }
        for folder in wanted_folders.iter().take(MOST_MEMBERS) {
            files.extend(programs.iter().map(|name| format!("{folder}{name}")));
        }
        let taken = folders(&files);
        files
            .iter()
            .filter(|path| !taken.contains(path.as_str()))
            .cloned()
            .collect()
    }
}

/// The roots below which `word` may lie, each with the rest of the path.
fn locate<'a>(
    text: &Text,
    roots: &'a Roots,
    word: &str,
    folder: Option<&str>,
) -> Vec<(&'a str, String)> {
    let mut found = Vec::new();
    text.variables.unfold(word, |form| {
        // In reverse order a folder comes before those that hold it.
        let below = roots.keys().rev().find_map(|root| {
            let rest = form.strip_prefix(root.as_str())?;
            Some((
                root.as_str(),
                rest.strip_prefix('/').or(rest.is_empty().then_some(""))?,
            ))
        });
        let relative = match split_variable(form) {
            Some(("", "(edited)" | "(basename)", _)) => true,
            Some(("", name, _)) => matches!(Role::of(name), Some(Role::System | Role::Arch)),
            _ => !form.starts_with(['/', '~']),
        };
        let before = found.len();
        if relative && let Some(folder) = folder {
            found.extend(locate(text, roots, &format!("{folder}/{form}"), None));
        }
        if found.len() == before {
            let here = roots.get_key_value(HERE).filter(|_| relative);
            let place = below.or(here.map(|(root, _)| (root.as_str(), form)));
            found.extend(place.map(|(root, rest)| (root, rest.to_owned())));
        }
        below.is_some() || relative
    });
    found
}

/// Makes a plain relative path of an expanded one, or rejects it.
fn settle(form: &str, need: Need, target: &Target) -> Option<String> {
    let parts: Vec<&str> = form
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let last = parts.last()?;
    let downloaded = Format::split(last).is_some() || checksum::is_named(last);
    if downloaded || parts.len() > 8 || is_for_another_system(form) || form.contains("//") {
        return None;
    }
    let settled = parts.iter().enumerate().map(|(at, part)| {
        let is_file = at + 1 == parts.len() && need == Need::File;
        match part.contains(['$', '*']) {
            true if is_file => unknown_file(part, target),
            true => unknown_folder(part, target),
            false => is_plain_name(part).then(|| part.to_string()),
        }
    });
    Some(settled.collect::<Option<Vec<_>>>()?.join("/"))
}

/// A name that a pattern matches, or else the project's.
fn unknown_file(name: &str, target: &Target) -> Option<String> {
    if name.contains('$') {
        return (!name.contains('.')).then(|| target.project());
    }
    let project = target.project();
    let rest = if name.contains(&project) {
        ""
    } else {
        &project
    };
    Some(name.replace('*', rest)).filter(|name| is_plain_name(name))
}

/// The archive's own name where that fits, or else a name that does.
fn unknown_folder(name: &str, target: &Target) -> Option<String> {
    let pattern = fill(name, |_| "*".into());
    if fits(&pattern, &target.stem()) {
        return Some(target.stem());
    }
    Some(pattern.replace('*', &target.version())).filter(|name| is_plain_name(name))
}

fn is_plain_name(name: &str) -> bool {
    name.chars().all(is_plain) && !name.starts_with(['.', '-'])
}
