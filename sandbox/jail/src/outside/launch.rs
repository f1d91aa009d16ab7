//! Starts bwrap, and explains why it would not start.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use nix::sys::memfd::{MFdFlags, memfd_create};

use super::account::{Account, ensure_owns_no_device, weaker_host_user};
use super::advice;
use super::layout::{Binary, Layout};
use crate::Error;
use crate::wire::Plan;

/// Where bwrap finds this binary when it has to copy it.
const BINARY_DESCRIPTOR: i32 = 3;

/// The bwrap command, before it runs.
pub struct Launcher {
    /// `None` where it is not installed.
    program: Option<PathBuf>,
    arguments: Vec<String>,
    pub host_user: Option<u32>,
    copies_binary: bool,
}

impl Launcher {
    pub fn new(layout: &Layout, account: &Account, tree: Option<&Path>) -> Result<Self, Error> {
        let host_user = weaker_host_user()?;
        let binary = std::env::current_exe()
            .ok()
            .filter(|path| path.to_str().is_some() && path.exists())
            .filter(|path| host_user.is_none() || path.ancestors().all(is_open_to_all))
            .map_or(Binary::Copied(BINARY_DESCRIPTOR), Binary::Bound);
        Ok(Self {
            program: find_bwrap(),
            arguments: layout.arguments(account, &binary, tree),
            host_user,
            copies_binary: matches!(binary, Binary::Copied(_)),
        })
    }

    pub fn command_line(&self) -> Vec<String> {
        let program = self.program.as_deref().unwrap_or(Path::new("bwrap"));
        [
            vec![program.to_string_lossy().into_owned()],
            self.arguments.clone(),
        ]
        .concat()
    }

    /// Starts the jail, and returns it with our end of its channel. It waits for its orders, which
    /// can so be made while bwrap works.
    pub fn start(&self) -> Result<(Jail, UnixStream), Error> {
        let program = self.program.as_ref().ok_or_else(|| {
            Error::new(
                "bubblewrap (bwrap) is not installed",
                "install it: `sudo apt install bubblewrap`, `sudo dnf install bubblewrap` or \
                 `sudo pacman -S bubblewrap`",
            )
        })?;
        ensure_owns_no_device(self.host_user)?;
        self.spawn(program).map_err(|error| {
            Error::new(
                format!("{} could not be started: {error}", program.display()),
                advice::for_error(program, &error),
            )
        })
    }

    fn spawn(&self, program: &Path) -> io::Result<(Jail, UnixStream)> {
        let orders = File::from(memfd_create("orders", MFdFlags::MFD_CLOEXEC)?);
        let (ours, theirs) = UnixStream::pair()?;
        let binary = self
            .copies_binary
            .then(|| File::open("/proc/self/exe"))
            .transpose()?;
        let binary_descriptor = binary.as_ref().map(File::as_raw_fd);

        let mut command = Command::new(program);
        command
            .args(&self.arguments)
            .env_clear()
            .current_dir("/")
            .process_group(0);
        command
            .stdin(orders.try_clone()?)
            .stdout(OwnedFd::from(theirs))
            .stderr(Stdio::piped());
        if let Some(id) = self.host_user {
            // The standard library clears the supplementary groups as well.
            command.uid(id).gid(id);
        }
        // SAFETY: the closure makes system calls only: it neither allocates nor locks.
        unsafe { command.pre_exec(move || keep_only(binary_descriptor)) };
        Ok((
            Jail {
                bwrap: Some(command.spawn()?),
                program: program.to_owned(),
                orders,
            },
            ours,
        ))
    }
}

/// Marks all but the standard descriptors to close, and puts the binary's where bwrap looks.
fn keep_only(binary: Option<i32>) -> io::Result<()> {
    // SAFETY: these calls take numbers only, and run in a child that is about to exec.
    let failed = unsafe {
        libc::syscall(
            libc::SYS_close_range,
            3,
            u32::MAX,
            libc::CLOSE_RANGE_CLOEXEC,
        ) < 0
            || binary.is_some_and(|from| {
                libc::dup2(from, BINARY_DESCRIPTOR) < 0
                    || libc::fcntl(BINARY_DESCRIPTOR, libc::F_SETFD, 0) < 0
            })
    };
    if failed {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

fn is_open_to_all(path: &Path) -> bool {
    let needed = if path.is_dir() { 0o001 } else { 0o005 };
    fs::metadata(path).is_ok_and(|entry| entry.permissions().mode() & needed == needed)
}

/// A relative entry of PATH would let the working folder supply the jail.
fn find_bwrap() -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join("bwrap"))
        .find(|path| path.is_file())
}

/// A running bwrap. Dropping it ends the jail.
pub struct Jail {
    bwrap: Option<Child>,
    program: PathBuf,
    /// Its standard input.
    orders: File,
}

impl Jail {
    pub fn order(
        &mut self,
        plan: &Plan,
        script: &[u8],
        mut channel: &UnixStream,
    ) -> io::Result<()> {
        plan.write(&mut self.orders)?;
        self.orders.write_all(script)?;
        self.orders.rewind()?;
        // If it has failed already, listening will tell why.
        let _ = channel.write_all(&[0]);
        Ok(())
    }

    /// Ends a jail that stopped talking, and says what went wrong from bwrap's last words.
    pub fn diagnose(&mut self) -> Error {
        let mut words = Vec::new();
        if let Some(child) = &mut self.bwrap {
            let _ = child.kill();
            if let Some(stderr) = child.stderr.take() {
                let _ =
                    nix::fcntl::fcntl(&stderr, nix::fcntl::F_SETFL(nix::fcntl::OFlag::O_NONBLOCK));
                let _ = stderr.take(2048).read_to_end(&mut words);
            }
        }
        let words = String::from_utf8_lossy(&words);
        let words = match words.trim() {
            "" => "it ended without a word",
            words => words,
        };
        Error::new(
            format!("the jail failed: {words}"),
            advice::for_words(&self.program, words),
        )
    }
}

impl Drop for Jail {
    fn drop(&mut self) {
        if let Some(mut child) = self.bwrap.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
