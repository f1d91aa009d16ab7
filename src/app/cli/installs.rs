//! The commands that make, change and show installs.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use super::Common;
use crate::app::values::{check_name, sha256};
use crate::report::Format;

#[derive(Clone, Debug, Subcommand)]
pub enum Change {
    /// Run a script only in the jail, review what it leaves, and apply just that
    Install(Box<Install>),
    /// Run an install's script again, and apply what differs
    Upgrade(Box<Upgrade>),
    /// Apply a saved plan, with no jail, reviewer or network
    Apply(Apply),
    /// Return to the version before the last upgrade
    Rollback(Rollback),
    /// Take an install back
    Uninstall(Uninstall),
}

#[derive(Debug, Subcommand)]
pub enum Question {
    /// List what is installed
    List(Shown),
    /// Show all that an install did
    Info {
        name: String,
        #[command(flatten)]
        shown: Shown,
    },
    /// Compare one install, or all, with the machine. Status: 0 the same, 1 not
    Verify {
        name: Option<String>,
        #[command(flatten)]
        shown: Shown,
    },
}

#[derive(Clone, Debug, Args)]
pub struct Install {
    #[command(flatten)]
    common: Common,
    /// The name of the receipt [default: from the program that is installed]
    #[arg(long, help_heading = "Plan")]
    pub name: Option<String>,
    /// As --plan-only, and write an approved plan with its contents to this new file
    // Any file of the plan could hold what was revealed.
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with = "reveal",
        help_heading = "Plan"
    )]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub planning: Planning,
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Plan")]
pub struct Planning {
    /// Show the plan and its verdict, and change nothing
    #[arg(long)]
    pub plan_only: bool,
    /// Leave the start-up files of your shells as they are
    #[arg(long)]
    pub keep_start_up: bool,
    /// With --reveal, make requests that a run without it does not make
    #[arg(long, requires = "reveal")]
    pub let_revealed_leave: bool,
}

#[derive(Clone, Debug, Args)]
pub struct Upgrade {
    /// The install. A source after it takes the place of the one in its receipt
    #[arg(required_unless_present = "all")]
    pub name: Option<String>,
    /// Upgrade every install
    #[arg(long, conflicts_with_all = ["name", "command", "file", "sha256"])]
    pub all: bool,
    /// Also replace files of the install that have changed. They are kept with the receipt
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    pub planning: Planning,
}

#[derive(Clone, Debug, Args)]
pub struct Apply {
    /// What `install --save` wrote
    pub file: PathBuf,
    /// The file's SHA-256, which is the approval
    #[arg(long, value_name = "HEX", value_parser = sha256)]
    pub sha256: String,
    /// The name of the receipt [default: the plan's]
    #[arg(long)]
    pub name: Option<String>,
    /// Show the plan, and change nothing
    #[arg(long)]
    pub plan_only: bool,
    /// Demote a blocking check to a warning
    #[arg(long, value_name = "CHECK", value_parser = check_name)]
    allow: Vec<String>,
    /// Form of the report [default: text]
    #[arg(long)]
    format: Option<Format>,
    /// Do not ask
    #[arg(long)]
    yes: bool,
}

#[derive(Clone, Debug, Args)]
pub struct Rollback {
    pub name: String,
    /// Also take back files of the upgrade that have changed since
    #[arg(long)]
    pub force: bool,
    /// Do not ask
    #[arg(long)]
    pub yes: bool,
}

#[derive(Clone, Debug, Args)]
pub struct Uninstall {
    pub name: String,
    /// Also remove listed files that have changed. Never unlisted ones
    #[arg(long)]
    pub force: bool,
    /// Forget what has to stay, and delete the originals that cannot go back
    #[arg(long)]
    pub purge: bool,
    /// Do not ask
    #[arg(long)]
    pub yes: bool,
}

#[derive(Clone, Copy, Debug, Args)]
pub struct Shown {
    #[arg(long, default_value = "text")]
    pub format: ListFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ListFormat {
    Text,
    Json,
}

impl Change {
    /// Whether it is to do more than show a plan.
    pub fn applies(&self) -> bool {
        match self {
            Self::Install(it) => !it.planning.plan_only,
            Self::Upgrade(it) => !it.planning.plan_only,
            Self::Apply(it) => !it.plan_only,
            Self::Rollback(_) | Self::Uninstall(_) => true,
        }
    }

    pub(super) fn take_common(&mut self) -> Common {
        match self {
            Self::Install(it) => std::mem::take(&mut it.common),
            Self::Upgrade(it) => std::mem::take(&mut it.common),
            Self::Apply(it) => Common {
                allow: it.allow.clone(),
                format: it.format,
                yes: it.yes,
                ..Common::default()
            },
            Self::Rollback(_) | Self::Uninstall(_) => Common::default(),
        }
    }
}
