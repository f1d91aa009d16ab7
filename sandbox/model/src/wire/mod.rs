//! What passes between lgtmit and the copy of itself that is the jail's first process.

mod event;
mod plan;
pub mod raw;

use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

pub use event::Event;
pub use plan::{Holder, Plan, Seed, StandsFor};

/// The jail's own folder. Landlock keeps the script from writing there.
pub const OWN_FOLDER: &str = "/.lgtmit";
/// This binary, inside the jail.
pub const BINARY: &str = "/.lgtmit/lgtmit";
/// Bash reads this before the script.
pub const LINE_HOOK: &str = "/.lgtmit/lines.bash";
/// There if the run's result will be applied, so that the managers may make nothing up.
pub const REAL_RUN: &str = "/.lgtmit/real";
/// Every package's version in such a run. No real text holds it.
pub const SIMULATED_VERSION: &str = "99.0.0+simulated";
/// In a real run, each package file that is installed gets a copy here, under its own name.
pub const PACKAGES: &str = "/var/tmp/.packages";
/// Where the simulated `crontab` keeps its tables.
pub const CRON_TABLES: &str = "/var/spool/cron/crontabs";
/// Holds the sinkhole's certificate, and no other.
pub const TRUST_STORE: &str = "/etc/ssl/certs/ca-certificates.crt";
/// Where the host's side of a layered folder is mounted, below its own path.
pub const MIRROR: &str = "/.host";
/// A link into the store, and the folder behind it that has what is elsewhere in `/usr/bin`.
pub const NIXOS: &str = "/run/current-system";
pub const NIXOS_PROGRAMS: &str = "/run/current-system/sw/bin";
pub const HOST_NAME: &str = "workstation";
/// The address that the jail's `ip` and `hostname` tell of. No interface has it.
pub const ADDRESS: Ipv4Addr = Ipv4Addr::new(192, 168, 1, 20);
/// The user and group of a script that is not root.
pub const USER_ID: u32 = 1000;

/// Where a package file is kept whose name is taken in [`PACKAGES`]: by its call's process, and its
/// place among that call's packages.
pub fn second_package(pid: u32, index: usize, name: &std::ffi::OsStr) -> PathBuf {
    let stem = Path::new(name).file_stem().unwrap_or_default().display();
    Path::new(PACKAGES).join(format!("{stem}_{pid}-{index}.deb"))
}

/// The host's side of `path`.
pub fn mirror(path: &Path) -> PathBuf {
    let mut mirrored = std::ffi::OsString::from(MIRROR);
    mirrored.push(path);
    mirrored.into()
}

/// The most bytes that `text` can take in a report, which escapes all that a shell or a terminal
/// could act on. Budgets count this, so that a report cannot be six times their size.
pub fn weight(text: &[u8]) -> usize {
    let is_escaped = |byte: &&u8| matches!(byte, b'$' | b'`' | b'!' | b'\\' | ..=0x1f | 0x7f..);
    text.len() + 5 * text.iter().filter(is_escaped).count()
}
