//! Who seems to be root, and what seems to be root's.
//!
//! One user owns all of the jail. The tracer plays the difference, so that a script takes the
//! branches that it would take on the real machine. Nothing here protects the host.

use std::collections::{HashMap, HashSet};
use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::tracee::Tracee;
use super::{Action, Tracer};
use crate::trace::{FileEvent, FileOp, Gap};
use crate::wire::{BINARY, Event, Holder, OWN_FOLDER, Plan};

/// Who owns a path is told by the nearest entry above it. With none, it is root.
pub struct Ownership {
    users: HashSet<PathBuf>,
    /// What the machine has of another user's, for as long as it is not replaced.
    others: HashMap<PathBuf, (Holder, Option<Identity>)>,
}

type Identity = (u64, Option<SystemTime>);

fn identity(path: &Path) -> Option<Identity> {
    let entry = path.symlink_metadata().ok()?;
    Some((entry.ino(), entry.created().ok()))
}

impl Ownership {
    pub fn new(plan: &Plan) -> Self {
        let open = [
            "/tmp",
            "/var/tmp",
            "/run/lock",
            "/run/user",
            "/dev",
            "/proc",
        ]
        .map(PathBuf::from);
        let mut users = HashSet::from(open);
        users.insert(plan.home.clone());
        let mut others = HashMap::new();
        for (path, &holder) in &plan.owners {
            if holder == Holder::User {
                users.insert(path.clone());
            } else {
                others.insert(path.clone(), (holder, identity(path)));
            }
        }
        Self { users, others }
    }

    pub fn holder(&self, path: &Path) -> Holder {
        let own = |path: &Path| match self.others.get(path) {
            _ if self.users.contains(path) => Some(Holder::User),
            other => other.filter(|it| it.1 == identity(path)).map(|it| it.0),
        };
        path.ancestors().find_map(own).unwrap_or(Holder::Root)
    }

    /// Whether the user, or else another account, may write to `path` or make entries in it.
    pub fn may_write(&self, is_user: bool, path: &Path) -> bool {
        let open_to_all = |path: &Path| {
            path.symlink_metadata()
                .is_ok_and(|entry| !entry.is_symlink() && entry.mode() & 0o002 != 0)
        };
        let is_held = match self.holder(path) {
            Holder::User => true,
            Holder::Account => !is_user,
            Holder::Root => false,
        };
        is_held || open_to_all(path) || path.parent().is_some_and(open_to_all)
    }
}

/// The kernel says that a mount is read-only before it looks at the entry.
fn fails_anyway(file: &FileEvent) -> bool {
    let is_missing =
        |path: &str| path.starts_with('/') && Path::new(path).symlink_metadata().is_err();
    let path = Path::new(file.path.raw());
    let has_entries =
        || !path.is_symlink() && path.read_dir().is_ok_and(|mut it| it.next().is_some());
    match (file.op, &file.from) {
        (FileOp::Delete, _) => is_missing(file.path.raw()) || has_entries(),
        (FileOp::Rename, Some(from)) => is_missing(from.raw()),
        _ => false,
    }
}

impl Tracer<'_> {
    /// Root writes whatever the mode says, so the owner gets that right for one call.
    pub(super) fn lend_mode(&mut self, tracee: Tracee, path: &Path) {
        if self.task(tracee).user != 0 || path.starts_with(OWN_FOLDER) {
            return;
        }
        let lend = || {
            let entry = path.symlink_metadata().ok()?;
            let needed = match entry.is_dir() {
                true => libc::S_IWUSR | libc::S_IXUSR,
                false => libc::S_IWUSR,
            };
            (entry.mode() & needed != needed).then_some(())?;
            set_permissions(path, Permissions::from_mode(entry.mode() | needed)).ok()?;
            Some(entry.permissions())
        };
        if let Some(mode) = self.loan(path).cloned().or_else(lend) {
            self.task(tracee).lent.push((path.to_owned(), mode));
        }
    }

    /// The mode that `path` gets back, once no call needs more.
    fn loan(&self, path: &Path) -> Option<&Permissions> {
        let mut all = self.tasks.values().flat_map(|task| &task.lent);
        all.find(|it| it.0 == path).map(|it| &it.1)
    }

    pub(super) fn take_back_modes(&mut self, tracee: Tracee) {
        for (path, mode) in std::mem::take(&mut self.task(tracee).lent) {
            if self.loan(&path).is_none() {
                let _ = set_permissions(path, mode);
            }
        }
    }

    /// A script may go on after a change that failed in the jail alone, and end with half its work.
    pub(super) fn note_denial(&mut self, tracee: Tracee, file: &FileEvent, result: i64) {
        let path = Path::new(file.path.raw());
        // A user who lacks the right on the machine is told EACCES.
        let errno = -result as i32;
        if (errno == libc::EROFS || errno == libc::EACCES && self.task(tracee).user == 0)
            && !["/proc", "/sys", "/dev"].iter().any(|it| path.starts_with(it))
            // Python tries to cache each module that it imports.
            && !path.iter().any(|it| it == "__pycache__")
            && !fails_anyway(file)
            && !std::mem::replace(&mut self.has_denied, true)
        {
            self.events.send(&Event::Gap(Gap {
                line: file.origin.line,
                ..Gap::denied_change(&file.path)
            }));
        }
    }

    /// Root may become anyone, and the jail's sudo may become root. `None` changes groups only.
    pub(super) fn set_user(&mut self, tracee: Tracee, id: Option<u32>) -> Action {
        let task = self.task(tracee);
        let is_sudo = *task.program.file == *Path::new(BINARY);
        if !is_sudo && task.user != 0 && !task.sudo {
            return Action::Proceed;
        }
        task.sudo |= is_sudo;
        task.user = id.filter(|&id| id != u32::MAX).unwrap_or(task.user);
        Action::Answer(0)
    }
}
