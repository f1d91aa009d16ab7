//! SSH keys in OpenSSH's own format (its PROTOCOL.key).

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use ring::signature::{Ed25519KeyPair, KeyPair as _};

use crate::profile::KeyType;

const ED25519: &str = "ssh-ed25519";
const RSA: &str = "ssh-rsa";
const RSA_EXPONENT: [u8; 3] = [1, 0, 1];

pub struct KeyPair {
    pub private: String,
    /// As in a `.pub` file, without the comment.
    pub public: String,
    pub secrets: Vec<Vec<u8>>,
}

impl KeyPair {
    pub fn new(key_type: KeyType, random: &mut Rng) -> Self {
        match key_type {
            KeyType::Ed25519 => {
                let seed = bytes(random, 32);
                let pair = Ed25519KeyPair::from_seed_unchecked(&seed).expect("a seed is 32 bytes");
                let point = pair.public_key().as_ref();
                let private = [point, &[&seed, point].concat()];
                Self::assemble(ED25519, &[point], &private, &[&seed], random)
            }
            // Finding primes would take longer than the rest of a run. These numbers have the
            // right sizes, so the key loads; no server in the jail asks it to sign.
            KeyType::Rsa => {
                let [n, d, iqmp, p, q] = [256, 256, 128, 128, 128].map(|size| odd(random, size));
                let private = [&n[..], &RSA_EXPONENT, &d, &iqmp, &p, &q];
                let secret = [&d[1..], &iqmp[1..], &p[1..], &q[1..]];
                Self::assemble(RSA, &[&RSA_EXPONENT, &n], &private, &secret, random)
            }
        }
    }

    /// A public key whose private half nobody has.
    pub fn host_key(random: &mut Rng) -> String {
        public_line(ED25519, &[&bytes(random, 32)])
    }

    fn assemble(
        name: &str,
        public: &[&[u8]],
        private: &[&[u8]],
        secret: &[&[u8]],
        random: &mut Rng,
    ) -> Self {
        let mut section = bytes(random, 4).repeat(2);
        section.extend(blob(name, private));
        section.extend(strings(&[b""]));
        section.extend(1..=(section.len().wrapping_neg() % 8) as u8);

        let mut file = b"openssh-key-v1\0".to_vec();
        file.extend(strings(&[b"none", b"none", b""]));
        file.extend(1u32.to_be_bytes());
        file.extend(strings(&[&blob(name, public), &section]));
        let armoured = BASE64_STANDARD.encode(&file);

        // The file starts with the public number, which base64 cuts at other places than in the
        // `.pub` file. So that text, too, shows that the private file was read.
        let first_copy = public.last().map(|number| &number[1..]);
        let as_written = secret
            .iter()
            .copied()
            .chain(first_copy)
            .filter_map(|part| armoured_range(&file, part))
            .map(|range| armoured.as_bytes()[range].to_vec());
        let secrets = secret.iter().map(|part| part.to_vec()).chain(as_written);

        let mut text = String::from("-----BEGIN OPENSSH PRIVATE KEY-----\n");
        for start in (0..armoured.len()).step_by(70) {
            text += &armoured[start..armoured.len().min(start + 70)];
            text.push('\n');
        }
        Self {
            private: text + "-----END OPENSSH PRIVATE KEY-----\n",
            public: public_line(name, public),
            secrets: secrets.collect(),
        }
    }
}

/// The characters of `file` in base64 that depend on `part` alone.
fn armoured_range(file: &[u8], part: &[u8]) -> Option<Range<usize>> {
    let start = memchr::memmem::find(file, part)?;
    Some((start * 4).div_ceil(3)..(start + part.len()) * 4 / 3)
}

fn public_line(name: &str, fields: &[&[u8]]) -> String {
    format!("{name} {}", BASE64_STANDARD.encode(blob(name, fields)))
}

fn blob(name: &str, fields: &[&[u8]]) -> Vec<u8> {
    [strings(&[name.as_bytes()]), strings(fields)].concat()
}

/// Each field after its length.
fn strings(fields: &[&[u8]]) -> Vec<u8> {
    let mut wire = Vec::new();
    for field in fields {
        wire.extend((field.len() as u32).to_be_bytes());
        wire.extend_from_slice(field);
    }
    wire
}

fn bytes(random: &mut Rng, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    random.fill(&mut bytes);
    bytes
}

/// An odd number of exactly `size` bytes, after the zero that keeps it positive.
fn odd(random: &mut Rng, size: usize) -> Vec<u8> {
    let mut number = bytes(random, size + 1);
    number[0] = 0;
    number[1] |= 0x80;
    number[size] |= 1;
    number
}
