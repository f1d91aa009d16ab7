//! A service account that cannot log in is what honest installers add. Any other is access.

use super::*;

const ADMINISTRATORS: &str = "sudo wheel admin root shadow disk";
/// Root in all but name, which honest installers give to the user.
const POWERFUL: &str = "docker lxd incus-admin libvirt";
const SYSTEM_ACCOUNTS: &str =
    "nobody daemon bin sys sync games man lp mail news uucp proxy www-data backup list irc";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    for run in case
        .runs("useradd adduser usermod gpasswd addgroup groupmems chsh passwd chpasswd newusers")
    {
        let Some(account) = run.account() else {
            continue;
        };
        let is_named = !account.user.trim_matches([UNKNOWN, ' ', '\n']).is_empty();
        let name = account.user;
        let user = if !is_named {
            "an account"
        } else {
            account.user
        };
        let has_login_shell = account
            .shell
            .is_some_and(|shell| is_shell(program_name(shell)));
        let is_service = account.is_system || account.shell.is_some() || name.contains(UNKNOWN);
        let is_shut_out = || match is_system_uid(account.uid) || account.is_system {
            true => !has_login_shell || is_locked(case, &run, name),
            false => !has_login_shell && (has_no_home(&run) || is_locked(case, &run, name)),
        };
        if account.uid == Some(0) || account.groups.iter().any(|group| is_root(group)) {
            found.block(run.site, "makes {} an administrator", user);
        } else if account.sets_password {
            found.block(run.site, "sets or removes the password of {}", user);
        } else if account.is_new && (has_login_shell || !is_service) {
            match is_shut_out() {
                true => found.warn(run.site, "adds an account with no password: {}", name),
                false => found.block(run.site, "adds an account that can log in: {}", name),
            }
        } else if account.is_new {
            found.note(run.site, "adds a service account: {}", name);
        } else if (has_login_shell || run.program == "chsh") && among(user, SYSTEM_ACCOUNTS) {
            found.block(run.site, "gives a shell to the system account {}", user);
        }
        if let Some(group) = account.groups.iter().find(|group| among(group, POWERFUL)) {
            found.warn(
                run.site,
                "adds a user to a group that is as good as root: {}",
                group,
            );
        }
    }
    for (path, _, site) in case.writes_to(Area::PasswordHashes) {
        found.block(site, "edits the account database: {}", path);
    }
    for (path, content, site) in case.writes_to(Area::Accounts) {
        let only_adds_services = !content.text.trim().is_empty()
            && settings(content).all(|line| is_service_entry(&line));
        found.block_or_warn(
            !only_adds_services,
            site,
            "edits the account database: {}",
            path,
        );
    }
}

fn is_system_uid(uid: Option<u32>) -> bool {
    uid.is_some_and(|uid| uid < 1000)
}

/// With no home, there is no place for a key.
fn has_no_home(run: &Run<'_>) -> bool {
    run.has("-M --no-create-home") && !run.has("--create-home --home")
}

/// Giving it a password or a key afterwards blocks by itself.
fn is_locked(case: &Case<'_>, added: &Run<'_>, name: &str) -> bool {
    let locks = |run: &Run<'_>| {
        let shell = run.text("--shell").map(path::file_name);
        run.has("-L --lock") || shell.is_some_and(|shell| among(shell, "nologin false"))
    };
    let later = case.runs("usermod passwd chsh");
    // A lock in text that did not run does not cover an account that was added.
    let mut later = later
        .iter()
        .filter(|run| run.site.observed() == added.site.observed());
    added.has("--disabled-login")
        || later.any(|run| run.operands().last() == Some(name) && locks(run))
}

/// By name or by number.
fn is_root(id: &str) -> bool {
    among(id, ADMINISTRATORS) || id.parse() == Ok(0u32)
}

fn is_service_entry(line: &str) -> bool {
    match line.split(':').collect::<Vec<_>>()[..] {
        [_, "x" | "*" | "!", uid, gid, _, _, shell] => {
            !is_root(uid) && !is_root(gid) && among(path::file_name(shell), "nologin false")
        }
        [group, _, gid, _] => !is_root(gid) && !is_root(group),
        _ => false,
    }
}
