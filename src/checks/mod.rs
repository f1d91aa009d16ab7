//! Named questions about what a script did, and about the commands that it did not reach.
//!
//! Each file of `each` asks one question of the facts.

mod case;
mod each;
pub mod evidence;
mod findings;
mod persuasion;
#[cfg(test)]
mod tests;

use lgtmit_sandbox::{Trace, Untrusted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::case::Case;
use self::findings::Findings;
use crate::facts::Facts;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Block,
    Warn,
    Note,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Finding {
    pub check: &'static str,
    pub severity: Severity,
    /// One sentence, which may quote the script.
    pub message: Untrusted,
    /// The commands, paths or requests that it rests on.
    pub evidence: Vec<Untrusted>,
    /// The one host, path or program that the finding is about.
    pub subject: Option<Untrusted>,
    pub line: Option<u32>,
    /// False where it rests on text that did not run.
    pub observed: bool,
    /// Whether `--allow` demoted it from a block to a warning.
    pub allowed: bool,
}

/// What the checks found.
#[derive(Clone, Debug, Default)]
pub struct Assessment {
    /// The gravest first.
    pub findings: Vec<Finding>,
}

impl Assessment {
    pub fn blocking(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|finding| finding.severity == Severity::Block)
    }
}

/// What the user and the profile asked of the checks.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Checks named with `--allow`.
    pub allow: Vec<String>,
    /// Set by the strict profile and by `--reviewer rules`.
    pub refuse_unseen_code: bool,
    /// Whether a download may still be asked for its version. The strict profile does not allow it.
    pub allow_version_query: bool,
    pub refuse_failed_run: bool,
}

/// A question, and the function that answers it.
pub struct Check {
    pub name: &'static str,
    /// The gravest that it can find.
    pub severity: Severity,
    pub question: &'static str,
    ask: Ask,
}

type Ask = fn(&Case<'_>, &mut Findings);

const fn check(name: &'static str, severity: Severity, ask: Ask, question: &'static str) -> Check {
    Check {
        name,
        severity,
        question,
        ask,
    }
}

pub fn list() -> Vec<&'static Check> {
    each::ALL.iter().collect()
}

pub fn assess(facts: &Facts, trace: Option<&Trace>, policy: &Policy) -> Assessment {
    let case = Case {
        facts,
        trace,
        policy,
    };
    let mut findings = Vec::new();
    for check in each::ALL {
        let mut found = Findings::default();
        (check.ask)(&case, &mut found);
        let is_allowed = policy.allow.iter().any(|name| name == check.name);
        findings.extend(found.finish(check.name, is_allowed));
    }
    findings.sort_by_key(|finding| (finding.severity, !finding.observed));
    Assessment { findings }
}
