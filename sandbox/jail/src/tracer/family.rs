//! Threads and processes being born, and ending.

use std::rc::Rc;

use super::Tracer;
use super::task::Task;
use super::tracee::Tracee;
use crate::trace::{Limit, Origin, Process};
use crate::wire::Event;

impl Tracer<'_> {
    pub(super) fn forked(&mut self, tracee: Tracee) {
        let Ok(new) = tracee.other_thread() else {
            return;
        };
        tracee.resume(0);
        self.claim(new, tracee);
    }

    fn claim(&mut self, new: Tracee, parent: Tracee) {
        let parent = &self.tasks[&parent];
        let task = parent.offspring(new.id(), new.is_thread_of(parent.pid));
        self.adopt(new, task);
    }

    pub(super) fn adopt(&mut self, new: Tracee, task: Task) {
        match task.is_first(new) {
            true => self.progress.affinity.note_stop(new),
            false => self.progress.affinity.release(new),
        }
        self.tasks.insert(new, task);
        self.newest = self.newest.max(new.id());
        if let Some(place) = self.unclaimed.iter().position(|&waiting| waiting == new) {
            self.unclaimed.swap_remove(place).resume(0);
        }
        if self.tasks.len() as u64 > self.plan.limits.processes {
            self.progress.reach(Limit::Processes);
        }
    }

    /// A shell tries no exec for a command that it did not find: a copy of it complains, and gives
    /// status 127. dash gives that for `$(command -v NAME)` too, but without a word.
    pub(super) fn note_complaint(&self, tracee: Tracee) {
        let task = &self.tasks[&tracee];
        let parent = Tracee::from_id(task.parent);
        let is_copy = |it: &Task| Rc::ptr_eq(&it.program, &task.program);
        if task.not_found.is_none()
            && self.tasks.get(&parent).is_some_and(is_copy)
            && !tracee.has_kept_silent()
        {
            self.progress.note_not_found(self.line(parent), None);
        }
    }

    pub(super) fn ended(&mut self, tracee: Tracee) {
        self.unclaimed.retain(|&waiting| waiting != tracee);
        if !self.tasks.contains_key(&tracee) {
            return;
        }
        self.note_decoy_reads(tracee);
        self.take_back_modes(tracee);
        // Killed in the middle of a call, which may or may not have had its effect.
        if let Some(pending) = self.task(tracee).pending.take() {
            self.complete(tracee, pending, -i64::from(libc::EINTR));
        }
        // Killed in the middle of a fork, it leaves a child that nobody will report.
        for orphan in self.unclaimed.clone() {
            if orphan.status("PPid").as_deref() == Some("1") {
                self.claim(orphan, tracee);
            }
        }
        let Some(task) = self.tasks.remove(&tracee) else {
            return;
        };
        let is_first = task.is_first(tracee);
        // Its parent, or the first thread, may have waited for it.
        let waiter = Tracee::from_id(if is_first { task.parent } else { task.pid });
        if let Some(waiter) = self.tasks.get_mut(&waiter) {
            waiter.is_ahead |= task.is_ahead;
        }
        if let Some(exec) = task.not_found {
            let name = exec.argv.first().map(|name| name.raw());
            self.progress.note_not_found(exec.origin.line, name);
            self.events.send(&Event::Exec(exec));
        }
        if self.progress.has_script_ended() && self.progress.is_stopped() && is_first {
            let origin = Origin {
                seq: self.seq,
                pid: task.pid,
                line: task.line,
                sudo: task.sudo,
            };
            self.events.send(&Event::LeftRunning(Process {
                argv: task.program.argv.clone(),
                origin,
            }));
        }
    }
}
