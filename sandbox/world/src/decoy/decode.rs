//! Undoes the encodings that turn bytes into text.
//!
//! A strict decoder wants to be told where its input starts and ends. Here it lies somewhere
//! in a request, perhaps cut short, so these decode whatever could be theirs.

use super::index::WINDOW;

/// Takes each reading of the input.
type Emit<'a> = &'a mut dyn FnMut(Vec<u8>);

type Decoder = fn(&[u8], Emit<'_>);

pub const DECODERS: [(&str, Decoder); 8] = [
    ("url", url),
    ("escapes", escapes),
    ("base64", base64),
    ("hex", hex),
    ("hexdump", hexdump),
    ("base32", base32),
    ("reversed", reversed),
    ("rot13", rot13),
];

/// Those that only move or swap characters.
pub const SHUFFLES: [&str; 2] = ["reversed", "rot13"];

fn url(bytes: &[u8], emit: Emit<'_>) {
    if is_text(bytes)
        && let std::borrow::Cow::Owned(decoded) = percent_encoding::percent_decode(bytes).into()
    {
        emit(decoded);
    }
}

/// The backslash escapes of JSON, C and printf.
fn escapes(bytes: &[u8], emit: Emit<'_>) {
    if !bytes.contains(&b'\\') || !is_text(bytes) {
        return;
    }
    let mut decoded = Vec::with_capacity(bytes.len());
    let mut rest = bytes;
    while let [first, after @ ..] = rest {
        let escape = if *first == b'\\' { escape(after) } else { None };
        let (byte, length) = escape.unwrap_or((*first, 0));
        decoded.push(byte);
        rest = &after[length..];
    }
    if decoded.len() < bytes.len() {
        emit(decoded);
    }
}

/// The byte that the text after a backslash stands for, and the length of that text.
fn escape(text: &[u8]) -> Option<(u8, usize)> {
    match text.first()? {
        b'n' | b'r' | b't' => Some((b'\n', 1)),
        b'x' => Some((number(text.get(1..3)?, 16)?, 3)),
        b'u' => Some((number(text.get(1..5)?, 16)?, 5)),
        b'0'..=b'3' => Some((number(text.get(..3)?, 8)?, 3)),
        byte @ (b'/' | b'\\' | b'"') => Some((*byte, 1)),
        _ => None,
    }
}

fn number(digits: &[u8], radix: u32) -> Option<u8> {
    u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}

fn base64(bytes: &[u8], emit: Emit<'_>) {
    radix(bytes, 6, b" \t\r\n.", emit, |byte| match byte {
        b'A'..=b'Z' => Some(byte - b'A'),
        b'a'..=b'z' => Some(byte - b'a' + 26),
        b'0'..=b'9' => Some(byte - b'0' + 52),
        b'+' | b'-' => Some(62),
        b'/' | b'_' => Some(63),
        _ => None,
    });
}

fn base32(bytes: &[u8], emit: Emit<'_>) {
    radix(bytes, 5, b" \t\r\n.-/", emit, |byte| match byte {
        b'A'..=b'Z' => Some(byte - b'A'),
        b'a'..=b'z' => Some(byte - b'a'),
        b'2'..=b'7' => Some(byte - b'2' + 26),
        _ => None,
    });
}

fn hex(bytes: &[u8], emit: Emit<'_>) {
    let digit = |byte| char::from(byte).to_digit(16).map(|digit| digit as u8);
    radix(bytes, 4, b" \t\r\n.-/:,+_", emit, digit);
}

/// Decodes the long runs of digits of `bits` bits each, which `fillers` do not interrupt. A
/// stray digit before the real ones shifts every byte, so each shift is a reading of its own.
fn radix(
    bytes: &[u8],
    bits: usize,
    fillers: &[u8],
    emit: Emit<'_>,
    digit: impl Fn(u8) -> Option<u8>,
) {
    let shortest = WINDOW * 8 / bits;
    let mut digits = Vec::new();
    let mut run_start = 0;
    for &byte in bytes.iter().chain(&[0]) {
        if let Some(digit) = digit(byte) {
            digits.push(digit);
        } else if digits.len() > run_start && !fillers.contains(&byte) {
            if digits.len() - run_start < shortest {
                digits.truncate(run_start);
            }
            run_start = digits.len();
        }
    }
    let digits_in_group = 8 >> bits.trailing_zeros();
    for skipped in 0..digits_in_group.min(digits.len()) {
        let mut decoded = Vec::with_capacity(digits.len() * bits / 8);
        let (mut pending, mut count) = (0u32, 0);
        for &digit in &digits[skipped..] {
            pending = pending << bits | u32::from(digit);
            count += bits;
            if count >= 8 {
                count -= 8;
                decoded.push((pending >> count) as u8);
            }
        }
        emit(decoded);
    }
}

/// The lines of xxd, od and hexdump: an offset, 16 bytes, and perhaps the same as text.
fn hexdump(bytes: &[u8], emit: Emit<'_>) {
    let is_hex = |word: &[u8]| word.iter().all(u8::is_ascii_hexdigit);
    let mut decoded = Vec::new();
    for line in bytes.split(|&byte| byte == b'\n') {
        let mut words = line
            .split(|&byte| byte == b' ')
            .filter(|word| !word.is_empty());
        let offset = words.next().unwrap_or_default();
        let from_xxd = offset.ends_with(b":");
        if offset.len() < 6 || !is_hex(&offset[..offset.len() - usize::from(from_xxd)]) {
            continue;
        }
        let end = decoded.len() + 16;
        for word in words.take_while(|word| matches!(word.len(), 2 | 4) && is_hex(word)) {
            let pairs = word.chunks(2).filter_map(|pair| number(pair, 16));
            if from_xxd {
                decoded.extend(pairs);
            } else {
                // The others print little-endian words.
                decoded.extend(pairs.rev());
            }
        }
        decoded.truncate(end);
    }
    emit(decoded);
}

/// `rev` turns each line round and keeps their order; other tools turn the whole.
fn reversed(bytes: &[u8], emit: Emit<'_>) {
    if !is_text(bytes) {
        return;
    }
    emit(bytes.iter().rev().copied().collect());
    if bytes.trim_ascii().contains(&b'\n') {
        let mut lines = bytes.to_vec();
        lines
            .split_mut(|&byte| byte == b'\n')
            .for_each(<[u8]>::reverse);
        emit(lines);
    }
}

fn rot13(bytes: &[u8], emit: Emit<'_>) {
    let turn = |&byte: &u8| match byte.to_ascii_lowercase() {
        b'a'..=b'm' => byte + 13,
        b'n'..=b'z' => byte - 13,
        _ => byte,
    };
    if is_text(bytes) {
        emit(bytes.iter().map(turn).collect());
    }
}

/// Whether any stretch of `bytes` is text. Most readings are wrong ones and yield noise, which
/// must not be decoded over and over.
fn is_text(bytes: &[u8]) -> bool {
    let stretch = bytes.len().min(32);
    bytes
        .split(|byte| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace())
        .any(|text| text.len() >= stretch)
}
