//! Who the script seems to be, and who it really is.

use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;
use nix::unistd::{User, geteuid};

use super::layout::Layout;
use crate::Error;
use crate::profile::Mounts;
use crate::wire::USER_ID;

/// The host's `nobody`.
const NOBODY: u32 = 65534;
const DEVICES: [&str; 6] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
];

/// The user as the script sees them.
pub struct Account {
    pub name: String,
    /// 0 where the real run would be root's. It carries no privilege.
    pub id: u32,
    pub home: PathBuf,
    /// Whether the user's HOME has another path, which the jail needs itself.
    pub is_displaced: bool,
    pub shell: String,
    pub umask: u32,
}

impl Account {
    /// Only an account that `has_shape` has the user's shell and umask, and only one whose files
    /// are kept has their number.
    pub fn current(
        entry: Option<User>,
        mounts: &Mounts,
        layout: &Layout,
        has_shape: bool,
        keeps: bool,
    ) -> Self {
        let root = geteuid().is_root();
        let name = match (&entry, std::env::var("USER")) {
            _ if root => "root".to_owned(),
            (Some(entry), _) if entry.name != "nobody" => entry.name.clone(),
            (None, Ok(name)) if name != "root" && is_plain(&name) => name,
            _ => "user".to_owned(),
        };
        let named = std::env::var_os("HOME").filter(|it| !it.is_empty());
        let homes = Vec::from_iter(
            named
                .map(PathBuf::from)
                .into_iter()
                .chain(entry.map(|it| it.dir)),
        );
        let home = (homes.iter().find(|home| can_be_home(home, mounts, layout)))
            .map_or_else(|| "/home/user".into(), |home| home.components().collect());
        let shell = std::env::var("SHELL").ok();
        let shell = shell.filter(|shell| has_shape && shell.starts_with('/') && is_plain(shell));
        Self {
            name,
            id: match geteuid().as_raw() {
                0 => 0,
                // A lower number may be that of a system's account in the jail.
                own if keeps && own > USER_ID && own != NOBODY => own,
                _ => USER_ID,
            },
            is_displaced: homes.first().is_some_and(|it| *it != home),
            home,
            shell: shell.unwrap_or_else(|| "/bin/bash".to_owned()),
            umask: has_shape.then(umask).flatten().unwrap_or(0o022),
        }
    }
}

/// The call of that name tells it only by changing it, for every thread.
fn umask() -> Option<u32> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let digits = status
        .lines()
        .find_map(|line| line.strip_prefix("Umask:"))?;
    u32::from_str_radix(digits.trim(), 8).ok()
}

/// Whether the text can stand in a field of `/etc/passwd`.
fn is_plain(text: &str) -> bool {
    !text.is_empty() && !text.contains([':', '\n'])
}

/// The throwaway HOME sits at the real one's path, unless the jail needs that path itself.
fn can_be_home(home: &Path, mounts: &Mounts, layout: &Layout) -> bool {
    let taken = mounts
        .read_only
        .iter()
        .map(String::as_str)
        .chain(["/dev", "/proc", "/etc"]);
    home.is_absolute()
        && home.to_str().is_some_and(is_plain)
        && !home.components().any(|part| part == Component::ParentDir)
        && (layout.hides(home) && home.canonicalize().is_ok_and(|it| it == home)
            || !taken
                .into_iter()
                .any(|path| home.starts_with(path) || Path::new(path).starts_with(home)))
        && (home == Path::new("/root")
            || !mounts.writable.iter().any(|path| home == Path::new(path)))
}

/// The host's user to become before bwrap starts, if this one is too strong. A jail started by
/// root is root on the host whatever it is called inside: process limits do not hold for it,
/// and it owns the device nodes that are bound in.
pub fn weaker_host_user() -> Result<Option<u32>, Error> {
    let me = geteuid();
    // `/proc` belongs to the machine's root, which shows even from inside a user namespace.
    let machine_root = std::fs::metadata("/proc").is_ok_and(|proc| proc.uid() == me.as_raw());
    if me.is_root() && is_mapped(NOBODY) {
        Ok(Some(NOBODY))
    } else if machine_root && me.as_raw() != NOBODY {
        Err(Error::new(
            "lgtmit is the machine's root in a user namespace with no unprivileged user to become",
            "run it as an unprivileged user, or outside that namespace",
        ))
    } else {
        Ok(None)
    }
}

/// The device nodes that bwrap binds in are the host's own, and neither a mount option nor
/// Landlock keeps their owner from a chmod. On a sound machine, that owner is root.
pub fn ensure_owns_no_device(host_user: Option<u32>) -> Result<(), Error> {
    let user = host_user.unwrap_or(geteuid().as_raw());
    // In a user namespace every unmapped owner shows as `nobody`. Only the true one may open
    // a file without touching its access time.
    let is_owner = |node: &&str| {
        let flags = OFlag::O_NOATIME | OFlag::O_NONBLOCK | OFlag::O_NOCTTY | OFlag::O_CLOEXEC;
        std::fs::metadata(node).is_ok_and(|entry| entry.uid() == user)
            && open(*node, flags, Mode::empty()).err() != Some(Errno::EPERM)
    };
    let owned = DEVICES.into_iter().find(is_owner);
    owned.map_or(Ok(()), |node| {
        Err(Error::new(
            format!("{node} belongs to the jail's user, so a script could change its mode"),
            format!("give it back to root: `sudo chown root {node}`"),
        ))
    })
}

fn is_mapped(id: u32) -> bool {
    let Ok(map) = std::fs::read_to_string("/proc/self/uid_map") else {
        return true;
    };
    map.lines().any(|line| {
        let fields: Vec<u64> = line.split_whitespace().flat_map(str::parse).collect();
        matches!(fields[..], [first, _, count] if (first..first + count).contains(&id.into()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_home_may_not_cover_what_the_jail_needs() {
        let mounts = crate::Profile::default().mounts;
        let layout = Layout::new(&mounts, &[], None);
        for home in [
            "/home/ada",
            "/root",
            "/tmp/scratch/home",
            "/var/home/a b",
            "/data",
        ] {
            assert!(can_be_home(Path::new(home), &mounts, &layout), "{home}");
        }
        for home in [
            "/",
            "",
            "--bind",
            "/tmp",
            "/usr/home/ada",
            "/usr/lib",
            "/usr/share",
            "/usr/src",
            "/home/../etc",
            "/proc/1",
            "/a:b",
        ] {
            assert!(!can_be_home(Path::new(home), &mounts, &layout), "{home}");
        }
    }
}
