//! A plan's tasks for their readers.

use lgtmit_sandbox::trace::{Change, ChangeKind, Exec, FileEvent, FileOp, FileType, Origin};
use lgtmit_sandbox::{CRON_TABLES, Trace, Untrusted};

use crate::facts::planned::{PlannedTask, TaskKind};
use crate::install::plan::{Cache, Task};
use crate::install::system::making;

/// What an install's files give to the managers that its tasks call.
#[derive(Clone, Copy, Default)]
pub struct Supplies {
    /// A source of packages, or a key for one.
    pub source: bool,
    /// A program or a library that they may run.
    pub code: bool,
    /// The same, in place of one of the system's.
    pub replacement: bool,
}

pub fn planned(task: &Task, supplies: Supplies) -> PlannedTask {
    let (op, starts_code) = match task {
        Task::Group(_) => (TaskKind::AddGroup, false),
        Task::Account { .. } => (TaskKind::AddAccount, false),
        Task::Join { .. } => (TaskKind::JoinGroup, false),
        Task::Shell { .. } => (TaskKind::SetShell, false),
        Task::Packages { .. } => (TaskKind::InstallPackages, supplies.source),
        Task::LocalPackage(..) => (TaskKind::InstallPackageFile, true),
        Task::Enable(_) => (TaskKind::EnableUnit, true),
        Task::Start(_) => (TaskKind::StartUnit, true),
        Task::Restart(_) => (TaskKind::RestartUnit, true),
        Task::Reload(_) => (TaskKind::ReloadUnit, true),
        Task::Retire(_) => (TaskKind::TakeBack, false),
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
        // These two start no other program.
        starts_code: starts_code
            || match task {
                Task::Refresh(Cache::Libraries) | Task::Alternative { .. } => supplies.replacement,
                _ => supplies.code,
            },
    }
}

fn cron_lines(task: &Task) -> Option<Untrusted> {
    let Task::Cron { lines, .. } = task else {
        return None;
    };
    Some(Untrusted::from_bytes(&lines.text()))
}

/// Adds the cron lines and the alternatives to the trace's changes. A trace of no run gets the calls as well.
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
        } else if let Task::Alternative { link, path, .. } = task {
            let (path, target) = (
                Untrusted::from(link.clone()),
                Some(Untrusted::from(path.clone())),
            );
            trace.files.push(FileEvent {
                path: path.clone(),
                op: FileOp::Link,
                from: target.clone(),
                count: 1,
                ..FileEvent::default()
            });
            trace.changes.push(Change {
                path,
                file_type: FileType::Symlink,
                target,
                ..Change::default()
            });
        } else if !has_run {
            let argv = planned(task, Supplies::default()).command;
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
