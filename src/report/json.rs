//! The JSON report. Within one schema number, keys are added and never renamed or removed.

use lgtmit_sandbox::trace::Gap;
use lgtmit_sandbox::{Trace, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;

use super::facts::Facts;
use super::{Report, inert_json, text};
use crate::checks::Finding;
use crate::checks::evidence::Evidence;
use crate::facts::Unreached;
use crate::review::{Review, Verdict};

const SCHEMA: u32 = 1;

/// What lgtmit saw of one script, and what was decided.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "lgtmit report")]
pub(super) struct Document<'a> {
    #[schemars(extend("const" = SCHEMA))]
    schema: u32,
    script: Script<'a>,
    invocation: Invocation<'a>,
    /// The facts in one sentence, for people.
    summary: String,
    #[serde(flatten)]
    facts: Facts<'a>,
    /// Null when nothing was traced.
    trace: Option<&'a Trace>,
    /// The gravest first.
    findings: &'a [Finding],
    unreached: &'a [Unreached],
    /// All that was not seen. The same as `trace.gaps`, and present without a trace too.
    gaps: Vec<&'a Gap>,
    /// The decision, with blocking findings counted. Null when nothing was reviewed.
    verdict: Option<&'a Verdict>,
    /// What each reviewer answered.
    reviews: &'a [Review],
}

#[derive(Serialize, JsonSchema)]
struct Script<'a> {
    /// Where it came from, without headers, query or credentials.
    source: &'a Untrusted,
    /// The value for `--sha256`.
    sha256: &'a str,
    bytes: usize,
}

/// How the script is run.
#[derive(Serialize, JsonSchema)]
struct Invocation<'a> {
    /// The interpreter and its arguments. Secrets in them are dummies.
    argv: &'a [String],
    sudo: bool,
    /// The names of the variables added with `--env`.
    env: Vec<&'a str>,
}

pub(super) fn render(report: &Report<'_>) -> String {
    let evidence = report.evidence;
    let Evidence {
        script,
        invocation,
        assessment,
        ..
    } = evidence;
    let facts = Facts::of(evidence);
    inert_json::to_line(&Document {
        schema: SCHEMA,
        script: Script {
            source: script.source(),
            sha256: script.sha256(),
            bytes: script.bytes().len(),
        },
        invocation: Invocation {
            argv: &invocation.argv,
            sudo: invocation.sudo,
            env: invocation.env.iter().map(|(name, _)| &**name).collect(),
        },
        summary: text::sentence(evidence, &facts),
        facts,
        trace: evidence.trace.as_ref(),
        findings: &assessment.findings,
        unreached: &evidence.facts.unreached,
        gaps: evidence.gaps().collect(),
        verdict: report.verdict,
        reviews: report.reviews,
    })
}
