//! The jail's mounts and namespaces, as arguments for bwrap.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use lgtmit_model::in_tree;
use nix::unistd::User;

use super::account::Account;
use crate::profile::Mounts;
use crate::wire::{BINARY, HOST_NAME, MIRROR, NIXOS, NIXOS_PROGRAMS};

/// The profile's mounts, as far as this machine has them.
pub struct Layout {
    pub read_only: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    pub layered: Vec<PathBuf>,
    /// Links such as `/bin`, with their targets.
    links: Vec<(PathBuf, PathBuf)>,
    /// The layered folders that lie in a writable one.
    programs: Vec<PathBuf>,
    /// Links that the system's own paths go through, and where they lead: `/home` on
    /// Silverblue, or [`NIXOS`].
    pub redirects: Vec<(PathBuf, PathBuf)>,
}

/// How this binary gets into the jail.
pub enum Binary {
    Bound(PathBuf),
    /// Copied from a descriptor, where the jail's user could not reach it by its path.
    Copied(i32),
}

impl Layout {
    /// `programs` are layered although a writable folder covers them.
    pub fn new(mounts: &Mounts, programs: &[String], user: Option<&User>) -> Self {
        let mut layout = Self {
            read_only: vec![],
            writable: vec![],
            layered: vec![],
            links: vec![],
            programs: vec![],
            redirects: vec![],
        };
        for path in mounts.read_only.iter().map(PathBuf::from) {
            match fs::read_link(&path) {
                Ok(target) => layout.links.push((path, target)),
                Err(_) if path.exists() => layout.read_only.push(path),
                Err(_) => {}
            }
        }
        // Below a read-only mount, a folder cannot be made: it has to be there to be covered.
        let is_folder = |path: &Path| path.symlink_metadata().is_ok_and(|entry| entry.is_dir());
        let paths = |list: &[String]| list.iter().map(PathBuf::from).collect::<Vec<_>>();
        let (mut writable, mut layered) = (paths(&mounts.writable), paths(&mounts.layered));
        let listed = user.map(|it| it.dir.clone());
        let own = [std::env::home_dir(), listed, std::env::current_dir().ok()];
        for folder in own
            .into_iter()
            .flatten()
            .flat_map(fs::canonicalize)
            .filter(|folder| is_private(folder))
        {
            if !writable.iter().any(|hidden| folder.starts_with(hidden)) {
                writable.push(folder);
            }
        }
        let behind_link = |path: &Path| path.is_symlink().then(|| path.canonicalize().ok())?;
        let can_cover = |real: &PathBuf| {
            real.to_str().is_some() && !layout.read_only.iter().any(|it| it.starts_with(real))
        };
        for path in &mut writable {
            if let Some(real) = behind_link(path).filter(can_cover) {
                layout
                    .redirects
                    .push((std::mem::replace(path, real.clone()), real));
            }
        }
        let system = behind_link(NIXOS.as_ref()).filter(|it| layout.host_mount_over(it).is_some());
        layout
            .redirects
            .extend(system.map(|real| (NIXOS.into(), real)));
        writable.retain(|path| layout.host_mount_over(path).is_none() || is_folder(path));
        // The jail's user may be `nobody`. An empty folder is not worth the time of a mount.
        let is_open = |path: &Path| {
            (path.symlink_metadata()).is_ok_and(|entry| entry.is_dir() && entry.mode() & 0o5 == 0o5)
        };
        let is_usable = |path: &PathBuf| {
            let mut above = path.ancestors().filter(|it| it.parent().is_some());
            above.all(is_open)
                && fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some())
        };
        layered.retain(|path| layout.host_mount_over(path).is_some() && is_folder(path));
        let programs = paths(programs)
            .into_iter()
            .filter(|it| layout.host_mount_over(it).is_some());
        for path in programs.map(|it| layout.redirected(it)).filter(is_usable) {
            if !layered.iter().any(|other| path.starts_with(other)) && !writable.contains(&path) {
                layered.push(path);
            }
        }
        let is_hidden = |path: &&PathBuf| {
            let mut hiding = writable.iter().filter(|it| path.starts_with(it));
            layout.host_mount_over(path).is_none()
                || hiding.any(|it| layout.host_mount_over(it).is_some())
        };
        Self {
            programs: layered.iter().filter(is_hidden).cloned().collect(),
            writable,
            layered,
            ..layout
        }
    }

    fn redirected(&self, path: PathBuf) -> PathBuf {
        let mut redirects = self.redirects.iter();
        let real =
            redirects.find_map(|(link, real)| Some(real.join(path.strip_prefix(link).ok()?)));
        real.unwrap_or(path)
    }

    /// The folder of the system's programs, where that is not `/usr/bin`.
    pub fn other_programs(&self) -> Option<&'static str> {
        let mut links = self.redirects.iter();
        links
            .any(|(link, _)| link == Path::new(NIXOS))
            .then_some(NIXOS_PROGRAMS)
    }

    /// The read-only mounts, and the links that stand for others.
    pub fn of_the_host(&self) -> impl Iterator<Item = &PathBuf> {
        (self.read_only.iter()).chain(self.links.iter().map(|(link, _)| link))
    }

    fn host_mount_over(&self, path: &Path) -> Option<&PathBuf> {
        self.read_only.iter().find(|mount| path.starts_with(mount))
    }

    /// Whether what is put at `path` lands in a throwaway folder.
    pub fn is_throwaway(&self, path: &Path) -> bool {
        let is_mounted = ["/proc", "/dev", MIRROR]
            .iter()
            .any(|it| path.starts_with(it));
        match self.host_mount_over(path) {
            Some(_) => self.covers().any(|cover| path.starts_with(cover)),
            None => !is_mounted || path.parent().is_some_and(|it| it.starts_with("/dev/shm")),
        }
    }

    /// Whether the jail has the host's own entry at `path`, and not something planted.
    pub fn shows(&self, path: &Path) -> bool {
        let is_in = |folder: &PathBuf| path.starts_with(folder);
        self.links.iter().any(|(link, _)| path.starts_with(link))
            || self.layered.iter().any(is_in)
            || !self.is_throwaway(path)
    }

    /// Whether a throwaway folder hides what a read-only mount has at `path`.
    pub fn hides(&self, path: &Path) -> bool {
        self.host_mount_over(path).is_some() && !self.shows(path)
    }

    pub fn is_layer(&self, path: &Path) -> bool {
        self.layered.iter().any(|layered| layered == path)
    }

    pub fn programs(&self) -> impl Iterator<Item = &PathBuf> {
        self.programs.iter()
    }

    /// The throwaway folders that cover part of a read-only mount. Each is a file system of its
    /// own; all others are plain folders of the jail's root.
    pub fn covers(&self) -> impl Iterator<Item = &PathBuf> {
        self.writable
            .iter()
            .chain(
                self.layered
                    .iter()
                    .filter(|path| !self.programs.contains(path)),
            )
            .filter(|path| self.host_mount_over(path).is_some())
    }

    /// Every word is fixed, a number or an absolute path, so none can pass for an option. The
    /// script's arguments and variables never come near bwrap. `tree` takes the place of memory.
    pub fn arguments(
        &self,
        account: &Account,
        binary: &Binary,
        tree: Option<&Path>,
    ) -> Vec<String> {
        let mut words: Vec<String> = Vec::new();
        let mut add = |more: &[&str]| words.extend(more.iter().map(|&word| word.to_owned()));
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mirrored = |path: &Path| format!("{MIRROR}{}", path.display());
        let id = account.id.to_string();

        add(&[
            "--unshare-all",
            "--unshare-user",
            "--uid",
            &id,
            "--gid",
            &id,
        ]);
        add(&["--hostname", HOST_NAME, "--cap-drop", "ALL"]);
        add(&[
            "--die-with-parent",
            "--new-session",
            "--as-pid-1",
            "--clearenv",
        ]);
        if let Some(tree) = tree {
            add(&["--bind", &text(tree), "/"]);
        }
        for path in &self.read_only {
            add(&["--ro-bind", &text(path), &text(path)]);
            // The whole mount is mirrored, as programs find their files relative to themselves.
            if self.layered.iter().any(|layered| layered.starts_with(path)) {
                add(&["--ro-bind", &text(path), &mirrored(path)]);
                for hidden in self
                    .writable
                    .iter()
                    .filter(|hidden| hidden.starts_with(path))
                {
                    add(&["--tmpfs", &mirrored(hidden)]);
                }
            }
        }
        for path in self.programs() {
            add(&["--ro-bind", &text(path), &mirrored(path)]);
        }
        for (path, target) in &self.links {
            let target = path.parent().unwrap_or(path).join(target);
            add(&["--symlink", &text(&target), &text(path)]);
        }
        for cover in self.covers() {
            match tree {
                Some(tree) => add(&["--bind", &text(&in_tree(tree, cover)), &text(cover)]),
                None => add(&["--tmpfs", &text(cover)]),
            }
        }
        add(&["--proc", "/proc", "--dev", "/dev"]);
        // These list the user's kernel keys and the boot options, whatever the namespace.
        for private in ["/proc/keys", "/proc/cmdline"]
            .into_iter()
            .filter(|path| Path::new(path).exists())
        {
            add(&["--ro-bind", "/dev/null", private]);
        }
        match binary {
            Binary::Bound(path) => add(&["--ro-bind", &text(path), BINARY]),
            Binary::Copied(from) => add(&["--perms", "0555", "--file", &from.to_string(), BINARY]),
        }
        add(&["--chdir", "/", "--", BINARY]);
        words
    }
}

/// Whether a HOME or working folder would show through `/usr`, as `/usr/home/ada` and
/// `/usr/src/app` would, and can be covered without taking programs away.
fn is_private(folder: &Path) -> bool {
    let Some(top) = folder
        .strip_prefix("/usr")
        .ok()
        .and_then(|rest| rest.iter().next()?.to_str())
    else {
        return false;
    };
    folder.to_str().is_some()
        && !top.starts_with("lib")
        && !["bin", "sbin", "share", "include"].contains(&top)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_folders_under_usr_are_covered_and_the_systems_are_not() {
        for (folder, private) in [
            ("/usr/home/ada", true),
            ("/usr/src/app", true),
            ("/usr", false),
            ("/usr/lib64/x", false),
            ("/usr/bin", false),
            ("/home/ada", false),
        ] {
            assert_eq!(is_private(Path::new(folder)), private, "{folder}");
        }
    }
}
