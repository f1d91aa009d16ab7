//! What lgtmit says on stderr.

use std::cell::Cell;
use std::io::{self, BufWriter, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use lgtmit_sandbox::Untrusted;

use crate::checks::evidence::Evidence;
use crate::report::Screen;
use crate::report::inert;
use crate::report::streams::{self, Streams};
use crate::review::Verdict;
use crate::source::failure::Failure;
use crate::source::password;

/// The most details of a verdict that are shown. The JSON report has them all.
const DETAILS: usize = 8;

/// Who may be reading stderr.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Audience {
    Terminal,
    /// A file or a pipe of its own. A line on which a shell could act is a comment.
    Log,
    /// Whoever reads stdout, after `2>&1`. Every line is a comment: it is inert, and the script
    /// or the refusal that follows still runs.
    Shell,
}

#[derive(Debug)]
pub struct Status {
    audience: Audience,
    screen: Screen,
    stopped: Cell<bool>,
}

impl Status {
    pub fn new(streams: Streams) -> Self {
        let (audience, screen) = if io::stderr().is_terminal() {
            let size = terminal_size::terminal_size_of(io::stderr());
            (
                Audience::Terminal,
                streams::terminal(size.map(|(width, _)| width.0)),
            )
        } else if streams.merged {
            (Audience::Shell, Screen::default())
        } else {
            (Audience::Log, Screen::default())
        };
        Self {
            audience,
            screen,
            stopped: Cell::new(false),
        }
    }

    pub fn screen(&self) -> Screen {
        self.screen
    }

    /// A line that is wholly in lgtmit's own words.
    pub fn say(&self, words: &str) {
        let tag = self.paint(Style::new().dimmed(), "[lgtmit]");
        self.block(&format!("{tag} {words}"));
    }

    /// Our own `words`, followed by text that anyone may have written.
    pub fn quote(&self, words: &str, text: &Untrusted) {
        let line = format!("{words} {text}");
        match self.audience {
            Audience::Log if line.contains(inert::is_active) => {
                self.block(&format!("# [lgtmit] {line}"));
            }
            _ => self.say(&line),
        }
    }

    pub fn verdict(&self, verdict: &Verdict, evidence: &Evidence) {
        let colour = match verdict.safe {
            true => AnsiColor::Green,
            false => AnsiColor::Red,
        };
        let word = self.paint(colour.on_default().bold(), verdict.word());
        let word = word + &caveat(verdict, evidence);
        self.say(&format!("Review complete: {word}"));
        if let Some(code) = &evidence.unseen_code() {
            self.quote("Not reviewed:", code);
        }
        self.quote("Reason:", &verdict.reason);
        for detail in verdict.details.iter().take(DETAILS) {
            self.quote("  -", detail);
        }
        if let more @ 1.. = verdict.details.len().saturating_sub(DETAILS) {
            self.say(&format!("  and {more} more, which --format json has"));
        }
    }

    pub fn failure(&self, failure: &Failure) {
        self.complain(AnsiColor::Red, "Error:", failure);
    }

    /// A failure that the run can do without.
    pub fn warning(&self, failure: &Failure) {
        self.complain(AnsiColor::Yellow, "Warning:", failure);
    }

    /// For when all is said, as our lines have buried the prompt of a `| sudo bash`.
    pub fn repeat_password_prompt(&self) {
        if self.audience == Audience::Terminal
            && let Some(asker) = password::asker()
        {
            self.say(&format!(
                "{asker} is waiting for your password: type it now, or press Ctrl-C to run nothing"
            ));
        }
    }

    /// Lines that may each begin with anything, such as a usage error.
    pub fn verbatim(&self, text: &str) {
        self.stop_shells();
        for line in text.lines() {
            self.block(&format!("{}\n", Untrusted::from(line)));
        }
    }

    /// Lines that are inert already, such as a report.
    pub fn block(&self, text: &str) {
        let mut stderr = BufWriter::new(io::stderr().lock());
        for line in text.lines() {
            let is_bare = self.audience == Audience::Shell && !line.starts_with('#');
            let comment = if is_bare { "# " } else { "" };
            // A closed stderr must not keep the answer from stdout.
            let _ = writeln!(stderr, "{comment}{line}");
        }
    }

    fn complain(&self, colour: AnsiColor, label: &str, failure: &Failure) {
        let label = self.paint(colour.on_default().bold(), label);
        self.quote(&label, &failure.cause);
        for (index, line) in failure.fix.lines().enumerate() {
            self.quote(if index == 0 { "Next:" } else { "     " }, &line.into());
        }
    }

    fn stop_shells(&self) {
        if self.audience == Audience::Log && !self.stopped.replace(true) {
            self.block(inert::STOP);
        }
    }

    fn paint(&self, style: Style, text: &str) -> String {
        match self.screen.colour {
            true => format!("{style}{text}{style:#}"),
            false => text.to_owned(),
        }
    }
}

/// What must stand beside an approval of a run that did not reach its end.
pub(super) fn caveat(verdict: &Verdict, evidence: &Evidence) -> String {
    let failure = evidence.failure().filter(|_| verdict.safe);
    failure.map_or_else(String::new, |how| {
        format!(" as far as it ran: the script {how}")
    })
}
