//! The jobs that the user would lose with a cron table.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use lgtmit_sandbox::trace::{Change, ChangeKind};
use lgtmit_sandbox::{Trace, Untrusted};

use super::CRON_TABLES;
use crate::facts::observed::home_as_tilde;
use crate::facts::planted::cron_command;
use crate::shell::effects::{among, path};
use crate::source::child::Watch;

const TIME_FOR_CRONTAB: Duration = Duration::from_secs(5);
const TABLE_BYTES: u64 = 1 << 20;

pub fn has_crontab() -> bool {
    table().is_ok_and(|table| !table.is_empty())
}

/// How many jobs are lost, if `change` replaces or removes a table that was there.
pub fn lost_jobs(change: &Change, trace: &Trace) -> Option<io::Result<usize>> {
    let name = change
        .path
        .raw()
        .strip_prefix(CRON_TABLES)?
        .strip_prefix('/')?;
    let ran = |programs: &str, with: fn(&str) -> bool| {
        (trace.execs.iter()).any(|exec| {
            among(path::file_name(exec.path.raw()), programs)
                && exec.argv.iter().any(|word| with(word.raw()))
        })
    };
    let is_listed = ran("crontab", |word| word.starts_with("-l"));
    let is_replaced = match change.kind {
        ChangeKind::Deleted => true,
        // A filter that drops comments drops the placeholder, and would keep the jobs.
        ChangeKind::Modified if is_listed && ran("grep sed awk", |word| word.contains("^#")) => {
            return Some(Ok(0));
        }
        ChangeKind::Modified => change.removed_lines > 0,
        ChangeKind::Created => !is_listed && ran("crontab", |_| true),
    };
    let (user, is_root) = user();
    // The jail calls `nobody` so.
    let is_users =
        name == user || name == "user" || env::var("USER").is_ok_and(|user| user == name);
    if !is_replaced || !is_users && name != "root" {
        return None;
    } else if name == "root" && !is_root {
        return Some(Err(io::Error::other("only root can read its cron table")));
    }
    let kept: HashSet<_> = jobs(change.added.as_ref().map_or("", Untrusted::raw), trace).collect();
    // A job that runs what the script installs is the script's own, from last time.
    let programs = (trace.changes.iter()).filter(|change| change.mode & 0o111 != 0);
    let programs: HashSet<_> = programs.map(|change| change.path.raw()).collect();
    let is_lost = |job: &String| {
        !kept.contains(job) && !programs.contains(job.split(' ').next().unwrap_or_default())
    };
    Some(table().map(|table| jobs(&table, trace).filter(is_lost).count()))
}

/// The commands of a cron table, without their times.
fn jobs<'a>(table: &'a str, trace: &'a Trace) -> impl Iterator<Item = String> + 'a {
    let lines = table.lines().map(str::trim);
    let jobs =
        lines.filter(|line| line.starts_with(|c: char| c.is_ascii_digit() || "*@".contains(c)));
    jobs.filter_map(|line| cron_command(line, false))
        .map(|job| home_as_tilde(job.trim(), &trace.home).replace("$HOME", "~"))
}

/// The user's name, and whether that is root.
fn user() -> (String, bool) {
    #[cfg(unix)]
    if let Ok(Some(user)) = nix::unistd::User::from_uid(nix::unistd::geteuid()) {
        return (user.name, user.uid.is_root());
    }
    (env::var("USER").unwrap_or_default(), false)
}

/// The user's cron table. As a rule only `crontab` may read the file that holds it.
fn table() -> io::Result<String> {
    let file = Path::new(CRON_TABLES).join(user().0);
    if file.is_file()
        && let Ok(table) = fs::read(file)
    {
        return Ok(String::from_utf8_lossy(&table).into_owned());
    }
    // A relative entry of PATH would let the working folder supply the program.
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    let mut programs = folders.map(|folder| folder.join("crontab"));
    let Some(program) = programs.find(|program| program.is_file()) else {
        return Ok(String::new());
    };
    let mut command = Command::new(program);
    command.arg("-l").env("LC_ALL", "C").stdin(Stdio::null());
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let deadline = Instant::now() + TIME_FOR_CRONTAB;
    let is_late = || Instant::now() > deadline;
    let mut said = String::new();
    let mut hear = |line: &[u8]| said = String::from_utf8_lossy(line).to_lowercase();
    let mut watch = Watch::new(&mut child, TABLE_BYTES, &mut hear);
    let answer = (watch.exit(&mut child, is_late))
        .and_then(|status| Ok((status.success(), watch.stdout(is_late)?)));
    let _ = child.kill().and_then(|()| child.try_wait());
    watch.finish();
    match answer {
        Ok((true, table)) => Ok(String::from_utf8_lossy(&table).into_owned()),
        Ok(_) if said.contains("no crontab") || said.contains("no such file") => Ok(String::new()),
        _ => Err(io::Error::other("`crontab -l` failed")),
    }
}
