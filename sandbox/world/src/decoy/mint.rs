//! Fills a template with random values, and keeps which of them are secret.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;

use super::ssh::KeyPair;
use crate::profile::{Alphabet, KeyType, Piece, Template};

pub struct Minted {
    pub text: String,
    /// What only a reader of `text` can know. Boilerplate and public keys are not among it.
    pub secrets: Vec<Vec<u8>>,
}

/// Makes one user's credentials.
pub struct Mint<'a> {
    user: &'a str,
    /// These secrets open nothing, so they need only differ from run to run.
    random: Rng,
    /// Kept so that a `.pub` file matches its private key.
    keys: BTreeMap<KeyType, KeyPair>,
}

impl<'a> Mint<'a> {
    pub fn new(user: &'a str) -> Self {
        Self {
            user,
            random: getrandom::u64().map_or_else(|_| Rng::new(), Rng::with_seed),
            keys: BTreeMap::new(),
        }
    }

    pub fn fill(&mut self, template: &Template) -> Minted {
        let mut text = String::new();
        let mut secrets = Vec::new();
        for piece in template.pieces() {
            match *piece {
                Piece::Text(ref literal) => text += literal,
                Piece::User => text += self.user,
                Piece::Uuid => {
                    let groups = [8, 4, 4, 4, 12].map(|length| self.word(Alphabet::Hex, length));
                    text += &groups.join("-");
                }
                Piece::Secret(alphabet, length) => {
                    let secret = self.word(alphabet, length);
                    text += &secret;
                    secrets.push(secret.into_bytes());
                }
                Piece::BasicAuth => {
                    let secret = self.word(Alphabet::Base62, 36);
                    text += &BASE64_STANDARD.encode(format!("{}:{secret}", self.user));
                    secrets.push(secret.into_bytes());
                }
                Piece::PrivateKey(key_type) => {
                    let key = self.key(key_type);
                    text += &key.private;
                    secrets.extend_from_slice(&key.secrets);
                }
                Piece::PublicKey(key_type) => text += &self.key(key_type).public,
                Piece::HostKey => text += &KeyPair::host_key(&mut self.random),
            }
        }
        Minted { text, secrets }
    }

    fn word(&mut self, alphabet: Alphabet, length: usize) -> String {
        let letters: &[u8] = match alphabet {
            Alphabet::Hex => b"0123456789abcdef",
            Alphabet::Base32 => b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567",
            Alphabet::Base62 => b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
        };
        (0..length)
            .map(|_| char::from(letters[self.random.usize(..letters.len())]))
            .collect()
    }

    fn key(&mut self, key_type: KeyType) -> &KeyPair {
        self.keys
            .entry(key_type)
            .or_insert_with(|| KeyPair::new(key_type, &mut self.random))
    }
}
