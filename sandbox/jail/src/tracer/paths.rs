//! Finds the file that a path argument means, as the kernel will for that thread.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2, readlink};

use super::Tracer;
use super::calls::At;
use super::tracee::Tracee;
use crate::Untrusted;
use crate::layer::unmirror;
use crate::wire::MIRROR;

const MOST_LINKS: u32 = 40;

/// Where a path leads.
pub struct Place {
    /// Absolute and free of links, unless it is no file but a pipe or socket behind `/proc`.
    pub path: PathBuf,
    pub exists: bool,
}

/// A path as the trace writes it.
pub fn shown(path: &Path, home: &Path) -> Untrusted {
    let bytes = path.as_os_str().as_bytes();
    let in_home = |rest: &[u8]| format!("~{}", Untrusted::from_path(rest).raw()).into();
    // Taking a path apart is much of the cost of an event, and a tidy one does not need it.
    if let Some(rest @ [b'/', ..]) = bytes.strip_prefix(home.as_os_str().as_bytes())
        && is_tidy(rest)
    {
        return in_home(rest);
    }
    match path.strip_prefix(home) {
        Ok(rest) => {
            let names = rest.iter().flat_map(|name| [b"/", name.as_bytes()]);
            in_home(&names.collect::<Vec<_>>().concat())
        }
        Err(_) => Untrusted::from_path(unmirror(path).as_os_str().as_bytes()),
    }
}

/// Whether a path is absolute, and each of its parts a name.
fn is_tidy(path: &[u8]) -> bool {
    let mut parts = path.split(|&byte| byte == b'/').skip(1);
    path.starts_with(b"/") && parts.all(|part| !matches!(part, b"" | b"." | b".."))
}

impl Tracer<'_> {
    pub(super) fn shown(&self, path: &Path) -> Untrusted {
        shown(path, &self.plan.home)
    }

    /// Whether a resolved path is a file of the host's, which the script cannot have written.
    pub(super) fn is_installed(&self, file: &Path) -> bool {
        let is_in = |folders: &[PathBuf]| folders.iter().any(|folder| file.starts_with(folder));
        file.starts_with(MIRROR) || is_in(&self.plan.read_only) && !is_in(&self.plan.writable)
    }

    /// The folder that the argument starts from, which is free of links, and the argument.
    pub(super) fn spelled(&mut self, tracee: Tracee, at: At) -> nix::Result<(PathBuf, PathBuf)> {
        let path = if at.path == 0 {
            PathBuf::new()
        } else {
            tracee.read_path(at.path)?
        };
        let start = match at.folder {
            _ if path.is_absolute() => "/".into(),
            folder => match self.recent.start(tracee, folder) {
                Err(Errno::ENOENT) if folder != libc::AT_FDCWD => return Err(Errno::EBADF),
                other => other?,
            },
        };
        Ok((start, path))
    }

    pub(super) fn locate(&mut self, tracee: Tracee, at: At) -> nix::Result<Place> {
        let (start, path) = self.spelled(tracee, at)?;
        let whole = start.join(&path);
        if self.recent.is_new_entry(&whole) {
            return Ok(Place {
                path: whole,
                exists: false,
            });
        }
        Ok(resolve(start, &path, at.follow, tracee.id()))
    }
}

/// Walks `path` from `start`. What does not exist is taken as it is written.
pub fn resolve(start: PathBuf, path: &Path, follow: bool, thread: u32) -> Place {
    if let Some(place) = without_links(&start, path) {
        return place;
    }
    let steps = |path: &Path| -> Vec<OsString> {
        path.components()
            .rev()
            .map(|part| part.as_os_str().to_owned())
            .collect()
    };
    let mut place = Place {
        path: start,
        exists: true,
    };
    let mut rest = steps(path);
    let mut links = 0;
    while let Some(step) = rest.pop() {
        match Path::new(&step).components().next() {
            Some(Component::Normal(name)) => {
                let own =
                    place.path == Path::new("/proc") && (name == "self" || name == "thread-self");
                place
                    .path
                    .push(if own { thread.to_string().into() } else { step });
            }
            Some(Component::ParentDir) => {
                place.path.pop();
                continue;
            }
            Some(Component::RootDir) => {
                place.path = "/".into();
                continue;
            }
            _ => continue,
        }
        // The tracer could follow its own links in `/proc`, but the script cannot.
        if !place.exists || place.path.starts_with("/proc/1") {
            continue;
        }
        match readlink(&place.path) {
            Ok(target) if (follow || !rest.is_empty()) && links < MOST_LINKS => {
                let target = PathBuf::from(target);
                if place.path.starts_with("/proc")
                    && target.as_os_str().as_bytes().ends_with(b"]")
                    && target.is_relative()
                {
                    return Place {
                        path: target,
                        exists: true,
                    };
                }
                links += 1;
                place.path.pop();
                rest.extend(steps(&target));
            }
            Err(Errno::ENOENT | Errno::ENOTDIR) => place.exists = false,
            _ => {}
        }
    }
    place
}

/// The usual case takes one call: no link lies on the way, as far as the way exists.
fn without_links(start: &Path, path: &Path) -> Option<Place> {
    let mut whole = start.join(path);
    let plain = is_tidy(whole.as_os_str().as_bytes()) || {
        whole = whole.components().collect();
        whole.is_absolute() && whole.components().all(|part| part != Component::ParentDir)
    };
    let how = OpenHow::new()
        .flags(OFlag::O_PATH | OFlag::O_CLOEXEC)
        .resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
    match plain.then(|| openat2(AT_FDCWD, &whole, how))? {
        Ok(_) => Some(Place {
            path: whole,
            exists: true,
        }),
        Err(Errno::ENOENT) => Some(Place {
            path: whole,
            exists: false,
        }),
        Err(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn follows_links_as_the_kernel_does() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("a/b")).unwrap();
        symlink("a/b", root.join("deep")).unwrap();
        symlink(root.join("a/new"), root.join("dangling")).unwrap();
        symlink("loop", root.join("loop")).unwrap();
        for (path, follow, expected, exists) in [
            ("deep/../b", true, "a/b", true),
            ("./deep//file", false, "a/b/file", false),
            ("dangling", true, "a/new", false),
            ("dangling", false, "dangling", true),
            ("loop", true, "loop", true),
        ] {
            let place = resolve(root.clone(), Path::new(path), follow, 1);
            assert_eq!(
                (place.path, place.exists),
                (root.join(expected), exists),
                "{path}"
            );
        }
    }

    #[test]
    fn writes_home_as_a_tilde_and_hides_the_mirror() {
        let home = Path::new("/home/ada");
        for (path, expected) in [
            ("/home/ada", "~"),
            ("/home/ada/.bashrc", "~/.bashrc"),
            ("/home/ada/./a//b/", "~/a/b"),
            ("/home/adam", "/home/adam"),
            ("/.host/usr/bin/curl", "/usr/bin/curl"),
        ] {
            assert_eq!(shown(Path::new(path), home).raw(), expected);
        }
    }
}
