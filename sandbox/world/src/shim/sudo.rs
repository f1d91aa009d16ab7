//! sudo, doas, su and their kin. They need no password, and grant nothing: the tracer merely
//! tells the command, and all that it starts, that it is another user.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process;

use lgtmit_model::command::{Command, Wrapped};
use nix::sys::stat::{Mode, umask};
use nix::unistd::{Uid, User, getuid, setuid};

use super::PoseAsRoot;
use crate::wire::NIXOS_PROGRAMS;

const SECURE_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/// What survives sudo's reset of the environment, beside the paths of the jail's certificate.
const KEPT: [&str; 6] = ["TERM", "LANG", "LC_ALL", "TZ", "PAGER", "NETRC"];

pub fn main(name: &str, args: &[OsString], pose_as_root: PoseAsRoot) -> i32 {
    let call = Command::parse(name, args);
    let Some(mut request) = call.wrapped().filter(|request| !request.command.is_empty()) else {
        if call.has("--version") {
            println!("Sudo version 1.9.15");
        }
        return 0;
    };
    if request.through_shell {
        let shell = ["/bin/bash", "-c", "\"$@\"", "bash"];
        request.command.splice(..0, shell.map(OsString::from));
    }
    // NixOS has no such file.
    if request.command[0] == "/bin/bash" && !Path::new("/bin/bash").exists() {
        request.command[0] = "bash".into();
    }
    let error = run(&call, &request, pose_as_root);
    let cause = match error.kind() {
        io::ErrorKind::NotFound => "command not found".to_owned(),
        _ => error.to_string(),
    };
    eprintln!("{name}: {}: {cause}", request.command[0].display());
    1
}

fn search_path() -> String {
    match Path::new(NIXOS_PROGRAMS).is_dir() {
        true => format!("{SECURE_PATH}:{NIXOS_PROGRAMS}"),
        false => SECURE_PATH.to_owned(),
    }
}

fn run(
    call: &Command<'_, OsString>,
    request: &Wrapped<OsString>,
    pose_as_root: PoseAsRoot,
) -> io::Error {
    let is_su = matches!(call.program, "su" | "runuser");
    let keeps_environment = call.has("--preserve-env") || (is_su && !request.login);
    let wanted = request
        .user
        .as_ref()
        .map_or("root".into(), |user| user.to_string_lossy());
    let user = match wanted.strip_prefix('#').and_then(|id| id.parse().ok()) {
        Some(id) => User::from_uid(Uid::from_raw(id)),
        None => User::from_name(&wanted),
    };
    let Ok(Some(user)) = user else {
        return io::Error::other(format!("unknown user {wanted}"));
    };
    let caller = User::from_uid(getuid())
        .ok()
        .flatten()
        .map_or_else(String::new, |caller| caller.name);

    let mut command = process::Command::new(&request.command[0]);
    command.args(&request.command[1..]);
    if !keeps_environment {
        let kept = |(name, value): &(OsString, OsString)| {
            KEPT.iter().any(|kept| name == kept) || value == crate::wire::TRUST_STORE
        };
        command.env_clear().envs(std::env::vars_os().filter(kept));
    }
    if is_su || call.has("--set-home") || !keeps_environment {
        command.env("HOME", &user.dir).env("SHELL", "/bin/bash");
    }
    command
        .env("PATH", search_path())
        .env("USER", &user.name)
        .env("LOGNAME", &user.name);
    let id = getuid().to_string();
    command
        .env("SUDO_USER", caller)
        .env("SUDO_UID", &id)
        .env("SUDO_GID", &id);
    command.envs(request.variables.iter().cloned());
    if let Some(folder) = &request.folder {
        command.current_dir(folder);
    } else if request.login && user.dir.is_dir() {
        command.current_dir(&user.dir);
    }
    // As sudo's default does, so that root's files are never writable by the caller's umask.
    let closed = Mode::S_IWGRP | Mode::S_IWOTH;
    umask(umask(closed) | closed);
    match pose_as_root().and_then(|()| Ok(setuid(user.uid)?)) {
        Ok(()) => command.exec(),
        Err(error) => error,
    }
}
