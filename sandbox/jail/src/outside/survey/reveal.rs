//! Copies a file or a folder in as it is, unless it holds credentials.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::look::Surveyor;
use super::{Miss, Sight};
use crate::Error;
use crate::tracer::shown;
use crate::wire::{Seed, StandsFor};

/// For each path that is asked for. The copy is held in memory several times over.
const MOST_MIB: usize = 32;
const MOST_ENTRIES: usize = 10_000;

pub fn refusal(cause: String) -> Error {
    Error::new(
        cause,
        "give --reveal just the files that the script needs, or leave it out",
    )
}

impl Surveyor<'_> {
    pub fn reveal(&mut self, asked: &Path) -> Result<(), String> {
        let name = shown(asked, self.brief.home);
        self.copy_in(asked)
            .map_err(|cause| format!("{name} cannot be revealed: {cause}"))
    }

    fn copy_in(&mut self, asked: &Path) -> Result<(), String> {
        // `~/.ssh` may be a link into the folder at hand.
        let known = || self.decoys.iter().chain(&self.watched);
        let known = known().filter(|path| !path.starts_with("/proc"));
        // So may each key in it.
        let entries = (known.clone().filter_map(|path| self.real(path)))
            .flat_map(|folder| fs::read_dir(folder).into_iter().flatten().flatten())
            .filter(|entry| entry.file_type().is_ok_and(|it| it.is_symlink()));
        let credentials: Vec<PathBuf> = (known.cloned().chain(entries.map(|it| it.path())))
            .flat_map(|path| [self.real(&path), Some(path)])
            .flatten()
            .collect();
        let (homes, knows) = (
            [self.brief.home.to_owned(), self.home.clone()],
            self.brief.shape.is_credential,
        );
        let is_credential = |path: &Path| {
            let is_known = |home: &PathBuf| knows.is_some_and(|it| it(shown(path, home).raw()));
            credentials.iter().any(|it| path.starts_with(it)) || homes.iter().any(is_known)
        };
        if is_credential(asked) || self.real(asked).is_some_and(|real| is_credential(&real)) {
            return Err("it is a credential path".to_owned());
        }

        let top = self.walk(asked).map_err(Miss::cause)?;
        let (mut rest, mut room, mut count) = (vec![top.clone()], MOST_MIB << 20, 0);
        while let Some(place) = rest.pop() {
            let spelled = asked.join(place.strip_prefix(&top).unwrap_or(&place));
            let name = shown(&place, &self.home);
            if is_credential(&place) || is_credential(&spelled) {
                return Err(format!("it holds the credential path {name}"));
            }
            if self.brief.layout.shows(&place) {
                continue;
            }
            let mut seed = match self.note(&place) {
                Ok(sight) => sight.seed.clone(),
                Err(Miss::Absent | Miss::Special | Miss::Reserved | Miss::Watched) => continue,
                Err(miss) => return Err(format!("{name}: {}", miss.cause())),
            };
            if !self.watch.may_touch(&place) {
                return Err(format!("{name}: {}", Miss::Hung.cause()));
            }
            let failed = |error: io::Error| format!("{name}: {error}");
            match &mut seed {
                Seed::Link { .. } => drop(self.walk(&place)),
                Seed::Folder { .. } => {
                    for entry in fs::read_dir(&place).map_err(failed)? {
                        rest.push(entry.map_err(failed)?.path());
                        count += 1;
                        if count > MOST_ENTRIES {
                            return Err(format!("it has more than {MOST_ENTRIES} entries"));
                        }
                    }
                }
                Seed::File {
                    content,
                    stands_for,
                    ..
                } => {
                    (*content, *stands_for) =
                        (read(&place, room).map_err(failed)?, StandsFor::Itself);
                    room = (room.checked_sub(content.len()))
                        .ok_or_else(|| format!("it is larger than {MOST_MIB} MiB"))?;
                    let file = place.symlink_metadata().map_err(failed)?;
                    (self.found.times).insert(place.clone(), (file.mtime(), file.mtime_nsec()));
                }
            }
            if let Some(Ok(Sight { seed: noted, .. })) = self.found.sights.get_mut(&place) {
                *noted = seed;
            }
        }
        Ok(())
    }
}

/// Up to one byte more than `room`. The file may have become a link or a FIFO since it was seen.
fn read(path: &Path, room: usize) -> io::Result<Vec<u8>> {
    let file = File::options()
        .read(true)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
        .open(path)?;
    let mut content = Vec::new();
    file.take(room as u64 + 1).read_to_end(&mut content)?;
    Ok(content)
}
