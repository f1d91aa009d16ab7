//! Finds any part of any secret in one pass over some bytes.
//!
//! Letter case, white space and punctuation are ignored on both sides. So a secret is still
//! found when it is wrapped, spaced out, cut into DNS labels or folded to lower case.

use std::collections::{BTreeMap, HashMap};

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

/// This many characters of a secret make a match: about 60 bits, and 48 of one in hex.
pub const WINDOW: usize = 12;

/// Of a secret longer than this, every fourth window is enough, and keeps the index small.
const SHORT: usize = 48;

const FILTER_BITS: u32 = 20;

pub struct Index {
    windows: HashMap<u128, Hit>,
    /// One bit per hash of a window, which spares most look-ups.
    filter: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Hit {
    decoy: usize,
    in_base64: bool,
}

impl Index {
    /// Takes the secrets of each decoy, and numbers the decoys in that order.
    pub fn new<'a>(decoys: impl Iterator<Item = &'a [Vec<u8>]>) -> Self {
        let mut index = Self {
            windows: HashMap::new(),
            filter: vec![0; 1 << (FILTER_BITS - 6)],
        };
        for (decoy, secrets) in decoys.enumerate() {
            for secret in secrets {
                let hit = |in_base64| Hit { decoy, in_base64 };
                index.add(secret, if secret.len() > SHORT { 4 } else { 1 }, hit(false));
                // Base64 that has lost its case, as in a DNS name, cannot be decoded. So it is
                // matched as it is, at each of the three places where a group can start.
                for skipped in 0..3 {
                    let rest = &secret[skipped..];
                    let groups = BASE64_STANDARD_NO_PAD.encode(&rest[..rest.len() / 3 * 3]);
                    index.add(groups.as_bytes(), 4, hit(true));
                }
            }
        }
        index
    }

    fn add(&mut self, text: &[u8], step: usize, hit: Hit) {
        for window in windows(text).step_by(step) {
            let (word, bit) = filter_place(window);
            self.filter[word] |= bit;
            self.windows.entry(window).or_insert(hit);
        }
    }

    /// The decoys in `bytes`, each with whether it is there only in base64.
    pub fn scan(&self, bytes: &[u8]) -> BTreeMap<usize, bool> {
        let mut found = BTreeMap::new();
        for window in windows(bytes) {
            let (word, bit) = filter_place(window);
            if self.filter[word] & bit != 0
                && let Some(hit) = self.windows.get(&window)
            {
                *found.entry(hit.decoy).or_insert(true) &= hit.in_base64;
            }
        }
        found
    }
}

/// The last [`WINDOW`] bytes that count, packed into a number, at each place in `bytes`.
fn windows(bytes: &[u8]) -> impl Iterator<Item = u128> {
    let mut window = 0u128;
    bytes
        .iter()
        .filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
        .map(move |byte| {
            window = window << 8 | u128::from(byte.to_ascii_lowercase());
            window & ((1 << (8 * WINDOW)) - 1)
        })
        .skip(WINDOW - 1)
}

fn filter_place(window: u128) -> (usize, u64) {
    let hash = (window as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - FILTER_BITS);
    ((hash >> 6) as usize, 1 << (hash & 63))
}
