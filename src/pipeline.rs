//! The one way through: fetch, trace, check, review, answer.

use lgtmit_sandbox::Run;

use crate::cli::{Cli, Mode};
use crate::config::Settings;
use crate::evidence::Evidence;
use crate::failure::Failure;
use crate::output::{Answer, Approval, Streams};
use crate::report::{Format, Report};
use crate::review::Verdict;
use crate::status::Status;
use crate::{checks, fetch, interpreter, review};

pub fn run(cli: &Cli, streams: Streams, status: &Status) -> Result<Answer, Failure> {
    let mode = cli.mode();
    let settings = Settings::resolve(cli)?;
    let script = fetch::fetch(cli, settings.fetch_timeout, status)?;
    if mode == Mode::DryRun {
        return Ok(Answer::release(Approval::by_user(script)));
    }
    fetch::require_script(script.bytes())?;
    let chosen = interpreter::choose(cli, script.bytes(), None)?;
    let invocation = interpreter::invocation(&chosen.launch);
    let mut trace = None;
    if settings.jailed {
        status.say("Tracing in the sandbox...");
        trace = Some(lgtmit_sandbox::trace(&Run {
            script: script.bytes(),
            argv: invocation.argv.clone(),
            sudo: invocation.sudo,
            env: invocation.env.clone(),
            profile: &settings.profile,
            follow: settings.follow.clone(),
        })?);
    }
    let assessment = checks::assess(&script, &invocation, trace.as_ref(), &settings.policy);
    let evidence = Evidence {
        script,
        invocation,
        trace,
        assessment,
    };
    let mut report = Report {
        evidence: &evidence,
        verdict: None,
        reviews: &[],
    };
    if mode == Mode::TraceOnly {
        return Ok(Answer::text(
            report.render(settings.format, streams.stdout()),
            0,
        ));
    }
    status.block(&report.summary(status.screen()));
    let labels: Vec<String> = settings
        .review
        .reviewers
        .iter()
        .map(|one| one.label())
        .collect();
    status.say(&format!("Reviewing with {}...", labels.join(" and ")));
    let reviews = review::ask(&evidence, None, &settings.review)?;
    let objector = reviews.iter().find(|review| !review.verdict.safe);
    let verdict = match evidence.assessment.blocking().next() {
        Some(finding) => Verdict {
            safe: false,
            reason: finding.message.clone(),
            details: Vec::new(),
        },
        None => objector.unwrap_or(&reviews[0]).verdict.clone(),
    };
    status.verdict(verdict.safe);
    status.quote("Reason:", &verdict.reason);
    (report.verdict, report.reviews) = (Some(&verdict), &reviews);
    if mode == Mode::ReportOnly {
        let text = match settings.format {
            Format::Text => String::new(),
            format => report.render(format, streams.stdout()),
        };
        return Ok(Answer::text(text, u8::from(!verdict.safe)));
    }
    Ok(Approval::by_verdict(evidence, &verdict)
        .map_or_else(|no| Answer::refuse(&no), Answer::release))
}
