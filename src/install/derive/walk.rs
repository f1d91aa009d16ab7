//! Goes through the tree, and finds the step for each difference.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use lgtmit_sandbox::command::mode::set_id;
use lgtmit_sandbox::mirror;

use super::owners::has_owner;
use super::{Given, Left, Obstacle, Omission, StandsFor};
use crate::install::disk::{Entry, Folder, Seal, Status, about, fault};
use crate::install::plan::{Body, Content, DEEPEST, Kind, Node, Op, Owner, Step};
use crate::install::receipt::Own;
use crate::install::stage::{Stage, has_attributes};

pub struct Walk<'a> {
    pub left: &'a Left,
    pub own: &'a Own,
    pub steps: Vec<Step>,
    pub stage: Stage,
    pub unseen: Vec<PathBuf>,
    pub omissions: Vec<(PathBuf, Omission)>,
    /// Given paths that a step moves away, and so are free.
    pub vacated: HashSet<PathBuf>,
    /// The modes that the script left, by inode, as a file may have more names.
    unlocked: HashMap<(u64, u64), u32>,
    /// The tree's. A subvolume that the script made has another.
    device: u64,
}

/// One path, in its three guises.
pub struct Place {
    pub staged: Entry,
    pub jail: PathBuf,
    pub real: PathBuf,
}

impl Place {
    pub fn child(&self, staged: Entry) -> Self {
        Self {
            jail: self.jail.join(staged.name()),
            real: self.real.join(staged.name()),
            staged,
        }
    }
}

/// The permissions that its owner lacks to read it.
fn lacking(status: Status) -> u32 {
    let needed = match status.kind {
        Some(Kind::Folder) => 0o500,
        Some(Kind::File) => 0o400,
        _ => 0,
    };
    needed & !status.access.mode
}

/// What the machine has. What this user may not look at counts as absent, until root checks it.
pub fn on_machine(path: &Path) -> io::Result<Option<Kind>> {
    use io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};
    match path.symlink_metadata().map(|it| Status::from(it).kind) {
        Ok(None) => Err(fault(path, "it is a device, a socket or a FIFO")),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | PermissionDenied) => {
            Ok(None)
        }
        kind => kind.map_err(about(path)),
    }
}

impl<'a> Walk<'a> {
    pub fn new(left: &'a Left, own: &'a Own) -> Self {
        Self {
            left,
            own,
            steps: Vec::new(),
            stage: Stage::at(left.tree.clone()),
            unseen: Vec::new(),
            omissions: Vec::new(),
            vacated: HashSet::new(),
            unlocked: HashMap::new(),
            device: 0,
        }
    }

    pub fn root(&mut self) -> Result<(), Obstacle> {
        let root = Place {
            staged: Entry::at(&self.left.tree)?,
            jail: "/".into(),
            real: "/".into(),
        };
        self.device = self.unlock(&root)?.device;
        self.inside(&root, &root.staged.enter()?)
    }

    /// The script may have locked its files, which are ours. The status is the one that it left.
    pub fn unlock(&mut self, place: &Place) -> io::Result<Status> {
        let mut status = place.staged.must_exist()?;
        if let lacking @ 1.. = lacking(status) {
            place.staged.set_mode(status.access.mode | lacking)?;
            self.unlocked.insert(status.identity(), status.access.mode);
        } else if let Some(mode) = self
            .unlocked
            .get(&status.identity())
            .filter(|_| status.links > 1)
        {
            status.access.mode = *mode;
        }
        match place.real.components().count() > DEEPEST {
            true => Err(fault(
                &place.real,
                format!("it is more than {DEEPEST} folders deep"),
            )),
            false => Ok(status),
        }
    }

    /// What the machine would have without the earlier version.
    pub fn there(&self, path: &Path) -> io::Result<Option<Kind>> {
        match self.own.covers(path) {
            true => Ok(None),
            false => on_machine(path),
        }
    }

    /// Tells whether the steps so far take a path away.
    pub fn is_cleared(&self) -> impl Fn(&Path) -> bool + use<> {
        let cleared = self.steps.iter().filter_map(|it| it.clears());
        let cleared: HashSet<PathBuf> = cleared.map(|it| it.to_path_buf()).collect();
        move |path| path.ancestors().any(|it| cleared.contains(it))
    }

    pub fn add(&mut self, path: &Path, op: Op) {
        self.steps.push(Step {
            path: path.into(),
            root: false,
            op,
        });
    }

    fn inside(&mut self, folder: &Place, open: &Folder) -> Result<(), Obstacle> {
        let left = self.left;
        let mut children = Vec::new();
        let mut present = HashSet::new();
        for child in open.entries()?.into_iter().map(|it| folder.child(it)) {
            present.insert(child.jail.clone());
            if !left.is_passing(&child.jail) {
                children.push((self.unlock(&child)?, child));
            } else if left.lasting.iter().any(|it| it.starts_with(&child.jail))
                && self.unlock(&child)?.kind == Some(Kind::Folder)
            {
                let real = crate::install::disk::resolved(&child.real);
                let child = self.respelled(child, real);
                self.inside(&child, &child.staged.enter()?)?;
            }
        }
        for (status, child) in self.without_images(folder, children)? {
            self.visit(child, status)?;
        }

        let mut before: Vec<PathBuf> = left
            .given_in(&folder.jail)
            .map(|it| it.0.to_owned())
            .collect();
        if left.is_layered(&folder.jail) && !self.own.covers(&folder.real) {
            let names = folder
                .real
                .read_dir()
                .map_err(about(&folder.real))?
                .flatten();
            // What has come since the jail was filled is missing there, and was never deleted.
            let is_older = |it: &std::fs::DirEntry| {
                it.metadata()
                    .is_ok_and(|it| Status::from(it).changed < left.started)
            };
            let names = names
                .filter(|it| !present.contains(&folder.jail.join(it.file_name())))
                .filter(is_older);
            let mirrored = names.map(|it| folder.jail.join(it.file_name()));
            before.extend(mirrored.filter(|it| !left.given.contains_key(it)));
        }
        before.retain(|it| {
            !present.contains(it) && !self.vacated.contains(it) && !left.is_passing(it)
        });
        for gone in before {
            let real = folder.real.join(gone.file_name().unwrap_or_default());
            if let Some(kind) = self.there(&real)?
                && self.was_shown_whole(&gone, &real)
            {
                if !left.given.contains_key(&gone) {
                    self.doubt_removal(&real, kind);
                }
                self.add(&real, Op::Delete(kind));
            }
        }
        Ok(())
    }

    /// A folder that seemed empty can be removed by a script that would have spared the real one.
    fn was_shown_whole(&mut self, jail: &Path, real: &Path) -> bool {
        let left = self.left;
        let is_whole = !matches!(left.given.get(jail), Some(Given::Folder { .. }))
            || self.stand_in_for_entries(jail).is_some()
            || (real.read_dir().into_iter().flatten().flatten()).all(|it| {
                left.given.contains_key(&jail.join(it.file_name())) || self.own.covers(&it.path())
            });
        if !is_whole {
            self.unseen.push(real.to_owned());
        }
        is_whole
    }

    fn stand_in_for_entries(&self, folder: &Path) -> Option<PathBuf> {
        self.left
            .given_in(folder)
            .find(|it| it.1.stands_for() == Some(StandsFor::Entries))
            .map(|it| it.0.to_owned())
    }

    pub fn respelled(&mut self, place: Place, real: PathBuf) -> Place {
        if real != place.real {
            self.stage
                .spelled
                .push((real.clone().into(), place.jail.clone().into()));
        }
        Place { real, ..place }
    }

    fn visit(&mut self, mut place: Place, status: Status) -> Result<(), Obstacle> {
        let left = self.left;
        let Some(kind) = status.kind else {
            self.omissions.push((place.real, Omission::SpecialFile));
            return Ok(());
        };
        if self.vacated.contains(&place.jail) {
            return self.make(&place, status, None);
        }
        let given = left.given.get(&place.jail);
        let target = (kind == Kind::Link)
            .then(|| place.staged.target())
            .transpose()?;
        let is_layered = place.jail.parent().is_some_and(|it| left.is_layered(it));
        let is_untouched = |target: &Path| match given {
            Some(Given::Link { target: before }) => target == before,
            _ => is_layered && (target == mirror(&place.jail) || self.is_machines(&place, target)),
        };
        if target.as_deref().is_some_and(is_untouched) {
            return Ok(self.given_away_unread(&place)?);
        }
        // Furniture can stand where the machine has a link, which stays unless it is replaced.
        if let (Some(Given::Folder { .. }), Kind::Folder) | (Some(Given::File { .. }), Kind::File) =
            (given, kind)
            && place.real.is_symlink()
            && !self.is_replaced(&place, status, given)
            && let Ok(real) = place.real.canonicalize()
        {
            place = self.respelled(place, real);
        }

        match (given, kind, self.there(&place.real)?) {
            (Some(Given::Folder { mode }), Kind::Folder, Some(Kind::Folder)) => {
                let stand_in = self.stand_in_for_entries(&place.jail);
                if stand_in.is_some_and(|it| self.is_emptied(&it)) {
                    return self.make(&place, status, Some(Kind::Folder));
                }
                self.set_access(&place, status, *mode);
                self.inside(&place, &place.staged.enter()?)
            }
            // Furniture is made only to hold something.
            (Some(Given::Folder { .. }), Kind::Folder, _) => {
                let count = self.steps.len();
                self.inside(&place, &place.staged.enter()?)?;
                if self.steps.len() > count {
                    let node = self.node(&place, status, &self.maker_above(&place))?;
                    self.add(&place.real, Op::Make(node));
                }
                Ok(())
            }
            (Some(given @ Given::File { .. }), Kind::File, there) => {
                self.edited(&place, status, given, there)
            }
            (Some(Given::Link { .. }), Kind::File, Some(Kind::Link))
                if self.edited_behind(&place, status)? =>
            {
                Ok(())
            }
            // `mkdir -p` does the same whether it is there or not, and its mode stays.
            (None, Kind::Folder, Some(Kind::Folder)) => {
                self.keep_access(&place, status)?;
                self.inside(&place, &place.staged.enter()?)
            }
            (None, Kind::File, Some(Kind::File)) if is_layered => self.copied_up(&place, status),
            (None, _, Some(_)) if !is_layered => {
                self.unseen.push(place.real);
                Ok(())
            }
            (_, _, Some(_)) if !self.was_shown_whole(&place.jail, &place.real) => Ok(()),
            (None, _, Some(there)) => {
                self.doubt_removal(&place.real, there);
                self.make(&place, status, Some(there))
            }
            (_, _, there) => self.make(&place, status, there),
        }
    }

    pub fn set_access(&mut self, place: &Place, status: Status, before: u32) {
        // What the jail made up has a mode of its own, from which `chmod` leads elsewhere.
        let is_other =
            |it: std::fs::Metadata| (Status::from(it).access.mode ^ before) & !0o400 != 0;
        if self.left.may_repeat
            && self.left.moded.contains(&place.jail)
            && place.real.metadata().is_ok_and(is_other)
        {
            self.unseen.push(place.jail.clone());
        }
        let owner = self
            .left
            .owners
            .get(&place.jail)
            .cloned()
            .unwrap_or_default();
        // A new owner clears set-id bits, unless the step names them.
        let stays_set_id = !owner.is_default()
            && status.kind == Some(Kind::File)
            && set_id(status.access.mode) != 0;
        let mode = Some(status.access.mode).filter(|mode| *mode != before || stays_set_id);
        if let Some(kind) = status
            .kind
            .filter(|_| mode.is_some() || !owner.is_default())
        {
            self.add(&place.real, Op::SetAccess { kind, mode, owner });
        }
    }

    /// The script did not see the real access, so what it set may be wider than a real run leaves.
    fn keep_access(&mut self, place: &Place, status: Status) -> io::Result<()> {
        let real = place.real.metadata().map_err(about(&place.real))?;
        let owner = self.left.owners.get(&place.jail);
        if owner.is_some_and(|it| !has_owner(&place.real, it))
            || self.left.moded.contains(&place.jail)
                && Status::from(real).access.mode != status.access.mode
        {
            self.omissions
                .push((place.real.clone(), Omission::FoldersAccess));
        }
        Ok(())
    }

    fn node(&self, place: &Place, status: Status, above: &Owner) -> io::Result<Node> {
        Ok(Node {
            body: match status.kind {
                Some(Kind::Folder) => Body::Folder,
                Some(Kind::Link) => Body::Link(place.staged.target()?.into()),
                _ => Body::File(Content {
                    bytes: status.bytes,
                    ..Content::default()
                }),
            },
            mode: status.access.mode,
            modified: status.modified,
            owner: self.owner(place, above),
        })
    }

    /// Makes all of it, in place of what is `there`.
    pub fn make(
        &mut self,
        place: &Place,
        status: Status,
        there: Option<Kind>,
    ) -> Result<(), Obstacle> {
        if let Some(seal) = self.make_tree(place, status, there, &self.maker_above(place))? {
            self.stage.seals.insert(place.real.clone().into(), seal);
        }
        Ok(())
    }

    /// Returns the staged tree's seal, if it is just what its steps say, and no more.
    fn make_tree(
        &mut self,
        place: &Place,
        status: Status,
        there: Option<Kind>,
        above: &Owner,
    ) -> io::Result<Option<Seal>> {
        let node = self.node(place, status, above)?;
        // A file is asked for its attributes when it is open, which costs far less.
        let mut is_exact = lacking(status) == 0
            && (status.kind == Some(Kind::File) || !has_attributes(place.staged.path()))
            && (status.kind != Some(Kind::Folder) || status.device == self.device);
        let mut inside = Vec::new();
        let op = match there {
            Some(kind) => Op::Replace(kind, node),
            None => Op::Make(node),
        };
        self.add(&place.real, op);
        if status.kind == Some(Kind::Folder) {
            let maker = self.maker_inside(place, status.access.mode, above);
            for child in place
                .staged
                .enter()?
                .entries()?
                .into_iter()
                .map(|it| place.child(it))
            {
                let status = self.unlock(&child)?;
                if let Some(copy) = self.backup(&child, status) {
                    self.add(&child.real, copy);
                    is_exact = false;
                    continue;
                }
                if status.kind.is_none() {
                    self.omissions
                        .push((child.real.clone(), Omission::SpecialFile));
                }
                let seal = match status.kind.is_some() && !self.left.is_passing(&child.jail) {
                    true => self.make_tree(&child, status, None, &maker)?,
                    false => None,
                };
                is_exact &= seal.is_some();
                inside.extend(seal.map(|it| it.named(&child.staged)));
            }
        }
        Ok(is_exact.then(|| Seal::from_parts(&status, &inside)))
    }
}
