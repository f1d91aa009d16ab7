//! The steps that lead to the evidence.

use lgtmit_sandbox::trace::{Gap, GapKind};
use lgtmit_sandbox::{Feed, Options, Run};

use super::Job;
use crate::app::shape::Showing;
use crate::app::{audit, examine};
use crate::checks::evidence::Evidence;
use crate::facts::Machine;
use crate::history::Deed;
use crate::shell::Reading;
use crate::source::failure::Failure;
use crate::source::fetch;
use crate::source::interpreter::{self, Launch, Outlet};
use crate::source::script::{Invocation, Script};

impl Job<'_> {
    /// For the modes whose output nothing is meant to run.
    pub(super) fn fetch_and_gather(&self) -> Result<Evidence, Failure> {
        let script = self.fetch_script()?;
        let launch = self.choose_interpreter(&script, &Outlet::Other)?;
        self.gather(script, &launch)
    }

    pub(super) fn fetch(&self) -> Result<Script, Failure> {
        let deadline = self.settings.fetch_timeout;
        let script = match (self.cli.file.first(), &self.pasted) {
            (Some(path), _) => fetch::from_file(path, deadline)?,
            (None, Some(pasted)) => self.fetch_pasted(pasted)?,
            (None, None) => {
                let command = examine::clear(&self.cli.command, &self.settings)?;
                let relay = |line: &str| self.status.quote("Fetch:", &line.into());
                fetch::from_command(&command.argv, command.stdin, deadline, &relay)?
            }
        };
        let (size, sha256) = (fetch::size(script.bytes().len()), script.sha256());
        self.status.say(&format!("Script fetched ({size})"));
        if let Some(pinned) = self.cli.sha256.clone().filter(|pinned| pinned != sha256) {
            let cause = format!("the script has SHA-256 {sha256}, but --sha256 pins {pinned}");
            self.note(Deed::PinMismatch { pinned }, &script);
            return Err(Failure::new(
                cause,
                "review the new bytes before you pin them",
            ));
        }
        Ok(script)
    }

    pub(super) fn fetch_script(&self) -> Result<Script, Failure> {
        let script = self.fetch()?;
        fetch::require_script(script.bytes())?;
        if fetch::has_crlf(script.bytes()) {
            self.status.say(
                "Note: the script has CRLF line endings. \
                 A shell takes each carriage return as part of a word, and so does the trace",
            );
        }
        Ok(script)
    }

    pub(super) fn choose_interpreter(
        &self,
        script: &Script,
        outlet: &Outlet,
    ) -> Result<Launch, Failure> {
        let chosen = interpreter::choose(&self.wishes(script.bytes()), script.bytes(), outlet)
            .map_err(|failure| self.with_right_pipe(failure, outlet))?;
        self.status.quote("Interpreter:", &chosen.description());
        Ok(chosen.launch)
    }

    pub(super) fn audit(&self, launch: &Launch) -> Result<String, Failure> {
        if !self.settings.jailed {
            return Ok("No jail would be started: the text alone would be reviewed.\n".to_owned());
        }
        let invocation = interpreter::invocation(launch);
        let mut options = Options::default();
        options.shape = Showing::new(b"", &invocation, &self.settings).shape;
        let jail = lgtmit_sandbox::describe_with(&self.run(b"", &invocation), &options)?;
        Ok(audit::render(&jail, &launch.env))
    }

    /// Reads the script, and decides how it is fed. The gap says so if that is as a file.
    pub(super) fn prepare(
        &self,
        script: &Script,
        launch: &Launch,
    ) -> (Invocation, Reading, Option<Gap>) {
        let invocation = interpreter::invocation(launch);
        let reading = crate::facts::read_script(script, &invocation);
        let wishes = self.wishes(script.bytes());
        // What is released is traced as it will be run. Otherwise there is no pipe to copy.
        let may_be_file = !wishes.piped && !wishes.insists_on_a_pipe() && self.settings.jailed;
        let Some(why) = may_be_file
            .then(|| crate::facts::needs_file(script, invocation.language, &reading))
            .flatten()
        else {
            return (invocation, reading, None);
        };
        let launch = Launch {
            feed: Feed::File,
            ..launch.clone()
        };
        let message = format!("it {why}, so it was run as a file; in a pipe it may differ");
        (
            interpreter::invocation(&launch),
            reading,
            Some(Gap::new(GapKind::Simulated, message)),
        )
    }

    pub(super) fn gather(&self, script: Script, launch: &Launch) -> Result<Evidence, Failure> {
        let (mut invocation, reading, as_file) = self.prepare(&script, launch);
        let trace = if self.settings.jailed {
            self.status.say("Tracing in the sandbox...");
            let mut options = Options::default();
            options.feed = invocation.feed;
            options.outline = reading.outline.clone();
            let showing = Showing::new(script.bytes(), &invocation, &self.settings);
            options.shape.clone_from(&showing.shape);
            let ran = lgtmit_sandbox::run_with(&self.run(script.bytes(), &invocation), &options)?;
            let mut trace = showing.finish(ran, &mut invocation);
            trace.gaps.extend(as_file);
            Some(trace)
        } else {
            let cause = match lgtmit_sandbox::SUPPORTED {
                true => "--no-sandbox was given",
                false => "the sandbox needs Linux",
            };
            self.status.say(&format!(
                "Not traced: {cause}. Nothing was traced, only the text is checked"
            ));
            None
        };
        let shown = trace.as_ref().filter(|_| invocation.shown.is_some());
        let machine = shown.map(Machine::survey);
        Ok(Evidence::with_reading(
            script,
            invocation,
            reading,
            trace,
            machine.unwrap_or_default(),
            None,
            &self.settings.policy,
        ))
    }

    pub(super) fn run<'a>(&'a self, script: &'a [u8], invocation: &Invocation) -> Run<'a> {
        Run {
            script,
            argv: invocation.argv.clone(),
            sudo: invocation.sudo,
            env: invocation.env.clone(),
            profile: &self.settings.profile,
            follow: self.settings.follow.clone(),
        }
    }
}
