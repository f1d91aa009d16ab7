//! Who the script seems to be, and who it really is.

use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;
use nix::unistd::{User, geteuid};

use crate::Error;
use crate::profile::Mounts;
use crate::wire::USER_ID;

/// The host's `nobody`.
const NOBODY: u32 = 65534;
/// The numbers that a distribution gives out itself. They tell nothing of a machine's people.
const FIXED: std::ops::Range<u32> = 1..100;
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
    pub shell: String,
    pub umask: u32,
}

impl Account {
    /// Only an account that `has_shape` has the user's shell and umask.
    pub fn current(mounts: &Mounts, has_shape: bool) -> Self {
        let root = geteuid().is_root();
        let entry = User::from_uid(geteuid()).ok().flatten();
        let name = match (&entry, std::env::var("USER")) {
            _ if root => "root".to_owned(),
            (Some(entry), _) if entry.name != "nobody" => entry.name.clone(),
            (None, Ok(name)) if name != "root" && is_plain(&name) => name,
            _ => "user".to_owned(),
        };
        let home = [
            std::env::var_os("HOME").map(PathBuf::from),
            entry.map(|entry| entry.dir),
        ]
        .into_iter()
        .flatten()
        .find(|home| can_be_home(home, mounts))
        .map_or_else(|| "/home/user".into(), |home| home.components().collect());
        let shell = std::env::var("SHELL").ok();
        let shell = shell.filter(|shell| has_shape && shell.starts_with('/') && is_plain(shell));
        Self {
            name,
            id: if root { 0 } else { USER_ID },
            home,
            shell: shell.unwrap_or_else(|| "/bin/bash".to_owned()),
            umask: has_shape.then(umask).flatten().unwrap_or(0o022),
        }
    }

    /// The jail's `/etc/passwd` and `/etc/group`. With the machine's shape, they have its fixed
    /// accounts too.
    pub fn tables(&self, has_shape: bool) -> (String, String) {
        let Self {
            name, id, shell, ..
        } = self;
        let mut passwd = format!("{name}:x:{id}:{id}::{}:{shell}\n", self.home.display());
        let mut group = format!("{name}:x:{id}:\nsudo:x:27:{name}\nadm:x:4:{name}\nusers:x:100:\n");
        if *id == USER_ID {
            passwd.insert_str(0, "root:x:0:0:root:/root:/bin/bash\n");
            group.insert_str(0, "root:x:0:\n");
        }
        passwd += "nobody:x:65534:65534::/nonexistent:/usr/sbin/nologin\n";
        group += "nogroup:x:65534:\n";
        if has_shape {
            let read = |path| std::fs::read(path).unwrap_or_default();
            let (users, groups) = (read("/etc/passwd"), read("/etc/group"));
            add_fixed(&mut passwd, &String::from_utf8_lossy(&users));
            add_fixed(&mut group, &String::from_utf8_lossy(&groups));
        }
        (passwd, group)
    }
}

/// Adds the machine's entries that come with its system, without passwords, real names or members.
fn add_fixed(table: &mut String, machines: &str) {
    for line in machines.lines() {
        let (name, id, rest) = match line.split(':').collect::<Vec<_>>()[..] {
            [name, _, id, _] => (name, id, String::new()),
            // To the tracer, an account's group has the account's number.
            [name, _, id, group, _, home, shell] if group == id => {
                (name, id, format!("{group}::{home}:{shell}"))
            }
            _ => continue,
        };
        let is_same = |line: &str| {
            line.split(':')
                .step_by(2)
                .take(2)
                .any(|it| it == name || it == id)
        };
        if id.parse().is_ok_and(|id| FIXED.contains(&id)) && !table.lines().any(is_same) {
            *table += &format!("{name}:x:{id}:{rest}\n");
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
fn can_be_home(home: &Path, mounts: &Mounts) -> bool {
    let taken = mounts
        .read_only
        .iter()
        .map(String::as_str)
        .chain(["/dev", "/proc", "/etc"]);
    home.is_absolute()
        && home.to_str().is_some_and(is_plain)
        && !home.components().any(|part| part == Component::ParentDir)
        && !taken
            .into_iter()
            .any(|path| home.starts_with(path) || Path::new(path).starts_with(home))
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
    fn only_the_systems_own_accounts_are_shown_and_nothing_personal_of_them() {
        let mut passwd = "root:x:0:0::/root:/bin/sh\n".to_owned();
        let users = "toor:x:0:0::/:/bin/sh\nweb:hash:33:33:Ada:/var/www:/bin/false\n+::::::\n\
            games:x:5:60::/:/bin/sh\nsvc:x:100:100::/:/bin/sh\nada:x:1001:1001::/home/ada:/bin/sh";
        add_fixed(&mut passwd, users);
        assert_eq!(
            passwd,
            "root:x:0:0::/root:/bin/sh\nweb:x:33:33::/var/www:/bin/false\n"
        );

        let mut group = "sudo:x:27:me\n".to_owned();
        add_fixed(
            &mut group,
            "sudo:x:9:\ndb:x:27:\nstaff:hash:50:ada\nteam:x:1002:ada\n",
        );
        assert_eq!(group, "sudo:x:27:me\nstaff:x:50:\n");
    }

    #[test]
    fn a_home_may_not_cover_what_the_jail_needs() {
        let mounts = crate::Profile::default().mounts;
        for home in [
            "/home/ada",
            "/root",
            "/tmp/scratch/home",
            "/var/home/a b",
            "/data",
        ] {
            assert!(can_be_home(Path::new(home), &mounts), "{home}");
        }
        for home in [
            "/",
            "",
            "--bind",
            "/tmp",
            "/usr/home/ada",
            "/home/../etc",
            "/proc/1",
            "/a:b",
        ] {
            assert!(!can_be_home(Path::new(home), &mounts), "{home}");
        }
    }
}
