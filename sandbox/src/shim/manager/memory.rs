//! What managers remember between calls, so that a script finds what it has just installed.

use std::fs::{self, File};
use std::io::{self, Write};

/// In a temporary folder: it needs no sudo, and no report takes it for an installed file.
const FILE: &str = "/var/tmp/.managers";

#[derive(Clone, Copy, Debug)]
pub enum Fact {
    Package,
    /// The URL of a downloaded package, which may have added the repository that it is from.
    Source,
    Service,
}

impl Fact {
    pub fn note(self, name: &str) {
        // A manager that cannot remember still succeeds.
        let _ = append(FILE, &format!("{self:?} {name}"));
    }

    pub fn all(self) -> Vec<String> {
        let (text, label) = (
            fs::read_to_string(FILE).unwrap_or_default(),
            format!("{self:?} "),
        );
        text.lines()
            .filter_map(|line| line.strip_prefix(&label))
            .map(Into::into)
            .collect()
    }

    pub fn holds(self, name: &str) -> bool {
        self.all().iter().any(|known| known == name)
    }
}

pub fn append(path: &str, line: &str) -> io::Result<()> {
    let mut file = File::options().append(true).create(true).open(path)?;
    file.write_all(format!("{line}\n").as_bytes())
}
