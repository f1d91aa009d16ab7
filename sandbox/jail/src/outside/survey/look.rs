//! Looks at one path, and makes what stands for it.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use lgtmit_model::placeholder;
use nix::unistd::{AccessFlags, access, geteuid};

use super::{Brief, Miss, Sight, Survey};
use crate::outside::links::{expand, follow};
use crate::patience::Watch;
use crate::tracer::shown;
use crate::wire::{Holder, MIRROR, OWN_FOLDER, Seed, StandsFor};

const JAILS_OWN: [&str; 5] = ["/proc", "/dev", "/sys", OWN_FOLDER, MIRROR];

pub struct Surveyor<'a> {
    pub brief: Brief<'a>,
    pub watch: &'a Watch<'a>,
    /// Free of links.
    pub home: PathBuf,
    pub decoys: Vec<PathBuf>,
    /// The paths whose reading the tracer records.
    pub watched: Vec<PathBuf>,
    pub found: Survey,
}

impl<'a> Surveyor<'a> {
    pub fn new(brief: Brief<'a>, watch: &'a Watch<'a>) -> Self {
        let mut surveyor = Self {
            brief,
            watch,
            home: brief.home.to_owned(),
            decoys: Vec::new(),
            watched: Vec::new(),
            found: Survey::default(),
        };
        if let Ok(home) = surveyor.walk(brief.home) {
            surveyor.home = home;
        }
        let places = |path| [expand(path, &surveyor.home), expand(path, "/root".as_ref())];
        let decoys = brief.profile.decoys.files.iter();
        let decoys = decoys.filter(|(_, spec)| !spec.template.is_empty());
        surveyor.decoys = decoys.flat_map(|(path, _)| places(path)).collect();
        surveyor.watched = brief.profile.system.watch.iter().flat_map(places).collect();
        surveyor
    }

    /// Notes all that lies on the way to `path`, and gives where that leads.
    pub fn walk(&mut self, path: &Path) -> Result<PathBuf, Miss> {
        if path.is_relative() {
            return Err(Miss::Absent);
        }
        follow(path, Miss::Loop, |place| {
            Ok(match &self.note(place)?.seed {
                Seed::Link { target } => Some(target.clone()),
                _ => None,
            })
        })
    }

    pub fn note(&mut self, place: &Path) -> Result<&Sight, Miss> {
        if !self.found.sights.contains_key(place) {
            let sight = self.look(place);
            self.found.sights.insert(place.to_owned(), sight);
        }
        self.found.sights[place].as_ref().map_err(|miss| *miss)
    }

    /// Where `path` leads, with nothing noted.
    pub fn real(&self, path: &Path) -> Option<PathBuf> {
        let may_touch = self.watch.may_touch(path);
        may_touch.then(|| path.canonicalize().ok())?
    }

    pub fn is_locked(&self, place: &Path) -> bool {
        matches!(self.found.sights.get(place), Some(Ok(sight)) if !sight.is_readable)
    }

    fn is_own(&self, place: &Path) -> bool {
        self.brief.own.is_some_and(|own| own.contains(place))
    }

    fn look(&self, place: &Path) -> Result<Sight, Miss> {
        let is_among = |paths: &[PathBuf]| paths.iter().any(|it| it.as_os_str() == place);
        let is_decoy = is_among(&self.decoys);
        if JAILS_OWN.iter().any(|own| place.starts_with(own))
            || is_decoy && self.brief.own.is_none()
        {
            return Err(Miss::Reserved);
        }
        if self.is_own(place) {
            return Err(Miss::Absent);
        }
        if !self.watch.may_touch(place) {
            return Err(Miss::Hung);
        }
        let miss = |error: std::io::Error| match error.kind() {
            ErrorKind::NotFound
            | ErrorKind::NotADirectory
            | ErrorKind::InvalidFilename
            | ErrorKind::InvalidInput => Miss::Absent,
            _ => Miss::Unreadable,
        };
        let mut entry = place.symlink_metadata().map_err(miss)?;
        if is_decoy && entry.is_symlink() {
            let target = self.real(place).and_then(|it| it.metadata().ok());
            entry = target.ok_or(Miss::Reserved)?;
        }
        let mode = entry.mode() & 0o7777;
        let (seed, to_read) = match entry.file_type() {
            // The decoy takes the place of a file's placeholder, and its mode.
            kind if is_decoy && !kind.is_file() => return Err(Miss::Reserved),
            // Behind a link, a read would go under another name, and so unrecorded.
            kind if kind.is_symlink() && is_among(&self.watched) => return Err(Miss::Watched),
            kind if kind.is_symlink() => {
                let target = fs::read_link(place).map_err(miss)?;
                return Ok(Sight::of(Seed::Link { target }));
            }
            kind if kind.is_dir() => (Seed::Folder { mode }, AccessFlags::R_OK | AccessFlags::X_OK),
            kind if kind.is_file() => (
                self.placeholder(place, mode, StandsFor::Content),
                AccessFlags::R_OK,
            ),
            _ => return Err(Miss::Special),
        };
        Ok(Sight {
            seed,
            holder: holder(place),
            is_readable: access(place, to_read).is_ok(),
        })
    }

    fn placeholder(&self, place: &Path, mode: u32, stands_for: StandsFor) -> Seed {
        Seed::File {
            content: placeholder::line(shown(place, &self.home).raw()).into(),
            mode,
            decoy: false,
            stands_for,
        }
    }

    /// Puts a placeholder in each folder that has entries which are not shown, or may have.
    pub fn stand_in_for_entries(&mut self) {
        let has_more = |folder: &Path| {
            let is_shown = |entry: fs::DirEntry| {
                self.found.seed(&entry.path()).is_some() || self.is_own(&entry.path())
            };
            !self.watch.may_touch(folder)
                || !fs::read_dir(folder).is_ok_and(|mut all| all.all(|it| it.is_ok_and(is_shown)))
        };
        let mut placeholders = Vec::new();
        for (folder, sight) in &self.found.sights {
            if let Ok(sight) = sight
                && matches!(sight.seed, Seed::Folder { .. })
                && !self.brief.layout.shows(folder)
                && has_more(folder)
            {
                let path = folder.join(placeholder::name(shown(folder, &self.home).raw()));
                let sight = Sight {
                    holder: sight.holder,
                    ..Sight::of(self.placeholder(folder, 0o644, StandsFor::Entries))
                };
                if path.as_os_str().as_bytes().len() < libc::PATH_MAX as usize {
                    placeholders.push((path, Ok(sight)));
                }
            }
        }
        self.found.sights.extend(placeholders);
    }
}

pub fn holder(place: &Path) -> Holder {
    let me = geteuid().as_raw();
    // Root may write anywhere, which says nothing of the users that it becomes.
    if me != 0 && access(place, AccessFlags::W_OK).is_ok() {
        return Holder::User;
    }
    match place.symlink_metadata().map(|it| (it.uid(), it.mode())) {
        Err(_) | Ok((0, _)) => Holder::Root,
        Ok((owner, _)) if owner != me => Holder::Account,
        // They have locked it themselves.
        Ok((_, mode)) if mode & 0o200 == 0 => Holder::User,
        Ok(_) => Holder::Root,
    }
}

impl Sight {
    fn of(seed: Seed) -> Self {
        Self {
            seed,
            holder: Holder::Root,
            is_readable: true,
        }
    }
}
