//! Takes each stopped call to its handler, and completes its event when the call returns.

use nix::errno::Errno;

use super::calls::{Call, refusals};
use super::scrutiny::Scrutiny;
use super::task::Pending;
use super::tracee::Tracee;
use super::{Tracer, filter, layered, registers};
use crate::trace::{CallResult, Connection, FileEvent, Listener, Read, RefusalKind};
use crate::wire::Event;

/// The kernel's own codes for a call that will be started again, and so stop again.
const RESTARTS: std::ops::RangeInclusive<i64> = -516..=-512;

/// What becomes of a stopped call.
pub enum Action {
    Proceed,
    /// Let it run, and complete this event with its result.
    Await(Pending),
    /// Do not run it; it returns this.
    Answer(i64),
}

impl Action {
    pub fn fail(errno: Errno) -> Self {
        Self::Answer(-(errno as i64))
    }
}

impl Tracer<'_> {
    pub(super) fn entering(&mut self, tracee: Tracee) {
        // Its first call is another architecture's, which cannot be replaced, and is refused.
        if let scrutiny @ Scrutiny::Due = &mut self.task(tracee).scrutiny {
            *scrutiny = Scrutiny::Usual;
        }
        // Only a killed thread cannot be read.
        let Ok((architecture, number, args)) = tracee.call() else {
            return;
        };
        let call = if architecture != registers::AUDIT_ARCH {
            refusals::refuse("32-bit call", RefusalKind::Tampering)
        } else if number & registers::X32_BIT != 0 && number as i32 > 0 {
            refusals::refuse("x32 call", RefusalKind::Tampering)
        } else if number > filter::NEWEST_CALL {
            return tracee.answer(-i64::from(libc::ENOSYS));
        } else if let Some(decode) = self.decoders.get(&number) {
            decode(args)
        } else {
            // The script's own filter asked for this stop.
            return tracee.resume(0);
        };
        let action = self
            .handle(tracee, call)
            .unwrap_or_else(|errno| self.unreadable(tracee, errno));
        match action {
            Action::Proceed if self.task(tracee).changed_argument.is_some() => {
                tracee.resume_until_result();
            }
            Action::Proceed => tracee.resume(0),
            Action::Answer(value) => {
                self.restore_argument(tracee);
                self.take_back_modes(tracee);
                tracee.answer(value);
            }
            Action::Await(pending) => {
                tracee.resume_until_result();
                self.task(tracee).pending = Some(pending);
            }
        }
    }

    fn handle(&mut self, tracee: Tracee, call: Call) -> nix::Result<Action> {
        let sleep_left = self.task(tracee).sleep_left.take();
        match call {
            Call::Exec { at, argv } => self.exec(tracee, at, argv),
            Call::Open { at, flags, mode } => self.open(tracee, at, flags as i32, mode as u32),
            Call::OpenHow { at, how } => {
                let [flags, mode] = tracee.read_words(how)?;
                self.open(tracee, at, flags as i32, mode as u32)
            }
            Call::Change { op, at, detail } => self.change(tracee, op, at, detail),
            Call::Enter { at } => self.enter(tracee, at),
            Call::ReadLink { at } => Ok(self.read_link(tracee, at)),
            Call::List { folder, entries } => Ok(self.list(tracee, folder, entries)),
            Call::SetTimes { at } => Ok(self.set_times(tracee, at)),
            Call::Stat { at, field } => Ok(self.stat(tracee, at, field)),
            Call::Pretend { value } => Ok(Action::Answer(value.into())),
            Call::MayWrite { at } => self.may_write(tracee, at),
            Call::Connect {
                socket,
                address,
                length,
            } => self.connect(tracee, socket, address, length),
            Call::SendTo {
                socket,
                data,
                bytes,
                flags,
                address,
                length,
            } => self.send(tracee, socket, (address, length), &[[data, bytes]], flags),
            Call::SendMessage {
                socket,
                header,
                flags,
                batch,
            } => self.send_message(tracee, socket, header, flags, batch),
            Call::Bind {
                socket,
                address,
                length,
            } => self.bind(tracee, socket, address, length),
            Call::Listen { socket } => self.listen(tracee, socket),
            Call::Socket { family, protocol } => Ok(self.unusual_socket(tracee, family, protocol)),
            Call::Sleep(wait) => self.sleep(tracee, wait),
            Call::Restart => {
                Ok(sleep_left.map_or(Action::Proceed, |left| self.let_sleep(tracee, left)))
            }
            Call::ExitUnfound => {
                self.note_complaint(tracee);
                Ok(Action::Proceed)
            }
            Call::GetId => Ok(Action::Answer(self.task(tracee).user.into())),
            Call::GetIds {
                real,
                effective,
                saved,
            } => {
                let id = self.task(tracee).user.to_ne_bytes();
                [real, effective, saved]
                    .into_iter()
                    .try_for_each(|address| tracee.write(address, &id))?;
                Ok(Action::Answer(0))
            }
            Call::SetUser { id } => Ok(self.set_user(tracee, Some(id))),
            Call::SetGroups => Ok(self.set_user(tracee, None)),
            Call::Signal { target, signal } => Ok(self.signal(tracee, target, signal)),
            Call::Steer { name, target } => Ok(self.steer(tracee, name, target)),
            // It is about to choose how many workers to start.
            Call::GetAffinity => {
                self.progress.affinity.release(tracee);
                Ok(Action::Proceed)
            }
            Call::ShareMemory { bytes } => {
                self.progress.add_shared_memory(bytes);
                Ok(Action::Proceed)
            }
            Call::Refuse { name, kind, errno } => {
                Ok(self.refuse(tracee, name, kind, Errno::from_raw(errno)))
            }
        }
    }

    /// A call that cannot be read does not run: it would run unseen.
    fn unreadable(&mut self, tracee: Tracee, errno: Errno) -> Action {
        // The kernel would have failed these calls in the same way.
        if !matches!(
            errno,
            Errno::EBADF | Errno::ENOTSOCK | Errno::ENOTDIR | Errno::ESRCH
        ) {
            self.gap(tracee, format!("the arguments of a system call could not be read ({errno:?}), so it was refused"));
        }
        if matches!(errno, Errno::EPERM | Errno::EACCES) {
            return self.refuse(
                tracee,
                "call from a program that cannot be read",
                RefusalKind::Tampering,
                errno,
            );
        }
        Action::fail(errno)
    }

    fn restore_argument(&mut self, tracee: Tracee) {
        if let Some((index, value)) = self.task(tracee).changed_argument.take() {
            let _ = tracee.change_call(None, index, value);
        }
    }

    pub(super) fn leaving(&mut self, tracee: Tracee) {
        self.restore_argument(tracee);
        self.take_back_modes(tracee);
        self.recent.forget_folder();
        let pending = self.task(tracee).pending.take();
        let value = tracee.result().unwrap_or(-i64::from(libc::EINTR));
        if matches!(pending, Some(Pending::Sleep)) {
            return self.slept(tracee, RESTARTS.contains(&value));
        }
        if let (Some(Pending::Owner { field, owner }), 0) = (&pending, value) {
            let _ = tracee.write(*field, owner.map(u32::to_ne_bytes).as_flattened());
        }
        if let (Some(Pending::Entries(address)), 1..) = (&pending, value) {
            let _ = layered::hide_links(tracee, *address, value as usize);
        }
        let pending = pending
            .filter(|_| !RESTARTS.contains(&value))
            .map(|mut pending| {
                if let Pending::Open(event, expected) = &mut pending {
                    self.verify_open(tracee, value, event, expected);
                }
                pending
            });
        // The rest needs nothing from the thread, so it can run meanwhile.
        tracee.resume(0);
        if let Some(pending) = pending {
            self.complete(tracee, pending, value);
        }
    }

    pub(super) fn complete(&mut self, tracee: Tracee, pending: Pending, value: i64) {
        let result = call_result(value);
        let event = match pending {
            Pending::Exec(attempt) => return self.exec_failed(tracee, attempt.exec, result),
            Pending::Open(file, _) | Pending::File(file) => {
                Event::File(FileEvent { result, ..file })
            }
            Pending::Shift(file, shift) => {
                if value == 0 {
                    self.owners.note(*shift);
                }
                Event::File(FileEvent { result, ..file })
            }
            Pending::Sleep => {
                self.progress.sleepers.remove(tracee);
                return;
            }
            Pending::Owner { .. } | Pending::Entries(_) => return,
            Pending::Read(read) => Event::Read(Read { result, ..read }),
            Pending::Connection(connection) => Event::Connection(Connection {
                result,
                ..*connection
            }),
            Pending::Listener(listener) => Event::Listener(Listener { result, ..listener }),
        };
        if let Event::File(file) = &event {
            self.note_denial(tracee, file, value);
            self.decoys.follow(file);
        }
        self.events.send(&event);
    }
}

pub fn call_result(value: i64) -> CallResult {
    match value {
        -4095..0 => CallResult::errno(&format!("{:?}", Errno::from_raw(-value as i32))),
        _ => CallResult::ok(),
    }
}
