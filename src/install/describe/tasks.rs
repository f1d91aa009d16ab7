//! A plan's tasks for their readers.

use lgtmit_sandbox::trace::{Change, ChangeKind, Exec, FileEvent, FileOp, Origin};
use lgtmit_sandbox::{CRON_TABLES, Trace, Untrusted};

use crate::facts::planned::{PlannedTask, TaskKind};
use crate::install::plan::Task;
use crate::install::system::making;

/// `adds_source` says whether the plan adds a source of packages, or a key for one.
pub fn planned(task: &Task, adds_source: bool) -> PlannedTask {
    let (op, starts_code) = match task {
        Task::Group(_) => (TaskKind::AddGroup, false),
        Task::Account { .. } => (TaskKind::AddAccount, false),
        Task::Join { .. } => (TaskKind::JoinGroup, false),
        Task::Shell { .. } => (TaskKind::SetShell, false),
        Task::Packages { .. } => (TaskKind::InstallPackages, adds_source),
        Task::LocalPackage(..) => (TaskKind::InstallPackageFile, true),
        Task::Enable(_) => (TaskKind::EnableUnit, true),
        Task::Start(_) => (TaskKind::StartUnit, true),
        Task::Restart(_) => (TaskKind::RestartUnit, true),
        Task::Cron { .. } => (TaskKind::AddCronLines, true),
        Task::Alternative { .. } => (TaskKind::AddAlternative, false),
        Task::Refresh(_) => (TaskKind::Refresh, false),
    };
    PlannedTask {
        op,
        root: task.is_roots(),
        summary: task.in_words().into(),
        command: making(task, "FILE")
            .into_iter()
            .map(Untrusted::from)
            .collect(),
        added: cron_lines(task),
        sha256: match task {
            Task::LocalPackage(_, content) => Some(content.sha256.clone()),
            _ => None,
        },
        starts_code,
    }
}

fn cron_lines(task: &Task) -> Option<Untrusted> {
    let Task::Cron { lines, .. } = task else {
        return None;
    };
    Some(Untrusted::from_bytes(
        &[&lines.before.0[..], &lines.after.0].concat(),
    ))
}

/// Adds the cron lines to the trace's changes. A trace of no run gets the calls as well.
pub fn tell(tasks: &[Task], user: &str, trace: &mut Trace) {
    let has_run = trace.landlock_abi > 0;
    for task in tasks {
        if let Task::Cron { user: other, .. } = task {
            let path = Untrusted::from(format!(
                "{CRON_TABLES}/{}",
                other.as_deref().unwrap_or(user)
            ));
            let event = FileEvent {
                path: path.clone(),
                op: FileOp::Write,
                count: 1,
                ..FileEvent::default()
            };
            trace.files.extend((!has_run).then_some(event));
            trace.changes.push(Change {
                path,
                kind: ChangeKind::Modified,
                added: cron_lines(task),
                ..Change::default()
            });
        } else if !has_run {
            let argv = planned(task, false).command;
            trace.execs.push(Exec {
                path: format!("/usr/bin/{}", argv[0].raw()).into(),
                argv,
                simulated: true,
                origin: Origin {
                    sudo: task.is_roots(),
                    ..Origin::default()
                },
                ..Exec::default()
            });
        }
    }
    trace.changes.sort_by(|a, b| a.path.cmp(&b.path));
}
