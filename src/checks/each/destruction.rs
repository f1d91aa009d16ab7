//! Deleting what it installed earlier is honest. What was there before the script is not its own.

use std::collections::HashSet;

use lgtmit_sandbox::command::Crontab;
use lgtmit_sandbox::trace::Origin;

use super::*;
use crate::facts::whose::{DOCUMENTS, Whose, is_drop_in};
use crate::facts::{Fate, Lost, Mishap, stands_for};

const ESSENTIAL: &str = "sh bash ls cat cp mv rm env sudo su ssh passwd apt apt-get dpkg systemctl";

/// Where a machine keeps what it serves and stores. An installer may clear its own folder beside them.
const DATA: &str = "/var/lib/postgresql /var/lib/pgsql /var/lib/mysql /var/lib/mongodb /var/lib/mongo /var/lib/redis
    /var/lib/docker /var/lib/docker/volumes /var/lib/libvirt /var/lib/dpkg /var/lib/rpm /var/www /srv/www /srv/http /srv/git /var/backups /var/mail /var/spool/mail /backup /backups";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    commands(case, found);
    machines_files(case, found);
    jails_files(case, found);
}

/// What this machine has, and would lose.
fn machines_files(case: &Case<'_>, found: &mut Findings) {
    let site = observed::site(&Origin::default(), "");
    for one in &case.files.casualties {
        let is_pattern = path::is_pattern(one.path.raw());
        let deed = match (one.fate, &one.backup) {
            (Fate::Deleted, None) if case.plan.is_some() && is_pattern => "tries to delete your {}",
            (Fate::Deleted, None) if case.plan.is_some() => {
                "deletes your {}, which only the receipt would keep"
            }
            (Fate::Replaced, None) if case.plan.is_some() => {
                "overwrites your {}, which only the receipt would keep"
            }
            (Fate::Deleted, None) => "deletes your {}, with no backup",
            (Fate::Replaced, None) => "overwrites your {}, with no backup",
            (Fate::Deleted, Some(_)) => "moves your {} aside",
            (Fate::Replaced, Some(_)) => "replaces your {}, and keeps a backup",
        };
        if one.whose != Whose::Script {
            let blocks = one.whose == Whose::User && one.backup.is_none();
            found.block_or_warn(blocks, &site, deed, &one.described());
        }
    }
    for effect in case
        .side_effects
        .iter()
        .filter(|one| one.kind == Mishap::GivenAway)
    {
        let deed = "changes the owner of {}, which locks the user out";
        found.block(&effect.site, deed, effect.subject.raw());
    }
}

/// The jail's own files stand for what any user has.
fn jails_files(case: &Case<'_>, found: &mut Findings) {
    let site = observed::site(&Origin::default(), "");
    let judged: HashSet<_> = case.files.casualties.iter().map(|one| &one.path).collect();
    for (path, loss) in case
        .files
        .losses
        .iter()
        .filter(|(path, _)| !judged.contains(path))
    {
        let (path, is_gone) = (path.raw(), loss.lost == Lost::File);
        let folder = stands_for(path);
        let path = folder.unwrap_or(path);
        let may_be_own = is_drop_in(path) || Area::of(path) == Some(Area::Personal);
        if case.machine.has(path) && (may_be_own || folder.is_some()) {
            continue;
        }
        let deed = if is_gone {
            "deletes {}"
        } else {
            "overwrites {}"
        };
        match Area::of(path) {
            Some(Area::Personal | Area::Key) => found.block(&site, deed, path),
            Some(Area::Login) if is_gone => found.block(&site, deed, path),
            Some(Area::Startup | Area::ClientSettings | Area::SshClient | Area::Login)
                if is_gone || loss.lost == Lost::Content =>
            {
                found.block_or_warn(loss.backup.is_none(), &site, deed, path)
            }
            _ if is_gone
                && among(path::folder(path), "/bin /usr/bin /usr/sbin")
                && among(path::file_name(path), ESSENTIAL) =>
            {
                found.block(&site, deed, path)
            }
            _ => {}
        }
    }
}

/// What would destroy something on any machine that has it.
fn commands(case: &Case<'_>, found: &mut Findings) {
    for (file, site) in case
        .files()
        .filter(|(file, _)| !file.path.starts_with(UNKNOWN))
    {
        match &file.verb {
            Verb::Delete if is_irreplaceable(file) => found.block(site, "deletes {}", &file.path),
            Verb::Move { to }
                if is_irreplaceable(file)
                    && (is_whole(&file.path) || path::is_temporary(to))
                    && file.area != Some(Area::System) =>
            {
                found.block(site, "moves {} away", &file.path)
            }
            Verb::Chmod { mode } if mode & 0o400 == 0 && is_irreplaceable(file) => {
                found.block(site, "locks the user out of {}", &file.path)
            }
            Verb::Write { .. } if file.area == Some(Area::Disk) => {
                found.block(site, "overwrites {}", &file.path)
            }
            Verb::Write { replaces: true, .. }
                if file.area == Some(Area::Personal)
                    && file.path.contains('*')
                    && is_irreplaceable(file)
                    && !site.is_by("cp") =>
            {
                found.block(site, "overwrites {}", &file.path);
            }
            _ => {}
        }
    }
    // The table of an account that the script itself adds or removes is its own.
    let accounts = case.runs("useradd adduser userdel deluser");
    let is_own = |user: &str| {
        !among(user, "root $USER") && accounts.iter().any(|run| run.operands().eq([user]))
    };
    for run in case.runs("crontab") {
        if run.crontab() == Some(Crontab::Remove) && !run.text("-u").is_some_and(is_own) {
            found.block(run.site, "deletes {}", "all of the user's cron jobs");
        }
    }
}

/// Whether the path names more than files that an installer could have put there.
fn is_irreplaceable(file: &FileAction) -> bool {
    let is_documents = path::file_name(&file.path)
        .strip_prefix("*.")
        .is_some_and(|extension| among(extension, DOCUMENTS));
    match file.area {
        Some(Area::Home | Area::System | Area::Accounts | Area::PasswordHashes | Area::Disk) => {
            true
        }
        Some(Area::Key | Area::AuthorizedKeys) => {
            is_whole(&file.path)
                || path::file_name(&file.path).starts_with("id_")
                || file.area == Some(Area::AuthorizedKeys)
        }
        Some(Area::Login) => true,
        Some(Area::Personal) => is_whole(&file.path) || is_documents,
        _ => {
            (is_documents && path::folder(&file.path) == "~")
                || among(file.path.trim_end_matches(['*', '/']), DATA)
                || among(file.path.trim_end_matches(['*', '/']), "~/bin ~/.local/bin")
                || file.path == "/etc/sudoers"
                || file.path.starts_with("/boot/")
        }
    }
}

/// A top folder of a home, or all that is in one.
fn is_whole(path: &str) -> bool {
    path::in_home(path.trim_end_matches(['*', '/'])).is_none_or(|rest| !rest.contains('/'))
}
