//! What to call an install that the user has not named.

use lgtmit_sandbox::trace::FileType;

use crate::facts::planned::{Operation, Planned, PlannedStep};
use crate::install::receipt::Key;
use crate::shell::effects::among;
use crate::shell::effects::path::{file_name, folder};

/// They say what a thing is, and not whose.
const GENERIC: &str = "bin sbin local config cache share state lib opt env install installer get \
    setup www com org net io dev sh raw main master latest http https stdin githubusercontent";

/// The program or the folder that the script speaks of most, or else a word of its source.
pub fn default_name(plan: &Planned, script: &str, source: &str) -> String {
    let made = || {
        let makes = |it: &&PlannedStep| matches!(it.op, Operation::Make | Operation::Replace);
        plan.steps.iter().filter(makes)
    };
    let is_program = |step: &&PlannedStep| {
        step.file_type != FileType::Directory
            && step.mode.is_none_or(|mode| mode & 0o111 != 0)
            && (!step.is_inside || among(file_name(folder(step.path.raw())), "bin sbin"))
    };
    let tops = made().filter(|it| !it.is_inside && it.file_type == FileType::Directory);
    let candidates = made().filter(is_program).take(64).chain(tops.take(64));
    let names = candidates.map(|it| file_name(it.path.raw()).trim_start_matches('.'));
    let is_name = |name: &&str| Key::check_name(name).is_ok() && !among(name, GENERIC);
    let text = format!("{script} {source}").to_lowercase();
    let mentions = |name: &&str| {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        std::cmp::Reverse(words.filter(|it| it.eq_ignore_ascii_case(name)).count())
    };
    let of_source = || source.rsplit(['/', '.', ':', ' ']).find(is_name);
    let name = names
        .filter(is_name)
        .min_by_key(mentions)
        .or_else(of_source);
    name.unwrap_or("script").to_owned()
}
