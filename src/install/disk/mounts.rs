//! Where other disks are mounted.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use regex::bytes::{Captures, regex};
use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};

use super::about;

const TABLE: &str = "/proc/self/mounts";

/// Those that a later mount hides are among them.
pub fn mount_points() -> io::Result<Vec<PathBuf>> {
    let table = std::fs::read(TABLE).map_err(about(Path::new(TABLE)))?;
    let lines = table.split(|&byte| byte == b'\n');
    let places = lines.filter_map(|line| line.split(|&byte| byte == b' ').nth(1));
    Ok(places.map(unescaped).collect())
}

pub fn is_mounted(folder: &Path) -> bool {
    statx(CWD, folder, AtFlags::empty(), StatxFlags::empty())
        .is_ok_and(|it| it.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

/// The kernel writes a space as `\040`.
fn unescaped(place: &[u8]) -> PathBuf {
    let byte = |it: &Captures| [it[1].iter().fold(0, |sum, digit| sum * 8 + (digit - b'0'))];
    OsString::from_vec(regex!(r"\\([01][0-7]{2})").replace_all(place, byte).into()).into()
}
