//! `--check`: tries each prerequisite for real.

use lgtmit_sandbox::trace::Outcome;
use lgtmit_sandbox::{Run, Untrusted};

use crate::app::cli::Cli;
use crate::app::config::Settings;
use crate::report::Screen;
use crate::report::inert;
use crate::report::output::Answer;
use crate::review;
use crate::source::failure::Failure;

pub fn check(cli: &Cli, screen: Screen) -> Answer {
    let mut results = Vec::new();
    match Settings::resolve(cli) {
        Ok(settings) => {
            results.push(("settings", Ok("valid".to_owned())));
            results.push(("sandbox", jail(&settings)));
            let reviewers = settings.review.reviewers.iter();
            results.extend(reviewers.map(|choice| ("reviewer", review::check(choice))));
        }
        Err(failure) => results.push(("settings", Err(failure))),
    }

    let status = u8::from(results.iter().any(|(_, result)| result.is_err()));
    let text: String = results.into_iter().map(line).collect();
    match text.contains(inert::is_active) {
        true => Answer::listing(text, screen, status),
        false => Answer::text(text, status),
    }
}

fn line((name, result): (&str, Result<String, Failure>)) -> String {
    match result {
        Ok(state) => format!("✓ {name}: {}\n", Untrusted::from(state)),
        Err(failure) => format!("✗ {name}: {}\n", failure.on_one_line()),
    }
}

/// Only a real jail shows whether this system allows one.
fn jail(settings: &Settings) -> Result<String, Failure> {
    if !settings.jailed {
        return Ok("not used, so nothing will be traced".to_owned());
    }
    let trace = lgtmit_sandbox::trace(&Run {
        script: b"exit 0\n",
        argv: vec!["sh".to_owned()],
        sudo: false,
        env: Vec::new(),
        profile: &settings.profile,
        follow: None,
    })?;
    match trace.outcome {
        Outcome::Exited { code: 0 } => Ok(format!(
            "a bwrap jail started and was traced, with Landlock ABI {}",
            trace.landlock_abi
        )),
        _ => Err(Failure::new(
            format!(
                "an empty script failed in the jail: {}",
                trace.output.raw().trim()
            ),
            "check the mounts and limits of the profile, or use --no-sandbox",
        )),
    }
}
