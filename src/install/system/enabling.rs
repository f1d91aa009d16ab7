//! The enabling of a unit, as the links that it made.

use std::io;

use super::units::has_init_script;
use super::{Done, Link};
use crate::install::plan::{Cache, Task, Unit};

impl Done {
    pub fn with_links(task: &Task, links: Vec<Link>) -> Self {
        Self {
            links: Some(links),
            ..Self::of(task)
        }
    }

    fn links(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().flatten()
    }

    pub fn has_links(&self) -> bool {
        self.links().next().is_some()
    }

    pub fn has_all_its_links(&self) -> bool {
        self.has_links() && self.links().all(Link::is_there)
    }

    pub(super) fn only_links(&self, keeps: impl Fn(&Link) -> bool) -> Self {
        Self::with_links(
            &self.task,
            self.links().filter(|it| keeps(it)).cloned().collect(),
        )
    }

    /// With those of its links that none of `others` lists.
    pub fn apart_from(&self, others: &[&Self]) -> Self {
        self.only_links(|link| others.iter().all(|it| it.links().all(|it| it != link)))
    }

    /// So that they go with the last of the two installs. If the other's are not known, `disable` finds them.
    pub fn share_links(&mut self, other: &Self) {
        if other.links.is_none() {
            self.links = None;
        }
        let more = other.apart_from(&[self]).links.unwrap_or_default();
        self.links
            .iter_mut()
            .for_each(|it| it.extend_from_slice(&more));
    }

    /// The same links, for another task.
    pub fn for_task(self, task: Task) -> Self {
        Self {
            task,
            before: Vec::new(),
            ..self
        }
    }

    pub(super) fn each_link(&self, change: fn(&Link) -> io::Result<()>) -> io::Result<()> {
        self.links().try_for_each(change)?;
        if let Some(&Unit { of_user, .. }) = self.task.unit() {
            // The links are what counts, whatever systemd still thinks.
            let _ = Self::of(&Task::Refresh(Cache::Units { of_user })).make();
        }
        Ok(())
    }

    /// As [`Self::make`], and notes the links. Returns whether it changed anything.
    pub fn enable(&mut self, unit: &Unit) -> io::Result<bool> {
        let before = Link::all(unit.of_user);
        let made = self.make();
        let mut new = Link::all(unit.of_user);
        new.retain(|it| !before.contains(it));
        match (new.is_empty(), &self.links) {
            // It was enabled. systemd refuses to enable an alias.
            (true, Some(_)) => return Ok(false),
            (true, None) => {}
            (false, None) if has_init_script(unit) => {}
            (false, _) => self.links = Some(new),
        }
        made.map(|()| true)
    }
}
