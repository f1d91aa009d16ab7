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

#[derive(Clone, Copy)]
enum Format {
    Gzip,
    Zlib,
    Zip,
    Bzip2,
    Xz,
    Zstd,
}

pub struct Stream<'a> {
    format: Format,
    bytes: &'a [u8],
}

pub fn streams(bytes: &[u8]) -> impl Iterator<Item = Stream<'_>> {
    (0..bytes.len()).filter_map(|start| {
        let bytes = &bytes[start..];
        let format = match bytes {
            [0x1f, 0x8b, 8, ..] => Format::Gzip,
            [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] => Format::Zlib,
            [b'P', b'K', 3, 4, _, _, _, _, 8, 0, ..] => Format::Zip,
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', ..] => Format::Bzip2,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Format::Xz,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Format::Zstd,
            _ => return None,
        };
        Some(Stream { format, bytes })
    })
}

impl Stream<'_> {
    pub fn name(&self) -> &'static str {
        match self.format {
            Format::Gzip => "gzip",
            Format::Zlib => "zlib",
            Format::Zip => "zip",
            Format::Bzip2 => "bzip2",
            Format::Xz => "xz",
            Format::Zstd => "zstd",
        }
    }

    /// What it costs to start the decoder, counted as bytes of output.
    pub fn cost(&self) -> usize {
        match self.format {
            Format::Gzip | Format::Zlib | Format::Zip => 4 << 10,
            Format::Bzip2 | Format::Xz | Format::Zstd => 64 << 10,
        }
    }

    /// Unpacks up to `limit` bytes, and says how many it read. A stream that is cut or damaged
    /// gives what came before the fault.
    pub fn inflate(&self, limit: usize) -> (Vec<u8>, usize) {
        let mut input = self.bytes;
        let mut output = Vec::new();
        if let Some(decoder) = self.decoder(&mut input) {
            let _ = decoder.take(limit as u64).read_to_end(&mut output);
        }
        output.shrink_to_fit();
        (output, self.bytes.len() - input.len())
    }

    fn decoder<'a>(&self, input: &'a mut &[u8]) -> Option<Box<dyn Read + 'a>> {
        Some(match self.format {
            Format::Gzip => Box::new(GzDecoder::new(input)),
            Format::Zlib => Box::new(ZlibDecoder::new(input)),
            Format::Zip => {
                *input = zip_data(input)?;
                Box::new(DeflateDecoder::new(input))
            }
            Format::Bzip2 => Box::new(BzDecoder::new(input)),
            Format::Xz => Box::new(XzReader::new_mem_limit(input, false, XZ_MEMORY_KIB)),
            Format::Zstd => {
                Box::new(StreamingDecoder::new_with_max_window_size(input, ZSTD_WINDOW).ok()?)
            }
        })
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
