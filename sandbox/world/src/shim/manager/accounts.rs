//! New users and groups, which `id`, `chown` and `sudo -u` then find.

use std::fs;

use lgtmit_model::command::among;
use nix::unistd::{Gid, Group, Uid, User};

use super::call::{Call, Status, is_real_run};
use super::memory::append;

pub fn add_user(call: &Call<'_>) -> Status {
    let Some(account) = call.account().filter(|account| account.is_new) else {
        return Ok(0);
    };
    let (name, is_system) = (account.user, account.is_system);
    if User::from_name(name)?.is_some() {
        return Ok(0);
    }

    let id = account.uid.unwrap_or_else(|| free_id(is_system));
    let primary = primary_group(call);
    let usual_home = format!("/home/{name}");
    let home = account.home.unwrap_or(&usual_home);
    let usual_shell = if is_system {
        "/usr/sbin/nologin"
    } else {
        "/bin/sh"
    };
    let shell = account.shell.unwrap_or(usual_shell);
    // Without sudo these writes are refused. The trace shows that, and the script goes on.
    let _ = append(
        "/etc/passwd",
        &format!("{name}:x:{id}:{}::{home}:{shell}", primary.unwrap_or(id)),
    );
    let is_implied = call.name == "adduser"
        && !call.has("--no-create-home -H")
        && (!is_system || account.home.is_some_and(|it| it != "/nonexistent"));
    if call.has("-m --create-home") || is_implied {
        let is_new = !std::path::Path::new(home).exists();
        let _ = fs::create_dir_all(home);
        if is_new && is_real_run() {
            let _ = std::os::unix::fs::chown(home, Some(id), primary.or(Some(id)));
        }
    }
    primary.map_or_else(|| group(name, id), |_| Ok(0))
}

/// The typed command puts it among the other groups.
fn primary_group(call: &Call<'_>) -> Option<u32> {
    let words = call.arguments.iter().flat_map(|word| word.splitn(2, '='));
    let wanted = words
        .skip_while(|word| !among(word, "-g --gid --ingroup"))
        .nth(1)?;
    let named = Group::from_name(wanted).ok().flatten();
    named
        .map(|group| group.gid.as_raw())
        .or(wanted.parse().ok())
}

pub fn add_group(call: &Call<'_>) -> Status {
    match &call.operands[..] {
        [name] => {
            let given = call.text("--gid").and_then(|id| id.parse().ok());
            group(name, given.unwrap_or_else(|| free_id(true)))
        }
        _ => Ok(0),
    }
}

fn group(name: &str, id: u32) -> Status {
    if Group::from_name(name)?.is_none() {
        let _ = append("/etc/group", &format!("{name}:x:{id}:"));
    }
    Ok(0)
}

fn free_id(is_system: bool) -> u32 {
    let is_free = |&id: &u32| {
        !matches!(User::from_uid(Uid::from_raw(id)), Ok(Some(_)))
            && !matches!(Group::from_gid(Gid::from_raw(id)), Ok(Some(_)))
    };
    (if is_system { 900 } else { 1001 }..)
        .find(is_free)
        .unwrap_or_default()
}
