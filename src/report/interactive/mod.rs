//! `--interactive`: leaves the last word to the person at the terminal.

mod challenge;
mod listing;
mod pager;
#[cfg(target_os = "linux")]
mod plan;
mod terminal;

use std::io::{self, IsTerminal};

use crate::report::Report;
use crate::review::Verdict;
use crate::source::failure::Failure;
use challenge::Challenge;
#[cfg(target_os = "linux")]
pub use plan::Consent;
pub use terminal::Terminal;

const READ: &str = "[s] the script  [t] the trace";

impl Terminal {
    /// Whether to release the script. Enter follows the verdict, and the end of input refuses.
    pub fn confirm_script(
        &mut self,
        report: &Report<'_>,
        verdict: &Verdict,
        audit: &dyn Fn() -> Result<String, Failure>,
    ) -> Result<bool, Failure> {
        let evidence = report.evidence;
        // On a terminal, stderr has just said all this.
        if !io::stderr().is_terminal() {
            self.show(&report.summary(self.screen()))?;
            let caveat = super::status::caveat(verdict, evidence);
            self.show(&format!("Verdict: {}{caveat}\n", verdict.word()))?;
            if let Some(code) = evidence.unseen_code() {
                self.show(&format!("Not reviewed: {code}\n"))?;
            }
            self.show(&format!("Reason: {}\n", verdict.reason))?;
        }

        let challenge = (!verdict.safe).then(|| Challenge::new(evidence, verdict));
        let menu = match challenge {
            None => {
                format!("\n[y] run  [n] refuse  {READ}  [j] the jail\nRun the script? [Y/n/s/t/j] ")
            }
            Some(_) => format!(
                "\n[y] run anyway  [n] refuse  {READ}  [j] the jail\nRun the script? [y/N/s/t/j] "
            ),
        };
        while let Some(answer) = self.ask(&menu)? {
            match (answer.to_lowercase().as_str(), &challenge) {
                ("" | "y" | "yes" | "run", None) => return Ok(true),
                ("" | "n" | "no" | "q" | "refuse", _) => return Ok(false),
                ("y" | "yes" | "run", Some(challenge)) => return self.examine(challenge),
                ("s", _) => self.page(listing::lines(evidence))?,
                ("t", _) => self.page(report.timeline(self.screen()).lines().map(str::to_owned))?,
                ("j", _) => self.page(audit()?.lines().map(str::to_owned))?,
                // Whoever knows the answer has read the report.
                (_, Some(challenge)) if challenge.is_met_by(&answer) => return Ok(true),
                _ => {}
            }
        }
        Ok(false)
    }

    /// There is one try: the way to a second leads through the report again.
    fn examine(&mut self, challenge: &Challenge) -> Result<bool, Failure> {
        let answer = self.ask(&format!(
            "To override the verdict, type {}: ",
            challenge.question
        ))?;
        let is_met = answer.is_some_and(|answer| challenge.is_met_by(&answer));
        if !is_met {
            self.show("That is not what the report says.\n")?;
        }
        Ok(is_met)
    }
}
