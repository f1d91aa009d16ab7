//! The profile's `[decoys]`: which credentials to make up, and what their ordinary use is.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::trace::DecoyKind;

/// A shorter secret could not be told from chance, and a longer one slows every run.
const SECRET_LENGTHS: std::ops::RangeInclusive<usize> = 16..=4096;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decoys {
    /// The domains of each service.
    pub services: BTreeMap<String, Vec<String>>,
    pub variables: BTreeMap<String, DecoySpec>,
    pub files: BTreeMap<String, DecoySpec>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DecoySpec {
    /// None for a neighbour that holds no secret.
    pub kind: Option<DecoyKind>,
    #[serde(default)]
    pub programs: Vec<String>,
    pub service: Option<String>,
    pub template: Template,
}

impl Decoys {
    pub(super) fn validate(&self) -> Result<(), String> {
        for path in self.files.keys() {
            let below = path.strip_prefix("~/").or(path.strip_prefix('/'));
            if !below.is_some_and(super::is_plain) {
                return Err(format!(
                    "the decoy {path:?} is not a plain path below ~ or /"
                ));
            }
        }
        for (name, spec) in &self.variables {
            if name.is_empty() || name.contains(['=', '\0']) || spec.template.text.contains('\0') {
                return Err(format!("the decoy {name:?} cannot be a variable"));
            }
        }
        for (name, spec) in self.files.iter().chain(&self.variables) {
            if let Some(service) = &spec.service
                && !self.services.contains_key(service)
            {
                return Err(format!(
                    "the decoy {name:?} names {service:?}, which is not in [decoys.services]"
                ));
            }
        }
        Ok(())
    }
}

/// Text with `{{fields}}`, all of them known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Template {
    text: String,
    pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    User,
    Uuid,
    Secret(Alphabet, usize),
    /// `user:secret` in base64.
    BasicAuth,
    PrivateKey(KeyType),
    PublicKey(KeyType),
    HostKey,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alphabet {
    Hex,
    Base32,
    Base62,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum KeyType {
    Ed25519,
    Rsa,
}

impl Template {
    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut pieces = Vec::new();
        let mut rest = text.as_str();
        while let Some((before, after)) = rest.split_once("{{") {
            let (name, after) = after.split_once("}}").ok_or("a {{ is never closed")?;
            pieces.extend([Piece::Text(before.to_owned()), field(name)?]);
            rest = after;
        }
        pieces.push(Piece::Text(rest.to_owned()));
        Ok(Self { text, pieces })
    }
}

impl From<Template> for String {
    fn from(template: Template) -> Self {
        template.text
    }
}

fn field(name: &str) -> Result<Piece, String> {
    let secret = |alphabet, length: &str| match length.parse() {
        Ok(length) if SECRET_LENGTHS.contains(&length) => Ok(Piece::Secret(alphabet, length)),
        _ => Err(format!(
            "the length in {name:?} must be from {} to {}",
            SECRET_LENGTHS.start(),
            SECRET_LENGTHS.end()
        )),
    };
    match name.split_once(':').unwrap_or((name, "")) {
        ("user", "") => Ok(Piece::User),
        ("uuid", "") => Ok(Piece::Uuid),
        ("basic-auth", "") => Ok(Piece::BasicAuth),
        ("host-key", "") => Ok(Piece::HostKey),
        ("private-key", "ed25519") => Ok(Piece::PrivateKey(KeyType::Ed25519)),
        ("private-key", "rsa") => Ok(Piece::PrivateKey(KeyType::Rsa)),
        ("public-key", "ed25519") => Ok(Piece::PublicKey(KeyType::Ed25519)),
        ("public-key", "rsa") => Ok(Piece::PublicKey(KeyType::Rsa)),
        ("hex", length) => secret(Alphabet::Hex, length),
        ("base32", length) => secret(Alphabet::Base32, length),
        ("base62", length) => secret(Alphabet::Base62, length),
        _ => Err(format!("a template has no field {name:?}")),
    }
}

#[cfg(test)]
mod tests {
    use crate::Profile;

    #[test]
    fn faults_are_named() {
        for (entry, named) in [
            ("files.'~/../x'.template = 'a'", "~/../x"),
            ("files.'x'.template = 'a'", "\"x\""),
            ("files.'~/x'.template = '{{hexx:20}}'", "hexx"),
            ("files.'~/x'.template = '{{hex:4}}'", "from 16"),
            ("files.'~/x'.template = '{{user'", "never closed"),
            ("files.'~/.netrc'.service = 'forge'", "forge"),
            ("variables.'A=B'.template = 'a'", "A=B"),
        ] {
            let error = Profile::parse(&format!("[decoys]\n{entry}")).unwrap_err();
            assert!(error.to_string().contains(named), "{error}");
        }
    }
}
