//! Makes a plan of the tree that a script left, by holding it against what the jail was given and
//! against the machine.
//!
//! The tree is read here, outside the jail and after its end. What the jail itself reported can
//! add a step or an objection, both of which are shown; it cannot hide one.

mod accounts;
mod adopt;
mod blind;
mod consulted;
mod contents;
mod deletions;
mod difference;
mod edits;
mod images;
mod layered;
mod left;
mod listed;
mod lists;
mod locks;
mod marks;
mod merges;
mod misses;
mod omission;
mod owners;
mod packages;
mod privilege;
mod sieve;
mod succession;
mod tasks;
mod walk;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use lgtmit_sandbox::trace::Exec;
pub use lgtmit_sandbox::{Seed as Given, StandsFor};
use lgtmit_sandbox::{Untrusted, in_tree};

use super::disk::{Entry, Fingerprint, fault, is_within};
use super::plan::{Cache, Name, Op, Owner, Plan, Task};
use super::stage::Stage;
pub use adopt::adopt;
use blind::Blind;
use deletions::Deletions;
pub use difference::Earlier;
pub use marks::may_know_host_name;
use misses::Sought;
pub use omission::Omission;
use packages::Afterwards;
pub use succession::only_deletes;

/// A run that has ended. Its paths are the jail's.
#[derive(Debug, Default)]
pub struct Left {
    /// The jail's `/`.
    pub tree: PathBuf,
    /// All that was there when the script started.
    pub given: BTreeMap<PathBuf, Given>,
    /// The topmost folders in which each of the machine's entries was a link into the mirror.
    pub layered: Vec<PathBuf>,
    /// What is left below one of these is no step, unless it is also below one of `lasting` that
    /// is nearer.
    pub passing: Vec<PathBuf>,
    pub lasting: Vec<PathBuf>,
    /// Whether the run can be repeated with more shown, where that is only prudent.
    pub may_repeat: bool,
    /// The files that were written anew, and not just added to.
    pub rewritten: HashSet<PathBuf>,
    /// What was renamed in a layered folder, by its former name.
    pub moved: BTreeSet<PathBuf>,
    /// The files that were written into, and never replaced.
    pub written_in_place: HashSet<PathBuf>,
    /// The earlier version's paths that the script made anew.
    pub remade: HashSet<PathBuf>,
    /// Its files that the jail lacked, as they have changed or cannot be read.
    pub withheld: Vec<PathBuf>,
    pub deletions: Deletions,
    pub sought: Sought,
    pub blind: Blind,
    /// The given files and folders that were looked into before anything took their place.
    pub consulted: HashSet<PathBuf>,
    pub afterwards: Afterwards,
    /// The places that the user chose and the script filled, but that are temporary themselves.
    pub fleeting: Vec<PathBuf>,
    /// Those of the machine's paths whose mode the script set.
    pub moded: HashSet<PathBuf>,
    /// What root gave to another owner.
    pub owners: HashMap<PathBuf, Owner>,
    /// Who made each thing, and all in it, where that is not who made its folder. Root has no name.
    pub makers: HashMap<PathBuf, Owner>,
    /// The files that an edited copy replaced, with the owner that they seemed to have.
    pub edited: HashSet<PathBuf>,
    /// The script's user, and their group.
    pub user: String,
    pub group: String,
    /// Text of the jail's that no file may hold, and what it is. Placeholders need not be listed.
    pub marks: Vec<(Vec<u8>, String)>,
    /// As [`may_know_host_name`].
    pub may_know_host_name: bool,
    /// A bound on the sizes of all files together, holes included.
    pub most_bytes: u64,
    /// Of the simulated managers.
    pub calls: Vec<Exec>,
    /// When the run began, by the clock of the files' times.
    pub started: (i64, u32),
    /// With its links resolved.
    pub home: PathBuf,
    /// The start-up files in it, or where those lead, by their placeholders.
    pub start_up: HashMap<Vec<u8>, PathBuf>,
}

/// A plan, with all that it takes to apply it on this machine.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub plan: Plan,
    pub stage: Stage,
    pub omissions: Vec<(PathBuf, Omission)>,
    /// How each path looked when the plan was made.
    sightings: Vec<(Name, Option<Fingerprint>)>,
}

/// Why a run gives no plan.
#[derive(Debug)]
pub enum Obstacle {
    /// It changed these paths, or tried to, which the machine has and the jail lacked.
    Unseen(Vec<PathBuf>),
    /// It edited what stood for this file or folder.
    EditedPlaceholder(PathBuf),
    /// It read what stood for this file or folder, and what it wrote lacks the user's part.
    BlindMerge(PathBuf),
    /// It deleted some of this folder's entries, or all but the hidden ones, without seeing them.
    PickedOver(PathBuf),
    /// It did this to something that the machine lacks, and that this package of its own may bring.
    NeedsPackage(String, String),
    /// It asked this program of the user's to install something, and a placeholder did nothing.
    NeedsProgram(PathBuf),
    /// This path would hold something of the jail's: the named thing.
    Holds(PathBuf, String),
    /// It asked this of a manager, and no step does it.
    NoStep(Vec<Untrusted>),
    /// The steps break a rule that every plan must keep.
    Unsound(io::Error),
    Failed(io::Error),
}

impl From<io::Error> for Obstacle {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

/// No step may touch `guarded`. The tree holds all that the script would leave of `earlier`.
pub fn derive(left: &Left, earlier: &Earlier, guarded: &[PathBuf]) -> Result<Proposal, Obstacle> {
    let mut found = walk::Walk::new(left, &earlier.own);
    found.root()?;
    found.note_lost_owners();
    found.note_misses()?;
    if !found.unseen.is_empty() {
        return Err(Obstacle::Unseen(found.unseen));
    }
    found.require_none_picked_over()?;
    let (mut stage, mut omissions) = (found.stage, found.omissions);
    omissions.extend(left.doubts()?);
    omissions.extend((left.fleeting.iter()).map(|it| (it.clone(), Omission::Temporary)));
    let mut plan = Plan {
        steps: found.steps,
        tasks: tasks::read(left, &earlier.own, &mut omissions)?,
    };
    tasks::drop_imitations(&mut plan);
    sort(&mut plan);
    left.require_no_blind_merge(&plan, &stage)?;
    left.require_no_blind_join(&plan, &stage)?;
    left.note_consulted(&mut omissions);
    left.note_listed(&mut omissions);
    contents::read(&mut plan, &mut stage, left, &mut omissions)?;
    lists::part_from_originals(
        &mut plan,
        &mut stage,
        &left.written_in_place,
        &mut omissions,
    );
    if !earlier.own.is_empty() {
        // The earlier version's modes have been through this.
        lists::obey_defaults(&mut plan, &mut Vec::new());
        earlier.subtract(
            &mut plan,
            &|path| left.given.contains_key(path),
            &mut omissions,
        )?;
        sort(&mut plan);
        difference::note_withheld(&plan, &left.withheld, &mut omissions);
    }
    let has_maker = |path: &Path| left.makers.contains_key(path);
    Proposal::of_this_user(plan, stage, &has_maker, omissions, guarded).map_err(Obstacle::Unsound)
}

/// A name is freed before it is taken, and of two backups the older is moved on first.
fn sort(plan: &mut Plan) {
    let rank = |op: &Op| match op {
        Op::Delete(_) => 0,
        Op::Move { .. } => 1,
        Op::SetAccess { .. } => 3,
        _ => 2,
    };
    plan.steps.sort_by(|a, b| {
        rank(&a.op).cmp(&rank(&b.op)).then_with(|| match a.op {
            Op::Move { .. } => b.path.cmp(&a.path),
            _ => a.path.cmp(&b.path),
        })
    });
}

impl Proposal {
    fn of_this_user(
        mut plan: Plan,
        mut stage: Stage,
        has_maker: &dyn Fn(&Path) -> bool,
        mut omissions: Vec<(PathBuf, Omission)>,
        guarded: &[PathBuf],
    ) -> io::Result<Self> {
        privilege::assign(&mut plan);
        owners::assign(&mut plan, &mut stage, has_maker, &mut omissions);
        lists::obey_defaults(&mut plan, &mut omissions);
        locks::leave_open(&mut plan, &mut omissions);
        contents::match_twins(&mut plan);
        // mandb would run a program of the plan's, and man finds a page without it.
        if plan.steps.iter().any(|step| step.supplies_system()) {
            let manuals = plan
                .tasks
                .extract_if(.., |task| *task == Task::Refresh(Cache::Manuals));
            omissions.extend(manuals.map(|_| ("mandb".into(), Omission::Refresh)).last());
        }
        // Nobody is asked for a password just to refresh what has not changed.
        for root in [false, true] {
            let is_idle = |task: &Task| task.is_roots() != root || matches!(task, Task::Refresh(_));
            if plan.tasks.iter().all(is_idle) && plan.steps.iter().all(|it| it.root != root) {
                plan.tasks.retain(|task| task.is_roots() != root);
            }
        }
        Ok(Self {
            omissions,
            ..Self::new(plan, stage, guarded)?
        })
    }

    /// Fails unless the plan is sound and fits the machine.
    pub fn new(plan: Plan, stage: Stage, guarded: &[PathBuf]) -> io::Result<Self> {
        plan.fits_machine(guarded)?;
        let tops = plan.groups().map(|group| &group[0]);
        // A folder whose mode changes may be HOME itself, and what it holds does not matter.
        let touched = tops.filter(|step| !matches!(step.op, Op::SetAccess { .. }));
        let paths = touched
            .flat_map(|step| [Some(&step.path), step.source()])
            .flatten();
        Ok(Self {
            sightings: paths.map(|path| (path.clone(), sight(path))).collect(),
            omissions: Vec::new(),
            plan,
            stage,
        })
    }

    /// Drops the steps at these indices, none of which may make a folder.
    pub fn leave_alone(&mut self, indices: &[usize]) {
        for &index in indices.iter().rev() {
            let step = self.plan.steps.remove(index);
            self.stage.unseal(&step.path);
            self.omissions
                .push((step.path.to_path_buf(), Omission::StartUp));
        }
    }

    /// Fails if the machine has changed since the plan was made.
    pub fn is_current(&self, guarded: &[PathBuf]) -> io::Result<()> {
        match self
            .sightings
            .iter()
            .find(|(path, then)| sight(path) != *then)
        {
            Some((path, _)) => Err(fault(path, "it has changed since the plan was made")),
            None => self.plan.fits_machine(guarded),
        }
    }
}

fn sight(path: &Path) -> Option<Fingerprint> {
    Fingerprint::of(&Entry::at(path).ok()?).ok()?
}

impl Left {
    /// What was given directly in `folder`.
    fn given_in<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (&'a Path, &'a Given)> {
        self.given_below(folder)
            .filter(move |(path, _)| path.parent() == Some(folder))
    }

    /// `path` itself, and all below it.
    fn given_below<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (&'a Path, &'a Given)> {
        let rest = self.given.range(path.to_owned()..);
        rest.map(|(it, given)| (&**it, given))
            .take_while(move |(it, _)| it.starts_with(path))
    }

    /// The given file that a given path leads to, through links.
    fn behind(&self, path: &Path) -> Option<(PathBuf, &Given)> {
        let real = path.canonicalize().ok()?;
        let given = self.given.get(&real)?;
        matches!(given, Given::File { .. }).then_some((real, given))
    }

    /// The jail fills a folder below a layered one in the same way when it is written to.
    fn is_layered(&self, folder: &Path) -> bool {
        let is_top = |it: &&Path| self.layered.iter().any(|top| top == it);
        let mut above = folder.ancestors();
        let nearest = above.find(|it| is_top(it) || self.given.contains_key(*it));
        nearest.is_some_and(|it| is_top(&it))
    }

    fn is_passing(&self, path: &Path) -> bool {
        let nearest = |places: &[PathBuf]| {
            let above = places.iter().filter(|it| is_within(path, it));
            above.map(|it| it.as_os_str().len()).max()
        };
        nearest(&self.passing).is_some() && nearest(&self.passing) >= nearest(&self.lasting)
    }

    fn has_lost(&self, path: &Path) -> bool {
        self.in_tree(path).symlink_metadata().is_err()
    }

    fn in_tree(&self, path: &Path) -> PathBuf {
        in_tree(&self.tree, path)
    }
}
