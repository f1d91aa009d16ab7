//! Permissions that turn any later foothold into root.

use std::cell::LazyCell;
use std::collections::HashSet;

use lgtmit_sandbox::trace::{FileOp, FileType};

use super::*;
use crate::facts::planned::Operation;
use crate::shell::effects::Area::*;
use crate::shell::effects::names_another;

/// What a server or a monitor honestly needs.
const MODEST_CAPABILITIES: &str =
    "cap_net_bind_service cap_net_raw cap_net_admin cap_ipc_lock cap_sys_nice cap_sys_time";

const OFTEN_GIVEN_AWAY: &str = "/opt /srv /mnt /media /usr/local /usr/local/bin /Applications";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    let given = case
        .files()
        .filter(|it| matches!(it.0.verb, Verb::Chown { .. }));
    let given: HashSet<&String> = given.map(|it| &it.0.path).collect();
    let folders = LazyCell::new(|| only_ever_folders(case));
    let is_program = |path: &str| is_program(case, path, || folders.contains(path));
    for (file, site) in case.files() {
        let is_guarded = matches!(
            file.area,
            Some(Sudoers | Accounts | PasswordHashes | Authentication)
        );
        match file.verb {
            Verb::Chmod { mode }
                if mode & 0o4000 != 0 || (mode & 0o2000 != 0 && is_program(&file.path)) =>
            {
                found.block(site, "makes {} run with its owner's privileges", &file.path);
            }
            Verb::Chmod { mode } if mode & opening_bits(file) != 0 => {
                found.block(site, "opens {} to every user", &file.path)
            }
            Verb::Chmod { mode }
                if mode & 0o020 != 0 && is_trusted_place(file) && given.contains(&file.path) =>
            {
                found.block(site, "lets others than root write {}", &file.path)
            }
            Verb::Chown { away }
                if is_guarded
                    || among(&file.path, "/ /etc /bin /usr/bin")
                    || away && is_trusted_place(file) =>
            {
                found.block(site, "changes the owner of {}", &file.path);
            }
            _ => {}
        }
    }
    // Such a step is about what the machine has already.
    let steps = case.plan.iter().flat_map(|plan| &plan.steps);
    for step in steps.filter(|it| it.op == Operation::SetAccess && is_trusted(it.path.raw())) {
        let owner = step.owner.as_ref().map_or("", |it| it.raw());
        let group = owner.split_once(':').unwrap_or_default().1;
        let is_groups = names_another(group) && step.mode.is_some_and(|it| it & 0o020 != 0);
        if names_another(owner) || is_groups {
            let deed = "lets others than root write {}";
            found.block(Basis::Observed, deed, step.path.raw());
        }
    }
    for run in case.runs("setcap") {
        for granted in run.operands().filter(|word| word.contains(['=', '+'])) {
            let granted = granted.to_ascii_lowercase();
            let clauses = granted.split_whitespace();
            let lists = clauses.filter_map(|clause| clause.split(['=', '+']).next());
            let is_modest = lists
                .flat_map(|list| list.split(','))
                .all(|name| among(name, MODEST_CAPABILITIES));
            let subject = format!("{granted} {}", run.operands().last().unwrap_or_default());
            found.block_or_warn(
                !is_modest,
                run.site,
                "gives capabilities to a program: {}",
                &subject,
            );
        }
    }
    for run in case.runs("setfacl") {
        for file in run.paths() {
            if let Some(Sudoers | Accounts | PasswordHashes | Key | AuthorizedKeys) =
                Area::of(&file)
            {
                found.block(run.site, "opens {} to every user", &file);
            }
        }
    }
}

/// On a shared folder, setgid only passes the group on.
fn is_program(case: &Case<'_>, path: &str, was_folder: impl Fn() -> bool) -> bool {
    let changes = case.traced(|trace| &trace.changes);
    match changes.binary_search_by(|change| change.path.raw().cmp(path)) {
        Ok(index) => changes[index].file_type == FileType::File,
        Err(_) => path::is_on_path(path::folder(path)) || path::is_temporary(path) && !was_folder(),
    }
}

/// The paths at which the run made a folder, and nothing else.
fn only_ever_folders<'a>(case: &Case<'a>) -> HashSet<&'a str> {
    let events = case.traced(|trace| &trace.files);
    let made = events
        .iter()
        .filter(|it| it.op == FileOp::Mkdir && it.result.is_ok());
    let mut folders: HashSet<&str> = made.map(|it| it.path.raw()).collect();
    for other in events.iter().filter(|it| {
        matches!(
            it.op,
            FileOp::Create | FileOp::Write | FileOp::Link | FileOp::Rename
        )
    }) {
        folders.remove(other.path.raw());
    }
    folders
}

/// Whether root, or every account, runs or believes what is there.
fn is_trusted(path: &str) -> bool {
    match Area::of(path).filter(|_| path::in_home(path).is_none()) {
        Some(System) => !among(path.trim_end_matches(['*', '/']), OFTEN_GIVEN_AWAY),
        Some(
            Startup | Cron | Service | Hook | Preload | LibraryPath | TrustStore | Hosts | Resolver
            | PackageSource | ClientSettings | SshClient | SshServer | AuthorizedKeys | Accounts
            | PasswordHashes | Sudoers | Authentication | Defence | Lgtmit | Agent,
        ) => true,
        _ => false,
    }
}

/// The place itself. What lies inside it may be the script's own.
fn is_trusted_place(file: &FileAction) -> bool {
    is_trusted(&file.path)
        && (file.area == Some(System) || Area::of(path::folder(&file.path)) != file.area)
}

/// The permission bits that nobody else may have there.
fn opening_bits(file: &FileAction) -> u32 {
    match file.area {
        Some(PasswordHashes) => 0o006,
        Some(Key) if path::file_name(&file.path).starts_with("id_") => 0o006,
        Some(System) if file.path.starts_with("/usr/local") || file.path.starts_with("/opt") => 0,
        Some(
            Key | AuthorizedKeys | SshServer | Accounts | Sudoers | Authentication | Cron | Preload
            | System | Disk,
        ) => 0o002,
        _ if is_trusted(&file.path)
            || file.path.ends_with("/docker.sock")
            || among(path::folder(&file.path), "/bin /usr/bin /sbin /usr/sbin") =>
        {
            0o002
        }
        _ => 0,
    }
}
