//! A URL or a pasted line as the script's source.

use std::env;

use super::Job;
use crate::app::supervisor::Worker;
use crate::report::Report;
use crate::report::output::Answer;
use crate::shell::pasted::{Commands, Pasted};
use crate::source::failure::Failure;
use crate::source::interpreter::{Launch, Outlet, Wishes};
use crate::source::script::Script;
use crate::source::{fetch, secret};

/// The filter's own, which `install` does not take.
const FILTER_ONLY: [&str; 4] = [
    "--interactive",
    "--follow-downloads",
    "--no-sandbox",
    "--yes",
];

impl Job<'_> {
    pub(super) fn fetch_pasted(&self, pasted: &Pasted) -> Result<Script, Failure> {
        for note in &pasted.notes {
            self.status.quote("Note:", note);
        }
        if pasted.url.to_ascii_lowercase().starts_with("http:") {
            self.status
                .say("Note: the script is asked for over plain http");
        }
        let headers = [&pasted.headers[..], &self.cli.header].concat();
        let redirected = |to: &str| self.status.quote("Redirected to:", &to.into());
        fetch::from_url(
            &pasted.url,
            &headers,
            self.settings.fetch_timeout,
            &redirected,
        )
    }

    pub(super) fn wishes(&self, script: &[u8]) -> Wishes<'_> {
        let wishes = self.cli.wishes();
        Wishes {
            pasted: self.pasted.as_ref().and_then(|it| it.launch_of(script)),
            piped: wishes.piped && !self.only_advises(),
            ..wishes
        }
    }

    /// Where the end of the pipe is not the line's, gives the one that is.
    pub(super) fn with_right_pipe(&self, failure: Failure, outlet: &Outlet) -> Failure {
        match (&self.pasted, outlet) {
            (Some(pasted), Outlet::Reader(_)) if pasted.launch.is_some() => Failure {
                fix: format!("run: {}", self.commands(pasted, None, &[]).filter),
                ..failure
            },
            _ => failure,
        }
    }

    /// Whether nothing would run the script, so that releasing it would only flood the screen.
    pub(super) fn only_advises(&self) -> bool {
        self.cli.is_typed_at(self.worker.streams)
    }

    /// Ends with the verdict, and the commands that would install.
    pub(super) fn advise(&self) -> Result<Answer, Failure> {
        let script = self.fetch_script()?;
        let mut launch = self.choose_interpreter(&script, &Outlet::Other)?;
        let evidence = self.gather(script, &launch)?;
        launch.feed = evidence.invocation.feed;
        self.status
            .block(&Report::unreviewed(&evidence).summary(self.status.screen()));
        let judgement = self.judge(&evidence)?;
        self.print_other_format(&judgement.report(&evidence));
        Ok(match judgement.verdict.safe {
            true => self.offer(&evidence.script, &launch),
            false => {
                self.status
                    .say("Nothing was run. --trace-only shows all that it did in the jail");
                Answer::text("", 1)
            }
        })
    }

    pub(super) fn offer(&self, script: &Script, launch: &Launch) -> Answer {
        let Some(pasted) = &self.pasted else {
            return Answer::text("", 0);
        };
        let pin = ["--sha256", script.sha256()].map(String::from);
        let Commands { install, filter } = self.commands(pasted, Some(launch), &pin);
        let mut text = "\nNothing was installed.".to_owned();
        let mut or = "To";
        if self.settings.jailed {
            text += " To install from a plan, which `lgtmit uninstall` takes back:";
            text += &format!("\n  {install}\n");
            or = "Or to";
        } else {
            text += " ";
        }
        text += &format!("{or} run the script itself:\n  {filter}\n");
        if filter.contains(secret::PLACEHOLDER) {
            text += &format!("Put your own value where {} stands.\n", secret::PLACEHOLDER);
        }
        self.status.verbatim(&text);
        Answer::text("", 0)
    }

    /// They have the options of this run, and `pin` if it has none.
    fn commands(&self, pasted: &Pasted, traced: Option<&Launch>, pin: &[String]) -> Commands {
        let mut given = Vec::from_iter(env::args_os());
        Worker::claim(&mut given);
        let mut options = fetch::words(&given[1..]);
        options.retain(|word| Some(word) != self.cli.url.as_ref());
        options.extend(pin.iter().filter(|_| self.cli.sha256.is_none()).cloned());
        let filter = pasted.commands(traced, &options).filter;
        options.retain(|word| !FILTER_ONLY.contains(&word.as_str()));
        let install = pasted.commands(traced, &options).install;
        Commands { install, filter }
    }
}
