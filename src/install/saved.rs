//! A plan with its contents, in a tar archive: `plan.json`, `script`, and then `files/N` for each
//! file in the order of the steps.
//!
//! No name in the archive is ever used as a path, and nothing in it is compressed or sparse, so
//! it unpacks to no more than its own size.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tar::{Archive, Builder, EntryType, Header};

use super::disk::{Entry, about, pour};
use super::plan::Plan;
use super::receipt::{FORMAT, format_of};
use super::stage::Stage;

const MANIFEST: &str = "plan.json";
const SCRIPT: &str = "script";
/// Room for 200,000 steps.
const LARGEST_MANIFEST: u64 = 64 << 20;
/// Of its objects, and of all its values. Each takes far more memory than its JSON.
const MOST: [(u8, usize); 2] = [(b'{', 1_100_000), (b',', 2_500_000)];
const LARGEST_SCRIPT: u64 = 16 << 20;
const LARGEST_ARCHIVE: u64 = 32 << 30;

#[derive(Debug, Serialize, Deserialize)]
pub struct Saved {
    format: u32,
    machine: Machine,
    pub name: String,
    /// Of the script, with no credential in it.
    pub source: String,
    pub plan: Plan,
    /// For later upgrades.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep_start_up: bool,
    #[serde(skip)]
    pub script: Vec<u8>,
}

/// What a script's choice of paths and downloads rests on.
#[derive(Debug, Serialize, Deserialize)]
struct Machine {
    home: String,
    system: String,
    processor: String,
}

impl Machine {
    fn here() -> Self {
        let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
        let field = |key| release.lines().find_map(|line| line.strip_prefix(key));
        let system = ["ID=", "VERSION_ID="].into_iter().filter_map(field);
        let home: PathBuf = std::env::home_dir()
            .unwrap_or_default()
            .components()
            .collect();
        Self {
            home: home.display().to_string(),
            system: Vec::from_iter(system.map(|it| it.trim_matches(['"', '\'']))).join(" "),
            processor: std::env::consts::ARCH.to_owned(),
        }
    }

    fn require_here(&self) -> io::Result<()> {
        let here = Self::here();
        let traits = [
            ("HOME", &self.home, here.home),
            ("system", &self.system, here.system),
            ("processor", &self.processor, here.processor),
        ];
        match traits.iter().find(|(_, there, here)| *there != here) {
            Some((what, there, here)) => Err(bad(format!(
                "it is for the {what} {there}, and this is {here}"
            ))),
            None => Ok(()),
        }
    }
}

fn is_too_much(manifest: &[u8]) -> bool {
    manifest.len() as u64 > LARGEST_MANIFEST
        || MOST
            .iter()
            .any(|&(sign, most)| memchr::memchr_iter(sign, manifest).count() > most)
}

fn bad(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.into())
}

impl Saved {
    pub fn new(name: &str, source: &str, plan: &Plan, script: &[u8]) -> Self {
        Self {
            format: FORMAT,
            machine: Machine::here(),
            name: name.to_owned(),
            source: source.to_owned(),
            plan: plan.clone(),
            keep_start_up: false,
            script: script.to_owned(),
        }
    }

    /// Returns the file's SHA-256. It replaces no file, and leaves none if it fails.
    pub fn write(&self, path: &Path, stage: &Stage) -> io::Result<String> {
        let manifest = serde_json::to_vec(self)?;
        if is_too_much(&manifest) {
            return Err(bad("it has too many steps"));
        }
        let folder = std::path::absolute(path)?.with_file_name("");
        let mode = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let draft = tempfile::Builder::new()
            .permissions(mode)
            .tempfile_in(&folder)
            .map_err(about(&folder))?;
        let mut archive = Builder::new(BufWriter::new(draft.as_file()));
        let mut add = |name: &str, bytes: u64, content: &mut dyn Read| {
            let mut header = Header::new_gnu();
            header.set_size(bytes);
            header.set_mode(0o644);
            archive.append_data(&mut header, name, content.take(bytes))
        };
        add(MANIFEST, manifest.len() as u64, &mut &manifest[..])?;
        add(SCRIPT, self.script.len() as u64, &mut &self.script[..])?;
        for (index, (path, content)) in self.plan.contents().enumerate() {
            let mut staged = Entry::at(&stage.place_of(path))?.reader()?;
            add(&format!("files/{index}"), content.bytes, &mut staged)?;
        }
        archive.into_inner()?.flush()?;
        let sha256 = pour(draft.reopen()?, io::sink())?.sha256;
        // Before it has its name, which the second sync is for.
        draft.as_file().sync_all()?;
        draft
            .persist_noclobber(path)
            .map_err(|it| about(path)(it.error))?
            .sync_all()?;
        Ok(sha256)
    }

    /// Unpacks it into the empty, private `folder`. A fault of the file's own is `InvalidData`.
    pub fn read(path: &Path, sha256: &str, folder: &Path) -> io::Result<(Self, Stage)> {
        let status = path.metadata().map_err(about(path))?;
        if !status.is_file() || status.len() > LARGEST_ARCHIVE {
            return Err(bad("it is no regular file of at most 32 GiB"));
        }
        let mut file = File::open(path).map_err(about(path))?;
        let stage = Stage::at(folder.into());
        // One reading is hashed and unpacked, so the file cannot change between the two.
        let mut hashing = super::disk::Hashing::new(BufReader::new(&mut file).take(status.len()));
        let unpacked = Self::unpack(&mut hashing, &stage, status.len());
        // What is wrong with an archive's start is not worth the wait for its end.
        if unpacked.is_ok() || status.len() < LARGEST_MANIFEST {
            io::copy(&mut hashing, &mut io::sink())?;
            let found = hashing.sha256();
            if found != sha256 {
                return Err(bad(format!(
                    "it has SHA-256 {found}, but --sha256 pins {sha256}"
                )));
            }
        }
        Ok((unpacked?, stage))
    }

    fn unpack(from: impl Read, stage: &Stage, size: u64) -> io::Result<Self> {
        let damaged = |_| bad("it is no saved plan, or is cut short");
        let mut archive = Archive::new(from);
        let mut entries = archive.entries()?.raw(true);
        let mut next = |name: &str, most: u64| {
            let entry = entries
                .next()
                .unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
                .map_err(damaged)?;
            let is_plain = entry.header().entry_type() == EntryType::Regular
                && *entry.path_bytes() == *name.as_bytes();
            match (
                is_plain,
                entry.size() <= most.min(size.saturating_sub(entry.raw_file_position())),
            ) {
                (true, true) => Ok(entry),
                (true, false) => Err(bad(format!("its {name} is too large, or is cut short"))),
                (false, _) => Err(bad(format!("it has something else where {name} belongs"))),
            }
        };
        let mut manifest = Vec::new();
        next(MANIFEST, LARGEST_MANIFEST)?.read_to_end(&mut manifest)?;
        if is_too_much(&manifest) {
            return Err(bad("it has too many steps"));
        }
        if format_of(&manifest).is_some_and(|format| format != FORMAT) {
            return Err(bad("it is of a later release of lgtmit"));
        }
        let mut saved: Self = serde_json::from_slice(&manifest)
            .map_err(|it| bad(format!("its {MANIFEST} is damaged: {it}")))?;
        drop(manifest);
        saved.machine.require_here()?;
        saved
            .plan
            .expectations(&[])
            .map_err(|it| bad(it.to_string()))?;
        next(SCRIPT, LARGEST_SCRIPT)?.read_to_end(&mut saved.script)?;

        // The stage gets only folders and files, so nothing in it can lead out of it.
        for (index, (path, content)) in saved.plan.contents().enumerate() {
            let (name, place) = (format!("files/{index}"), stage.place_of(path));
            let entry = next(&name, content.bytes)?;
            fs::create_dir_all(place.parent().unwrap_or(&place))?;
            let poured = pour(entry, Entry::at(&place)?.create()?)?;
            if (poured.bytes, &poured.sha256) != (content.bytes, &content.sha256) {
                return Err(bad(format!(
                    "its {name} is not what the plan has for {}",
                    path.display()
                )));
            }
        }
        match entries.next() {
            None => Ok(saved),
            Some(_) => Err(bad("it holds more than its plan lists")),
        }
    }
}
