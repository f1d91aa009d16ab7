//! Tells whether a file or a tree is still as it was, without reading what its files hold.

use std::io;
use std::os::unix::ffi::OsStrExt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Entry, Status};
use crate::install::plan::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint([u8; 16]);

/// A fingerprint that also tells of a change whose traces were wiped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seal {
    pub print: Fingerprint,
    /// The sum of the times of each entry's last change of any sort, which nobody can set back.
    changed: i128,
}

impl Seal {
    /// `None` if there is no such entry.
    pub fn of(entry: &Entry) -> io::Result<Option<Self>> {
        let Some(status) = entry.status()? else {
            return Ok(None);
        };
        let mut inside = Vec::new();
        if status.kind == Some(Kind::Folder) {
            let mut list = || -> io::Result<()> {
                for child in entry.enter()?.entries()? {
                    inside.extend(Self::of(&child)?.map(|it| it.named(&child)));
                }
                Ok(())
            };
            // A folder that is closed to us can be moved all the same.
            match list() {
                Err(error) if error.kind() != io::ErrorKind::PermissionDenied => return Err(error),
                _ => {}
            }
        }
        Ok(Some(Self::from_parts(&status, &inside)))
    }

    /// As [`Fingerprint::from_parts`].
    pub fn from_parts(status: &Status, inside: &[Self]) -> Self {
        let own = i128::from(status.changed.0) * 1_000_000_000 + i128::from(status.changed.1);
        let prints = Vec::from_iter(inside.iter().map(|it| it.print));
        Self {
            print: Fingerprint::from_parts(status, &prints),
            changed: inside.iter().fold(own, |sum, it| sum + it.changed),
        }
    }

    pub fn named(self, entry: &Entry) -> Self {
        let print = self.print.named(entry);
        Self { print, ..self }
    }
}

impl Fingerprint {
    /// It stays the same through a rename. `None` if there is no such entry.
    pub fn of(entry: &Entry) -> io::Result<Option<Self>> {
        Ok(Seal::of(entry)?.map(|it| it.print))
    }

    /// For a walk that has other work too. `inside` has a folder's entries, each [`Self::named`].
    pub fn from_parts(status: &Status, inside: &[Self]) -> Self {
        let (bytes, (seconds, nanos)) = match status.kind {
            Some(Kind::Folder) => (0, (0, 0)),
            _ => (status.bytes, status.modified),
        };
        let access = status.access;
        let numbers = [
            status.kind.map_or(u64::MAX, |kind| kind as u64),
            status.inode,
            bytes,
            seconds as u64,
            nanos.into(),
            access.mode.into(),
            access.user.into(),
            access.group.into(),
        ];
        let inside: Vec<u8> = inside.iter().flat_map(|print| print.0).collect();
        Self::hash(&[numbers.map(u64::to_le_bytes).as_flattened(), &inside])
    }

    pub fn named(self, entry: &Entry) -> Self {
        Self::hash(&[&self.0, entry.name().as_bytes()])
    }

    fn hash(parts: &[&[u8]]) -> Self {
        let mut hasher = Sha256::new();
        parts.iter().for_each(|part| hasher.update(part));
        Self(
            *hasher
                .finalize()
                .first_chunk()
                .expect("a SHA-256 is longer"),
        )
    }
}
