//! Names in another language's code, which is not parsed: those in its string literals.

use super::Names;
use crate::shell::effects::mentions;
use crate::shell::programs::literals;

const STARTS_PROGRAMS: &str = "which run( call( check_output popen system exec spawn";
/// How many literals of a line are taken for the parts of one path.
const MOST_PARTS: usize = 6;

impl Names {
    /// Line by line, so that an apostrophe in a comment does not turn the rest inside out.
    pub(super) fn add_literals(&mut self, code: &str, folder: &str) {
        for line in code.lines() {
            let literals = literals(line);
            let runs = !literals.is_empty() && mentions(line, STARTS_PROGRAMS);
            for (at, literal) in literals.iter().enumerate() {
                if runs {
                    self.add_program(literal.split(' ').next().unwrap_or_default());
                    literal.split(' ').for_each(|word| self.add(folder, word));
                }
                // As in `home / ".config" / "tool"`.
                let mut path = String::new();
                for part in literals[at..].iter().take(MOST_PARTS) {
                    path += part;
                    self.add_literal(folder, &path);
                    path.push('/');
                    if part.contains(' ') {
                        break;
                    }
                }
            }
        }
    }

    /// What a path is joined to is not known, and is most often HOME.
    fn add_literal(&mut self, folder: &str, literal: &str) {
        let text = literal.trim_start_matches(['>', '<']);
        if text.starts_with(['{', '$', '#', '%']) {
            if let Some((_, rest)) = text.split_once('/') {
                self.add("~", rest);
            }
            return;
        }
        self.add(folder, text);
        if !text.starts_with('/') || text.starts_with("/.") {
            self.add("~", text.trim_start_matches('/'));
        }
    }
}
