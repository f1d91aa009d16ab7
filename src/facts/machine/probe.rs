//! The questions that are put to the machine. Any of them may hang, and none changes anything.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, Instant};

use super::{Contents, Entry, File};
use crate::shell::effects::{among, path};

/// No longer text is in a trace, so no longer file can be found in it.
const COMPARED_BYTES: u64 = 64 << 10;
const COUNTED_ENTRIES: usize = 50_000;
const TIME_TO_COUNT: Duration = Duration::from_millis(800);

/// What people make, and installers do not bring.
const DOCUMENTS: &str = "doc docx xls xlsx ppt pptx odt ods odp pdf tex kdbx jpg jpeg heic mp4 mov";

/// `written` is the text that the run puts there. Without it, the file is not opened.
pub fn entry(path: &Path, written: Option<&str>) -> io::Result<Entry> {
    let is_absent =
        |error: &io::Error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
    let is_link = match path.symlink_metadata() {
        Err(error) if is_absent(&error) => return Ok(Entry::Absent),
        found => found?.is_symlink(),
    };
    let found = match path.metadata() {
        Err(error) if is_absent(&error) => return Ok(Entry::Link(None)),
        found => found?,
    };
    if !found.is_file() {
        return match (is_link, found.is_dir()) {
            (true, _) => Ok(Entry::Link(None)),
            (false, true) => Ok(Entry::Folder(None)),
            (false, false) => Err(io::Error::other("it is a FIFO, a socket or a device")),
        };
    }
    let mut file = File {
        bytes: found.len(),
        ..File::default()
    };
    if let Some(written) = written.filter(|_| file.bytes > 0) {
        match compare(path, written, &mut file) {
            // Root's file. That it is there, and its size, are known all the same.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {}
            compared => compared?,
        }
    }
    Ok(match is_link {
        true => Entry::Link(Some(file)),
        false => Entry::File(file),
    })
}

fn compare(path: &Path, written: &str, file: &mut File) -> io::Result<()> {
    let (mut opened, mut end) = (fs::File::open(path)?, Vec::new());
    opened.seek(SeekFrom::Start(file.bytes.saturating_sub(COMPARED_BYTES)))?;
    opened.take(COMPARED_BYTES).read_to_end(&mut end)?;
    file.is_open_ended = end.last().is_some_and(|last| *last != b'\n');
    let written: HashSet<&str> = written.lines().chain([""]).collect();
    file.is_rewritten = file.bytes <= COMPARED_BYTES
        && str::from_utf8(&end).is_ok_and(|old| old.lines().all(|line| written.contains(line)));
    Ok(())
}

/// All in the folder, or what a shell's `pattern` finds in it. No link is followed.
pub fn contents(
    folder: &Path,
    pattern: Option<&str>,
    may_touch: &dyn Fn(&Path) -> bool,
) -> io::Result<Contents> {
    let (mut contents, mut folders) = (Contents::default(), Vec::new());
    let (mut left, deadline) = (COUNTED_ENTRIES, Instant::now() + TIME_TO_COUNT);
    let glob = pattern.map(|pattern| (path::glob(pattern), pattern.starts_with('.')));
    let (mut listing, mut is_top) = (fs::read_dir(folder)?, true);
    loop {
        for entry in listing {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some((glob, is_hidden)) = glob.as_ref().filter(|_| is_top)
                && !(glob.matches(&name) && name.starts_with('.') == *is_hidden)
            {
                continue;
            }
            if left == 0 || Instant::now() > deadline {
                contents.has_more = true;
                return Ok(contents);
            }
            left -= 1;
            // A folder may be another mount.
            if entry.file_type()?.is_dir() && !may_touch(&entry.path()) {
                contents.has_more = true;
                continue;
            }
            match entry.metadata() {
                Ok(found) if found.is_dir() => folders.push(entry.path()),
                found => {
                    contents.files += 1;
                    contents.bytes += found.map_or(0, |found| found.len());
                    contents.has_documents |= is_top && is_document(&name);
                }
            }
        }
        is_top = false;
        listing = loop {
            match folders
                .pop()
                .map(|next| may_touch(&next).then(|| fs::read_dir(next)))
            {
                None => return Ok(contents),
                Some(Some(Ok(listing))) => break listing,
                Some(_) => contents.has_more = true,
            }
        };
    }
}

fn is_document(name: &str) -> bool {
    (name.rsplit_once('.')).is_some_and(|(_, ending)| among(&ending.to_lowercase(), DOCUMENTS))
}
