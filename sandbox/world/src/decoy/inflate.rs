//! Finds compressed streams by their magic numbers, wherever they start.
//!
//! That reaches into tar archives and multipart forms, and into a zip with no index at its end.

use std::io::Read;

use bzip2::bufread::BzDecoder;
use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use lzma_rust2::XzReader;
use ruzstd::decoding::StreamingDecoder;

/// Enough for `xz -9`. The dictionary is only touched as far as the output goes.
const XZ_MEMORY_KIB: u32 = 66 << 10;
/// Enough for `zstd -19`. The decoder fills a window before it yields a byte.
const ZSTD_WINDOW: u64 = 8 << 20;

/// What it costs to start a decoder, counted as bytes of output.
const LIGHT: usize = 4 << 10;
const HEAVY: usize = 64 << 10;

type Decoder = for<'a, 'b> fn(&'a mut &'b [u8]) -> Option<Box<dyn Read + 'a>>;

pub struct Stream<'a> {
    pub name: &'static str,
    pub cost: usize,
    decoder: Decoder,
    bytes: &'a [u8],
}

pub fn streams(bytes: &[u8]) -> impl Iterator<Item = Stream<'_>> {
    (0..bytes.len()).filter_map(|start| {
        let bytes = &bytes[start..];
        let (name, cost, decoder): (_, _, Decoder) = match bytes {
            [0x1f, 0x8b, 8, ..] => ("gzip", LIGHT, |input| Some(Box::new(GzDecoder::new(input)))),
            [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] => ("zlib", LIGHT, |input| {
                Some(Box::new(ZlibDecoder::new(input)))
            }),
            [b'P', b'K', 3, 4, _, _, _, _, 8, 0, ..] => ("zip", LIGHT, |input| {
                *input = zip_data(input)?;
                Some(Box::new(DeflateDecoder::new(input)))
            }),
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', ..] => ("bzip2", HEAVY, |input| {
                Some(Box::new(BzDecoder::new(input)))
            }),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => ("xz", HEAVY, |input| {
                let reader = XzReader::new_mem_limit(input, false, XZ_MEMORY_KIB);
                Some(Box::new(reader))
            }),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => ("zstd", HEAVY, |input| {
                let reader = StreamingDecoder::new_with_max_window_size(input, ZSTD_WINDOW);
                Some(Box::new(reader.ok()?))
            }),
            _ => return None,
        };
        Some(Stream {
            name,
            cost,
            decoder,
            bytes,
        })
    })
}

impl Stream<'_> {
    /// Unpacks up to `limit` bytes, and says how many it read. A stream that is cut or damaged
    /// gives what came before the fault.
    pub fn inflate(&self, limit: usize) -> (Vec<u8>, usize) {
        let mut input = self.bytes;
        let mut output = Vec::new();
        if let Some(decoder) = (self.decoder)(&mut input) {
            let _ = decoder.take(limit as u64).read_to_end(&mut output);
        }
        output.shrink_to_fit();
        (output, self.bytes.len() - input.len())
    }
}

/// What follows a zip entry's local header, which ends in a name and an extra field.
fn zip_data(entry: &[u8]) -> Option<&[u8]> {
    let length = |at: usize| {
        Some(usize::from(u16::from_le_bytes(
            *entry.get(at..)?.first_chunk()?,
        )))
    };
    entry.get(30 + length(26)? + length(28)?..)
}
