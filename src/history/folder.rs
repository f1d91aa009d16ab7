//! A folder of the history: a private file for each entry, written whole or not at all.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::marker::PhantomData;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use lgtmit_sandbox::Untrusted;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use super::entry::{decode, encode};
use crate::source::failure::Failure;
use crate::source::script::sha256_hex;

/// How the name of a file starts while it is written.
const DRAFT: &str = ".tmp";

/// A file's name, `TIME-SOURCE-KEY.json`, which finds an entry without opening any other.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    micros: u64,
    source: String,
    key: String,
}

impl Name {
    /// A name that sorts after `last`, even if the clock has been set back.
    pub fn after(last: Option<&Self>, source: &Untrusted, key: &str) -> Self {
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        let next = last.map_or(0, |last| last.micros.saturating_add(1));
        Self {
            micros: next.max(now.as_micros() as u64),
            source: tag(source.raw()),
            key: tag(key),
        }
    }

    fn parse(file: &str) -> Option<Self> {
        let (micros, rest) = file.strip_suffix(".json")?.split_once('-')?;
        let (source, key) = rest.split_once('-')?;
        Some(Self {
            micros: micros.parse().ok()?,
            source: source.to_owned(),
            key: key.to_owned(),
        })
    }

    fn file(&self) -> String {
        format!("{}-{}-{}.json", self.micros, self.source, self.key)
    }

    pub fn has_key(&self, key: &str) -> bool {
        self.key == tag(key)
    }

    /// What the user types to see this entry.
    pub fn id(&self) -> String {
        tag(&self.file())[..8].to_owned()
    }
}

fn tag(text: &str) -> String {
    sha256_hex(text.as_bytes())[..16].to_owned()
}

pub struct Folder<T> {
    path: PathBuf,
    holds: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Folder<T> {
    pub fn new(path: PathBuf) -> Self {
        let holds = PhantomData;
        Self { path, holds }
    }

    /// The newest first.
    pub fn all(&self) -> Result<Vec<Name>, Failure> {
        let files = match fs::read_dir(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            files => files.map_err(|error| self.failure("read", &error))?,
        };
        let mut names: Vec<Name> = (files.flatten())
            .filter_map(|file| Name::parse(file.file_name().to_str()?))
            .collect();
        names.sort_by(|a, b| b.cmp(a));
        Ok(names)
    }

    /// The newest first. A folder that cannot be read has none.
    pub fn of_source(&self, source: &Untrusted) -> Vec<Name> {
        let source = tag(source.raw());
        let mut names = self.all().unwrap_or_default();
        names.retain(|name| name.source == source);
        names
    }

    /// `None` for a file that is damaged, or that someone else could have written.
    pub fn read(&self, name: &Name) -> Option<T> {
        let path = self.path.join(name.file());
        let metadata = fs::symlink_metadata(&path).ok()?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            if metadata.uid() != nix::unistd::geteuid().as_raw() || metadata.mode() & 0o022 != 0 {
                return None;
            }
        }
        let file = metadata.is_file().then(|| File::open(path))?;
        decode(&io::read_to_string(file.ok()?).ok()?)
    }

    /// Two runs at once write two files, so nothing needs a lock.
    pub fn write(&self, name: &Name, entry: &T) -> Result<(), Failure> {
        let write = || -> io::Result<()> {
            let mut folders = DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
            folders.recursive(true).create(&self.path)?;
            let mut file = NamedTempFile::with_prefix_in(DRAFT, &self.path)?;
            file.write_all(encode(entry).as_bytes())?;
            file.persist(self.path.join(name.file()))?;
            Ok(())
        };
        write().map_err(|error| self.failure("written", &error))
    }

    pub fn remove(&self, name: &Name) -> Result<(), Failure> {
        self.removed(fs::remove_file(self.path.join(name.file())))
    }

    /// Neither way needs free space. Emptying the file does not need a writable folder either.
    pub fn withdraw(&self, name: &Name) -> Result<(), Failure> {
        let emptied = |_| self.open_to_write(name)?.set_len(0);
        self.remove(name).or_else(emptied).map_err(|error| {
            Failure::new(
                format!("an earlier review of this script could not be withdrawn: {error}"),
                format!(
                    "once {} can be written, run lgtmit history clear",
                    self.path.display()
                ),
            )
        })
    }

    /// If not, a later refusal may have left no mark.
    pub fn can_withdraw(&self, name: &Name) -> bool {
        self.open_to_write(name).is_ok()
    }

    fn open_to_write(&self, name: &Name) -> io::Result<File> {
        File::options()
            .write(true)
            .open(self.path.join(name.file()))
    }

    /// The folder may be a link, or hold files of the user's.
    pub fn clear(&self) -> Result<usize, Failure> {
        let names = self.all()?;
        names.iter().try_for_each(|name| self.remove(name))?;
        for file in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            if file.file_name().to_string_lossy().starts_with(DRAFT) {
                self.removed(fs::remove_file(file.path()))?;
            }
        }
        Ok(names.len())
    }

    /// Another run may have got there first.
    fn removed(&self, result: io::Result<()>) -> Result<(), Failure> {
        match result {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(self.failure("cleared", &error))
            }
            _ => Ok(()),
        }
    }

    fn failure(&self, verb: &str, error: &io::Error) -> Failure {
        Failure::new(
            format!(
                "the history in {} could not be {verb}: {error}",
                self.path.display()
            ),
            "check that folder's owner and free space, or set XDG_STATE_HOME",
        )
    }
}
