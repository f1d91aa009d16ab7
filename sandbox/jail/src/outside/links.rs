//! Follows a path through a tree of which the caller knows the links.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// As many as the kernel follows.
const MOST_LINKS: u32 = 40;

/// Where an absolute path leads. `look` gets each place on the way, which is free of links, and
/// gives its target if it is one.
pub fn follow<E>(
    path: &Path,
    a_loop: E,
    mut look: impl FnMut(&Path) -> Result<Option<PathBuf>, E>,
) -> Result<PathBuf, E> {
    let steps = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
    let (mut place, mut rest, mut links) = (PathBuf::from("/"), steps(path), 0);
    while let Some(step) = rest.pop() {
        match step.as_encoded_bytes() {
            b"." => {}
            b".." => drop(place.pop()),
            b"/" => place.push(step),
            _ => {
                place.push(step);
                if let Some(target) = look(&place)? {
                    links += 1;
                    if links > MOST_LINKS {
                        return Err(a_loop);
                    }
                    place.pop();
                    rest.extend(steps(&target));
                }
            }
        }
    }
    Ok(place)
}

/// The path with a leading `~` as `home`.
pub fn expand(path: impl AsRef<Path>, home: &Path) -> PathBuf {
    match path.as_ref().strip_prefix("~") {
        Ok(rest) => home.components().chain(rest.components()).collect(),
        Err(_) => path.as_ref().to_owned(),
    }
}
