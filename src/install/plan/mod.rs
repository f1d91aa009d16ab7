//! A plan: typed steps that say all that an install changes.
//!
//! It holds nothing of what the user's files hold, not even a hash, so it can be shown to a
//! reviewer, and applied on another machine.

mod bytes;
mod lines;
mod sound;
mod task;

use regex::regex;
use serde::{Deserialize, Serialize};

use super::disk::is_within;
use crate::source::script::sha256_hex;
pub use bytes::{Bytes, Name};
pub use lines::{Lines, line_starts};
pub use sound::DEEPEST;
pub use task::{Cache, Manager, Task, Unit};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// In the order of applying. What a new folder holds follows that folder.
    pub steps: Vec<Step>,
    /// In their order. Those that are not early follow the files.
    pub tasks: Vec<Task>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// Absolute, with no link on the way.
    pub path: Name,
    /// Whether the user lacks the access that it needs.
    pub root: bool,
    pub op: Op,
}

/// A [`Kind`] in a step is what the step expects to find.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Op {
    Make(Node),
    Replace(Kind, Node),
    Delete(Kind),
    /// Renames something of the user's, within its folder.
    Move {
        from: Name,
        kind: Kind,
    },
    /// Copies something of the user's, with no permission that it or `mode` lacks.
    Copy {
        from: Name,
        kind: Kind,
        mode: u32,
    },
    AddLines(Lines),
    /// Gives a new content to a file whose real content the script saw.
    Rewrite(Content),
    SetAccess {
        kind: Kind,
        mode: Option<u32>,
        owner: Owner,
    },
}

/// There is no kind for a device, a socket or a FIFO, so no plan can make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    File,
    Folder,
    Link,
}

/// Something to make.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    pub body: Body,
    pub mode: u32,
    /// Seconds and nanoseconds. Python's byte code is valid only beside a source of its time.
    pub modified: (i64, u32),
    #[serde(default, skip_serializing_if = "Owner::is_default")]
    pub owner: Owner,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Body {
    Folder,
    File(Content),
    Link(Name),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub bytes: u64,
    pub sha256: String,
    /// An earlier step's file, of which this is a hard link.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub twin: Option<Name>,
}

/// By name, since numbers differ between the jail and the machine. `None` asks for no change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    pub user: Option<String>,
    pub group: Option<String>,
}

impl Owner {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// With `other`'s user or group where it names none.
    pub fn or(self, other: &Self) -> Self {
        Self {
            user: self.user.or_else(|| other.user.clone()),
            group: self.group.or_else(|| other.group.clone()),
        }
    }
}

impl Body {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Folder => Kind::Folder,
            Self::File(_) => Kind::File,
            Self::Link(_) => Kind::Link,
        }
    }
}

impl Step {
    /// Where it takes away something that was there.
    pub fn clears(&self) -> Option<&Name> {
        match &self.op {
            Op::Replace(..) | Op::Delete(_) => Some(&self.path),
            Op::Move { from, .. } => Some(from),
            _ => None,
        }
    }

    /// What it makes.
    pub fn node(&self) -> Option<&Node> {
        match &self.op {
            Op::Make(node) | Op::Replace(_, node) => Some(node),
            _ => None,
        }
    }

    /// What it moves or copies.
    pub fn source(&self) -> Option<&Name> {
        match &self.op {
            Op::Move { from, .. } | Op::Copy { from, .. } => Some(from),
            _ => None,
        }
    }

    /// Whether it puts a file where the system's managers look for their helpers.
    pub fn supplies_system(&self) -> bool {
        !matches!(self.op, Op::Delete(_)) && !self.makes_folder() && is_systems_code(&self.path)
    }

    pub fn makes_folder(&self) -> bool {
        self.node().is_some_and(|node| node.body == Body::Folder)
    }
}

/// Whether the system's own programs may run or load what is at `path`. A unit is not: it runs
/// when it is started.
pub fn is_systems_code(path: &std::path::Path) -> bool {
    let path = path.to_string_lossy();
    let places = regex!(
        r"(?x) ^/( s?bin/ | lib | usr/( s?bin/ | lib | local/lib(64)?/ | (local/)?share/perl | share/(debconf|dpkg)/ )
                 | etc/( perl/ | ld\.so\. | alternatives/ ) )"
    );
    let is_loaded = !path.starts_with("/usr/local/lib")
        || [".so", "/python", "/perl"]
            .iter()
            .any(|it| path.contains(it));
    places.is_match(&path) && is_loaded && !path.contains("/lib/systemd/system/")
}

impl Plan {
    pub fn sha256(&self) -> String {
        sha256_hex(&serde_json::to_vec(self).expect("a plan is plain data"))
    }

    /// The tasks of earlier versions that it takes back.
    pub fn retired(&self) -> impl Iterator<Item = &Task> {
        self.tasks.iter().filter_map(|task| match task {
            Task::Retire(old) => Some(&**old),
            _ => None,
        })
    }

    pub fn needs_root(&self) -> bool {
        self.steps.iter().any(|step| step.root) || self.tasks.iter().any(Task::is_roots)
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.tasks.is_empty()
    }

    /// Each file that the stage must hold, by its path.
    pub fn contents(&self) -> impl Iterator<Item = (&Name, &Content)> {
        let of_steps = self
            .steps
            .iter()
            .filter_map(|step| match (&step.op, step.node()) {
                (Op::Rewrite(content), _)
                | (
                    _,
                    Some(Node {
                        body: Body::File(content),
                        ..
                    }),
                ) => Some((&step.path, content)),
                _ => None,
            });
        of_steps.chain(self.tasks.iter().filter_map(|task| match task {
            Task::LocalPackage(path, content) => Some((path, content)),
            _ => None,
        }))
    }

    /// Root's steps, or the user's.
    pub fn half(&self, root: bool) -> Self {
        let steps = self.steps.iter().filter(|step| step.root == root);
        let tasks = self.tasks.iter().filter(|task| task.is_roots() == root);
        Self {
            steps: steps.cloned().collect(),
            tasks: tasks.cloned().collect(),
        }
    }

    /// Each step with those that fill the folder which it makes. A group is applied at once.
    pub fn groups(&self) -> impl Iterator<Item = &[Step]> {
        let mut rest = &self.steps[..];
        std::iter::from_fn(move || rest.split_off(..first_groups_size(rest)?))
    }

    pub fn groups_mut(&mut self) -> impl Iterator<Item = &mut [Step]> {
        let mut rest = &mut self.steps[..];
        std::iter::from_fn(move || {
            let size = first_groups_size(rest)?;
            rest.split_off_mut(..size)
        })
    }
}

fn first_groups_size(steps: &[Step]) -> Option<usize> {
    let (top, rest) = steps.split_first()?;
    let is_inside = |step: &&Step| {
        let is_longer = step.path.as_os_str().len() > top.path.as_os_str().len();
        top.makes_folder() && is_longer && is_within(&step.path, &top.path)
    };
    Some(1 + rest.iter().take_while(is_inside).count())
}
