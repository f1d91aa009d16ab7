//! Reads of the paths that the profile watches.

use std::path::Path;

use super::calls::{At, WRITING};
use super::scrutiny::Scrutiny;
use super::task::Pending;
use super::tracee::Tracee;
use super::{Action, Tracer};
use crate::Untrusted;
use crate::trace::Read;

impl Tracer<'_> {
    /// Whether an open stopped for the layered folders alone. A walk through a tree is no read of
    /// each folder that it passes, and inotify sees the files.
    pub(super) fn is_walking(&self, tracee: Tracee, at: At, flags: i32) -> bool {
        let task = &self.tasks[&tracee];
        let is_plain = flags & (libc::O_CLOEXEC | libc::O_DIRECTORY | libc::O_PATH) == 0;
        let is_watched = task.sudo || task.user == 0 || matches!(task.scrutiny, Scrutiny::Close);
        flags & WRITING == 0 && (at.folder != libc::AT_FDCWD || !is_plain && !is_watched)
    }

    pub(super) fn read(&mut self, tracee: Tracee, path: &Path) -> Action {
        let path = self.shown(path);
        // The jail's own hook for line numbers is read before the script's first line.
        if !self
            .plan
            .watch
            .iter()
            .any(|pattern| matches(pattern, path.raw()))
            || path.raw() == crate::wire::LINE_HOOK
        {
            return Action::Proceed;
        }
        let program = self.tasks[&tracee].program.clone();
        Action::Await(Pending::Read(Read {
            path: self.as_self(tracee, path),
            program: self.shown(&program.file),
            origin: self.origin(tracee),
            ..Read::default()
        }))
    }

    /// Writes `/proc/N` as `/proc/self` where N is the reader or a process of the script above it.
    fn as_self(&self, tracee: Tracee, path: Untrusted) -> Untrusted {
        let Some((id, rest)) = path
            .raw()
            .strip_prefix("/proc/")
            .and_then(|rest| rest.split_once('/'))
        else {
            return path;
        };
        match self
            .lineage(tracee)
            .any(|member| member.id().to_string() == id)
        {
            true => format!("/proc/self/{rest}").into(),
            false => path,
        }
    }
}

/// A pattern covers all that is below it, and `*` stands for any one name.
fn matches(pattern: &str, path: &str) -> bool {
    let mut names = path.split('/');
    pattern.split('/').all(|wanted| {
        names
            .next()
            .is_some_and(|name| wanted == "*" || wanted == name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_whole_names() {
        assert!(matches("~/.ssh", "~/.ssh/id_rsa"));
        assert!(matches("/proc/*/status", "/proc/12/status"));
        assert!(!matches("/proc/1", "/proc/12/status"));
        assert!(!matches("/proc/*/status", "/proc/12"));
    }
}
