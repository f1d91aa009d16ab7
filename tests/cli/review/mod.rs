//! The reviewers, against a mock model server. The three CLIs are the real programs.

mod agents;
mod api;
mod contract;
mod programs;
mod prompt;
mod together;

use std::os::unix::fs::symlink;
use std::path::Path;

use crate::support::model::{Act, ModelServer};
use crate::support::{LGTMIT, Machine, Ran};

pub const KEY: &str = "sk-made-up-0123456789abcdef";
pub const SCRIPT: &str = "# a greeting\necho hello\n";

/// A machine with one reviewer, whose model is a mock.
pub struct Bench {
    pub machine: Machine,
    pub server: ModelServer,
    pub reviewer: &'static str,
}

impl Bench {
    pub fn new(reviewer: &'static str, acts: &[Act]) -> Self {
        let machine = Machine::new();
        if ["claude", "codex", "copilot"].contains(&reviewer) {
            let installed = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/reviewers/bin");
            assert!(
                installed.join(reviewer).exists(),
                "run scripts/install-reviewers"
            );
            for program in [reviewer, "node"] {
                symlink(installed.join(program), machine.path("bin").join(program)).unwrap();
            }
        }
        Self {
            machine,
            server: ModelServer::start(acts),
            reviewer,
        }
    }

    /// With the reviewer that needs nothing installed and has no escapes of its own.
    pub fn api(acts: &[Act]) -> Self {
        Self::new("anthropic", acts)
    }

    pub fn review(&self, script: impl AsRef<[u8]>, args: &[&str]) -> Ran {
        self.review_with(script, args, &[])
    }

    pub fn review_with(
        &self,
        script: impl AsRef<[u8]>,
        args: &[&str],
        env: &[(&str, &str)],
    ) -> Ran {
        self.machine.write("work/install.sh", script);
        let version = if ["claude", "anthropic", "ollama"].contains(&self.reviewer) {
            ""
        } else {
            "/v1"
        };
        let defaults = [
            ["--reviewer", self.reviewer],
            ["--base-url", &format!("{}{version}", self.server.url)],
            ["--model", "mock-model"],
            ["--timeout", "240"],
        ];
        let keys = [
            "ANTHROPIC_API_KEY",
            "OPENAI_API_KEY",
            "COPILOT_PROVIDER_API_KEY",
        ];
        (self.machine.command(LGTMIT))
            .args(
                defaults
                    .iter()
                    .filter(|[flag, _]| !args.contains(flag))
                    .flatten(),
            )
            .args(args)
            .args(["--file", "install.sh"])
            .envs(keys.map(|name| (name, KEY)))
            .env("COPILOT_OFFLINE", "true")
            .envs(env.iter().copied())
            .output()
            .unwrap()
            .into()
    }

    /// The user's message in the last request of [`Self::api`].
    pub fn prompt(&self) -> String {
        let request = self.server.requests().pop().expect("the model was asked");
        request.body["messages"][0]["content"]
            .as_str()
            .unwrap()
            .to_owned()
    }
}

#[track_caller]
pub fn assert_refused(ran: &Ran, cause: &str) {
    assert!(
        ran.text().contains("This script may not be safe"),
        "{}",
        ran.stderr
    );
    assert!(ran.stderr.contains(cause), "no {cause:?} in {}", ran.stderr);
    assert!(
        !ran.stderr.contains(KEY) && !ran.text().contains(KEY),
        "{}",
        ran.stderr
    );
}

#[track_caller]
pub fn assert_released(ran: &Ran, script: &str) {
    assert_eq!(ran.text(), script, "{}", ran.stderr);
}
