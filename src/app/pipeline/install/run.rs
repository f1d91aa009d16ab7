//! Runs the script in the jail, with its real downloads, until that gives a plan.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use lgtmit_sandbox::trace::{Gap, Outcome};
use lgtmit_sandbox::{Answerer, Asked, Keep, Options, Progress, Real, Trace, Untrusted};

use super::obstacle::NoPlan;
use super::{Job, Wish, dummies};
use crate::app::config::expand_home;
use crate::app::manage;
use crate::app::shape::Showing;
use crate::install::derive::{Left, Obstacle, Proposal, derive, may_know_host_name};
use crate::install::plan::Step;
use crate::install::{Workspace, resolved};
use crate::report::interactive::Terminal;
use crate::report::progress::Meter;
use crate::source::failure::Failure;
use crate::source::interpreter::Launch;
use crate::source::script::{Invocation, Script};
use crate::source::{fetch, secret};

/// How often a script may meet a path that the jail lacked.
pub const RUNS: usize = 3;

const OTHER_DISK: &str =
    "set XDG_STATE_HOME to a folder on ext4, XFS or btrfs, for this command and all later ones";

pub struct Runner<'a> {
    pub job: &'a Job<'a>,
    pub script: &'a Script,
    launch: &'a Launch,
    invocation: Invocation,
    workspace: &'a Workspace,
    wish: &'a Wish<'a>,
    real: Real,
    meter: Arc<Meter>,
    /// `None` where the jail answers.
    questions: Option<Arc<Mutex<Questions>>>,
}

pub struct Ran {
    pub trace: Trace,
    pub invocation: Invocation,
    pub made: Result<(Proposal, Left), NoPlan>,
}

/// A run that is repeated gets the same answers, for as long as it prints the same.
struct Questions {
    terminal: Terminal,
    answered: Vec<(Untrusted, Option<String>)>,
    to_repeat: VecDeque<(Untrusted, Option<String>)>,
}

impl Questions {
    fn answer(&mut self, asked: &Asked) -> Option<String> {
        let answer = match self.to_repeat.pop_front() {
            Some((output, answer)) if output == asked.output => answer,
            _ => {
                self.to_repeat.clear();
                self.terminal.pass_on(asked)
            }
        };
        if !asked.has_lapsed() {
            self.answered.push((asked.output.clone(), answer.clone()));
        }
        answer
    }
}

impl<'a> Runner<'a> {
    pub fn new(
        job: &'a Job<'a>,
        script: &'a Script,
        launch: &'a Launch,
        invocation: Invocation,
        workspace: &'a Workspace,
        wish: &'a Wish,
    ) -> Result<Self, Failure> {
        let folder = workspace.fresh("downloads").map_err(manage::failed)?;
        if !workspace.keeps_modes().map_err(manage::failed)? {
            let cause = format!(
                "the disk of {} keeps no modes, and cannot hold the jail's files",
                folder.display()
            );
            return Err(Failure::new(cause, OTHER_DISK));
        }
        let mut real = Real::new(folder, job.cli.allow_host.clone());
        let meter = Arc::new(Meter::new(job.status.screen()));
        let shown = meter.clone();
        real.progress = Some(Arc::new(move |it: Progress<'_>| {
            shown.show(|| {
                let total = it
                    .total
                    .map(|it| format!(" of {}", fetch::size(it as usize)));
                let (done, url) = (
                    fetch::size(it.bytes as usize),
                    secret::without_url_credentials(it.url.raw()),
                );
                format!(
                    "Downloading: {done}{} from {url}",
                    total.unwrap_or_default()
                )
            });
        }));
        let terminal = (!job.cli.yes).then(Terminal::open).and_then(Result::ok);
        let questions = terminal.map(|terminal| Questions {
            terminal,
            answered: Vec::new(),
            to_repeat: VecDeque::new(),
        });
        job.status.say(
            "Running it in the jail, with its real downloads. A URL can carry out what the jail \
             shows: variables, your answers, and which paths exist",
        );
        Ok(Self {
            job,
            script,
            launch,
            invocation,
            workspace,
            wish,
            real,
            meter,
            questions: questions.map(|it| Arc::new(it.into())),
        })
    }

    /// With `holds_earlier`, the jail has the install that is upgraded. Else it lacks that.
    pub fn run_for_plan(&self, holds_earlier: bool) -> Result<Ran, Failure> {
        let (mut real, mut unseen, status) = (self.real.clone(), Vec::new(), self.job.status);
        let reveals = !self.job.settings.reveal.is_empty();
        let holds_revealed = holds_earlier && self.wish.installed.iter().any(|it| it.revealed);
        if (reveals || holds_revealed) && !self.wish.planning.let_revealed_leave {
            self.once(holds_earlier && !holds_revealed, &real, &unseen, false)?;
            status.say(
                "Running it again with what you revealed, and only the downloads of that first run",
            );
            real.replay_only = true;
        }
        let mut runs = 0;
        loop {
            let ran = self.once(holds_earlier, &real, &unseen, reveals)?;
            runs += 1;
            match &ran.made {
                Err(NoPlan::Obstacle(Obstacle::Unseen(paths)))
                    if runs < RUNS && self.job.settings.machine.shape =>
                {
                    status.quote(
                        "Running it again, as it needs what you have and the jail lacked:",
                        &manage::speller().spell(&paths[0]),
                    );
                    unseen.extend_from_slice(paths);
                }
                _ => return Ok(ran),
            }
        }
    }

    fn once(
        &self,
        holds_earlier: bool,
        real: &Real,
        unseen: &[PathBuf],
        reveals: bool,
    ) -> Result<Ran, Failure> {
        let (settings, earlier) = (&self.job.settings, &self.wish.earlier);
        let tree = self
            .workspace
            .tree(if holds_earlier { "over" } else { "run" })
            .map_err(manage::failed)?;
        let withheld = match holds_earlier {
            true => earlier.seed(&tree).map_err(manage::failed)?,
            false => Vec::new(),
        };
        let mut invocation = self.invocation.clone();
        let mut showing = Showing::with_downloads(self.script.bytes(), &invocation, settings);
        if let Some(shape) = &mut showing.shape {
            shape.paths.extend_from_slice(unseen);
            shape.paths.extend(earlier.own.tops());
            // What is still the install's own is in the jail already.
            let is_own = |it: &Path| earlier.own.made.contains_key(&resolved(&expand_home(it)));
            shape.reveal.retain(|it| reveals && !is_own(it));
        }
        let mut options = Options::default();
        options.feed = invocation.feed;
        options.shape.clone_from(&showing.shape);
        options.real = Some(real.clone());
        options.keep = Some(Keep {
            tree: tree.clone(),
            own: earlier.own.tops(),
        });
        options.answerer = self.answerer();

        let ran =
            lgtmit_sandbox::run_with(&self.job.run(self.script.bytes(), &invocation), &options);
        self.meter.clear();
        let mut ran = ran.map_err(|error| match error.fix.contains("lgtmit --check") {
            // That checks a jail in memory.
            true => Failure::new(
                error.cause,
                format!("{}. If the check passes, {OTHER_DISK}", error.fix),
            ),
            false => Failure::new(error.cause, error.fix),
        })?;
        let variables = options.shape.iter().flat_map(|shape| &shape.variables);
        let variables = Vec::from_iter(variables.cloned().chain(settings.profile.env.set.clone()));
        ran.kept
            .marks
            .extend(dummies::marks(self.launch, &variables));

        let mut named = named_places(&invocation, &variables);
        named.extend(earlier.own.tops());
        let mut left = Left::new(
            tree,
            &mut ran,
            &named,
            &earlier.own,
            settings.profile.limits.disk_mib.saturating_mul(1 << 20),
        );
        left.may_repeat = unseen.is_empty() && settings.machine.shape;
        let in_home = |it: &String| Some(left.home.join(it.strip_prefix("~/")?));
        let saved = (showing.saved.iter()).map(|it| in_home(it).unwrap_or_else(|| it.into()));
        left.sought.spelled.extend(saved);
        left.withheld = withheld;
        left.may_know_host_name = may_know_host_name(self.script.bytes(), &ran.trace);
        let is_whole = !ran.trace.gaps.iter().any(Gap::is_denied_change);
        let made = match ran.trace.outcome {
            Outcome::Exited { code: 0 } if !is_whole => Err(NoPlan::Denied),
            Outcome::Exited { code: 0 } => derive(&left, earlier, &manage::guarded()?)
                .map_err(NoPlan::Obstacle)
                .and_then(|it| unless_misplaced(it, &left)),
            Outcome::Exited { .. } => Err(match left.missed(&earlier.own) {
                paths if left.may_repeat && !paths.is_empty() => {
                    NoPlan::Obstacle(Obstacle::Unseen(paths))
                }
                _ => NoPlan::Failed(left.stumbled_on()),
            }),
            _ => Err(NoPlan::Failed(None)),
        };
        let trace = showing.finish(ran, &mut invocation);
        Ok(Ran {
            trace,
            invocation,
            made: made.map(|proposal| (proposal, left)),
        })
    }

    pub fn has_passed_on_answers(&self) -> bool {
        let mut all = self.questions.iter();
        all.any(|it| !it.lock().expect("no asker panics").answered.is_empty())
    }

    fn answerer(&self) -> Option<Answerer> {
        let (questions, meter) = (self.questions.clone()?, self.meter.clone());
        let mut all = questions.lock().expect("no asker panics");
        all.to_repeat = std::mem::take(&mut all.answered).into();
        drop(all);
        Some(Answerer::new(move |asked| {
            meter.clear();
            questions.lock().expect("no asker panics").answer(asked)
        }))
    }
}

/// Fails if the jail had its HOME at another path than the user has, and the plan writes there.
fn unless_misplaced(proposal: Proposal, left: &Left) -> Result<Proposal, NoPlan> {
    let home = std::env::home_dir().filter(|it| resolved(it) != left.home);
    let is_for_home = |it: &Step| it.path.starts_with(&left.home);
    match home.filter(|_| proposal.plan.steps.iter().any(is_for_home)) {
        Some(home) => Err(NoPlan::Home(home)),
        None => Ok(proposal),
    }
}

/// What the user pointed the script to. It lasts, even in a temporary folder.
fn named_places(invocation: &Invocation, variables: &[(String, String)]) -> Vec<PathBuf> {
    let values = (variables.iter().chain(&invocation.env))
        .filter(|it| !it.0.starts_with("TM") && it.0 != "XDG_RUNTIME_DIR");
    let arguments = (invocation.argv.iter()).map(|it| it.rsplit('=').next().unwrap_or(it));
    (arguments.chain(values.map(|it| &*it.1)))
        .filter(|it| *it != lgtmit_sandbox::Feed::FILE)
        .map(PathBuf::from)
        .filter(|it| it.is_absolute())
        .chain(std::env::current_dir())
        .collect()
}
