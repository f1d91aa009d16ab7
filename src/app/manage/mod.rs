//! The commands that work from receipts, and what they share with `install`.

mod questions;
mod removals;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::app::config;
use crate::history;
use crate::install::describe::Speller;
use crate::install::receipt::{About, Key, Store};
use crate::install::remark::Remark;
use crate::install::{self, Installs, Stopped, Workspace, root};
use crate::report::installs;
use crate::report::interactive::Terminal;
use crate::report::status::Status;
use crate::source::failure::Failure;
pub use questions::answer;
pub use removals::{rollback, uninstall};

/// The exit statuses, beside 0. After the first two, the machine is as it was.
pub const REFUSED: u8 = 1;
pub const NOT_DONE: u8 = 2;
pub const NOT_UNDONE: u8 = 3;

/// Root's half, if that is what `args` ask for. It comes before all flags and settings.
pub fn as_root(args: &[std::ffi::OsString]) -> Option<ExitCode> {
    let [_, command, digest] = args else {
        return None;
    };
    let digest = digest.to_str().filter(|_| command == root::COMMAND)?;
    Some(
        match root::serve(digest, io::stdin().lock(), io::stdout()) {
            Ok(()) => ExitCode::SUCCESS,
            Err(_) => ExitCode::from(NOT_DONE),
        },
    )
}

/// Takes the lock, and settles what an earlier command left.
pub fn open(status: &Status) -> Result<Installs, Failure> {
    let installs = lock(status)?;
    settle(&installs, status)?;
    Ok(installs)
}

fn lock(status: &Status) -> Result<Installs, Failure> {
    let state = history::state_folder()?;
    let waiting = || status.say("Waiting for another lgtmit to finish...");
    Installs::open(&state.join("installs"), guarded()?, &waiting).map_err(|error| {
        Failure::new(
            format!("cannot open the receipts: {error}"),
            "mend that, or point XDG_STATE_HOME to a folder of your own",
        )
    })
}

/// What no step may touch.
pub fn guarded() -> Result<Vec<PathBuf>, Failure> {
    let own = [Some(history::state_folder()?), config::folder()];
    install::guarded(&Vec::from_iter(own.into_iter().flatten())).map_err(failed)
}

/// Returns the exit status that the change has earned, if one was cut short.
fn settle(installs: &Installs, status: &Status) -> Result<Option<u8>, Failure> {
    let settled = installs.settle().map_err(|error| {
        Failure::new(
            format!("a change was cut short, and cannot be finished or undone yet: {error}"),
            "mend that, and run `lgtmit list`, which tries again",
        )
    })?;
    Workspace::sweep(&installs.store);
    Ok(settled.map(|settled| {
        let (end, code) = match (settled.committed, settled.remarks.is_empty()) {
            (true, _) => ("finished", 0),
            (false, true) => ("undone", NOT_DONE),
            (false, false) => ("undone, but for what follows", NOT_UNDONE),
        };
        let name = settled.name;
        status.say(&format!(
            "A change to {name} was cut short. It is now {end}"
        ));
        tell(&settled.remarks, status);
        code
    }))
}

/// For the supervisor, whose worker was interrupted or has crashed. No signal ends this.
/// Returns the exit status, if a change was under way.
pub fn recover(status: &Status) -> Option<u8> {
    // Whoever holds the lock has settled what was there.
    Store::is_free(&history::state_folder().ok()?.join("installs")).then_some(())?;
    settle(&lock(status).ok()?, status).unwrap_or_else(|failure| {
        status.failure(&failure);
        Some(NOT_UNDONE)
    })
}

/// A receipt's key, and its first line or why that cannot be read.
pub type Listed = (Key, io::Result<About>);

/// By name. Of one name, the damaged come first, then the installed, and the newest before the older.
pub fn receipts(installs: &Installs, name: Option<&str>) -> Result<Vec<Listed>, Failure> {
    let keys = installs.store.keys().map_err(failed)?.into_iter();
    let named = keys.filter(|key| name.is_none_or(|name| key.name() == name));
    let mut all: Vec<Listed> = named
        .map(|key| (key.clone(), installs.store.about(&key)))
        .collect();
    all.sort_by_cached_key(|(key, about)| {
        let rank = about
            .as_ref()
            .ok()
            .map(|it| (it.removed, std::cmp::Reverse((it.version, it.installed))));
        (key.name().to_owned(), rank)
    });
    Ok(all)
}

/// The newest receipt of each name.
pub fn newest(installs: &Installs, name: Option<&str>) -> Result<Vec<Listed>, Failure> {
    let mut all = receipts(installs, name)?;
    all.dedup_by(|one, other| one.0.name() == other.0.name());
    Ok(all)
}

/// The newest receipt of an install that must be there.
pub fn installed(installs: &Installs, name: &str) -> Result<(Key, About), Failure> {
    match newest(installs, Some(name))?.pop() {
        Some((key, Ok(about))) if !about.removed => Ok((key, about)),
        Some((_, Err(error))) => Err(damaged(error)),
        _ => Err(unknown(name)),
    }
}

const BY_HAND: &str = "`lgtmit install --plan-only` lists what its script puts where, \
    for you to remove by hand";

fn unknown(name: &str) -> Failure {
    Failure::new(
        format!("there is no receipt named {name}"),
        format!("`lgtmit list` shows the names. If its receipt is gone, {BY_HAND}"),
    )
}

pub fn damaged(error: io::Error) -> Failure {
    Failure::new(
        format!("nothing was changed: {error}"),
        format!("put the receipt back from a backup. Or {BY_HAND}"),
    )
}

/// Where a change is confirmed.
pub fn terminal() -> Result<Terminal, Failure> {
    Terminal::open().map_err(|_| {
        Failure::new(
            "there is no terminal to ask on, so nothing was changed",
            "run it in a terminal, or add --yes",
        )
    })
}

pub fn speller() -> Speller {
    Speller::new(&std::env::home_dir().unwrap_or_default())
}

pub fn tell(remarks: &[Remark], status: &Status) {
    installs::remarks(status, &speller(), remarks);
}

/// Says why a change was not made, and returns the exit status.
pub fn stopped(stopped: &Stopped, status: &Status) -> u8 {
    let (fix, code) = match (&stopped.unsettled, stopped.remains.is_empty()) {
        (None, true) => ("nothing was changed. Mend that, and try again", NOT_DONE),
        (None, false) => ("all was undone, but for what follows", NOT_UNDONE),
        (Some(_), _) => (
            "mend that, and run `lgtmit list`, which tries again",
            NOT_UNDONE,
        ),
    };
    status.failure(&Failure::new(stopped.cause.to_string(), fix));
    if let Some(error) = &stopped.unsettled {
        status.quote("Not settled yet:", &error.to_string().into());
    }
    tell(&stopped.remains, status);
    code
}

pub fn failed(error: io::Error) -> Failure {
    Failure::new(
        error.to_string(),
        "nothing was changed. Mend that, and try again",
    )
}
