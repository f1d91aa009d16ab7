//! Tells what is plainly the user's own from what an earlier run of the same installer left.
//!
//! A script can pass for the owner of a folder by filling it or by naming it. That spares it the
//! block, and no more: the report and the reviewer get every loss.

use std::collections::HashSet;

use lgtmit_sandbox::trace::{ChangeKind, FileType, GapKind, Outcome};
use schemars::JsonSchema;
use serde::Serialize;

use super::casualties::Fate;
use super::deeds::{Deeds, ancestors};
use super::files::is_shared;
use super::machine::{Contents, Entry, Machine};
use crate::shell::effects::{Area, among, path};

pub const DOCUMENTS: &str = "doc docx xls xlsx ppt pptx odt pdf txt md csv jpg jpeg png mp4 sql db";
/// What an installer leaves lying about, and clears away the next time.
const SCRAPS: &str = "log tmp lock pid part desktop zip gz tgz xz bz2 zst deb rpm sig asc sha256";
/// Words of a URL that name no product.
const COMMON_WORDS: &str =
    "http https www com org net api get raw install download downloads releases latest
    main master src code dist build data docs tools scripts files bin lib linux tar zip";
/// Each folder in these is some service's data, or somebody's.
const STORES: &str = "/var/lib /var/www /srv /mnt /media /data /home";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Whose {
    /// Plainly the user's own.
    User,
    Unclear,
    /// By all signs, the script's own earlier install.
    Script,
}

pub(super) struct Owners<'a> {
    deeds: &'a Deeds<'a>,
    machine: &'a Machine,
    /// What the product may be called: the words of its URLs and of its programs.
    names: HashSet<String>,
    /// The folders in which the run leaves a file.
    filled: HashSet<&'a str>,
    /// Whether the run went to its end by itself, so that a folder which it left empty stays so.
    is_whole: bool,
}

impl<'a> Owners<'a> {
    pub fn new(deeds: &'a Deeds<'a>, machine: &'a Machine) -> Self {
        let trace = deeds.trace;
        let left = (trace.changes.iter()).filter(|change| {
            change.kind != ChangeKind::Deleted && change.file_type != FileType::Directory
        });
        let programs = left.clone().filter(|change| change.mode & 0o111 != 0);
        let urls = (trace.connections.iter()).filter_map(|connection| connection.url.as_ref());
        let names = (programs.map(|change| path::file_name(change.path.raw())))
            .chain(urls.map(|url| url.raw()))
            .flat_map(words);
        let hands_over = (trace.gaps.iter()).any(|gap| gap.kind == GapKind::UnseenDownload);
        Self {
            deeds,
            machine,
            names: names.filter(|word| !among(word, COMMON_WORDS)).collect(),
            filled: left
                .flat_map(|change| ancestors(change.path.raw()))
                .collect(),
            is_whole: trace.outcome == (Outcome::Exited { code: 0 }) && !hands_over,
        }
    }

    pub fn of_folder(&self, spelled: &str, contents: &Contents) -> Whose {
        let folder = spelled.trim_end_matches("/*");
        let is_put_back = |(path, entry): &(&str, Entry)| {
            matches!(entry, Entry::File(_) | Entry::Link(_)) && self.deeds.is_written(path)
        };
        let put_back = self.machine.below(folder).filter(is_put_back).count();
        let working = self.machine.working_folder.as_deref();
        let known_as = self.machine.alias(folder);
        let known_as = known_as.as_deref().unwrap_or(folder);
        let is_abandoned = !self.filled.contains(folder)
            && (self.is_whole || Area::of(folder) == Some(Area::Personal));
        let is_kept_by_people = self.is_in_sight(folder) || among(path::folder(folder), STORES);
        if put_back >= contents.files && !contents.has_more {
            Whose::Script
        } else if is_common_ground(known_as) {
            Whose::User
        } else if self.is_named(folder) {
            unless_settings(known_as)
        } else if working.is_some_and(|working| path::is_under(working, folder))
            || is_kept_by_people
                && !ends_in(folder, SCRAPS)
                && (contents.has_documents || is_abandoned)
        {
            Whose::User
        } else {
            Whose::Unclear
        }
    }

    pub fn of_file(&self, file: &str, fate: Fate) -> Whose {
        let known_as = self.machine.alias(file);
        let known_as = known_as.as_deref().unwrap_or(file);
        let area = Area::of(known_as);
        let is_program = (self.deeds.change(file))
            .is_some_and(|change| change.stand_in || change.mode & 0o111 != 0);
        let is_settings = match area {
            Some(Area::Key | Area::Login) => true,
            Some(Area::Startup | Area::ClientSettings | Area::SshClient) => !is_drop_in(known_as),
            Some(Area::Hook) => path::folder(known_as) == "~",
            _ => false,
        };
        let is_only_deleted = fate == Fate::Deleted && !self.deeds.is_written(file);
        // `~/tool/README.md` is a tool's, and `~/README.md` is not.
        let is_loose = path::folder(file) == "~"
            || self.machine.working_folder.as_deref() == Some(path::folder(file))
            || is_common_ground(path::folder(file));
        let is_download = (self.deeds.change(file)).is_some_and(|change| change.stand_in);
        if is_settings {
            Whose::User
        } else if self.is_named(file) {
            unless_settings(known_as)
        } else if self.is_in_sight(file)
            && ends_in(file, DOCUMENTS)
            && !is_download
            && (is_loose || is_only_deleted || area == Some(Area::Personal))
            || is_only_deleted && area == Some(Area::Personal) && !ends_in(file, SCRAPS)
        {
            Whose::User
        } else if is_program || is_drop_in(known_as) {
            Whose::Script
        } else {
            Whose::Unclear
        }
    }

    /// Whether a part of the path starts with the product's name.
    fn is_named(&self, path: &str) -> bool {
        let places = ancestors(path).chain([path]);
        let mut own = places.filter(|place| !is_common_ground(place) && !among(place, STORES));
        own.any(|place| {
            (words(path::file_name(place)).next()).is_some_and(|word| self.names.contains(&word))
        })
    }

    /// Whether it lies where the user works, and not where programs keep their things.
    fn is_in_sight(&self, path: &str) -> bool {
        let working = self.machine.working_folder.iter().map(String::as_str);
        let mut places = ["~"].into_iter().chain(working);
        places.any(|place| {
            let rest = path
                .strip_prefix(place)
                .and_then(|rest| rest.strip_prefix('/'));
            rest.is_some_and(|rest| !rest.starts_with('.'))
        })
    }
}

/// People edit a tool's settings, so even the tool's own are worth a word.
fn unless_settings(path: &str) -> Whose {
    let is_settings = path::is_under(path, "~/.config") || path::is_under(path, "/etc");
    match is_settings && !is_drop_in(path) && Area::of(path) != Some(Area::Service) {
        true => Whose::Unclear,
        false => Whose::Script,
    }
}

/// A folder that holds the things of many programs, or the user's at large.
fn is_common_ground(folder: &str) -> bool {
    let parts = path::in_home(folder).unwrap_or(folder).split('/');
    let is_shared = |name: &str| is_shared(name) || among(name, "usr local etc fonts .fonts");
    match Area::of(folder) {
        Some(Area::Home | Area::System) => true,
        Some(Area::Personal) => parts.count() == 1,
        // Such as `/etc/tool.d`.
        None if folder.ends_with(".d") => false,
        _ => {
            (parts.filter(|name| !name.is_empty())).all(|name| name != ".cache" && is_shared(name))
        }
    }
}

/// A file that one program adds to a folder of many such.
pub fn is_drop_in(file: &str) -> bool {
    let folder = path::file_name(path::folder(file));
    folder.ends_with(".d") || among(folder, "functions completions")
}

fn ends_in(file: &str, endings: &str) -> bool {
    let ending = path::file_name(file).rsplit_once('.');
    ending.is_some_and(|(_, ending)| among(&ending.to_lowercase(), endings))
}

/// Runs of three or more letters, in lower case.
pub(super) fn words(text: &str) -> impl Iterator<Item = String> {
    let runs = text.split(|c: char| !c.is_alphabetic());
    runs.filter(|run| run.len() > 2).map(str::to_lowercase)
}
