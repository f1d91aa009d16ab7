//! Paths and text as the bytes that they are. In JSON they are a string where they are UTF-8, and
//! else a list of numbers.

use std::ffi::OsString;
use std::ops::Deref;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Spelling", into = "Spelling")]
pub struct Bytes(pub Vec<u8>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Bytes", into = "Bytes")]
pub struct Name(PathBuf);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Spelling {
    Text(String),
    Numbers(Vec<u8>),
}

impl From<Bytes> for Spelling {
    fn from(bytes: Bytes) -> Self {
        String::from_utf8(bytes.0)
            .map_or_else(|error| Self::Numbers(error.into_bytes()), Self::Text)
    }
}

impl From<Spelling> for Bytes {
    fn from(spelling: Spelling) -> Self {
        match spelling {
            Spelling::Text(text) => Self(text.into_bytes()),
            Spelling::Numbers(bytes) => Self(bytes),
        }
    }
}

impl From<Name> for Bytes {
    fn from(name: Name) -> Self {
        Self(name.0.into_os_string().into_vec())
    }
}

impl From<Bytes> for Name {
    fn from(bytes: Bytes) -> Self {
        Self(OsString::from_vec(bytes.0).into())
    }
}

impl From<PathBuf> for Name {
    fn from(path: PathBuf) -> Self {
        Self(path)
    }
}

impl From<&Path> for Name {
    fn from(path: &Path) -> Self {
        Self(path.to_owned())
    }
}

impl Deref for Name {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl AsRef<Path> for Name {
    fn as_ref(&self) -> &Path {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_and_its_spelling_stay_two_names() {
        for (bytes, json) in [(&b"/\xff"[..], "[47,255]"), (br"/\xff", r#""/\\xff""#)] {
            let name = Name::from(Bytes(bytes.to_vec()));
            assert_eq!(serde_json::to_string(&name).unwrap(), json);
            assert_eq!(serde_json::from_str::<Name>(json).unwrap(), name);
        }
    }
}
