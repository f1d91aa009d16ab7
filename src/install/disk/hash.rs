//! Hashes bytes on their way. On a processor without SHA instructions, ring is twice as fast as sha2.

use std::io::{self, BufRead, BufReader, Read, Write};

use ring::digest::{Context, SHA256};

use crate::install::plan::Content;

pub struct Hashing<R> {
    from: R,
    hasher: Context,
}

impl<R> Hashing<R> {
    pub fn new(from: R) -> Self {
        Self {
            from,
            hasher: Context::new(&SHA256),
        }
    }

    /// Of all that was read.
    pub fn sha256(self) -> String {
        crate::source::script::hex(self.hasher.finish().as_ref())
    }
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.from.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        Ok(length)
    }
}

/// Copies a stream, and says what went through.
pub fn pour(from: impl Read, mut to: impl Write) -> io::Result<Content> {
    let (mut from, mut bytes) = (BufReader::with_capacity(64 << 10, from), 0);
    let mut hashing = Hashing::new(());
    while let chunk @ [_, ..] = from.fill_buf()? {
        hashing.hasher.update(chunk);
        to.write_all(chunk)?;
        let length = chunk.len();
        from.consume(length);
        bytes += length as u64;
    }
    Ok(Content {
        bytes,
        sha256: hashing.sha256(),
        twin: None,
    })
}
