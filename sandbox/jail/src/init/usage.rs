//! Measures what no resource limit can total: memory, disk and inodes of the whole jail.
//!
//! No measurement starts from `/`, whose mode a script might manage to change: the disks are
//! held open, and `/proc` is this process's working folder.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use nix::sys::statvfs::fstatvfs;

use crate::session::LEADER;

/// What the kernel may hold for one pipe end, once the user's allowance of large pipes is gone.
const DESCRIPTOR_BYTES: u64 = 4096;
/// A shell's table has room for this many descriptors, and uses few.
const FREE_DESCRIPTORS: u64 = 256;

/// The throwaway file systems.
pub struct Disks {
    roots: Vec<File>,
    /// The furniture, which does not count.
    at_start: (u64, u64),
}

impl Disks {
    pub fn open(roots: &[PathBuf]) -> io::Result<Self> {
        let roots = roots.iter().map(File::open).collect::<Result<_, _>>()?;
        let disks = Self {
            roots,
            at_start: (0, 0),
        };
        Ok(Self {
            at_start: disks.used(),
            ..disks
        })
    }

    /// Bytes and inodes that the script has taken.
    pub fn used(&self) -> (u64, u64) {
        let (mut bytes, mut inodes) = (0, 0);
        for status in self.roots.iter().flat_map(fstatvfs) {
            bytes += (status.blocks() - status.blocks_free()) * status.fragment_size();
            inodes += status.files() - status.files_free();
        }
        (
            bytes.saturating_sub(self.at_start.0),
            inodes.saturating_sub(self.at_start.1),
        )
    }
}

/// Bytes that the script's processes hold, or could have the kernel hold for them. Pages that a
/// fork shares count for each holder.
pub fn memory() -> io::Result<u64> {
    let processes: u64 = fs::read_dir(".")?
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok())
        .filter(|&pid| pid > LEADER)
        .filter_map(process_memory)
        .sum();
    Ok(processes + socket_memory().unwrap_or(0))
}

/// Every socket of the jail counts with a full buffer, whose size the script cannot raise.
fn socket_memory() -> Option<u64> {
    const BUFFER_BYTES: u64 = 256 * 1024;
    let statistics = fs::read_to_string("net/sockstat").ok()?;
    let sockets: u64 = statistics
        .lines()
        .next()?
        .rsplit(' ')
        .next()?
        .parse()
        .ok()?;
    Some(sockets * BUFFER_BYTES)
}

fn process_memory(pid: u32) -> Option<u64> {
    // A process whose first thread has ended shows its memory only under the others.
    held(format!("{pid}/status").into()).or_else(|| {
        let threads = fs::read_dir(format!("{pid}/task")).ok()?;
        threads
            .flatten()
            .find_map(|thread| held(thread.path().join("status")))
    })
}

fn held(status: PathBuf) -> Option<u64> {
    // The status starts with the process's name, which may be any bytes.
    let status = fs::read(status).ok()?;
    let status = String::from_utf8_lossy(&status);
    let field = |name: &str| -> Option<u64> {
        let value = status.lines().find_map(|line| line.strip_prefix(name))?;
        value.split_whitespace().next()?.parse().ok()
    };
    let kib = field("RssAnon:")? + field("RssShmem:")? + field("VmSwap:")? + field("VmPTE:")?;
    let descriptors = field("FDSize:")?.saturating_sub(FREE_DESCRIPTORS);
    Some(kib * 1024 + descriptors * DESCRIPTOR_BYTES)
}
