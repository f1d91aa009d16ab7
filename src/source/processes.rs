//! The processes of this machine, as `/proc` shows them. Any of them may end at any moment.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The kernel's flag for a process that has forked and not yet run a program of its own.
const PF_FORKNOEXEC: u64 = 0x40;
/// And for one that will run no more code.
const PF_EXITING: u64 = 0x4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    pub group: u32,
    pub session: u32,
    /// In clock ticks since boot.
    pub started: u64,
    /// Running, or about to: not waiting for an event.
    pub is_busy: bool,
    /// If so, its command line is still its parent's.
    pub is_bare_fork: bool,
    pub is_exiting: bool,
    /// In a call that no signal ends, as one into a hung mount is.
    pub is_stuck: bool,
}

/// The oldest first.
pub fn all() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut all: Vec<Process> = entries
        .filter_map(|entry| Process::read(entry.file_name().to_str()?.parse().ok()?))
        .collect();
    all.sort_by_key(|process| (process.started, process.pid));
    all
}

/// False if there is no `/proc`, or it is that of another PID namespace.
pub fn are_our_own() -> bool {
    fs::read_link("/proc/self").is_ok_and(|pid| pid == Path::new(&std::process::id().to_string()))
}

/// Whether `/proc` is mounted so as to show less than all. A default is not listed as an option.
pub fn some_are_hidden() -> bool {
    let mounts = fs::read("/proc/self/mounts").unwrap_or_default();
    let mounts = String::from_utf8_lossy(&mounts);
    let top = (mounts.lines()).rfind(|mount| mount.split(' ').nth(1) == Some("/proc"));
    top.is_none_or(|mount| mount.contains(",hidepid=") || mount.contains(",subset="))
}

impl Process {
    pub fn read(pid: u32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The name before these fields may hold anything, a bracket too.
        let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
        Some(Self {
            pid,
            parent: number(1)? as u32,
            group: number(2)? as u32,
            session: number(3)? as u32,
            started: number(19)?,
            is_busy: matches!(fields[0], "R" | "D"),
            is_stuck: fields[0] == "D",
            is_bare_fork: number(6)? & PF_FORKNOEXEC != 0,
            is_exiting: number(6)? & PF_EXITING != 0,
        })
    }

    /// The name of its program's file.
    pub fn name(&self) -> String {
        self.strings("comm").concat().trim_end().to_owned()
    }

    pub fn command_line(&self) -> Vec<String> {
        self.strings("cmdline")
    }

    /// As it was when the program started.
    pub fn environment(&self) -> Vec<(String, String)> {
        let pair = |entry: String| {
            let (name, value) = entry.split_once('=')?;
            Some((name.to_owned(), value.to_owned()))
        };
        self.strings("environ")
            .into_iter()
            .filter_map(pair)
            .collect()
    }

    pub fn descriptor(&self, number: u32) -> io::Result<PathBuf> {
        fs::read_link(self.path(&format!("fd/{number}")))
    }

    /// Whether it belongs to someone else, so that only its command line can be read.
    pub fn is_private(&self) -> bool {
        self.descriptor(0)
            .is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    }

    pub fn has_reading_end(&self, pipe: &Path) -> bool {
        // The mode of the link is the mode in which the file was opened.
        let is_readable = |link: fs::Metadata| link.permissions().mode() & 0o400 != 0;
        let mut entries = fs::read_dir(self.path("fd"))
            .into_iter()
            .flatten()
            .flatten();
        entries.any(|entry| {
            fs::read_link(entry.path()).is_ok_and(|target| target == pipe)
                && entry.metadata().is_ok_and(is_readable)
        })
    }

    pub fn waits_on_a_pipe(&self) -> bool {
        let place = fs::read_to_string(self.path("wchan")).unwrap_or_default();
        place.contains("pipe_read") || place == "pipe_wait"
    }

    fn strings(&self, file: &str) -> Vec<String> {
        let bytes = fs::read(self.path(file)).unwrap_or_default();
        String::from_utf8_lossy(&bytes)
            .split_terminator('\0')
            .map(str::to_owned)
            .collect()
    }

    fn path(&self, name: &str) -> String {
        format!("/proc/{}/{name}", self.pid)
    }
}
