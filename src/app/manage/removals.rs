//! `lgtmit uninstall` and `rollback`.

use super::{
    NOT_UNDONE, REFUSED, damaged, installed, open, receipts, stopped, tell, terminal, unknown,
};
use crate::app::cli::{Rollback, Uninstall};
use crate::app::trail;
use crate::history::{Deed, date};
use crate::install::Removal;
use crate::install::receipt::{About, EARLIER_VERSIONS};
use crate::install::remark::{Remark, Why};
use crate::report::installs;
use crate::report::status::Status;
use crate::source::failure::Failure;

/// Returns the exit status.
pub fn uninstall(wish: &Uninstall, status: &Status) -> Result<u8, Failure> {
    let (installs, name) = (open(status)?, &wish.name);
    // Nothing is removed unless the receipt of every version is whole.
    let whole = |(key, _)| installs.store.read(&key).map(|it| (key, it.about));
    let versions = receipts(&installs, Some(name))?.into_iter().map(whole);
    let versions: Vec<_> = versions.collect::<Result<_, _>>().map_err(damaged)?;
    let (_, about) = versions.first().ok_or_else(|| unknown(name))?;
    let question = match (about.removed, wish.purge) {
        (_, true) => format!("Remove {name}, and delete the originals that cannot go back?"),
        (true, _) => format!("Remove what is left of {name}?"),
        (false, _) => format!("Remove {name} ({})?", installs::size(about)),
    };
    if !is_confirmed(wish.yes, &question, status)? {
        return Ok(REFUSED);
    }

    let how = Removal {
        force: wish.force,
        purge: wish.purge,
        to_earlier: false,
    };
    let keys = Vec::from_iter(versions.iter().map(|it| it.0.clone()));
    let remarks = match installs.uninstall_all(&keys, how) {
        Ok(remarks) => remarks,
        Err(stop) => return Ok(stopped(&stop, status)),
    };
    let code = conclude(
        Deed::Uninstall { name: name.clone() },
        about,
        &remarks,
        status,
    );
    status.say(&format!("Removed {name}"));
    if !receipts(&installs, Some(name))?.is_empty() {
        let next = match wish.force {
            true => "goes on once that is out of the way",
            false => "with --force removes its changed files",
        };
        status.say(&format!(
            "Its receipt lists what stays. `lgtmit uninstall {name}` {next}, and with --purge forgets the rest"
        ));
    }
    Ok(code)
}

/// Returns the exit status.
pub fn rollback(wish: &Rollback, status: &Status) -> Result<u8, Failure> {
    let (installs, name) = (open(status)?, &wish.name);
    let (key, about) = installed(&installs, name)?;
    let before = receipts(&installs, Some(name))?
        .into_iter()
        .filter_map(|it| it.1.ok());
    let before = before
        .filter(|it| it.family == about.family && !it.removed)
        .nth(1);
    let is_kept = installs.store.keeps_version_before(&key).map_err(damaged)?;
    let Some(before) = before.filter(|_| is_kept) else {
        return Err(Failure::new(
            format!(
                "no earlier version of {name} is kept: only those before the last {EARLIER_VERSIONS} upgrades are"
            ),
            format!("`lgtmit uninstall {name}` takes it back whole"),
        ));
    };
    let version = format!("its version of {}", date(before.installed));
    if !is_confirmed(wish.yes, &format!("Return {name} to {version}?"), status)? {
        return Ok(REFUSED);
    }
    let how = Removal {
        force: wish.force,
        purge: false,
        to_earlier: true,
    };
    let remarks = match installs.uninstall(&key, how) {
        Ok(remarks) => remarks,
        Err(stop) => return Ok(stopped(&stop, status)),
    };
    let code = conclude(
        Deed::Rollback { name: name.clone() },
        &before,
        &remarks,
        status,
    );
    status.say(&format!("Returned {name} to {version}"));
    Ok(code)
}

fn is_confirmed(yes: bool, question: &str, status: &Status) -> Result<bool, Failure> {
    let is_confirmed = yes || terminal()?.confirm(question)?;
    if !is_confirmed {
        status.say("Nothing was changed");
    }
    Ok(is_confirmed)
}

fn conclude(deed: Deed, about: &About, remarks: &[Remark], status: &Status) -> u8 {
    trail::note(
        status,
        deed,
        &about.source.as_str().into(),
        &about.script_sha256,
    );
    tell(remarks, status);
    let is_failure = |it: &Remark| {
        matches!(
            it.why,
            Why::OutOfReach
                | Why::FolderGone
                | Why::OriginalMissing
                | Why::Leftover(_)
                | Why::NotTakenBack(_)
        )
    };
    if remarks.iter().any(is_failure) {
        NOT_UNDONE
    } else {
        0
    }
}
