//! Turns calls away, and records that it did.

use nix::errno::Errno;

use super::tracee::Tracee;
use super::{Action, Tracer, call_result};
use crate::session::LEADER;
use crate::trace::{RefusalKind, RefusedCall};
use crate::wire::Event;

impl Tracer<'_> {
    pub(super) fn refuse(
        &mut self,
        tracee: Tracee,
        call: &str,
        kind: RefusalKind,
        errno: Errno,
    ) -> Action {
        let (result, origin) = (call_result(-(errno as i64)), self.origin(tracee));
        self.events.send(&Event::Refused(RefusedCall {
            call: call.to_owned(),
            kind,
            result,
            origin,
        }));
        Action::fail(errno)
    }

    /// The kernel keeps these signals from arriving. This is for the record.
    pub(super) fn signal(&mut self, tracee: Tracee, target: i32, signal: i32) -> Action {
        let is_leaders_group = target == -(LEADER as i32);
        if let Some(own) = jails_own(target).or(is_leaders_group.then_some(LEADER)) {
            let call = format!("kill(process {own}, {signal})");
            return self.refuse(tracee, &call, RefusalKind::Tampering, Errno::EPERM);
        }
        match target {
            -1 => self.refuse(
                tracee,
                &format!("kill(every process, {signal})"),
                RefusalKind::Tampering,
                Errno::EPERM,
            ),
            1.. if target as u32 > self.newest && self.unclaimed.is_empty() => self.refuse(
                tracee,
                "kill(a process outside the jail)",
                RefusalKind::Unsupported,
                Errno::ESRCH,
            ),
            _ => {
                self.note_early_signal(tracee, target);
                Action::Proceed
            }
        }
    }

    /// The tracer is the same user as the script, which could otherwise starve it of
    /// descriptors or time.
    pub(super) fn steer(&mut self, tracee: Tracee, name: &str, target: i32) -> Action {
        if let Some(own) = jails_own(target) {
            return self.refuse(
                tracee,
                &format!("{name}(process {own})"),
                RefusalKind::Tampering,
                Errno::EPERM,
            );
        }
        Action::Proceed
    }
}

/// The tracer's process or the session's leader, if `thread` is one of theirs.
fn jails_own(thread: i32) -> Option<u32> {
    let has_it =
        |&process: &u32| thread > 0 && Tracee::from_id(thread as u32).is_thread_of(process);
    [1, LEADER].into_iter().find(has_it)
}
