//! Reads the end of a run for the owners that root gave.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use lgtmit_sandbox::trace::FileOp;
use lgtmit_sandbox::{Kept, Trace, Untrusted};
use nix::unistd::{AccessFlags, Group, access, getegid};

use super::owners::owner_of;
use crate::install::disk::Entry;
use crate::install::plan::Owner;

const LARGEST_TABLE: u64 = 1 << 20;

/// Follows each change of owner through the renames after it. A number that has no name in the
/// jail is an archive's, and means nothing here.
pub fn owners(
    kept: &Kept,
    trace: &Trace,
    tree: &Path,
    place: impl Fn(&Untrusted) -> PathBuf,
) -> HashMap<PathBuf, Owner> {
    let [users, mut groups] = ["etc/passwd", "etc/group"].map(|table| names(&tree.join(table)));
    // The jail names the user's group after the user, which not every machine does.
    let group = match (Group::from_name(&kept.user), Group::from_gid(getegid())) {
        (Ok(None), Ok(Some(own))) => own.name,
        _ => kept.user.clone(),
    };
    let made_up = groups.values_mut().filter(|it| **it == kept.user);
    made_up.for_each(|it| it.clone_from(&group));
    let [mine, roots] = [(&*kept.user, &*group), ("root", "root")].map(|(user, group)| Owner {
        user: Some(user.to_owned()),
        group: Some(group.to_owned()),
    });
    let named = |file: &Path| {
        let is_mine = access(file, AccessFlags::W_OK).is_ok();
        file.is_file()
            .then_some(if is_mine { &mine } else { &roots })
    };
    let givers = trace.files.iter().filter(|it| it.op == FileOp::Chown);
    let givers: HashSet<_> = givers.map(|it| (&it.path, it.origin.pid)).collect();
    let mut owners = BTreeMap::<PathBuf, Owner>::new();
    let mut chowns = kept.chowns.iter().peekable();
    let moves = (trace.files.iter())
        .filter(|it| it.result.is_ok() && matches!(it.op, FileOp::Rename | FileOp::Delete));
    for event in moves.map(Some).chain([None]) {
        while let Some(chown) =
            chowns.next_if(|it| event.is_none_or(|next| it.seq < next.origin.seq))
        {
            let owner = owners.entry(place(&chown.path)).or_default();
            for (name, id, table) in [
                (&mut owner.user, chown.user, &users),
                (&mut owner.group, chown.group, &groups),
            ] {
                if let Some(id) = id {
                    *name = table.get(&id).cloned();
                }
            }
        }
        let Some(event) = event.filter(|_| !owners.is_empty()) else {
            continue;
        };
        let to = place(&event.path);
        let before = owners.remove(&to).unwrap_or_default();
        let Some(from) = event.from.as_ref().map(&place) else {
            continue;
        };
        // `sed -i` copies the owner that the jail named, which need not be the machine's.
        let is_copied = (event.from.iter()).any(|it| givers.contains(&(it, event.origin.pid)));
        if let Some(owner) = owners
            .get_mut(&from)
            .filter(|it| is_copied && named(&to) == Some(it))
        {
            *owner = before.or(&owner_of(&to));
        }
        let below = owners.range(from.clone()..).map(|it| it.0.clone());
        for path in below
            .take_while(|it| it.starts_with(&from))
            .collect::<Vec<_>>()
        {
            let rest = path.components().skip(from.components().count());
            let owner = owners.remove(&path).unwrap_or_default();
            owners.insert(to.components().chain(rest).collect(), owner);
        }
    }
    owners.into_iter().collect()
}

/// The names in the jail's `/etc/passwd` or `/etc/group`, by their numbers.
fn names(table: &Path) -> HashMap<u32, String> {
    let text = Entry::at(table).and_then(|it| it.read(LARGEST_TABLE));
    let entry = |line: &str| match line.split(':').collect::<Vec<_>>()[..] {
        [name, _, id, ..] => Some((id.parse().ok()?, name.to_owned())),
        _ => None,
    };
    let text = String::from_utf8_lossy(&text.unwrap_or_default()).into_owned();
    text.lines().rev().filter_map(entry).collect()
}
