//! Names one install, and its folder in a store.

use std::fmt;

use serde::{Deserialize, Serialize};

/// `NAME@ID`. It is always one plain part of a path, wherever it was read from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Key {
    name: String,
    id: String,
}

const ID_DIGITS: usize = 16;

/// Names a transaction, and the install that it makes.
pub fn new_id() -> String {
    format!("{:0ID_DIGITS$x}", fastrand::u64(..))
}

impl Key {
    pub fn new(name: &str, id: &str) -> Result<Self, &'static str> {
        Self::check_name(name)?;
        Self::check_id(id)?;
        Ok(Self {
            name: name.to_owned(),
            id: id.to_owned(),
        })
    }

    pub fn check_name(name: &str) -> Result<(), &'static str> {
        let is_plain = name.len() <= 64
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "._+-".contains(c));
        is_plain.then_some(()).ok_or(
            "a name is up to 64 letters, digits and the signs . _ + -, and starts with no sign",
        )
    }

    pub fn check_id(id: &str) -> Result<(), &'static str> {
        let is_plain = id.len() == ID_DIGITS && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_plain.then_some(()).ok_or("that is no id of an install")
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn id(&self) -> &str {
        &self.id
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}@{}", self.name, self.id)
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        key.to_string()
    }
}

impl TryFrom<String> for Key {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (name, id) = text.split_once('@').unwrap_or_default();
        Self::new(name, id)
    }
}
