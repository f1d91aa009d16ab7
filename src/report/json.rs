//! The JSON report. Within one schema number, keys are added and never renamed or removed.

use lgtmit_sandbox::trace::Gap;
use lgtmit_sandbox::{Trace, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Report, inert_json, text};
use crate::checks::Finding;
use crate::checks::evidence::Evidence;
use crate::facts::planned::AnyStep;
use crate::facts::provenance::Provenance;
use crate::facts::{
    Credential, Files, Managed, Network, Privilege, Reversible, SideEffect, Unreached,
};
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
    effects: Seen<Effects<'a>>,
    network: Seen<&'a Network>,
    /// Where each download comes from, and whether the script checks it.
    downloads: Seen<&'a [Provenance]>,
    privilege: Seen<&'a Privilege>,
    reversible: Reversible,
    /// Null when nothing was traced.
    trace: Option<&'a Trace>,
    /// The gravest first.
    findings: &'a [Finding],
    unreached: &'a [Unreached],
    /// All that was not seen. The same as `trace.gaps`, and present without a trace too.
    gaps: &'a [Gap],
    /// The decision, with blocking findings counted. Null when nothing was reviewed.
    verdict: Option<&'a Verdict>,
    /// What each reviewer answered.
    reviews: &'a [Review],
    /// Null but for `install`, `upgrade` and `apply`, and where their run gives no plan.
    plan: Option<Plan<'a>>,
}

/// All that an install changes.
#[derive(Serialize, JsonSchema)]
struct Plan<'a> {
    /// For a saved plan, that of its file.
    sha256: &'a str,
    /// The name of the receipt.
    name: &'a str,
    /// Whether the steps are now on the machine.
    applied: bool,
    /// In the order of applying. What a new folder holds follows that folder.
    steps: Vec<AnyStep<'a>>,
    /// What the script did and the plan leaves out, a sentence each.
    omitted: &'a [Untrusted],
    /// For an upgrade, what this version does that the installed one did not. Else null.
    news: Option<&'a [Untrusted]>,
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
    /// What the jail had of this machine. Null when it had nothing but the system's programs.
    machine: Option<Shown<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Shown<'a> {
    /// The paths of `--reveal`, whose content the script could read.
    revealed: &'a [Untrusted],
    /// The names of the exported variables that it got, by value or as dummies.
    variables: &'a [String],
}

/// A fact, under a key that says how far it goes, so that a floor is never read as the whole.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Seen{T}")]
enum Seen<T> {
    /// What the run did, with no gap.
    Observed(T),
    /// There is a gap: the script does this much, and may do more.
    AtLeast(T),
}

impl<T> Seen<T> {
    fn new(fact: T, gaps: &[Gap]) -> Self {
        match gaps {
            [] => Self::Observed(fact),
            _ => Self::AtLeast(fact),
        }
    }
}

/// What the script does to the machine.
#[derive(Debug, Serialize, JsonSchema)]
struct Effects<'a> {
    #[serde(flatten)]
    files: &'a Files,
    #[serde(flatten)]
    managed: &'a Managed,
    /// The arguments of each process that outlived the script.
    left_running: &'a [Vec<Untrusted>],
    /// Decoy credentials that were read or sent, apart from their ordinary use.
    credentials: &'a [Credential],
    /// What stops working for the user, although it is not deleted.
    side_effects: Vec<&'a SideEffect>,
}

pub(super) fn render(report: &Report<'_>) -> String {
    let evidence = report.evidence;
    let Evidence {
        script,
        invocation,
        facts,
        assessment,
        ..
    } = evidence;
    let effects = Effects {
        files: &facts.files,
        managed: &facts.managed,
        left_running: &facts.left_running,
        credentials: &facts.credentials,
        side_effects: facts
            .side_effects
            .iter()
            .filter(|one| one.site.observed())
            .collect(),
    };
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
            machine: invocation.shown.as_ref().map(|shown| Shown {
                revealed: &shown.revealed,
                variables: &shown.variables,
            }),
        },
        summary: text::sentence(evidence),
        effects: Seen::new(effects, &facts.gaps),
        network: Seen::new(&facts.network, &facts.gaps),
        downloads: Seen::new(&facts.downloads[..], &facts.gaps),
        privilege: Seen::new(&facts.privilege, &facts.gaps),
        reversible: Reversible::of(facts),
        trace: evidence.trace.as_ref(),
        findings: &assessment.findings,
        unreached: &facts.unreached,
        gaps: &facts.gaps,
        verdict: report.verdict,
        reviews: report.reviews,
        plan: facts.plan.as_ref().map(|plan| Plan {
            sha256: &plan.sha256,
            name: &plan.name,
            applied: plan.applied,
            steps: plan.all_steps(),
            omitted: &plan.omitted,
            news: plan.news.as_deref(),
        }),
    })
}
