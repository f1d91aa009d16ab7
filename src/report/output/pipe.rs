//! Writes to stdout so that a shell never gets half a script.
//!
//! A shell runs what it has when its input ends, and half of `rm -r /tmp/x/y` is a command too.

use std::io::{self, Write};

/// The most that POSIX systems agree to write to a pipe all at once or not at all.
#[cfg(unix)]
const ATOMIC: usize = nix::libc::PIPE_BUF;

/// Writes code with every signal blocked, and in one call where the pipe can be made to hold it.
#[cfg(unix)]
pub fn write_code(mut code: &[u8]) -> io::Result<()> {
    nix::sys::signal::SigSet::all().thread_block()?;
    if make_room(code.len()) {
        return write_text(code);
    }
    // The writer has to wait for the reader, and SIGKILL could come meanwhile. It then finds
    // the pipe at the end of a line.
    while !code.is_empty() {
        let (lines, rest) = code.split_at(whole_lines(code));
        write_text(lines)?;
        code = rest;
    }
    Ok(())
}

#[cfg(not(unix))]
pub fn write_code(code: &[u8]) -> io::Result<()> {
    write_text(code)
}

/// The length of as many whole lines as one atomic write takes, or of one longer line.
#[cfg(unix)]
fn whole_lines(code: &[u8]) -> usize {
    let newline = |byte: &u8| *byte == b'\n';
    code[..code.len().min(ATOMIC)]
        .iter()
        .rposition(newline)
        .or_else(|| code.iter().position(newline))
        .map_or(code.len(), |end| end + 1)
}

/// Whether stdout will take `length` bytes without waiting for its reader.
#[cfg(target_os = "linux")]
fn make_room(length: usize) -> bool {
    use nix::fcntl::{FcntlArg, fcntl};

    let Ok(size) = fcntl(io::stdout(), FcntlArg::F_GETPIPE_SZ) else {
        return true; // Not a pipe.
    };
    // After `2>&1`, our status lines may still be in the pipe.
    let grow = |to: usize| {
        i32::try_from(to).is_ok_and(|to| fcntl(io::stdout(), FcntlArg::F_SETPIPE_SZ(to)).is_ok())
    };
    let size = size as usize;
    length <= ATOMIC || grow(length + size) || grow(length.max(size))
}

#[cfg(all(unix, not(target_os = "linux")))]
fn make_room(length: usize) -> bool {
    length <= ATOMIC
}

pub fn write_text(mut bytes: &[u8]) -> io::Result<()> {
    let mut stdout = unbuffered()?;
    while !bytes.is_empty() {
        match stdout.write(bytes) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(written) => bytes = &bytes[written..],
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            // Whoever made the pipe left it non-blocking.
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
            Err(error) => return Err(error),
        }
    }
    stdout.flush()
}

/// The standard handle would split a write at its last newline.
#[cfg(unix)]
fn unbuffered() -> io::Result<std::fs::File> {
    use std::os::fd::AsFd;

    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

#[cfg(not(unix))]
fn unbuffered() -> io::Result<io::Stdout> {
    Ok(io::stdout())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn pieces_end_where_lines_do() {
        let long = [&[b'x'; ATOMIC + 9][..], b"\nrest"].concat();
        assert_eq!(whole_lines(&long), ATOMIC + 10);
        assert_eq!(whole_lines(&[b"a\nb\n", &long[..]].concat()), 4);
        assert_eq!(whole_lines(b"rest"), 4);
    }
}
