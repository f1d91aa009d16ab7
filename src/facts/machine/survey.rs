//! Decides what to ask the machine about a run, and notes what could not be learned.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, io};

use lgtmit_sandbox::trace::{ChangeKind, FileOp, Gap, GapKind};
use lgtmit_sandbox::{Trace, Untrusted};

use super::{CRON_TABLES, Entry, Machine, cron, probe};
use crate::facts::deeds::{self, ancestors};
use crate::facts::observed::home_as_tilde;
use crate::shell::effects::{Area, clipped, path};

/// In HOME. People link these into a repository, or onto another disk.
const OFTEN_LINKED: &str = ".bashrc .bash_profile .bash_login .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin
    .gitconfig .vimrc .tmux.conf .ssh/config .ssh .config/fish/config.fish .config/fish .config .local/bin .local bin";
const ZSH_FILES: [&str; 4] = [".zshrc", ".zshenv", ".zprofile", ".zlogin"];
/// At login, bash reads only the first of these that is there.
pub(in crate::facts) const LOGIN_FILES: [&str; 3] =
    ["~/.bash_profile", "~/.bash_login", "~/.profile"];
/// The jail's own, whatever the machine has there.
const NOT_THE_MACHINES: [&str; 6] = ["/proc", "/dev", "/sys", "/run", "/.lgtmit", CRON_TABLES];

const NO_ANSWER: &str = "the file system did not answer in time";

/// False for a path that hangs.
type MayTouch<'a> = &'a dyn Fn(&Path) -> bool;
/// By path, why nothing is known of it.
type Failures = BTreeMap<String, String>;

impl Machine {
    /// Looks at all that `trace` changes or tries to delete, in bounded time.
    pub fn survey(trace: &Trace) -> Self {
        let look = |may_touch: MayTouch<'_>| {
            let mut survey = Survey {
                trace,
                may_touch,
                machine: Self::default(),
                failures: Failures::new(),
            };
            survey.places();
            survey.paths();
            (survey.machine, survey.failures)
        };
        let nothing = || (Self::default(), [("~".into(), NO_ANSWER.into())].into());
        let (mut machine, mut failures) = match trace.changes.is_empty() && trace.files.is_empty() {
            true => Default::default(),
            false => patiently(look).unwrap_or_else(nothing),
        };
        for change in &trace.changes {
            let path = || change.path.raw().to_owned();
            match cron::lost_jobs(change, trace) {
                Some(Ok(jobs)) => drop(machine.lost_jobs.insert(path(), jobs)),
                Some(Err(error)) => drop(failures.insert(path(), error.to_string())),
                None => {}
            }
        }
        let session = env::var("SSH_CONNECTION").unwrap_or_default();
        machine.ssh_port = session.split(' ').nth(3).and_then(|port| port.parse().ok());
        machine.gaps.extend(gap(&failures));
        machine
    }
}

#[cfg(target_os = "linux")]
fn patiently(look: impl Fn(MayTouch<'_>) -> (Machine, Failures)) -> Option<(Machine, Failures)> {
    lgtmit_sandbox::patiently(|watch| look(&|path| watch.may_touch(path)))
}

#[cfg(not(target_os = "linux"))]
fn patiently(_: impl Fn(MayTouch<'_>) -> (Machine, Failures)) -> Option<(Machine, Failures)> {
    None
}

fn gap(failures: &Failures) -> Option<Gap> {
    let (path, cause) = failures.first_key_value()?;
    let more = match failures.len() - 1 {
        0 => String::new(),
        others => format!(" and {others} more"),
    };
    let path = clipped(path, 200);
    let message = format!("what you would lose at {path}{more} is not known: {cause}");
    Some(Gap::new(GapKind::Unreadable, message))
}

struct Survey<'a> {
    trace: &'a Trace,
    may_touch: MayTouch<'a>,
    machine: Machine,
    failures: Failures,
}

impl Survey<'_> {
    fn places(&mut self) {
        let home = self.real("~");
        let variable = |name| env::var_os(name).map(PathBuf::from);
        let in_home = OFTEN_LINKED.split_whitespace();
        let mut places: Vec<_> = in_home.map(|name| (home.join(name), name)).collect();
        if let Some(folder) = variable("ZDOTDIR") {
            places.extend(ZSH_FILES.map(|name| (folder.join(name), name)));
        }
        places.extend(variable("XDG_CONFIG_HOME").map(|folder| (folder, ".config")));
        let resolved = |place: &Path| (self.may_touch)(place).then(|| place.canonicalize().ok())?;
        let real_home = resolved(&home).unwrap_or(home);
        let spelled = |path: PathBuf| {
            let path = Untrusted::from_path(path.as_os_str().as_encoded_bytes());
            home_as_tilde(path.raw(), &real_home.to_string_lossy())
        };
        let alias = |(place, name): (PathBuf, _)| {
            let (real, known_as) = (spelled(resolved(&place)?), format!("~/{name}"));
            (real != known_as && real != "~").then_some((real, known_as))
        };
        self.machine.aliases = places.into_iter().filter_map(alias).collect();
        self.machine.working_folder = env::current_dir().ok().map(spelled);
    }

    fn paths(&mut self) {
        let trace = self.trace;
        // With the text that each gains.
        let mut paths: BTreeMap<&str, Option<&str>> = BTreeMap::new();
        let mut removed = BTreeSet::new();
        for change in &trace.changes {
            let path = change.path.raw();
            match deeds::stands_for(path) {
                Some(folder) if change.kind == ChangeKind::Deleted => drop(removed.insert(folder)),
                Some(_) => {}
                None => drop(paths.insert(path, change.added.as_ref().map(Untrusted::raw))),
            }
        }
        let deletions = trace.files.iter().filter(|event| {
            event.op == FileOp::Delete && matches!(event.result.as_str(), "ok" | "ENOENT")
        });
        let deleted = deletions.map(|event| event.path.raw());
        removed.extend(deleted.filter(|path| deeds::stands_for(path).is_none()));
        let hides_another = LOGIN_FILES[..2].iter().any(|path| paths.contains_key(path));
        for path in
            (removed.iter().copied()).chain(LOGIN_FILES.into_iter().filter(|_| hides_another))
        {
            paths.entry(path).or_default();
        }
        for (path, written) in paths {
            let is_machines = !NOT_THE_MACHINES.iter().any(|own| path::is_under(path, own));
            if is_machines && self.machine.is_lasting(path) && path.starts_with(['/', '~']) {
                self.look(path, written, removed.contains(path));
            }
        }
    }

    /// From the top down, so that one answer settles all below a folder that is absent or hangs.
    fn look(&mut self, path: &str, written: Option<&str>, is_removed: bool) {
        for folder in ancestors(path).filter(|folder| !folder.is_empty()) {
            match self.entry(folder, None) {
                None => return,
                Some(Entry::Absent) => return self.note(path, Entry::Absent),
                Some(_) => {}
            }
        }
        // Not even to compare is a credential opened.
        let is_secret = || {
            use Area::{History, Key, Login, PasswordHashes};
            matches!(Area::of(path), Some(Key | Login | PasswordHashes | History))
        };
        let name = path::file_name(path);
        let (folder, pattern) = match self.entry(path, written.filter(|_| !is_secret())) {
            Some(Entry::Folder(_)) if is_removed => (path, None),
            // A pattern that found nothing in the jail.
            Some(Entry::Absent) if is_removed && path::is_pattern(name) => {
                (path::folder(path), Some(name))
            }
            _ => return,
        };
        let (folder, may_touch) = (self.real(folder), self.may_touch);
        if let Some(contents) = self.ask(path, |_| probe::contents(&folder, pattern, may_touch)) {
            self.note(path, Entry::Folder(Some(contents)));
        }
    }

    fn entry(&mut self, path: &str, written: Option<&str>) -> Option<Entry> {
        if self.machine.entry(path).is_none() && !self.failures.contains_key(path) {
            let entry = self.ask(path, |real| probe::entry(real, written))?;
            self.note(path, entry);
        }
        self.machine.entry(path)
    }

    fn ask<T>(&mut self, path: &str, question: impl FnOnce(&Path) -> io::Result<T>) -> Option<T> {
        let real = self.real(path);
        let cause = match (self.may_touch)(&real).then(|| question(&real)) {
            Some(Ok(answer)) => return Some(answer),
            Some(Err(error)) => error.to_string(),
            None => NO_ANSWER.to_owned(),
        };
        self.failures.insert(path.to_owned(), cause);
        None
    }

    fn note(&mut self, path: &str, entry: Entry) {
        self.machine.entries.insert(path.to_owned(), entry);
    }

    fn real(&self, path: &str) -> PathBuf {
        let bytes = self.trace.path_bytes(&path.into());
        #[cfg(unix)]
        let path: std::ffi::OsString = std::os::unix::ffi::OsStringExt::from_vec(bytes);
        #[cfg(not(unix))]
        let path = String::from_utf8_lossy(&bytes).into_owned();
        path.into()
    }
}
