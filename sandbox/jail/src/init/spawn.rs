//! Starts the interpreter, already traced, and feeds it the script.

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use lgtmit_model::{Feed, placeholder};
use nix::errno::Errno;
use nix::sys::prctl;
use nix::sys::signal::{self, SigHandler, Signal};
use nix::sys::stat::{Mode, umask};
use nix::unistd::{ForkResult, Pid, getuid};

use super::confine;
use crate::spares::Spares;
use crate::tracer::{self, Progress, filter};
use crate::wire::Plan;
use crate::{Error, session};

/// The script's process, attached to the tracer and waiting to go.
pub struct Child {
    pid: Pid,
    script: Vec<u8>,
    input: PipeWriter,
    /// Carries the cause if the process cannot be confined. It closes when it has been.
    complaint: PipeReader,
}

pub fn start(
    plan: &Plan,
    spares: &Spares,
    script: Vec<u8>,
    terminal: &File,
) -> Result<Child, Error> {
    let interpreter = find_interpreter(plan)?;
    let (stdin, input) = io::pipe()?;
    let (complaint, mut complain) = io::pipe()?;

    // SAFETY: this is process 1, whose one other thread has been joined.
    match unsafe { session::fork(terminal) }? {
        ForkResult::Child => {
            drop(input);
            let Err(error) = become_script(
                plan,
                spares,
                &interpreter,
                &script,
                stdin,
                terminal,
                &mut complain,
            );
            let _ = write!(complain, "{error}");
            std::process::exit(126)
        }
        ForkResult::Parent { child } => {
            tracer::attach(child)?;
            // After the fork, as the child would inherit it and could not be attached.
            prctl::set_dumpable(false)?;
            // Installers look at process 1 to learn which service manager to use.
            prctl::set_name(c"systemd")?;
            Ok(Child {
                pid: child,
                script,
                input,
                complaint,
            })
        }
    }
}

impl Child {
    /// Lets the process go, and feeds it the script.
    pub fn release(self, progress: &Progress) -> Result<Pid, Error> {
        let Self {
            pid,
            script,
            mut input,
            mut complaint,
        } = self;
        let mut cause = [0; 512];
        let length = complaint.read(&mut cause)?;
        // A limit that is reached this early kills it, and that is no failure of the jail's.
        if progress.is_stopped() {
            return Ok(pid);
        } else if cause[..length] != *READY {
            let cause = String::from_utf8_lossy(&cause[..length]);
            return Err(
                io::Error::other(format!("the script could not be confined: {cause}")).into(),
            );
        }
        // The interpreter may stop reading at any point, as in the real pipe.
        let _ = input.write_all(READY);
        std::thread::Builder::new().spawn(move || drop(input.write_all(&script)))?;
        Ok(pid)
    }
}

/// The child says this when it is confined, and hears it when it may start.
const READY: &[u8] = b"\0";

fn become_script(
    plan: &Plan,
    spares: &Spares,
    interpreter: &Path,
    script: &[u8],
    mut stdin: PipeReader,
    terminal: &File,
    complain: &mut PipeWriter,
) -> Result<Infallible, Error> {
    let mut arguments: Vec<OsString> = plan.argv[1..].iter().map(Into::into).collect();
    if plan.feed == Feed::Argument
        && let Some(word) = arguments.iter_mut().find(|word| *word == Feed::WORD)
    {
        // A shell drops the NULs of what it captures.
        *word = OsString::from_vec(script.iter().copied().filter(|byte| *byte != 0).collect());
    }
    let mut command = Command::new(interpreter);
    command
        .arg0(&plan.argv[0])
        .args(arguments)
        .env_clear()
        .envs(plan.env.iter().cloned());
    command.current_dir(&plan.folder).env("PWD", &plan.folder);
    umask(Mode::from_bits_truncate(plan.umask));
    match plan.feed {
        Feed::Stdin => command.stdin(stdin.try_clone()?),
        _ => command.stdin(terminal.try_clone()?),
    };
    if plan.feed == Feed::Descriptor {
        // SAFETY: this process has only a few descriptors, so nothing owns that number.
        Errno::result(unsafe { libc::dup2(stdin.as_raw_fd(), Feed::DESCRIPTOR) })?;
    }
    command
        .stdout(terminal.try_clone()?)
        .stderr(terminal.try_clone()?);
    session::take_the_foreground(terminal)?;
    // Whoever started lgtmit may have ignored or blocked signals, and exec would pass that on.
    for ignored in Signal::iterator() {
        // SAFETY: the default action runs no code of ours.
        let _ = unsafe { signal::signal(ignored, SigHandler::SigDfl) };
    }
    signal::SigSet::empty().thread_set_mask()?;

    confine::script(plan, spares)?;
    filter::install()?;
    filter::install_for_words(plan, script)?;
    if plan.sudo || getuid().is_root() {
        filter::install_for_root()?;
    }
    complain.write_all(READY)?;
    stdin.read_exact(&mut [0])?;
    Err(command.exec().into())
}

fn is_program(path: &Path) -> bool {
    let mut start = [0; 2 + placeholder::PREFIX.len()];
    let _ = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    path.is_file() && !start.ends_with(placeholder::PREFIX.as_bytes())
}

/// An interpreter that lives where the jail cannot see, as under HOME, is looked up by name.
fn find_interpreter(plan: &Plan) -> Result<PathBuf, Error> {
    let asked = Path::new(plan.argv.first().map_or("", String::as_str));
    let name = asked.file_name().unwrap_or_default();
    let path = plan
        .env
        .iter()
        .find(|(name, _)| name == "PATH")
        .map_or("", |(_, value)| value);
    let folders = || std::env::split_paths(path).chain(["/usr/bin".into(), "/bin".into()]);
    // A virtual environment's `python`, or a version manager's, has no namesake in the system.
    let version = name.to_str().and_then(|name| name.strip_prefix("python"));
    let is_python = version.is_some_and(|version| !version.starts_with('2'));
    let names = std::iter::once(name).chain(is_python.then_some("python3".as_ref()));
    std::iter::once(asked.to_owned())
        .chain(names.flat_map(|name| folders().map(move |folder| folder.join(name))))
        .find(|candidate| candidate.is_absolute() && is_program(candidate))
        .ok_or_else(|| {
            Error::new(
                format!(
                    "the jail has no {}: it sees only the system's programs",
                    asked.display()
                ),
                "install it under /usr/bin, or review the text alone with --no-sandbox",
            )
        })
}
