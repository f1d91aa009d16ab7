//! The other names that links give to a path. `~/dotfiles/bashrc` is a start-up file if `~/.bashrc`
//! leads there.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use crate::install::derive::{Given, Left};
use crate::install::disk::resolved;
use crate::install::plan::{Body, Plan};

/// Of one path. A loop of links would give it any number.
const MOST: usize = 64;

/// The links of the machine and of the plan, by where they lead.
pub struct Aliases {
    links: HashMap<PathBuf, Vec<PathBuf>>,
    /// Of the keys, in bytes. They rule out most paths, at less cost than a hash.
    lengths: BTreeSet<usize>,
}

impl Aliases {
    pub fn new(left: &Left, plan: &Plan) -> Self {
        let given = left.given.iter().filter_map(|(path, given)| match given {
            Given::Link { target } => Some((&**path, &**target)),
            _ => None,
        });
        let made = plan.steps.iter().filter_map(|it| match &it.node()?.body {
            Body::Link(target) => Some((&*it.path, &**target)),
            _ => None,
        });
        let mut links = HashMap::<PathBuf, Vec<_>>::new();
        for (link, target) in given.chain(made) {
            let folder = link.parent().unwrap_or(link);
            let target = resolved(&tidy(&folder.join(target)));
            links.entry(target).or_default().push(link.to_owned());
        }
        let lengths = links.keys().map(|it| it.as_os_str().len()).collect();
        Self { links, lengths }
    }

    pub fn of(&self, path: &Path) -> Vec<PathBuf> {
        let mut names = vec![path.to_owned()];
        let mut next = 0;
        while let Some(name) = names.get(next).cloned().filter(|_| next < MOST) {
            let may_be_key = |it: &&Path| self.lengths.contains(&it.as_os_str().len());
            for start in name.ancestors().filter(may_be_key) {
                for link in self.links.get(start).into_iter().flatten() {
                    let rest = name.components().skip(start.components().count());
                    names.push(link.components().chain(rest).collect());
                }
            }
            next += 1;
        }
        names.split_off(1)
    }
}

/// Without `..`, which a folder that is not there yet cannot resolve.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(tidy.pop()),
            part => tidy.push(part),
        }
    }
    tidy
}
