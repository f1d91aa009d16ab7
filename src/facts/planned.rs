//! A plan as its readers get it: the user, the reviewer and the JSON report. It holds no text and
//! no hash of a file of the user's.

// Only Linux makes one.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use lgtmit_sandbox::Untrusted;
use lgtmit_sandbox::trace::FileType;
use schemars::JsonSchema;
use serde::Serialize;

use crate::shell::effects::Area;

/// All that `lgtmit install` changes.
#[derive(Clone, Debug, Default)]
pub struct Planned {
    pub sha256: String,
    /// The name of the receipt.
    pub name: String,
    /// Whether the steps are now on the machine.
    pub applied: bool,
    /// In the order of applying. What a new folder holds follows that folder.
    pub steps: Vec<PlannedStep>,
    /// What the script did and the plan leaves out, a sentence each.
    pub omitted: Vec<Untrusted>,
    pub tasks: Vec<PlannedTask>,
    /// For an upgrade: what this version does that the installed one did not.
    pub news: Option<Vec<Untrusted>>,
}

/// A step that one of the system's managers carries out.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "SystemStep")]
pub struct PlannedTask {
    pub op: TaskKind,
    /// Whether it goes through sudo.
    pub root: bool,
    pub summary: Untrusted,
    /// What lgtmit runs.
    pub command: Vec<Untrusted>,
    /// The lines that a cron table gains.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added: Option<Untrusted>,
    /// Of a package file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// Whether it runs code outside the jail, other than from the machine's own package sources.
    pub starts_code: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TaskKind {
    AddGroup,
    AddAccount,
    JoinGroup,
    SetShell,
    InstallPackages,
    InstallPackageFile,
    EnableUnit,
    StartUnit,
    RestartUnit,
    ReloadUnit,
    AddCronLines,
    AddAlternative,
    Refresh,
    TakeBack,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum AnyStep<'a> {
    File(&'a PlannedStep),
    System(&'a PlannedTask),
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "Step")]
pub struct PlannedStep {
    pub op: Operation,
    /// Whether it goes through sudo.
    pub root: bool,
    /// With its links resolved, and HOME as `~`.
    pub path: Untrusted,
    /// What is at `path` afterwards, or what is deleted.
    #[serde(rename = "type")]
    pub file_type: FileType,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<u32>,
    /// `USER`, `:GROUP` or `USER:GROUP`, where the step sets one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<Untrusted>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// Of a file that is wholly the script's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// Where a link points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<Untrusted>,
    /// What is moved or copied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Untrusted>,
    /// The lines that an edited file gains, or the text of a new one that something reads by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added: Option<Untrusted>,
    /// What will run it without being asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_by: Option<Starter>,
    /// The lines that a revealed file loses. They are for the user's eyes alone.
    #[serde(skip)]
    pub removed: Option<Untrusted>,
    /// Whether it fills a folder that an earlier step makes.
    #[serde(skip)]
    pub is_inside: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    #[default]
    Make,
    /// What was there is kept with the receipt.
    Replace,
    /// What was there is kept with the receipt.
    Delete,
    Move,
    Copy,
    AddLines,
    /// Edits a file that was revealed.
    Rewrite,
    /// Changes a mode or an owner.
    SetAccess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Starter {
    /// Every new shell or session.
    Shell,
    /// cron, a service manager, or another program's hook.
    System,
}

impl AnyStep<'_> {
    pub fn sentence(&self) -> String {
        match self {
            Self::File(step) => step.sentence(),
            Self::System(task) if task.root => format!("{} (as root)", task.summary.raw()),
            Self::System(task) => task.summary.raw().to_owned(),
        }
    }

    pub fn added(&self) -> Option<&Untrusted> {
        match self {
            Self::File(step) => step.added.as_ref(),
            Self::System(task) => task.added.as_ref(),
        }
    }
}

impl Starter {
    pub fn of(area: Area) -> Option<Self> {
        match area {
            Area::Startup => Some(Self::Shell),
            Area::Cron | Area::Service | Area::Hook => Some(Self::System),
            _ => None,
        }
    }
}

impl Operation {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Make => "make",
            Self::Replace => "replace",
            Self::Delete => "delete",
            Self::Move => "move",
            Self::Copy => "copy",
            Self::AddLines => "add lines to",
            Self::Rewrite => "edit",
            Self::SetAccess => "set the access of",
        }
    }
}

impl PlannedStep {
    /// All of it but its text and its hash, on one line.
    pub fn sentence(&self) -> String {
        let mut text = format!("{} ", self.op.verb());
        text.extend(self.from.iter().map(|from| format!("{} to ", from.raw())));
        text += self.path.raw();
        text.extend((self.file_type == FileType::Directory).then_some("/"));
        text.extend(self.target.iter().map(|to| format!(" -> {}", to.raw())));
        let notes = [
            self.mode.map(|mode| format!("mode {mode:o}")),
            self.owner.as_ref().map(|it| format!("owner {}", it.raw())),
            self.bytes.map(|bytes| format!("{bytes} bytes")),
            self.root.then(|| "as root".to_owned()),
        ];
        match Vec::from_iter(notes.into_iter().flatten()).join(", ") {
            notes if notes.is_empty() => text,
            notes => format!("{text} ({notes})"),
        }
    }
}

impl Planned {
    /// In the order of applying.
    pub fn all_steps(&self) -> Vec<AnyStep<'_>> {
        let is_early = |it: &PlannedTask| {
            matches!(
                it.op,
                TaskKind::AddGroup | TaskKind::AddAccount | TaskKind::TakeBack
            )
        };
        let (early, late) = self.tasks.split_at(self.tasks.partition_point(is_early));
        let files = self.steps.iter().map(AnyStep::File);
        let system = AnyStep::System;
        early
            .iter()
            .map(system)
            .chain(files)
            .chain(late.iter().map(system))
            .collect()
    }

    pub fn needs_root(&self) -> bool {
        self.steps.iter().any(|it| it.root) || self.tasks.iter().any(|it| it.root)
    }

    /// Each step with those that fill the folder which it makes.
    pub fn groups(&self) -> impl Iterator<Item = &[PlannedStep]> {
        self.steps.chunk_by(|_, next| next.is_inside)
    }

    pub fn started_by(&self, starter: Starter) -> impl Iterator<Item = &PlannedStep> {
        (self.steps.iter()).filter(move |step| step.started_by == Some(starter))
    }
}

/// How many files and links the steps make, and how many bytes.
pub fn size(steps: &[PlannedStep]) -> (usize, u64) {
    let makes = |step: &&PlannedStep| {
        matches!(step.op, Operation::Make | Operation::Replace)
            && step.file_type != FileType::Directory
    };
    let made = || steps.iter().filter(makes);
    (made().count(), made().filter_map(|step| step.bytes).sum())
}
