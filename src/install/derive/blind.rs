//! Commands that went by what a placeholder lacks: the content, size or time of the user's file.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use lgtmit_sandbox::trace::{Exec, FileEvent, FileOp, Read};
use lgtmit_sandbox::{Trace, Untrusted};

use super::{Given, Left, Obstacle, Omission, StandsFor};
use crate::install::disk::resolved;
use crate::shell::effects::{among, path};

/// How far back from a failure its cause is looked for. A script may clean up, and say why.
const LAST_COMMANDS: usize = 8;
/// What their index lacks, a desktop no longer finds.
const INDEXERS: &str = "update-mime-database gtk-update-icon-cache gtk4-update-icon-cache
    glib-compile-schemas mkfontscale";
/// By one of these words, a manager of any kind is asked for more software.
const INSTALLING: &str = "install reinstall binstall add i";

#[derive(Debug, Default)]
pub struct Blind {
    /// What a download was continued in, from the size that it seemed to have.
    resumed: Vec<PathBuf>,
    /// The folders whose entries a program wrote an index of.
    indexed: Vec<PathBuf>,
    /// What was asked to install something, and is no program that the kernel can run.
    installers: Vec<PathBuf>,
    /// Where only what seemed older was to be replaced.
    dated: BTreeSet<PathBuf>,
    /// What the last commands ran or named, and then what else they read, each the latest first.
    last: Vec<PathBuf>,
}

impl Blind {
    pub fn of(trace: &Trace, reads: &[Read], place: impl Fn(&Untrusted) -> PathBuf) -> Self {
        let in_place = |exec: &Exec, words: Vec<String>| {
            let folder = place(&exec.cwd);
            Vec::from_iter(words.iter().map(|it| resolved(&folder.join(it))))
        };
        // The shell's redirections come before the program starts.
        let resumers = trace.execs.iter().filter(|it| resumes(it));
        let resumers: HashMap<u32, &Exec> = resumers.map(|it| (it.origin.pid, it)).collect();
        let is_resumed = |event: &&FileEvent| {
            resumers.get(&event.origin.pid).is_some_and(|exec| {
                let log = exec.command().text("--append-output").map(str::to_owned);
                exec.origin.seq < event.origin.seq
                    && !in_place(exec, Vec::from_iter(log)).contains(&place(&event.path))
            })
        };
        let writes = trace.files.iter().filter(|it| it.op == FileOp::Write);
        let resumed = writes.filter(|it| !it.truncated).filter(is_resumed);
        let dated = (trace.execs.iter()).flat_map(|it| in_place(it, updated_by_time(it)));
        let has_written = |exec: &&Exec| {
            (trace.files.iter()).any(|it| it.origin.pid == exec.origin.pid && it.alters_content())
        };
        let indexers = (trace.execs.iter()).filter(|it| among(it.command().program, INDEXERS));
        let indexed = (indexers.filter(has_written))
            .flat_map(|it| in_place(it, it.command().operands().map(str::to_owned).collect()));
        let installers =
            (trace.execs.iter()).filter(|it| it.result.as_str() == "ENOEXEC" && installs(it));
        let installers = installers.map(|it| place(it.resolved.as_ref().unwrap_or(&it.path)));
        let last = trace.execs.iter().rev().take(LAST_COMMANDS);
        let since = last.clone().next_back().map_or(0, |it| it.origin.seq);
        let read = reads.iter().rev().filter(|it| it.origin.seq > since);
        let used = |exec: &Exec| {
            let mut paths = vec![resolved(&place(&exec.path))];
            paths.extend(in_place(exec, read_by(exec)));
            // git looks into a folder, where others only pass through it.
            if exec.command().program != "git" {
                paths.retain(|it| it.is_file());
            }
            paths
        };
        Self {
            resumed: resumed.map(|it| place(&it.path)).collect(),
            indexed: indexed.collect(),
            installers: installers.collect(),
            dated: dated.collect(),
            last: (last.flat_map(used).chain(read.map(|it| place(&it.path)))).collect(),
        }
    }
}

impl Left {
    /// Fails for a download that would be joined to the wrong end of the user's file, for what a
    /// program of the user's should have installed, and for an index that would lack their entries.
    pub(super) fn doubts(&self) -> Result<Vec<(PathBuf, Omission)>, Obstacle> {
        let is_placeholder = |it: &Given| it.stands_for() == Some(StandsFor::Content);
        let is_as_given = |it: &&PathBuf| {
            !self.rewritten.contains(*it) && self.given.get(*it).is_some_and(is_placeholder)
        };
        if let Some(path) = self.blind.resumed.iter().find(is_as_given) {
            return Err(Obstacle::EditedPlaceholder(path.clone()));
        }
        if let Some(path) = self.blind.installers.iter().find(is_as_given) {
            return Err(Obstacle::NeedsProgram(path.clone()));
        }
        let is_unlisted = |(path, given): (&Path, &Given)| {
            hides(given) && !self.rewritten.contains(path) && !self.has_lost(path)
        };
        let mut indexed = self.blind.indexed.iter();
        if let Some(folder) = indexed.find(|it| self.given_below(it).any(is_unlisted)) {
            return Err(Obstacle::BlindMerge(folder.clone()));
        }
        let is_spared = |it: (&Path, &Given)| is_placeholder(it.1) && is_unlisted(it);
        // A copy's target may be the file itself, and not its folder.
        let dated = self
            .blind
            .dated
            .iter()
            .map(|it| it.parent().filter(|it| it.is_file()).unwrap_or(it));
        let dated = dated.filter(|it| self.is_particular(it));
        let dated = dated.filter(|it| self.given_below(it).any(is_spared));
        Ok(dated.map(|it| (it.to_owned(), Omission::Undated)).collect())
    }

    /// Something of the user's that the run met just before it failed, and could not look into.
    pub fn stumbled_on(&self) -> Option<PathBuf> {
        // Nearly every script searches these, and goes on without a match.
        let is_start_up = |it: &PathBuf| self.start_up.values().any(|file| file == it);
        let mut last = self.blind.last.iter().filter(|it| {
            self.is_particular(it) && !is_start_up(it) && !self.rewritten.contains(*it)
        });
        last.find(|it| self.given_below(it).any(|(_, given)| hides(given)))
            .cloned()
    }

    /// Whether it says more than HOME, the working folder or `/tmp` do.
    fn is_particular(&self, path: &Path) -> bool {
        let is_above = |it: &Path| it.starts_with(path);
        !self.is_passing(path)
            && !is_above(&self.home)
            && !std::env::current_dir().is_ok_and(|it| is_above(&it))
    }
}

fn hides(given: &Given) -> bool {
    matches!(
        given.stands_for(),
        Some(StandsFor::Content | StandsFor::Entries)
    )
}

fn installs(exec: &Exec) -> bool {
    let command = exec.command();
    command.operands().take(2).any(|it| among(it, INSTALLING))
        && !command.has("-h --help --dry-run")
        && command.operand(0) != "help"
}

fn resumes(exec: &Exec) -> bool {
    let command = exec.command();
    match command.program {
        "curl" => command.has("--continue-at"),
        "wget" => command.has("-c --continue"),
        _ => false,
    }
}

/// The paths at or below which it replaces only what is older.
fn updated_by_time(exec: &Exec) -> Vec<String> {
    let command = exec.command();
    let folder = |option| command.text(option).unwrap_or(".").to_owned();
    let each_in = |folder: &str, source: &str| format!("{folder}/{}", path::file_name(source));
    match command.program {
        "cp" | "mv" | "rsync" if command.has("-u --update") => {
            let Some((target, sources)) = command.target_and_sources() else {
                return Vec::new();
            };
            let is_whole = command.has("--no-target-directory");
            let landing =
                |it: &Untrusted| each_in(target.raw(), if is_whole { "" } else { it.raw() });
            sources.iter().map(landing).collect()
        }
        "unzip" if command.has("-u -f") => vec![folder("-d")],
        "tar" if command.has("--keep-newer-files") => vec![folder("--directory")],
        "curl" => Vec::from_iter(command.text("--time-cond").map(str::to_owned)),
        "wget" if command.has("-N --timestamping") => {
            let folder = folder("--directory-prefix");
            command
                .operands()
                .map(|url| each_in(&folder, url))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// The words that may name what it reads.
fn read_by(exec: &Exec) -> Vec<String> {
    let command = exec.command();
    if among(
        command.program,
        "curl wget chmod chown cp mv ln install rm touch tee",
    ) {
        return Vec::new();
    }
    let values = command.words().filter_map(|it| it.rsplit('=').next());
    values.chain(["."]).map(str::to_owned).collect()
}
