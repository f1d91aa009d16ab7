//! What `install` and its kin ask: the script's own questions, and leave to change the machine.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use lgtmit_sandbox::{Asked, Untrusted};

use super::{READ, Terminal, listing};
use crate::report::Report;
use crate::source::failure::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consent {
    Whole,
    /// To all but the edits of start-up files.
    WithoutStartUp,
    Refused,
}

const TICK: Duration = Duration::from_millis(50);
const LAPSED: &str = "\nThe script seems to have gone on without an answer. Press Enter: ";

impl Terminal {
    /// Only a yes that is typed now applies, so that nothing that was meant for the script can.
    pub fn confirm_plan(
        &mut self,
        report: &Report<'_>,
        edits_start_up: bool,
    ) -> Result<Consent, Failure> {
        // On a terminal, stderr has just said all this.
        if !io::stderr().is_terminal() {
            self.show(&report.summary(self.screen()))?;
        }
        let keep = match edits_start_up {
            true => "[k] apply, and keep my start-up files as they are\n",
            false => "",
        };
        let menu = format!("\n[y] apply  [n] refuse  [p] every path  {READ}\n{keep}Apply? [y/N] ");
        self.drop_typed_ahead();
        while let Some(answer) = self.ask(&menu)? {
            match answer.to_lowercase().as_str() {
                "y" | "yes" => return Ok(Consent::Whole),
                "k" if edits_start_up => return Ok(Consent::WithoutStartUp),
                "" | "n" | "no" | "q" => break,
                "p" => self.page(report.steps(self.screen()).lines().map(str::to_owned))?,
                "s" => self.page(listing::lines(report.evidence))?,
                "t" => self.page(report.timeline(self.screen()).lines().map(str::to_owned))?,
                _ => {}
            }
        }
        Ok(Consent::Refused)
    }

    /// `question` is in our own words.
    pub fn confirm(&mut self, question: &str) -> Result<bool, Failure> {
        self.drop_typed_ahead();
        let answer = self.ask(&format!("{question} [y/N] "))?;
        Ok(answer.is_some_and(|it| ["y", "yes"].contains(&it.to_lowercase().as_str())))
    }

    /// Shows a question as the script's, and reads a line. The echo stays on, so that no script
    /// can pose as sudo.
    pub fn pass_on(&mut self, asked: &Asked) -> Option<String> {
        let mut text =
            "\nThe script asks. It gets what you type, so type no password:\n".to_owned();
        for line in asked
            .output
            .raw()
            .lines()
            .filter(|it| !it.trim().is_empty())
        {
            text += &format!("script | {}\n", Untrusted::from(line.trim_end()));
        }
        text += match asked.single_keys {
            true => "Your key, and then Enter: ",
            false => "Your answer: ",
        };
        let mut output = self.output.try_clone().ok()?;
        thread::scope(|scope| {
            let (_asking, answered) = mpsc::channel::<()>();
            // The line is read all the same: one that is typed too late must not answer our own question.
            scope.spawn(move || {
                while answered.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    if asked.has_lapsed() {
                        return drop(output.write_all(LAPSED.as_bytes()));
                    }
                }
            });
            self.ask(&text).ok().flatten()
        })
    }
}
