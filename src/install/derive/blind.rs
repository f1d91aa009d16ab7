//! Commands that went by what a placeholder lacks: the content, size or time of the user's file.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use lgtmit_sandbox::trace::{Exec, FileOp};
use lgtmit_sandbox::{Trace, Untrusted};

use super::{Given, Left, Obstacle, Omission, StandsFor};
use crate::install::disk::resolved;

/// How far back from a failure its cause is looked for. A script may clean up, and say why.
const LAST_COMMANDS: usize = 8;

#[derive(Debug, Default)]
pub struct Blind {
    /// What a download was continued in, from the size that it seemed to have.
    resumed: Vec<PathBuf>,
    /// Where only what seemed older was to be replaced.
    dated: BTreeSet<PathBuf>,
    /// What the last commands named, the latest first.
    last: Vec<PathBuf>,
}

impl Blind {
    pub fn of(trace: &Trace, place: impl Fn(&Untrusted) -> PathBuf) -> Self {
        let named = |exec: &Exec| {
            let words = exec.argv.iter().skip(1).map(Untrusted::raw);
            let values = words.filter_map(|it| it.rsplit('=').next().filter(|it| !it.is_empty()));
            let values = values.map(|it| place(&exec.cwd).join(it));
            let all = [place(&exec.path)].into_iter().chain(values);
            Vec::from_iter(all.chain([place(&exec.cwd)]).map(|it| resolved(&it)))
        };
        let resumers = trace.execs.iter().filter(|it| resumes(it));
        let resumers: HashSet<u32> = resumers.map(|it| it.origin.pid).collect();
        let writes = trace.files.iter().filter(|it| it.op == FileOp::Write);
        let resumed = writes.filter(|it| !it.truncated && resumers.contains(&it.origin.pid));
        let dated = trace.execs.iter().filter(|it| goes_by_time(it));
        let last = trace.execs.iter().rev().take(LAST_COMMANDS);
        Self {
            resumed: resumed.map(|it| place(&it.path)).collect(),
            dated: dated.flat_map(named).collect(),
            last: last.flat_map(named).collect(),
        }
    }
}

impl Left {
    /// Fails for a download that would be joined to the wrong end of the user's file.
    pub(super) fn doubts(&self) -> Result<Vec<(PathBuf, Omission)>, Obstacle> {
        let is_placeholder = |it: &Given| it.stands_for() == Some(StandsFor::Content);
        let mut resumed = self.blind.resumed.iter();
        if let Some(path) = resumed.find(|it| self.given.get(*it).is_some_and(is_placeholder)) {
            return Err(Obstacle::EditedPlaceholder(path.clone()));
        }
        let is_spared = |(path, given): (&Path, &Given)| {
            is_placeholder(given) && !self.rewritten.contains(path) && !self.has_lost(path)
        };
        let dated = self.blind.dated.iter().filter(|it| self.is_particular(it));
        let dated = dated.filter(|it| self.given_below(it).any(is_spared));
        Ok(dated.map(|it| (it.clone(), Omission::Undated)).collect())
    }

    /// Something of the user's that the run met just before it failed, and could not look into.
    pub fn stumbled_on(&self) -> Option<PathBuf> {
        let hides = |it: &Given| {
            matches!(
                it.stands_for(),
                Some(StandsFor::Content | StandsFor::Entries)
            )
        };
        let mut last = self.blind.last.iter().filter(|it| self.is_particular(it));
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

fn resumes(exec: &Exec) -> bool {
    let command = exec.command();
    match command.program {
        "curl" => command.has("--continue-at"),
        "wget" => command.has("-c --continue"),
        _ => false,
    }
}

fn goes_by_time(exec: &Exec) -> bool {
    let command = exec.command();
    command.has(match command.program {
        "cp" | "mv" | "rsync" => "-u --update",
        "unzip" => "-u -f",
        "tar" => "--keep-newer-files",
        "curl" => "--time-cond",
        "wget" => "-N --timestamping",
        _ => return false,
    })
}
