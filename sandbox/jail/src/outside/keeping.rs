//! The tree on disk of a run whose files are kept: its folders, its limits, and what in it is
//! the jail's own.

use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, lchown};
use std::path::{Path, PathBuf};
use std::time::Instant;

use lgtmit_model::{Keep, Kept, in_tree};
use nix::sys::statvfs::statvfs;

use super::TICK;
use super::layout::Layout;
use super::survey::holder;
use crate::Profile;
use crate::boundary::Furnishings;
use crate::profile::Limits;
use crate::spares::Spares;
use crate::trace::Limit;
use crate::wire::{CRON_TABLES, Holder, MIRROR, OWN_FOLDER};

/// What must stay free on the disk, unless less than twice this was.
const FLOOR: u64 = 256 << 20;

/// What a piece of the furniture takes.
const BLOCK: u64 = 4096;

/// Where the tree is counted by the clock, that takes at most one part in this many of the time.
const PAUSE: u32 = 20;

/// Bytes, and inodes.
type Amount = [u64; 2];

pub struct Keeping<'a> {
    tree: &'a Path,
    allowed: Amount,
    floor: u64,
    /// What the tree held when it was last counted, and what was then free on its disk.
    counted: (Amount, Amount),
    polled: Instant,
    /// When to count next, on a disk that does not tell of its use: btrfs has no number of inodes,
    /// and counts no bytes until it has written them.
    due: Option<Instant>,
    /// There, how many bytes the tree can hold before the floor may be reached.
    room: Option<u64>,
}

impl<'a> Keeping<'a> {
    /// `host_user` is the jail's user, if that is not this one.
    pub fn prepare(
        tree: &'a Path,
        layout: &Layout,
        host_user: Option<u32>,
        limits: &Limits,
    ) -> io::Result<Self> {
        for cover in layout.covers() {
            fs::create_dir_all(in_tree(tree, cover))?;
        }
        if let Some(private) = tree.parent().filter(|_| host_user.is_some()) {
            // The top comes last: until then, nobody else can reach in.
            walk(private, |path, _| lchown(path, host_user, host_user))?;
            lchown(private, host_user, host_user)?;
        }
        let free = free(tree)?;
        Ok(Self {
            tree,
            allowed: [limits.disk_mib.saturating_mul(1 << 20), limits.inodes],
            floor: FLOOR.min(free[0] / 2),
            counted: ([0, 0], free),
            polled: Instant::now(),
            due: (statvfs(tree)?.files() == 0).then(Instant::now),
            room: None,
        })
    }

    /// The furniture does not count.
    pub fn excuse(&mut self, pieces: usize) {
        let ([bytes, inodes], pieces) = (self.allowed, pieces as u64);
        self.allowed = [
            bytes.saturating_add(pieces * BLOCK),
            inodes.saturating_add(pieces),
        ];
    }

    /// Others use the disk too, so its free space only says when the tree is worth counting.
    pub fn limit_reached(&mut self) -> Option<Limit> {
        (self.polled.elapsed() >= TICK).then_some(())?;
        self.polled = Instant::now();
        let Some(free) = free(self.tree).ok().filter(|it| it[0] >= self.floor) else {
            return Some(Limit::Disk);
        };
        let allowed = self.allowed;
        let over = |used: Amount| (0..2).find(|&at| used[at] >= allowed[at].max(1));
        let (held, was_free) = self.counted;
        let guessed = [0, 1].map(|at| held[at] + was_free[at].saturating_sub(free[at]));
        let is_suspect = over(guessed).is_some();
        (is_suspect || self.due.is_some_and(|it| it <= self.polled)).then_some(())?;
        let mut held = [0, 0];
        let counted = walk(self.tree, |path, status| {
            if !(status.is_symlink() && path.read_link().is_ok_and(|it| it.starts_with(MIRROR))) {
                let names = if status.is_dir() {
                    1
                } else {
                    status.nlink().max(1)
                };
                held = [held[0] + status.blocks() * 512 / names, held[1] + 1];
            }
            Ok(())
        });
        if counted.is_ok() {
            self.counted = (held, free);
        }
        if let Some(due) = &mut self.due {
            *due = self.polled + self.polled.elapsed() * PAUSE;
            // A sync would tell whether blocks are shared or compressed, but the script outruns it.
            if held[0] > *self.room.get_or_insert(held[0] + free[0] - self.floor) {
                return Some(Limit::Disk);
            }
        }
        // What cannot be measured is not known to be within its limit.
        let reached = over(held).or((is_suspect && counted.is_err()).then_some(0));
        reached.map(|at| [Limit::Disk, Limit::Inodes][at])
    }
}

fn free(tree: &Path) -> io::Result<Amount> {
    let disk = statvfs(tree)?;
    Ok([
        disk.blocks_available() * disk.fragment_size(),
        disk.files_available(),
    ])
}

/// Visits all below `top`, which may be changing. A folder that it cannot read fails it only at the end.
fn walk(
    top: &Path,
    mut visit: impl FnMut(&Path, &fs::Metadata) -> io::Result<()>,
) -> io::Result<()> {
    let (mut folders, mut whole) = (vec![top.to_owned()], Ok(()));
    while let Some(folder) = folders.pop() {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(error) => {
                whole = Err(error);
                continue;
            }
        };
        for (path, status) in entries
            .flatten()
            .flat_map(|it| it.metadata().map(|status| (it.path(), status)))
        {
            visit(&path, &status)?;
            folders.extend(status.is_dir().then_some(path));
        }
    }
    whole
}

/// Who can change what the tree starts with, where that differs from its folder.
pub fn owners(keep: &Keep) -> Vec<(PathBuf, Holder)> {
    let mut owners = Vec::new();
    let mut note = |place: &Path, status: &fs::Metadata| {
        let path = Path::new("/").join(place.strip_prefix(&keep.tree).unwrap_or(place));
        if !status.is_symlink()
            && let own = holder(&path)
            && path.parent().map(holder) != Some(own)
        {
            owners.push((path, own));
        }
        Ok(())
    };
    // What cannot be read counts as its folder does.
    for top in keep.own.iter().map(|it| in_tree(&keep.tree, it)) {
        if let Ok(status) = top.symlink_metadata() {
            let _ = note(&top, &status);
            let _ = status.is_dir().then(|| walk(&top, &mut note));
        }
    }
    owners
}

pub fn account_of(
    user: &str,
    profile: &Profile,
    layout: &Layout,
    furnishings: &Furnishings,
) -> Kept {
    let own = ["/proc", "/dev", OWN_FOLDER, MIRROR, CRON_TABLES].map(PathBuf::from);
    let decoys = furnishings.secrets.iter().map(|it| (it.clone(), "a decoy"));
    // The start of a certificate is much like any other's, and its end is its signature.
    let signature = furnishings.authority_pem.lines().rev().nth(2);
    let id = profile.system.files.get("/etc/machine-id");
    let marks = decoys
        .chain(id.map(|it| (it.trim().into(), "the jail's machine ID")))
        .chain(signature.map(|line| (line.into(), "the jail's certificate")))
        .chain([(
            format!("{OWN_FOLDER}/").into(),
            "a path that only the jail has",
        )]);
    Kept {
        user: user.to_owned(),
        foreign: layout
            .of_the_host()
            .cloned()
            .chain(own)
            .chain(Spares::names())
            .collect(),
        covers: layout.covers().cloned().collect(),
        layered: layout.layered.clone(),
        marks: marks.map(|(text, what)| (text, what.to_owned())).collect(),
        ..Kept::default()
    }
}
