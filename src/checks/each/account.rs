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
        let user = if account.user.is_empty() {
            "an account"
        } else {
            account.user
        };
        let has_login_shell = account
            .shell
            .is_some_and(|shell| is_shell(program_name(shell)));
        let is_service = account.is_system || account.shell.is_some() || user.contains(UNKNOWN);
        if account.uid == Some(0) || account.groups.iter().any(|group| is_root(group)) {
            found.block(run.site, "makes {} an administrator", user);
        } else if account.sets_password {
            found.block(run.site, "sets or removes the password of {}", user);
        } else if account.is_new && (has_login_shell || !is_service) {
            found.block(run.site, "adds an account that can log in: {}", user);
        } else if account.is_new {
            found.note(run.site, "adds a service account: {}", user);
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
