//! The commands that the script wanted and the jail lacks. A shell looks for one without trying
//! to start it, so only its complaint has the name.

use std::collections::BTreeSet;

use crate::trace::{Gap, GapKind};

const MOST: usize = 8;
const LONGEST_LINE: usize = 512;
const LONGEST_NAME: usize = 80;

#[derive(Default)]
pub struct Missing {
    names: BTreeSet<String>,
    /// The output since the last newline.
    unfinished: Vec<u8>,
}

impl Missing {
    pub fn read(&mut self, output: &[u8]) {
        let mut lines = std::mem::take(&mut self.unfinished);
        lines.extend(output);
        let end = memchr::memrchr(b'\n', &lines).map_or(0, |at| at + 1);
        self.unfinished = lines.split_off(end);
        self.unfinished.truncate(LONGEST_LINE);
        if memchr::memmem::find(&lines, b"not found").is_some() {
            let lines = String::from_utf8_lossy(&lines);
            lines.lines().filter_map(name).for_each(|it| self.add(it));
        }
    }

    pub fn add(&mut self, name: &str) {
        if self.names.len() < MOST && name.len() <= LONGEST_NAME {
            self.names.insert(name.to_owned());
        }
    }

    /// `line` is where the tracer saw a shell fail so, perhaps with its complaint thrown away.
    pub fn gap(self, line: Option<Option<u32>>) -> Option<Gap> {
        let names = Vec::from_iter(self.names).join(", ");
        let what = match names.as_str() {
            "" => line.map(|_| "a command")?,
            names => names,
        };
        let message = format!("the jail is missing {what}, so what that would do was not seen");
        Some(Gap {
            line: line.flatten(),
            ..Gap::new(GapKind::Simulated, message)
        })
    }
}

fn name(line: &str) -> Option<&str> {
    let parts: Vec<&str> = line.trim_end().split(": ").collect();
    match parts[..] {
        [.., _, "command not found", name] | [.., _, name, "command not found"] => Some(name),
        [.., _, number, name, "not found"] if number.parse::<u32>().is_ok() => Some(name),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_shells_complaint_and_no_scripts() {
        for line in [
            "bash: line 3: kiln: command not found",
            "sh: 3: kiln: not found",
            "zsh: command not found: kiln",
            "sudo: kiln: command not found",
        ] {
            assert_eq!(name(line), Some("kiln"), "{line}");
        }
        assert_eq!(name("error: settings: not found"), None);
    }
}
