//! Fits any number of events into a number of rows, by folding the common ones.
//!
//! An event is a list of words, the most general first. Events are split by their first word,
//! each part by its second, and so on, and the smallest parts get their rows first. So a flood
//! only ever takes rows from itself.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hasher, RandomState};

/// Events that agree on this many words are alike.
const MAX_DEPTH: usize = 16;
/// Events that differ in a word with no pattern to it show this many from each end.
const SAMPLES: usize = 3;

/// From the finest way of telling words apart to the coarsest: by every character, without
/// digits, and by punctuation alone.
const SIEVES: [fn(&u8) -> bool; 3] = [
    |_| true,
    |byte| !byte.is_ascii_digit(),
    |byte| !byte.is_ascii_alphanumeric(),
];

pub trait Words {
    fn word(&self, index: usize) -> Option<&str>;
}

/// At most `rows` groups, none empty, that hold every event once.
pub fn fold<T: Words>(events: &[T], rows: usize) -> Vec<Vec<&T>> {
    let mut folded = Vec::new();
    fold_into(&mut folded, events.iter().collect(), 0, rows);
    folded
}

fn fold_into<'a, T: Words>(
    folded: &mut Vec<Vec<&'a T>>,
    events: Vec<&'a T>,
    depth: usize,
    rows: usize,
) {
    if events.len() <= rows {
        return folded.extend(events.into_iter().map(|event| vec![event]));
    }
    if rows == 1 || depth == MAX_DEPTH || events.iter().all(|event| event.word(depth).is_none()) {
        return folded.push(events);
    }
    let Some(mut parts) = SIEVES
        .iter()
        .find_map(|&sieve| split(&events, depth, sieve, rows))
    else {
        return sample(folded, events, rows);
    };
    parts.sort_by_key(Vec::len);
    let end = folded.len() + rows;
    for (waiting, part) in (1..=parts.len()).rev().zip(parts) {
        let share = (end - folded.len()) / waiting;
        fold_into(folded, part, depth + 1, share);
    }
}

/// Splits by one word, unless that gives more than `most` parts.
fn split<'a, T: Words>(
    events: &[&'a T],
    depth: usize,
    sieve: fn(&u8) -> bool,
    most: usize,
) -> Option<Vec<Vec<&'a T>>> {
    let first = events.first()?.word(depth);
    if events.iter().all(|event| event.word(depth) == first) {
        return Some(vec![events.to_vec()]);
    }
    let (keys, mut sifted) = (RandomState::new(), Vec::new());
    let mut places = HashMap::new();
    let mut parts: Vec<Vec<&T>> = Vec::new();
    for &event in events {
        sifted.clear();
        sifted.extend(event.word(depth).unwrap_or_default().bytes().filter(sieve));
        let mut key = keys.build_hasher();
        key.write(&sifted);
        let place = *places.entry(key.finish()).or_insert(parts.len());
        if place == most {
            return None;
        } else if place == parts.len() {
            parts.push(Vec::new());
        }
        parts[place].push(event);
    }
    Some(parts)
}

fn sample<'a, T>(folded: &mut Vec<Vec<&'a T>>, mut events: Vec<&'a T>, rows: usize) {
    let each_end = SAMPLES.min((rows - 1) / 2);
    let last = events.split_off(events.len() - each_end);
    folded.extend(
        events
            .drain(..each_end)
            .chain(last)
            .map(|event| vec![event]),
    );
    folded.push(events);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    impl Words for String {
        fn word(&self, index: usize) -> Option<&str> {
            self.split('/').nth(index)
        }
    }

    fn stands_alone(noise: impl Fn(usize) -> String, rare: &str) -> bool {
        let mut events: Vec<_> = (0..20_000).map(noise).collect();
        events.insert(9_000, rare.to_owned());
        fold(&events, 50).iter().any(|group| group == &[rare])
    }

    #[test]
    fn a_flood_does_not_hide_a_rare_event() {
        assert!(stands_alone(|n| format!("tmp/f{n}"), "etc/passwd"));
        assert!(stands_alone(|n| format!("home/f{n}"), "home/profile"));
        assert!(stands_alone(
            |n| format!("home/{:x}", n * 7919),
            "home/.bashrc"
        ));
        assert!(stands_alone(|n| format!("home/d{n}/f"), "home/d7/key"));
        assert!(stands_alone(|_| "run/true".into(), "run/true/--evil"));
    }

    proptest! {
        #[test]
        fn keeps_every_event_within_the_rows(
            events in prop::collection::vec("[ab1.-]{0,3}(/[ab1]{1,2}){0,3}", 0..200),
            rows in 1..30_usize,
        ) {
            let folded = fold(&events, rows);
            prop_assert!(folded.len() <= rows && folded.iter().all(|group| !group.is_empty()));
            prop_assert_eq!(folded.iter().map(Vec::len).sum::<usize>(), events.len());
        }
    }
}
