//! Rules out most of a text before it is searched for many words, which is far slower.
//!
//! The text is sampled at steps so short that every word has one of its first few pieces on a sample.

use memchr::memmem::Finder;

type Piece = [u8; PIECE];

/// Fewer bytes would often occur by chance.
const PIECE: usize = 8;
/// A shorter word would make the steps too short, and is searched for by itself.
const LONG: usize = 16;
const STEP: usize = LONG - PIECE + 1;
/// How much is ruled out at once.
const BLOCK: usize = 256 * STEP;

pub struct Sieve {
    short: Vec<Finder<'static>>,
    longest: usize,
    /// Of the long words, sorted.
    pieces: Vec<Piece>,
    /// By [`slot`]: whether any piece has it.
    is_taken: Box<[bool; 1 << u16::BITS]>,
}

fn slot(piece: &Piece) -> usize {
    (u64::from_le_bytes(*piece).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - u16::BITS))
        as usize
}

impl Sieve {
    pub fn new(words: &[&[u8]]) -> Self {
        let (long, short): (Vec<&[u8]>, _) = words.iter().partition(|it| it.len() >= LONG);
        let firsts = long.iter().flat_map(|it| it.array_windows().take(STEP));
        let mut pieces: Vec<Piece> = firsts.copied().collect();
        pieces.sort_unstable();
        let mut is_taken = Box::new([false; _]);
        pieces.iter().for_each(|it| is_taken[slot(it)] = true);
        Self {
            short: Vec::from_iter(short.iter().map(|it| Finder::new(it).into_owned())),
            longest: words.iter().map(|it| it.len()).max().unwrap_or(0),
            pieces,
            is_taken,
        }
    }

    /// Parts of `text`, in order. Each word that it holds lies whole in one of them.
    pub fn suspects<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = &'t [u8]> {
        let part = move |from: usize, to: usize| &text[from..to.min(text.len())];
        let has_short = self.short.iter().any(|it| it.find(text).is_some());
        (0..text.len())
            .step_by(BLOCK)
            .filter(move |&at| has_short || self.is_hit(part(at, at + BLOCK)))
            .map(move |at| part(at.saturating_sub(STEP), at + BLOCK + self.longest))
    }

    fn is_hit(&self, block: &[u8]) -> bool {
        let mut samples = block.chunks(STEP).filter_map(<[u8]>::first_chunk);
        samples.any(|it| self.is_taken[slot(it)] && self.pieces.binary_search(it).is_ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_of_any_length_is_kept_wherever_it_lies() {
        let letters = b"abcdefghijklmnopqrstuvwxyz0123456789";
        let words = [1, LONG - 1, LONG, LONG + 1, 36].map(|length| &letters[36 - length..]);
        for word in words {
            let sieve = Sieve::new(&[word, b"another word, which is absent"]);
            let places = (0..50).chain(BLOCK - 50..BLOCK + 50);
            for (before, after) in places.flat_map(|it| [(it, 0), (it, 9)]) {
                let text = [&vec![b'.'; before], word, &vec![b'.'; after]].concat();
                let holds = |part| memchr::memmem::find(part, word).is_some();
                assert!(sieve.suspects(&text).any(holds), "{word:?} {before}");
            }
        }
    }

    #[test]
    fn other_text_is_ruled_out() {
        let text = b"nothing of the sort ".repeat(1000);
        let sieve = Sieve::new(&[b"/.host/", b"a-long-placeholder"]);
        assert_eq!(sieve.suspects(&text).count(), 0);
    }
}
