//! The user's files that the script read. For real it would merge its settings with theirs. A
//! parser takes a placeholder for a comment or for damage, and writes only its own.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use lgtmit_sandbox::command::{among, program_name};
use lgtmit_sandbox::trace::Read;
use lgtmit_sandbox::{Trace, Untrusted};
use regex::bytes::regex;

use super::deletions::is_cache;
use super::edits::lines;
use super::left::writes_anew;
use super::{Given, Left, Obstacle, Omission, StandsFor};
use crate::install::disk::{Entry, resolved};
use crate::install::plan::{Lines, Op, Plan};
use crate::install::stage::Stage;
use crate::install::transaction::LARGEST_EDIT;
use crate::shell::Copies;
use crate::shell::effects::{is_foreign, path};
use crate::source::secret::is_version;

/// These take nothing out of a file but all of it, or a verdict on it.
const COPIERS: &str = "cp mv install rsync tar gzip cmp diff wc
    cksum md5sum shasum sha1sum sha256sum sha512sum b2sum";
const PARSERS: &str = "jq yq awk sed grep cat cut head tail sort";
/// Such a file is no program, though one from a FAT disk has the mode of one.
const SETTINGS: &str = "json jsonc yaml yml toml ini conf cfg xml";
/// A parser keeps their placeholder as a comment, and a key that stands twice spoils the file.
const KEYED: &str = "toml yaml yml";

pub(super) fn consulted(
    trace: &Trace,
    reads: &[Read],
    place: impl Fn(&Untrusted) -> PathBuf,
) -> HashSet<PathBuf> {
    let mut replaced = HashMap::<_, _>::from_iter(reads.iter().map(|it| (&it.path, u64::MAX)));
    for event in trace.files.iter().filter(|it| writes_anew(it)) {
        (replaced.entry(&event.path)).and_modify(|first| *first = event.origin.seq.min(*first));
    }
    let looks = reads
        .iter()
        .filter(|it| !among(program_name(it.program.raw()), COPIERS));
    let early = looks
        .clone()
        .filter(|it| it.origin.seq < replaced[&it.path]);
    let direct = early.map(|it| place(&it.path));
    direct.chain(read_as_copies(trace, looks, &place)).collect()
}

/// As `cp c c.bak; jq . c.bak >c` does. A copy is not watched, and not every open of it is seen, so
/// the commands' words count too.
fn read_as_copies<'a>(
    trace: &Trace,
    reads: impl Iterator<Item = &'a Read>,
    place: impl Fn(&Untrusted) -> PathBuf,
) -> Vec<PathBuf> {
    let (mut copies, mut originals, mut reads) = (Copies::default(), Vec::new(), reads.peekable());
    let mut note = |copies: &Copies, copy: String| {
        originals.extend(
            copies
                .originals(&(copy + "/"))
                .map(|it| resolved(it.as_ref())),
        );
    };
    let spelled = |path: &Untrusted| place(path).to_string_lossy().into_owned();
    let made = LazyCell::new(|| {
        let events = trace.files.iter().rev().filter(|it| writes_anew(it));
        HashMap::<_, _>::from_iter(events.map(|it| (spelled(&it.path), it.origin.seq)))
    });
    for exec in &trace.execs {
        while let Some(read) = reads.next_if(|it| it.origin.seq < exec.origin.seq) {
            note(&copies, spelled(&read.path));
        }
        let command = exec.command();
        let path = |word: &str| path::resolve(&spelled(&exec.cwd), word);
        let is_scripts = |source: &Untrusted| {
            (made.get(&path(source.raw()))).is_some_and(|first| *first < exec.origin.seq)
        };
        if among(command.program, COPIERS)
            && (command.target_and_sources()).is_some_and(|it| !it.1.iter().all(is_scripts))
        {
            copies.note(&command, path);
        }
        if is_foreign(command.program) || among(command.program, PARSERS) {
            // That is jq's filter, and no folder.
            let words = command.words().filter(|word| *word != ".");
            words.for_each(|word| note(&copies, path(word)));
        }
    }
    reads.for_each(|read| note(&copies, spelled(&read.path)));
    originals
}

impl Left {
    pub(super) fn require_no_blind_merge(
        &self,
        plan: &Plan,
        stage: &Stage,
    ) -> Result<(), Obstacle> {
        if self.consulted.is_empty() {
            return Ok(());
        }
        for step in plan.groups().map(|group| &group[0]) {
            let spoils = |real: &Path| match &step.op {
                Op::Make(_) | Op::Replace(..) | Op::Delete(_) => {
                    !has_all_of(&stage.place_of(&step.path), real)
                }
                Op::AddLines(added) if has_extension(real, KEYED) => {
                    may_clash(added, real, self.rewritten.contains(real))
                }
                _ => false,
            };
            if let Some((real, given)) = self.behind(&step.path)
                && given.stands_for() != Some(StandsFor::Itself)
                && self.went_by(&real, given)
                && spoils(&real)
            {
                return Err(Obstacle::BlindMerge(real));
            }
        }
        Ok(())
    }

    /// Names the other placeholders that the script went by, unless they are named already.
    pub(super) fn note_consulted(&self, omissions: &mut Vec<(PathBuf, Omission)>) {
        let named: HashSet<PathBuf> = omissions.iter().map(|it| it.0.clone()).collect();
        for (path, given) in &self.given {
            if given.stands_for() == Some(StandsFor::Content)
                && self.went_by(path, given)
                && !named.contains(path)
            {
                omissions.push((path.clone(), Omission::Consulted));
            }
        }
    }

    /// Whether the script looked for settings or data in a file.
    fn went_by(&self, path: &Path, given: &Given) -> bool {
        self.consulted.contains(path)
            // An old program is read to be asked for its version.
            && matches!(given, Given::File { mode, .. } if mode & 0o111 == 0 || has_extension(path, SETTINGS))
            // Shells read these, nearly every script searches them, and `destruction` guards them.
            && !self.start_up.values().any(|it| it == path)
            && !is_cache(path)
            && !self.is_passing(path)
    }
}

fn has_extension(path: &Path, list: &str) -> bool {
    (path.extension()).is_some_and(|it| among(&it.to_string_lossy(), list))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    Entry::at(path)?.read(LARGEST_EDIT)
}

/// Whether lines that were made for an empty file may not go with what it has. If the script
/// `rewrote` it, they are a whole document, whose first keys would land in the user's last table.
fn may_clash(added: &Lines, file: &Path, rewrote: bool) -> bool {
    let Ok(old) = read(file) else {
        return true;
    };
    let (whole, new) = added.add_to(&old);
    let new = new.text();
    let has_settings = |text| lines(text).any(|it| !it.starts_with(b"#"));
    let is_toml = |text| toml::from_slice::<toml::Table>(text).is_ok();
    let yaml_keys = |text| {
        let keys = regex!(r#"(?m-u)^["']?([\w.-]+)["']?:"#).captures_iter(text);
        HashSet::<&[u8]>::from_iter(keys.map(|it| it.extract::<1>().1[0]))
    };
    rewrote && has_settings(&old) && has_settings(&new)
        || match has_extension(file, "toml") {
            true => is_toml(&old) && !is_toml(&whole),
            false => !yaml_keys(&old).is_disjoint(&yaml_keys(&new)),
        }
}

/// A file that is only a version is meant to change.
fn has_all_of(new: &Path, old: &Path) -> bool {
    let (new, Ok(old)) = (read(new).unwrap_or_default(), read(old)) else {
        return false;
    };
    let new: HashSet<&[u8]> = lines(&new).collect();
    lines(&old).all(|line| new.contains(line))
        || str::from_utf8(old.trim_ascii()).is_ok_and(is_version)
}
