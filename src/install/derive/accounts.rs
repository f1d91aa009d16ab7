//! Names the owners that the tracer knew by the numbers of the jail's accounts.

use std::collections::HashMap;
use std::path::Path;

use nix::unistd::{Group, getegid};

use crate::install::disk::Entry;
use crate::install::plan::Owner;

const LARGEST_TABLE: u64 = 1 << 20;

pub struct Accounts {
    users: HashMap<u32, String>,
    groups: HashMap<u32, String>,
    /// The group that the machine gives the script's user.
    pub own_group: String,
}

impl Accounts {
    /// As the script left them in `tree`.
    pub fn read(tree: &Path, user: &str) -> Self {
        let passwd = text_of(&tree.join("etc/passwd"));
        let mut groups = column(&text_of(&tree.join("etc/group")), 0);
        // The jail names the user's group after the user, which not every machine does.
        let group = match (Group::from_name(user), Group::from_gid(getegid())) {
            (Ok(None), Ok(Some(own))) => own.name,
            _ => user.to_owned(),
        };
        let made_up = groups.values_mut().filter(|it| *it == user);
        made_up.for_each(|it| it.clone_from(&group));
        // To the tracer, an account's group has the account's number.
        for (id, primary) in column(&passwd, 3) {
            if let Some(name) = primary.parse().ok().and_then(|it| groups.get(&it).cloned()) {
                groups.entry(id).or_insert(name);
            }
        }
        Self {
            users: column(&passwd, 0),
            groups,
            own_group: group,
        }
    }

    /// A number that has no name in the jail is an archive's, and means nothing here.
    pub fn name(&self, [user, group]: [Option<u32>; 2]) -> Owner {
        Owner {
            user: user.and_then(|it| self.users.get(&it).cloned()),
            group: group.and_then(|it| self.groups.get(&it).cloned()),
        }
    }
}

fn text_of(table: &Path) -> String {
    let bytes = Entry::at(table).and_then(|it| it.read(LARGEST_TABLE));
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}

/// One field of each line in the jail's `/etc/passwd` or `/etc/group`, by the line's number field.
fn column(text: &str, field: usize) -> HashMap<u32, String> {
    let entry = |line: &str| {
        let field = line.split(':').nth(field)?.to_owned();
        Some((line.split(':').nth(2)?.parse().ok()?, field))
    };
    text.lines().rev().filter_map(entry).collect()
}
