//! The steps that lead to the evidence.

use lgtmit_sandbox::Run;

use super::Job;
use crate::app::audit;
use crate::checks::evidence::Evidence;
use crate::source::failure::Failure;
use crate::source::fetch;
use crate::source::interpreter::{self, Launch};
use crate::source::script::{Invocation, Script};

impl Job<'_> {
    /// For the modes whose output nothing is meant to run.
    pub(super) fn fetch_and_gather(&self) -> Result<Evidence, Failure> {
        let script = self.fetch_script()?;
        let launch = self.choose_interpreter(&script, None)?;
        self.gather(script, &launch)
    }

    pub(super) fn fetch_script(&self) -> Result<Script, Failure> {
        let script = fetch::fetch(self.cli, self.settings.fetch_timeout, self.status)?;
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
        reader: Option<&Launch>,
    ) -> Result<Launch, Failure> {
        let chosen = interpreter::choose(self.cli, script.bytes(), reader)?;
        self.status.quote("Interpreter:", &chosen.description());
        Ok(chosen.launch)
    }

    pub(super) fn audit(&self, launch: &Launch) -> Result<String, Failure> {
        let run = self.run(b"", &interpreter::invocation(launch));
        Ok(audit::render(&lgtmit_sandbox::describe(&run)?, &launch.env))
    }

    pub(super) fn gather(&self, script: Script, launch: &Launch) -> Result<Evidence, Failure> {
        let invocation = interpreter::invocation(launch);
        let trace = if self.settings.jailed {
            self.status.say("Tracing in the sandbox...");
            Some(lgtmit_sandbox::trace(
                &self.run(script.bytes(), &invocation),
            )?)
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
        Ok(Evidence::new(
            script,
            invocation,
            trace,
            &self.settings.policy,
        ))
    }

    fn run<'a>(&'a self, script: &'a [u8], invocation: &Invocation) -> Run<'a> {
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
