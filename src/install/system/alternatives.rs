//! What `update-alternatives` has on record.

use std::io;
use std::path::Path;

use super::call::Call;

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

    /// An offer would replace the user's own link, or move the one that the name has, and forget
    /// the old. One that is made again loses its slave links.
    pub fn require_free(&self, link: &str, path: &str) -> io::Result<()> {
        let name = self.name;
        if (self.lines_from(path).nth(1)).is_some_and(|it| it.starts_with(' ')) {
            return Err(io::Error::other(format!(
                "{path} is offered as {name} already, with further links that it would lose"
            )));
        }
        let is_its_own = match std::fs::read_link(link) {
            Ok(target) => target == Path::new("/etc/alternatives").join(name),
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
