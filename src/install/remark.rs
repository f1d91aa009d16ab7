//! Something that was left as it is, and that the user should hear of.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::plan::{Name, Task};
use super::system::Done;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    /// For a task, what that did.
    pub path: Name,
    pub why: Why,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Why {
    /// It is not what lgtmit left.
    Changed,
    /// It lies in a folder that lgtmit made, and no receipt lists it.
    Added,
    /// The plan would have made this folder, and root found it there.
    Present,
    /// The install of this name lists it too.
    Needed(String),
    /// Its folder cannot be written.
    OutOfReach,
    /// Its folder is gone, or has become a link.
    FolderGone,
    /// It was not found. If its folder was moved, it is in there, under a name of this pattern.
    Astray(String),
    /// The lines that were added to it have been edited since.
    LinesEdited,
    /// What was there before the install is still in the store, at this path.
    OriginalKept(Name),
    /// What was there before the install is no longer in the store.
    OriginalMissing,
    /// It has changed, and what was there before now lies beside it, at this path.
    BothKept(Name),
    /// This, its former name, is taken.
    NotMovedBack(Name),
    /// A hidden name of ours that could not be cleared away, for this cause.
    Leftover(String),
    /// A manager failed to undo it, for this cause.
    NotTakenBack(String),
    /// It has its owner and mode back, but for the set-id bits.
    NoSetId,
    /// Packages stay.
    Package,
    /// Files of this account stay.
    OwnsFiles,
    /// Others have joined this group since.
    HasMembers,
    /// This refresh failed, for this cause.
    Failed(String),
    /// The plan's file stands where the package of this name has its settings.
    Shadows(String),
    /// It is no longer the plan's file, now that the plan's packages are there.
    Overwritten,
}

impl Why {
    /// Whether it tells of a change that was made, and not of something that stays.
    pub fn is_note(&self) -> bool {
        matches!(self, Self::Failed(_) | Self::Shadows(_) | Self::Overwritten)
    }
}

impl Remark {
    pub fn new(path: &Path, why: Why) -> Self {
        Self {
            path: path.into(),
            why,
        }
    }

    pub fn on_task(task: &Task, why: Why) -> Self {
        Self::new(format!("the step to {}", task.in_words()).as_ref(), why)
    }

    pub fn on_packages(done: &Done) -> Option<Self> {
        let names = done.packages().join(" ");
        (!names.is_empty()).then(|| Self::new(names.as_ref(), Why::Package))
    }
}
