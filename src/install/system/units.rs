//! What systemd says of a unit.

use std::io;
use std::path::Path;

use super::argv;
use super::call::Call;
use crate::install::plan::{Task, Unit};

/// It is empty where older releases of systemd lack the unit, and where none runs.
pub(super) fn state(question: &str, unit: &Unit) -> io::Result<String> {
    let answer = Call::new(argv::systemctl(question, unit)).line()?;
    if answer.is_empty() && unit.of_user {
        require_users_manager()?;
    }
    Ok(answer)
}

fn require_users_manager() -> io::Result<()> {
    // With no systemd at all, no unit runs, and enabling one needs none.
    if !Path::new("/run/systemd/system").exists() {
        return Ok(());
    }
    let answer = Call::new(["systemctl", "--user", "show", "--property=Version"]).succeed();
    answer.map(drop).map_err(|error| {
        io::Error::other(format!(
            "your own systemd is out of reach: log in as this user, or set XDG_RUNTIME_DIR ({error})"
        ))
    })
}

/// Under cron or `su`, the user's units may run, and cannot be asked or stopped.
pub fn require_manager<'a>(tasks: impl IntoIterator<Item = &'a Task>) -> io::Result<()> {
    let mut units = tasks.into_iter().filter_map(Task::unit);
    match units.any(|it| it.of_user) {
        true => require_users_manager(),
        false => Ok(()),
    }
}

pub(super) fn is_active(unit: &Unit) -> io::Result<bool> {
    Ok(["active", "activating", "reloading"].contains(&&*state("is-active", unit)?))
}

/// Or needs no enabling.
pub(super) fn is_enabled(unit: &Unit) -> io::Result<bool> {
    Ok(["enabled", "static", "alias"].contains(&&*state("is-enabled", unit)?))
}

/// Whether enabling it only enables others, so that systemd does not say if that was done.
pub fn is_indirect(unit: &Unit) -> bool {
    state("is-enabled", unit).is_ok_and(|it| it == "indirect")
}

/// `enable` then changes that script's links too, and only `disable` undoes it.
pub(super) fn has_init_script(unit: &Unit) -> bool {
    !unit.of_user
        && Path::new("/etc/init.d")
            .join(unit.name.trim_end_matches(".service"))
            .exists()
}

fn has_failed(unit: &Unit) -> bool {
    state("is-active", unit).is_ok_and(|it| it == "failed")
}

pub fn forget_failure(unit: &Unit) -> io::Result<()> {
    if has_failed(unit) {
        Call::new(argv::systemctl("reset-failed", unit)).succeed()?;
    }
    Ok(())
}

/// Whether it has failed, and nothing shows that the user turned it off.
pub fn has_crashed(unit: &Unit) -> bool {
    // A JVM or a shell that is stopped ends with 128 + SIGTERM, which systemd takes for a failure.
    has_failed(unit)
        && is_enabled(unit).unwrap_or(false)
        && property("ExecMainStatus", unit).is_ok_and(|it| it != "143")
}

fn property(name: &str, unit: &Unit) -> io::Result<String> {
    let options = ["--value".to_owned(), format!("--property={name}")];
    Call::new(argv::systemctl("show", unit).into_iter().chain(options)).line()
}

pub fn is_masked(unit: &Unit) -> bool {
    state("is-enabled", unit).is_ok_and(|it| it.starts_with("masked"))
}

/// By the disk, and not by what systemd has loaded.
pub fn has_no_file(unit: &Unit) -> bool {
    state("is-enabled", unit).is_ok_and(|it| it.is_empty() || it == "not-found")
}

/// `disable` also removes the link by which systemd knows a unit from another folder.
pub(super) fn linked_file(unit: &Unit) -> io::Result<Option<String>> {
    if state("is-enabled", unit)? != "linked" {
        return Ok(None);
    }
    let file = property("FragmentPath", unit)?;
    let target = std::fs::read_link(&file).ok().filter(|it| it.is_absolute());
    let target = target.map_or_else(|| std::fs::canonicalize(&file), Ok)?;
    Ok(Some(target.display().to_string()))
}

fn named<'a>(names: impl Iterator<Item = &'a str>, of_user: bool) -> Vec<Unit> {
    let units = names.map(str::to_owned).map(|name| Unit { name, of_user });
    units
        .filter(|it| Task::Start(it.clone()).is_plain())
        .collect()
}

/// The loaded instances of a template, or else the unit itself.
pub fn instances(unit: Unit) -> Vec<Unit> {
    if !unit.name.contains("@.") {
        return vec![unit];
    }
    let (name, of_user) = (unit.name.replace("@.", "@*."), unit.of_user);
    let argv = argv::systemctl("list-units", &Unit { name, of_user });
    let options = ["--plain", "--no-legend", "--full"].map(str::to_owned);
    let table = Call::new(argv.into_iter().chain(options)).line();
    let table = table.unwrap_or_default();
    let names = table.lines().filter_map(|it| it.split(' ').next());
    named(names, of_user)
}

/// systemd starts no socket whose service runs on, so that may have to stop for the time. Only a
/// plain restart brings back the units that need it.
pub(super) fn restart_socket(socket: &Unit) -> io::Result<()> {
    let call = |verb, unit: &Unit| Call::new(argv::systemctl(verb, unit)).succeed().map(drop);
    if call("restart", socket).is_ok() {
        return Ok(());
    }
    let mut services = named(property("Triggers", socket)?.split(' '), socket.of_user);
    services.retain(|it| is_active(it).unwrap_or(false));
    // With its socket up, a client would start it again.
    let stopped = ([socket].into_iter().chain(&services)).try_for_each(|it| call("stop", it));
    let started = ([socket].into_iter().chain(&services)).map(|it| call("start", it));
    started.fold(stopped, io::Result::and)
}
