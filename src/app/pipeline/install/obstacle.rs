//! Says why a run gives no plan, and the way on.

use std::path::{Path, PathBuf};

use lgtmit_sandbox::trace::{Gap, GapKind, Limit, Outcome};

use super::run::RUNS;
use crate::app::manage;
use crate::checks::evidence::Evidence;
use crate::facts::ending;
use crate::install::derive::Obstacle;
use crate::source::failure::Failure;

const FILTER: &str = "let the filter review it for a real run: lgtmit URL | sh";

pub enum NoPlan {
    /// The script failed, or reached a limit. It may have been for this path, which it could not look into.
    Failed(Option<PathBuf>),
    /// It went on after a change that only the jail denies.
    Denied,
    /// It wrote to HOME, which the jail cannot have at this path.
    Home(PathBuf),
    Obstacle(Obstacle),
}

impl From<std::io::Error> for NoPlan {
    fn from(error: std::io::Error) -> Self {
        Self::Obstacle(error.into())
    }
}

pub fn gap() -> Gap {
    let message = "there is no plan, so the files' final state is not listed";
    Gap::new(GapKind::Unreadable, message)
}

/// Also returns whether that is a refusal, and not a failure.
pub fn explain(no_plan: &NoPlan, evidence: &Evidence) -> (Failure, bool) {
    let speller = manage::speller();
    let spell = |path: &Path| speller.spell(path).raw().to_owned();
    let obstacle = match no_plan {
        NoPlan::Failed(met) => return (failed_run(evidence, met.as_deref()), false),
        NoPlan::Denied => {
            let gap = evidence.gaps().find(|it| it.is_denied_change());
            let cause = format!(
                "the plan would lack {}",
                gap.map_or("some of its work", |it| it.message.raw())
            );
            let fix = format!("half a plan is never applied. To go on, {FILTER}");
            return (Failure::new(cause, fix), true);
        }
        NoPlan::Home(path) => {
            let cause = format!("the jail cannot have its HOME at {}", path.display());
            let fix = "set HOME to a folder of your own, by an absolute path with no `..` or `:`";
            return (Failure::new(cause, fix), false);
        }
        NoPlan::Obstacle(obstacle) => obstacle,
    };
    let (cause, fix) = match obstacle {
        Obstacle::Failed(error) => {
            let cause = format!("no plan could be made: {error}");
            return (Failure::new(cause, "mend that, and try again"), false);
        }
        Obstacle::Unsound(error) => (
            format!("its plan is refused: {error}"),
            "no option lifts this".to_owned(),
        ),
        Obstacle::Unseen(paths) => (
            format!(
                "it still needed paths that you have and the jail lacked, after up to {RUNS} runs, such as {}",
                spell(paths.first().map_or(Path::new(""), PathBuf::as_path))
            ),
            "show it their folder as it is, with --reveal PATH".to_owned(),
        ),
        Obstacle::EditedPlaceholder(path) => (
            format!(
                "it edits or copies what {} holds, which the jail does not show",
                spell(path)
            ),
            reveal(path),
        ),
        Obstacle::BlindMerge(path) => (
            format!(
                "it goes by what {} holds, which the jail does not show, and its result would lack that",
                spell(path)
            ),
            format!("{}. Else move it aside, or {FILTER}", reveal(path)),
        ),
        Obstacle::PickedOver(path) => (
            format!(
                "it deletes from {}, and the jail does not show what there is to spare",
                spell(path)
            ),
            format!("move that folder aside, or {}", reveal(path)),
        ),
        Obstacle::NeedsPackage(deed, package) => (
            format!("it {deed}, which {package} may bring, and the jail installs no package"),
            format!("install that package first, or {FILTER}"),
        ),
        Obstacle::NeedsProgram(path) => (
            format!(
                "it installs something with your {}, which the jail does not run",
                spell(path)
            ),
            format!(
                "a shorter PATH hides it from the script, which may then skip that or bring its own. One that is small and stands alone runs with --reveal. Else {FILTER}"
            ),
        ),
        Obstacle::Holds(path, what) => (
            format!("{} would hold {what}", spell(path)),
            format!("nothing of the jail's is ever applied. To go on, {FILTER}"),
        ),
        Obstacle::NoStep(argv) => (
            format!(
                "no step of a plan can do what it asks: {}",
                Vec::from_iter(argv.iter().map(|word| word.raw())).join(" ")
            ),
            format!("half a plan is never applied. To go on, {FILTER}"),
        ),
    };
    (Failure::new(cause, fix), true)
}

fn reveal(path: &Path) -> String {
    let path = path.to_string_lossy();
    let word = shlex::try_quote(&path).unwrap_or_default();
    format!("if the script may read that, add --reveal {word}")
}

fn failed_run(evidence: &Evidence, met: Option<&Path>) -> Failure {
    let outcome = evidence
        .trace
        .as_ref()
        .map(|it| it.outcome)
        .unwrap_or_default();
    if let Some(gap) = evidence.gaps().find(|it| it.is_endless_question()) {
        return Failure::new(
            format!("there is no plan: {}", gap.message.raw()),
            "give the script the answer by its own option or variable. Without --yes, what it asks of the terminal reaches you",
        );
    }
    let cause = format!("the script {}, so there is no plan", ending(outcome));
    let failed = evidence
        .gaps()
        .filter(|it| it.kind == GapKind::DownloadFailed);
    let packages = &evidence.facts.managed.packages;
    let is_jails = |it: &&Gap| {
        it.is_failed_crossing()
            || it.is_denied_change()
            || it.is_closed_folder() && packages.is_empty()
    };
    let hindrances = Vec::from_iter(evidence.gaps().filter(is_jails));
    match (outcome, failed.last()) {
        (Outcome::Limit { limit: Limit::Disk }, _) => Failure::new(
            cause,
            "make room, if the disk of your receipts is nearly full. Else raise that limit in a profile",
        ),
        (Outcome::Limit { .. }, _) => Failure::new(
            cause,
            "if it needs more, raise that limit in a profile, or the time with --trace-timeout",
        ),
        (_, Some(gap)) => Failure::new(
            format!("{cause}: {}", gap.message.raw()),
            match (evidence.invocation.shown.as_ref()).is_some_and(|it| !it.revealed.is_empty()) {
                true => "if its requests may depend on what you reveal, add --let-revealed-leave",
                false => "check the network. A host with a private address needs --allow-host HOST",
            },
        ),
        _ if !hindrances.is_empty() => Failure::new(
            format!("{cause}. Not seen: {}", hindrances[0].message.raw()),
            format!("if that is the cause, {FILTER}"),
        ),
        _ if !packages.is_empty() => Failure::new(
            format!(
                "{cause}. The likely cause: it asked for packages, which the jail does not install: {}",
                packages.join(" ")
            ),
            format!(
                "install those that you trust and lack, and try again. If you have them, or the script adds their source, {FILTER}"
            ),
        ),
        _ => match met {
            Some(path) => Failure::new(
                format!(
                    "{cause}. It had just come upon your {}, whose content the jail does not show",
                    manage::speller().spell(path).raw()
                ),
                format!(
                    "its last lines, above, may say why. If that is the cause, move it aside, or {}",
                    reveal(path)
                ),
            ),
            None => Failure::new(
                cause,
                "its last lines, above, may say why. Nothing was changed",
            ),
        },
    }
}
