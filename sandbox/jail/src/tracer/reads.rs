//! Reads of the paths that the profile watches.

use std::path::Path;

use super::task::Pending;
use super::tracee::Tracee;
use super::{Action, Tracer};
use crate::Untrusted;
use crate::trace::Read;

impl Tracer<'_> {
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
