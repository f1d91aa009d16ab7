//! The jail installs no package. This finds where a script went on as if it had.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use lgtmit_sandbox::command::{PackageAction, among};
use lgtmit_sandbox::trace::{Exec, FileOp};
use lgtmit_sandbox::{SIMULATED_VERSION, Trace, Untrusted};

use super::misses::looked_for;
use super::{Left, Obstacle, Omission};

pub const MADE_UP: &str = "a package's version, which the jail made up";
/// A step does the same with or without these.
const IDLE_OPTIONS: &str = "-y --yes --assume-yes --assumeyes -q --quiet -n --non-interactive --noconfirm \
    --needed --no-progress --no-cache --update --update-cache --no-install-recommends --no-recommends \
    --install --sync --upgrade";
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

/// For [`Left::marks`], if the script may have been told a version.
pub fn mark(calls: &[Exec]) -> Option<(Vec<u8>, String)> {
    let asks = calls.iter().any(|it| it.command().packages().is_some());
    asks.then(|| (SIMULATED_VERSION.into(), MADE_UP.into()))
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

impl Left {
    /// `new` has the packages that the machine lacks, each after the number of its call. Fails where
    /// the plan would put a few added lines in the place of a package's settings.
    pub(super) fn without_packages(
        &self,
        new: &[(u64, String)],
    ) -> Result<Vec<(PathBuf, Omission)>, Obstacle> {
        let after = &self.afterwards;
        let mut omissions =
            Vec::from_iter((after.dropped.iter()).map(|it| (it.into(), Omission::Option)));
        let Some(&(first, _)) = new.first() else {
            return Ok(omissions);
        };
        // A package may bring what the machine lacks in the system's folders.
        let unknown = |all: &[(u64, PathBuf)]| {
            let later = all.iter().filter(|it| it.0 > first).map(|it| it.1.clone());
            BTreeSet::from_iter(later.filter(|it| {
                ["/etc", "/usr", "/lib", "/opt", "/srv", "/var"]
                    .iter()
                    .any(|top| it.starts_with(top))
                    && !it.starts_with(&self.home)
                    && !self.is_passing(it)
                    && it.symlink_metadata().is_err()
            }))
        };
        // In a folder that is there, such as `sources.list.d`, a new file is the script's own.
        let is_settings = |path: &PathBuf| {
            let folder = path.parent().filter(|it| it.starts_with("/etc"));
            let is_drop_in = |it: &Path| it.extension().is_some_and(|it| it == "d");
            folder.is_some_and(|it| {
                it == "/etc" || it == "/etc/default" || !it.exists() && !is_drop_in(it)
            }) && !self.has_lost(path)
        };
        if let Some(path) = unknown(&after.appended).into_iter().find(is_settings) {
            return Err(Obstacle::AddsToPackage(path));
        }
        let names = Vec::from_iter(new.iter().map(|it| &*it.1));
        omissions.push((names.join(" ").into(), Omission::Package));
        let missed = unknown(&after.sought).into_iter();
        let missed = missed.filter(|it| self.has_lost(it));
        omissions.extend(missed.map(|it| (it, Omission::Unpacked)));
        Ok(omissions)
    }
}
