//! Measures what no resource limit can total: memory, disk and inodes of the whole jail.

use std::fs;
use std::path::PathBuf;

use nix::sys::statvfs::statvfs;

/// Bytes and inodes in use.
pub fn disk(file_systems: &[PathBuf]) -> (u64, u64) {
    file_systems
        .iter()
        .flat_map(statvfs)
        .fold((0, 0), |(bytes, inodes), status| {
            let blocks = status.blocks() - status.blocks_free();
            (
                bytes + blocks * status.fragment_size(),
                inodes + status.files() - status.files_free(),
            )
        })
}

/// Bytes that the script's processes hold. Pages that a fork shares count for each holder.
pub fn memory() -> u64 {
    let Ok(entries) = fs::read_dir("/proc") else {
        return 0;
    };
    entries
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok())
        .filter(|&pid| pid != 1)
        .filter_map(process_memory)
        .sum()
}

fn process_memory(pid: u32) -> Option<u64> {
    // A process whose first thread has ended shows its memory only under the others.
    held(&format!("/proc/{pid}/status")).or_else(|| {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).ok()?;
        threads
            .flatten()
            .find_map(|thread| held(&format!("{}/status", thread.path().display())))
    })
}

fn held(status: &str) -> Option<u64> {
    // The status starts with the process's name, which may be any bytes.
    String::from_utf8_lossy(&fs::read(status).ok()?)
        .lines()
        .filter_map(|line| line.split_once(':'))
        .filter(|(key, _)| matches!(*key, "RssAnon" | "RssShmem" | "VmSwap" | "VmPTE"))
        .filter_map(|(_, value)| value.split_whitespace().next()?.parse::<u64>().ok())
        .map(|kib| kib * 1024)
        .reduce(|a, b| a + b)
}
