//! Calls that change files.

use std::fs::{Permissions, set_permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use lgtmit_model::command::mode::set_id;
use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};

use super::calls::{At, Detail, HOLDING, WRITING};
use super::owners::Shift;
use super::paths::{Place, resolve};
use super::task::Pending;
use super::tracee::Tracee;
use super::{Action, Tracer};
use crate::STAND_IN_MARK;
use crate::Untrusted;
use crate::layer::{Content, unmirror};
use crate::trace::{FileEvent, FileOp};
use crate::wire::{Event, MIRROR, OWN_FOLDER};

const SET_ID: u32 = libc::S_ISUID | libc::S_ISGID;

/// Whether writing to it changes no file: a pipe, the terminal, `/dev/null`.
fn is_stream(place: &Place) -> bool {
    let path = &place.path;
    path.is_relative() || place.exists && path.starts_with("/dev") && !path.starts_with("/dev/shm")
}

/// As the kernel does to a file that is given away.
fn drop_set_id(file: &Path) {
    if let Ok(entry) = file.symlink_metadata()
        && entry.is_file()
        && let lost @ 1.. = set_id(entry.mode())
    {
        let _ = set_permissions(file, Permissions::from_mode(entry.mode() & !lost));
    }
}

impl Tracer<'_> {
    pub(super) fn open(
        &mut self,
        tracee: Tracee,
        at: At,
        flags: i32,
        mode: u32,
    ) -> nix::Result<Action> {
        let exclusive = flags & (libc::O_CREAT | libc::O_EXCL) == libc::O_CREAT | libc::O_EXCL;
        let follow = !exclusive && flags & libc::O_NOFOLLOW == 0;
        let mut place = self.locate(tracee, At { follow, ..at })?;
        if !exclusive && flags & HOLDING != 0 {
            self.see_through(tracee, &mut place);
            if self.is_walking(tracee, at, flags) {
                if flags & (libc::O_DIRECTORY | libc::O_PATH) == 0 {
                    self.opened_on_walk(tracee, &place.path);
                }
                return Ok(Action::Proceed);
            }
        }
        if flags & libc::O_ACCMODE != libc::O_WRONLY && flags & (libc::O_PATH | libc::O_TRUNC) == 0
        {
            self.opened_to_read(tracee, &place.path);
        }
        if flags & WRITING == 0 {
            return Ok(self.read(tracee, &place.path));
        }
        // A nameless temporary file becomes a change only when it is linked.
        if is_stream(&place) || flags & libc::O_TMPFILE == libc::O_TMPFILE {
            return Ok(Action::Proceed);
        }
        let creates = !place.exists && flags & libc::O_CREAT != 0;
        let op = if creates || exclusive {
            FileOp::Create
        } else {
            FileOp::Write
        };
        let event = FileEvent {
            mode: (creates && mode & SET_ID != 0).then_some(mode & 0o7777),
            truncated: flags & libc::O_TRUNC != 0 || exclusive && creates,
            ..self.file_event(tracee, op, &place.path)
        };
        if creates {
            return Ok(self.create(tracee, event, place, |event, path| {
                Pending::Open(event, path.into())
            }));
        }
        let content = match flags & libc::O_TRUNC != 0 && self.may_empty(tracee, &place.path) {
            true => Content::IfItFits,
            false => Content::Whole,
        };
        Ok(
            match self.prepare_with(tracee, place.exists.then_some(&*place.path), content) {
                Ok(()) => Action::Await(Pending::Open(event, place.path.into())),
                Err(errno) => self.answer_for_file(tracee, event, Action::fail(errno)),
            },
        )
    }

    /// Makes an entry that is not there yet. Where that is sure enough to succeed, its result is
    /// not worth a second stop, which would double the cost of unpacking an archive. It can still
    /// fail for want of descriptors or space; the trace then errs toward saying more.
    fn create(
        &mut self,
        tracee: Tracee,
        event: FileEvent,
        place: Place,
        pending: fn(FileEvent, PathBuf) -> Pending,
    ) -> Action {
        let folder = place.path.parent().unwrap_or(&place.path);
        let task = &self.tasks[&tracee];
        let user = task.user;
        if self.owners.concern(task) {
            self.owners.note_made(&unmirror(&place.path), task);
        }
        if !self.recent.is_open(user, folder) {
            if let Err(errno) = self.prepare(tracee, Some(folder)) {
                return self.answer_for_file(tracee, event, Action::fail(errno));
            }
            let is_open = (self.plan.writable.iter()).any(|root| folder.starts_with(root))
                && self.tasks.values().all(|task| task.lent.is_empty())
                && access(&folder.join("."), AccessFlags::W_OK).is_ok();
            if !is_open {
                return Action::Await(pending(event, place.path));
            }
            self.recent.note_open(user, folder);
        }
        // Where the files are kept, what is judged is the tree itself, which no thread can disguise.
        if !self.plan.keeps && self.has_other_threads(tracee) {
            return Action::Await(pending(event, place.path));
        }
        self.complete(tracee, Pending::File(event), 0);
        Action::Proceed
    }

    /// Takes the path from the descriptor that the kernel returned, which no thread can swap.
    pub(super) fn verify_open(
        &mut self,
        tracee: Tracee,
        descriptor: i64,
        event: &mut FileEvent,
        expected: &Path,
    ) {
        // Alone in its process, a thread has nobody to race it but through shared memory or
        // the file system, and the final state shows what those hid.
        if descriptor < 0 || !self.has_other_threads(tracee) {
            return;
        }
        if let Ok(opened) = tracee.link(format_args!("fd/{descriptor}"))
            && opened.is_absolute()
            && opened != expected
            && !opened.as_os_str().as_bytes().ends_with(b" (deleted)")
        {
            event.path = self.shown(&opened);
        }
    }

    fn has_other_threads(&self, tracee: Tracee) -> bool {
        let pid = self.tasks[&tracee].pid;
        self.tasks
            .iter()
            .any(|(&other, task)| other != tracee && task.pid == pid)
    }

    pub(super) fn change(
        &mut self,
        tracee: Tracee,
        op: FileOp,
        at: At,
        detail: Detail,
    ) -> nix::Result<Action> {
        let place = self.locate(tracee, at)?;
        // `mkdir -p` tries every folder on its way.
        if place.path.is_relative() || op == FileOp::Mkdir && place.exists {
            self.copy_up_folder(&place.path);
            return Ok(Action::Proceed);
        }
        if let Some(action) = self.change_top_folder(tracee, op, &place, detail) {
            return Ok(action);
        }
        if op == FileOp::Mkdir {
            let event = self.file_event(tracee, op, &place.path);
            if self.is_closed(&place.path) {
                return Ok(self.answer_for_file(tracee, event, Action::fail(Errno::EROFS)));
            }
            return Ok(self.create(tracee, event, place, |event, _| Pending::File(event)));
        }
        let folder = place.path.parent().unwrap_or(&place.path);
        let from: Option<PathBuf> = match detail {
            Detail::From(at) | Detail::Exchange(at) => Some(self.locate(tracee, at)?.path),
            Detail::Target(text) => {
                Some(resolve(folder.into(), &tracee.read_path(text)?, false, tracee.id()).path)
            }
            _ => None,
        };
        let event = FileEvent {
            from: from.as_deref().map(|from| self.shown(from)),
            mode: if let Detail::Mode(mode) = detail {
                Some(mode as u32 & 0o7777)
            } else {
                None
            },
            truncated: op == FileOp::Write,
            ..self.file_event(tracee, op, &place.path)
        };

        let is_root = self.task(tracee).user == 0;
        if op == FileOp::Chmod && is_root && self.is_idle(&place, detail) {
            return Ok(self.answer_for_file(tracee, event, Action::Answer(0)));
        }
        let mut allowed = match op {
            FileOp::Write | FileOp::Chmod | FileOp::Chown => {
                self.prepare(tracee, place.exists.then_some(&*place.path))
            }
            FileOp::Delete => self.prepare(tracee, place.exists.then_some(folder)),
            _ => self.prepare(tracee, Some(folder)),
        };
        if op == FileOp::Chmod {
            self.take_back_modes(tracee);
        }
        if op == FileOp::Rename {
            allowed = allowed.and(self.prepare(tracee, from.as_deref().and_then(Path::parent)));
        }
        let source = from.filter(|_| !matches!(detail, Detail::Target(_)));
        allowed = allowed.and_then(|()| self.make_real(tracee, op, &place.path, source.as_deref()));
        if let (Detail::Exchange(_), Some(other)) = (detail, &source) {
            allowed = allowed.and_then(|()| self.make_real(tracee, op, other, Some(&place.path)));
        }
        // Landlock does not cover chmod, and the tracer finds everything from the root.
        let is_jails = [OWN_FOLDER, MIRROR]
            .iter()
            .any(|own| unmirror(&place.path).starts_with(own) || place.path == Path::new(own));
        if op == FileOp::Chmod && (is_jails || place.path.parent().is_none()) {
            allowed = Err(Errno::EPERM);
        }
        Ok(match (allowed, detail) {
            (Err(errno), _) => self.answer_for_file(tracee, event, Action::fail(errno)),
            (Ok(()), Detail::Owner(owner, group)) if place.exists && is_root => {
                drop_set_id(&unmirror(&place.path));
                let task = &self.tasks[&tracee];
                (self.owners).note_given(&unmirror(&place.path), [owner, group], task);
                self.answer_for_file(tracee, event, Action::Answer(0))
            }
            (Ok(()), _) => Action::Await(self.with_owners(tracee, event, place, source, detail)),
        })
    }

    /// Has the owners follow a change that is about to be made.
    fn with_owners(
        &mut self,
        tracee: Tracee,
        event: FileEvent,
        place: Place,
        from: Option<PathBuf>,
        detail: Detail,
    ) -> Pending {
        let task = self.tasks.get_mut(&tracee).expect("the thread is known");
        // Root may later give the file away by either name.
        let is_hard_link = event.op == FileOp::Link && from.is_some();
        if !self.owners.concern(task) && !is_hard_link {
            return Pending::File(event);
        }
        let (path, from) = (unmirror(&place.path), from.as_deref().map(unmirror));
        let shift = match (event.op, from) {
            (FileOp::Delete, _) => Shift::Delete(path),
            (_, Some(from)) if matches!(detail, Detail::Exchange(_)) => {
                self.owners.exchange(from, path, task)
            }
            (FileOp::Rename, Some(from)) => self.owners.rename(from, path, task),
            (FileOp::Link, Some(from)) if from.exists() => self.owners.link(&from, path),
            (FileOp::Create | FileOp::Link, _) if !place.exists => {
                self.owners.note_made(&path, task);
                return Pending::File(event);
            }
            _ => return Pending::File(event),
        };
        Pending::Shift(event, shift.into())
    }

    /// `test -w`. A stand-in uses it to say that it has been run.
    pub(super) fn may_write(&mut self, tracee: Tracee, at: At) -> nix::Result<Action> {
        let (start, path) = self.spelled(tracee, at)?;
        if let Some(host) = path
            .as_os_str()
            .as_bytes()
            .strip_prefix(STAND_IN_MARK.as_bytes())
        {
            let origin = self.origin(tracee);
            self.events.send(&Event::HandOver {
                host: Untrusted::from_bytes(host),
                origin,
            });
            return Ok(Action::Proceed);
        }
        let place = resolve(start, &path, true, tracee.id());
        let known_as = unmirror(&place.path);
        Ok(match self.tasks[&tracee].user {
            _ if !place.exists || place.path.is_relative() => Action::Proceed,
            0 if self.layers.contains(&known_as) => Action::Answer(0),
            0 => Action::Proceed,
            user if self.owners.may_write(user, &known_as) => Action::Proceed,
            _ => Action::fail(Errno::EACCES),
        })
    }

    pub(super) fn file_event(&mut self, tracee: Tracee, op: FileOp, path: &Path) -> FileEvent {
        self.about_to_change(tracee, path);
        FileEvent {
            path: self.shown(path),
            op,
            count: 1,
            origin: self.origin(tracee),
            ..FileEvent::default()
        }
    }

    /// Gets ready for a change to `subject`, a file or the folder of an entry: refuses it where
    /// it would need sudo, and copies up what is the host's. With no subject, or one that is
    /// not there, the kernel has an error of its own.
    fn prepare(&mut self, tracee: Tracee, subject: Option<&Path>) -> nix::Result<()> {
        self.prepare_with(tracee, subject, Content::Whole)
    }

    fn prepare_with(
        &mut self,
        tracee: Tracee,
        subject: Option<&Path>,
        content: Content,
    ) -> nix::Result<()> {
        let Some(subject) = subject else {
            return Ok(());
        };
        let known_as = unmirror(subject);
        let user = self.task(tracee).user;
        if user != 0 && !self.owners.may_write(user, &known_as) && subject.exists() {
            return Err(Errno::EACCES);
        }
        if known_as != subject {
            // If this fails, so does the call, and the attempt is recorded with its error.
            let _ = self.layers.copy_up_with(&known_as, content);
        }
        self.lend_mode(tracee, &known_as);
        Ok(())
    }

    pub(super) fn answer_for_file(
        &mut self,
        tracee: Tracee,
        event: FileEvent,
        answer: Action,
    ) -> Action {
        if let Action::Answer(value) = answer {
            self.complete(tracee, Pending::File(event), value);
        }
        answer
    }
}
