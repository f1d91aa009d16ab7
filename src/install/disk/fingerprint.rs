//! Tells whether a file or a tree is still as it was, without reading what its files hold.

use std::io;
use std::os::unix::ffi::OsStrExt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Entry, Status};
use crate::install::plan::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint([u8; 16]);

impl Fingerprint {
    /// It stays the same through a rename. `None` if there is no such entry.
    pub fn of(entry: &Entry) -> io::Result<Option<Self>> {
        Self::walk(entry, false)
    }

    /// With the time of the last change of any sort, which nobody can set back.
    pub fn exact(entry: &Entry) -> io::Result<Option<Self>> {
        Self::walk(entry, true)
    }

    fn walk(entry: &Entry, exact: bool) -> io::Result<Option<Self>> {
        let Some(status) = entry.status()? else {
            return Ok(None);
        };
        let mut inside = Vec::new();
        if status.kind == Some(Kind::Folder) {
            let mut list = || -> io::Result<()> {
                for child in entry.enter()?.entries()? {
                    inside.extend(Self::walk(&child, exact)?.map(|it| it.named(&child)));
                }
                Ok(())
            };
            // A folder that is closed to us can be moved all the same.
            match list() {
                Err(error) if error.kind() != io::ErrorKind::PermissionDenied => return Err(error),
                _ => {}
            }
        }
        let print = Self::from_parts(&status, &inside);
        Ok(Some(match exact {
            true => print.dated(&status),
            false => print,
        }))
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

    /// Makes it an exact one, if those inside were.
    pub fn dated(self, status: &Status) -> Self {
        let (seconds, nanos) = status.changed;
        Self::hash(&[&self.0, &seconds.to_le_bytes(), &nanos.to_le_bytes()])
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
