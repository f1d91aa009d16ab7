//! Peels encodings off some bytes, shallowest first, and looks for secrets in every layer.

use std::collections::{BTreeMap, VecDeque};

use super::decode::{DECODERS, SHUFFLES};
use super::index::{Index, WINDOW};
use super::inflate;

/// How many encodings may be stacked.
const DEPTH: usize = 6;

// The bytes that one search may decode. They bound its time and its memory.
const ALLOWANCE_FLOOR: usize = 256 << 10;
const ALLOWANCE_PER_BYTE: usize = 256;
const ALLOWANCE_CEILING: usize = 48 << 20;

/// Charged for each layer, so that many tiny ones are not free.
const LAYER_COST: usize = 128;

pub struct Searched {
    /// The number of each decoy, and the shortest stack of encodings that hid it.
    pub found: BTreeMap<usize, Vec<&'static str>>,
    /// False where the allowance ran out.
    pub complete: bool,
}

struct Search<'a> {
    index: &'a Index,
    found: BTreeMap<usize, Vec<&'static str>>,
    waiting: VecDeque<(Vec<u8>, Vec<&'static str>)>,
    allowance: usize,
}

/// `pool` caps the allowance further, and is left with what the search did not use.
pub fn search(index: &Index, bytes: &[u8], pool: &mut usize) -> Searched {
    let earned = bytes.len().saturating_mul(ALLOWANCE_PER_BYTE);
    let allowance = earned
        .saturating_add(ALLOWANCE_FLOOR)
        .min(ALLOWANCE_CEILING)
        .min(*pool);
    let mut search = Search {
        index,
        found: BTreeMap::new(),
        waiting: VecDeque::new(),
        allowance,
    };
    search.scan(bytes, &[]);
    // The decoders take time to read it, also where they yield nothing.
    if search.spend(bytes.len()) {
        search.peel(bytes, &[]);
    }
    while search.allowance > 0
        && let Some((layer, encodings)) = search.waiting.pop_front()
    {
        search.peel(&layer, &encodings);
    }
    *pool -= allowance - search.allowance;
    Searched {
        found: search.found,
        complete: search.allowance > 0,
    }
}

impl Search<'_> {
    fn scan(&mut self, layer: &[u8], encodings: &[&'static str]) {
        for (decoy, in_base64) in self.index.scan(layer) {
            let last = in_base64.then_some("base64");
            let stack: Vec<_> = encodings.iter().copied().chain(last).collect();
            let known = self.found.entry(decoy).or_insert_with(|| stack.clone());
            if stack.len() < known.len() {
                *known = stack;
            }
        }
    }

    fn peel(&mut self, layer: &[u8], encodings: &[&'static str]) {
        for stream in inflate::streams(layer) {
            if !self.spend(stream.cost) {
                return;
            }
            let (inner, read) = stream.inflate(self.allowance);
            self.add(inner, encodings, stream.name);
            // Empty blocks yield nothing, and streams that overlap could each read all of them.
            self.spend(read);
        }
        for (name, decode) in DECODERS.iter().filter(|it| may_follow(it.0, encodings)) {
            if self.allowance == 0 {
                return;
            }
            decode(layer, &mut |inner| self.add(inner, encodings, name));
        }
    }

    fn add(&mut self, layer: Vec<u8>, outer: &[&'static str], encoding: &'static str) {
        if layer.len() < WINDOW || self.allowance == 0 {
            return;
        }
        let encodings = [outer, &[encoding]].concat();
        self.scan(&layer, &encodings);
        if self.spend(layer.capacity() + LAYER_COST) && encodings.len() < DEPTH {
            self.waiting.push_back((layer, encodings));
        }
    }

    /// Returns whether anything is left.
    fn spend(&mut self, bytes: usize) -> bool {
        self.allowance = self.allowance.saturating_sub(bytes);
        self.allowance > 0
    }
}

/// A shuffle applies to any text and shortens none, so a stack may hold only one.
fn may_follow(encoding: &str, outer: &[&str]) -> bool {
    !SHUFFLES.contains(&encoding) || !SHUFFLES.iter().any(|shuffle| outer.contains(shuffle))
}
