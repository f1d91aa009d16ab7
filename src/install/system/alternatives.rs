//! What `update-alternatives` has on record.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::call::Call;
use crate::install::disk::about;

const CHOICES: &str = "/etc/alternatives";

pub struct Offers<'a> {
    name: &'a str,
    /// Empty if there is no alternative by that name.
    shown: String,
}

impl<'a> Offers<'a> {
    pub fn of(name: &'a str) -> io::Result<Self> {
        let shown = Call::new(["update-alternatives", "--display", name]).line()?;
        Ok(Self { name, shown })
    }

    /// The line that offers `path`, and all after it.
    fn lines_from(&self, path: &str) -> impl Iterator<Item = &str> {
        let start = format!("{path} - ");
        (self.shown.lines()).skip_while(move |it| !it.starts_with(&start))
    }

    /// `None` if `path` is not offered.
    pub fn priority(&self, path: &str) -> Option<&str> {
        self.lines_from(path).next()?.rsplit(' ').next()
    }

    /// The name and the path of the main link, and of each slave.
    fn links(&self) -> impl Iterator<Item = (&str, &str)> {
        self.shown.lines().filter_map(|line| {
            let (head, link) = line.split_once(" is ")?;
            let (kind, name) = head.rsplit_once(' ')?;
            matches!(kind, "  link" | "  slave").then_some((name, link))
        })
    }

    fn offers_slave(&self, name: &str, target: &Path) -> bool {
        let offer = format!("  slave {name}: {}", target.display());
        self.shown.lines().any(|line| line == offer)
    }

    /// The name's links that `update-alternatives` did not point where they lead, with their targets.
    fn set_by_hand(&self) -> Vec<(PathBuf, PathBuf)> {
        let mut all = Vec::new();
        // The tool lists no offer whose program has gone, and is right to move that one's slaves.
        let has_program = Path::new(CHOICES).join(self.name).exists();
        for (name, link) in self.links() {
            let choice = Path::new(CHOICES).join(name);
            if let Ok(target) = fs::read_link(link)
                && target != choice
            {
                all.push((link.into(), target));
            }
            // The tool respects a choice of the main link, and lists no offer whose file has gone.
            if has_program
                && name != self.name
                && choice.exists()
                && let Ok(target) = fs::read_link(&choice)
                && !self.offers_slave(name, &target)
            {
                all.push((choice, target));
            }
        }
        all
    }

    /// Any `call` that changes the name takes such links for damage, and resets or removes them.
    pub fn sparing_links<T>(&self, call: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        let (links, result) = (self.set_by_hand(), call());
        for (link, target) in links {
            match fs::read_link(&link) {
                Ok(now) if now == target => continue,
                Ok(_) => fs::remove_file(&link).map_err(about(&link))?,
                Err(_) => {}
            }
            symlink(target, &link).map_err(about(&link))?;
        }
        result
    }

    /// An offer would replace the user's own link, or move the one that the name has, and forget
    /// the old. One that is made again loses its slave links.
    pub fn require_free(&self, link: &str, path: &str) -> io::Result<()> {
        let name = self.name;
        if (self.lines_from(path).nth(1)).is_some_and(|it| it.starts_with(' ')) {
            return Err(io::Error::other(format!(
                "{path} is offered as {name} already, with further links that it would lose"
            )));
        }
        let is_its_own = match fs::read_link(link) {
            Ok(target) => target == Path::new(CHOICES).join(name),
            Err(_) => !self.shown.contains(" - priority "),
        };
        match is_its_own {
            true => Ok(()),
            false => Err(io::Error::other(format!(
                "{link} is another link already, or the alternative {name} has its link elsewhere"
            ))),
        }
    }
}
