//! Finds the files and folders that a script looked into, by their own names or in a copy.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use lgtmit_sandbox::command::{among, program_name};
use lgtmit_sandbox::trace::Read;
use lgtmit_sandbox::{Trace, Untrusted};

use super::left::writes_anew;
use crate::install::disk::resolved;
use crate::shell::Copies;
use crate::shell::effects::{Area, is_foreign, is_shell, path};

/// These take nothing out of a file but all of it, or a verdict on it.
const COPIERS: &str = "cp mv install rsync tar gzip cmp diff wc
    cksum md5sum shasum sha1sum sha256sum sha512sum b2sum";
const PARSERS: &str = "jq yq awk sed grep cat cut head tail sort";

pub(super) fn consulted(
    trace: &Trace,
    reads: &[Read],
    place: impl Fn(&Untrusted) -> PathBuf,
) -> HashSet<PathBuf> {
    let mut replaced = HashMap::<_, _>::from_iter(reads.iter().map(|it| (&it.path, u64::MAX)));
    for event in trace.files.iter().filter(|it| writes_anew(it)) {
        (replaced.entry(&event.path)).and_modify(|first| *first = event.origin.seq.min(*first));
    }
    let folders = HashMap::<_, _>::from_iter(trace.execs.iter().map(|it| (it.origin.pid, &it.cwd)));
    let looks = reads.iter().filter(|it| {
        let program = program_name(it.program.raw());
        let is_incidental = match Area::of(it.path.raw()) {
            // Runtimes list these for reasons of their own, as pip does `/etc`.
            Some(Area::Home | Area::System) => !is_shell(program) && !among(program, "find ls"),
            // Python seeks its modules in the working folder.
            _ => program == "python" && folders.get(&it.origin.pid) == Some(&&it.path),
        };
        !among(program, COPIERS) && !is_incidental
    });
    let early = looks
        .clone()
        .filter(|it| it.origin.seq < replaced[&it.path]);
    let direct = early.map(|it| place(&it.path));
    // To list a folder is not to read what was copied into it.
    let opens = looks.clone().filter(|it| !place(&it.path).is_dir());
    direct.chain(read_as_copies(trace, opens, &place)).collect()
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
