//! The other names that links give to a path. `~/dotfiles/bashrc` is a start-up file if `~/.bashrc`
//! leads there.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use crate::install::derive::{Given, Left};
use crate::install::disk::resolved;
use crate::install::plan::{Body, Plan};

/// Of one path. A loop of links would give it any number.
const MOST: usize = 64;

/// The links of the machine and of the plan, by where they lead.
pub struct Aliases(HashMap<PathBuf, Vec<PathBuf>>);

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
        let mut links = HashMap::<_, Vec<_>>::new();
        for (link, target) in given.chain(made) {
            let folder = link.parent().unwrap_or(link);
            let target = resolved(&tidy(&folder.join(target)));
            links.entry(target).or_default().push(link.to_owned());
        }
        Self(links)
    }

    pub fn of(&self, path: &Path) -> Vec<PathBuf> {
        let mut names = vec![path.to_owned()];
        let mut next = 0;
        while let Some(name) = names.get(next).cloned().filter(|_| next < MOST) {
            for start in name.ancestors() {
                let rest = name.components().skip(start.components().count());
                for link in self.0.get(start).into_iter().flatten() {
                    names.push(link.components().chain(rest.clone()).collect());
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
