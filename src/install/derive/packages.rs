//! The jail installs no package. This finds where a script went on as if it had.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use lgtmit_sandbox::command::{PackageAction, among};
use lgtmit_sandbox::trace::{Exec, FileOp};
use lgtmit_sandbox::{Trace, Untrusted};

use super::misses::looked_for;
use super::{Left, Obstacle, Omission};
use crate::install::plan::{Task, Unit};
use crate::install::receipt::Own;
use crate::install::system::{are_namesakes, has_no_file, lacking};

/// A step does the same with or without these, or as good as.
const IDLE_OPTIONS: &str = "-y --yes --assume-yes --assumeyes -q --quiet -n --non-interactive --noconfirm \
    --needed --no-progress --no-cache --update --update-cache --no-install-recommends --no-recommends \
    --no-install-suggests -i -S -U";
const IDLE_SETTINGS: [&str; 4] = [
    "force-confold",
    "force-confdef",
    "Use-Pty",
    "Acquire::Retries",
];
const IDLE_VARIABLES: &str = "DEBIAN_FRONTEND LANG LC_ALL PATH";

/// What the script did after it first asked for a package. Each has the number of its event.
#[derive(Debug, Default)]
pub struct Afterwards {
    /// The files that it added to, and that were not there.
    appended: Vec<(u64, PathBuf)>,
    /// What it meant to change or delete, if it was there.
    sought: Vec<(u64, PathBuf)>,
    /// The options and variables of those calls that no step passes on.
    dropped: BTreeSet<String>,
}

fn installs(exec: &Exec) -> bool {
    let action = || exec.command().packages().map(|it| it.action);
    exec.simulated && action() == Some(PackageAction::Install)
}

impl Afterwards {
    pub fn of(trace: &Trace, place: impl Fn(&Untrusted) -> PathBuf) -> Self {
        let calls = Vec::from_iter(trace.execs.iter().filter(|it| installs(it)));
        let mut all = Self::default();
        let Some(first) = calls.first().map(|it| it.origin.seq) else {
            return all;
        };
        for event in trace.files.iter().filter(|it| it.origin.seq > first) {
            let list = match (event.op, event.result.as_str()) {
                (FileOp::Create, "ok") if !event.truncated => &mut all.appended,
                (_, "ENOENT") => &mut all.sought,
                _ => continue,
            };
            list.push((event.origin.seq, place(&event.path)));
        }
        for exec in trace.execs.iter().filter(|it| it.origin.seq > first) {
            let paths = looked_for(exec, &place(&exec.cwd));
            // A mode or an owner would seem to lie in the working folder.
            let is_named = |it: &PathBuf| exec.argv.iter().any(|word| Path::new(word.raw()) == it);
            (all.sought).extend(
                paths
                    .into_iter()
                    .filter(is_named)
                    .map(|it| (exec.origin.seq, it)),
            );
        }
        let made = trace.files.iter().filter(|it| it.result.is_ok());
        let made = HashSet::<PathBuf>::from_iter(made.map(|it| place(&it.path)));
        all.sought.retain(|it| !made.contains(&it.1));
        let anew = trace
            .files
            .iter()
            .filter(|it| it.truncated && it.result.is_ok());
        let anew = HashSet::<PathBuf>::from_iter(anew.map(|it| place(&it.path)));
        all.appended.retain(|it| !anew.contains(&it.1));
        for call in calls {
            all.dropped.extend(dropped(call, trace));
        }
        all
    }
}

/// The trace has only those variables that `sudo` or `env` is given.
fn dropped(call: &Exec, trace: &Trace) -> Vec<String> {
    let command = call.command();
    let options = command.options().filter(|it| !among(it.0, IDLE_OPTIONS));
    let is_idle = |value: &Untrusted| IDLE_SETTINGS.iter().any(|it| value.raw().contains(it));
    let options = options.filter(|it| !it.1.is_some_and(is_idle));
    let options = options.map(|(name, value)| match value {
        Some(value) => format!("{} {name} {}", command.program, value.raw()),
        None => format!("{} {name}", command.program),
    });
    let arguments = call.argv.get(1..).unwrap_or_default();
    let wrappers = (trace.execs.iter()).filter(|it| {
        it.origin.seq < call.origin.seq && [call.origin.pid, call.parent].contains(&it.origin.pid)
    });
    let words = wrappers.filter_map(|it| it.argv.strip_suffix(arguments));
    let names = words
        .flatten()
        .filter_map(|it| Some(it.raw().split_once('=')?.0));
    let variables = names.filter(|it| !it.starts_with('-') && !among(it, IDLE_VARIABLES));
    let variables = variables.map(|it| format!("{it}=… {}", command.program));
    options.chain(variables).collect()
}

/// The packages that the machine lacks, each after the number of its call.
#[derive(Default)]
pub struct New(Vec<(u64, String)>);

impl New {
    pub fn note(&mut self, call: &Exec, task: &Task) {
        (self.0).extend(lacking(task).into_iter().map(|it| (call.origin.seq, it)));
    }

    fn before(&self, event: u64) -> impl Iterator<Item = &String> {
        (self.0.iter().filter(move |it| it.0 < event)).map(|it| &it.1)
    }

    fn namesake(&self, event: u64, name: &str) -> Option<&String> {
        self.before(event).find(|it| are_namesakes(it, name))
    }

    /// For a call that stops or disables `unit`, which a package would start as it brings it.
    pub fn check_stop(
        &self,
        call: &Exec,
        unit: &Unit,
    ) -> Result<Option<(PathBuf, Omission)>, Obstacle> {
        if self.before(call.origin.seq).next().is_none() || unit.of_user || !has_no_file(unit) {
            return Ok(None);
        }
        match self.namesake(call.origin.seq, &unit.name) {
            Some(package) => Err(Obstacle::NeedsPackage(
                format!("turns off {}", unit.name),
                package.clone(),
            )),
            None => Ok(Some((unit.name.clone().into(), Omission::Unstopped))),
        }
    }
}

impl Left {
    /// Fails where the plan would put a few added lines in the place of a package's settings.
    pub(super) fn without_packages(
        &self,
        new: &New,
        own: &Own,
    ) -> Result<Vec<(PathBuf, Omission)>, Obstacle> {
        let after = &self.afterwards;
        let is_unknown = |(event, path): &&(u64, PathBuf)| {
            new.before(*event).next().is_some()
                && ["/etc", "/usr", "/lib", "/opt", "/srv", "/var"]
                    .iter()
                    .any(|top| path.starts_with(top))
                && !path.starts_with("/usr/local")
                && !path.starts_with(&self.home)
                && !self.is_passing(path)
                && path.symlink_metadata().is_err()
        };
        for (event, path) in after.appended.iter().filter(is_unknown) {
            let has_lines = (self.in_tree(path).symlink_metadata()).is_ok_and(|it| it.len() > 0);
            let is_drop_in = path.parent().and_then(Path::extension) == Some("d".as_ref());
            let is_top = |it: &&Path| {
                it.parent()
                    .is_some_and(|it| it == "/etc" || it == "/etc/default")
            };
            let top = path
                .ancestors()
                .find(is_top)
                .filter(|it| !is_in_use(it, own));
            let name = top.and_then(|it| it.file_name()?.to_str());
            if has_lines
                && !is_drop_in
                && let Some(package) = name.and_then(|it| new.namesake(*event, it))
            {
                return Err(Obstacle::NeedsPackage(
                    format!("adds to {}", path.display()),
                    package.clone(),
                ));
            }
        }

        let mut omissions =
            Vec::from_iter((after.dropped.iter()).map(|it| (it.into(), Omission::Option)));
        let mut queries = self.calls.iter().filter(|it| is_answered_falsely(it));
        omissions.extend(queries.next().map(|first| {
            let words = Vec::from_iter(first.argv.iter().map(Untrusted::raw)).join(" ");
            match queries.count() {
                0 => (words.into(), Omission::Query),
                more => (format!("{words}, and {more} more").into(), Omission::Query),
            }
        }));
        let names = Vec::from_iter(new.0.iter().map(|it| &*it.1)).join(" ");
        omissions.extend((!names.is_empty()).then(|| (names.into(), Omission::Package)));
        let missed = BTreeSet::from_iter(after.sought.iter().filter(is_unknown).map(|it| &it.1));
        let missed = missed.into_iter().filter(|it| self.has_lost(it));
        omissions.extend(missed.map(|it| (it.clone(), Omission::Unpacked)));
        Ok(omissions)
    }
}

/// Whether `folder` and something in it are not the install's own. It is then no new package's.
fn is_in_use(folder: &Path, own: &Own) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    !own.made.contains_key(folder) && entries.any(|it| !own.made.contains_key(&it.path()))
}

/// The jail has neither the manager's database nor its index.
fn is_answered_falsely(exec: &Exec) -> bool {
    let action = exec.command().packages().map(|it| it.action);
    matches!(action, Some(PackageAction::Query | PackageAction::Search))
}
