//! New users and groups, which `id`, `chown` and `sudo -u` then find.

use std::fs;

use nix::unistd::{Gid, Group, Uid, User};

use super::call::{Call, Status};
use super::memory::append;

pub fn add_user(call: &Call<'_>) -> Status {
    let Some(account) = call.account().filter(|account| account.is_new) else {
        return Ok(0);
    };
    let (name, is_system) = (account.user, account.is_system);
    if User::from_name(name)?.is_some() {
        return Ok(0);
    }

    let id = free_id(is_system);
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
        &format!("{name}:x:{id}:{id}::{home}:{shell}"),
    );
    if call.has("-m --create-home") || call.name == "adduser" && !is_system {
        let _ = fs::create_dir_all(home);
    }
    group(name, id)
}

pub fn add_group(call: &Call<'_>) -> Status {
    match &call.operands[..] {
        [name] => group(name, free_id(true)),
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
