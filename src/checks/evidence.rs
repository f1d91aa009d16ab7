//! All that is known about a script before anyone judges it.

use std::collections::BTreeSet;

use lgtmit_sandbox::trace::{Gap, GapKind, Outcome};
use lgtmit_sandbox::{Trace, Untrusted};

use super::{Assessment, Policy, assess};
use crate::facts::planned::Planned;
use crate::facts::{Facts, Machine, read_script};
use crate::shell::Reading;
use crate::source::script::{Invocation, Script};

#[derive(Clone, Debug)]
pub struct Evidence {
    pub script: Script,
    pub invocation: Invocation,
    /// `None` when nothing was traced.
    pub trace: Option<Trace>,
    pub facts: Facts,
    pub assessment: Assessment,
}

impl Evidence {
    /// Of the run as the jail saw it, with no regard to this machine.
    pub fn new(
        script: Script,
        invocation: Invocation,
        trace: Option<Trace>,
        policy: &Policy,
    ) -> Self {
        let reading = read_script(&script, &invocation);
        Self::with_reading(
            script,
            invocation,
            reading,
            trace,
            Machine::default(),
            None,
            policy,
        )
    }

    /// As [`Self::new`], for a script that has been read already, and with what the machine has.
    pub fn with_reading(
        script: Script,
        invocation: Invocation,
        reading: Reading,
        mut trace: Option<Trace>,
        machine: Machine,
        plan: Option<Planned>,
        policy: &Policy,
    ) -> Self {
        let facts = Facts::gather(&script, &invocation, reading, trace.as_ref(), machine, plan);
        let assessment = assess(&facts, trace.as_ref(), policy);
        // A report's `trace.gaps` is all that was not seen.
        if let Some(trace) = &mut trace {
            trace.gaps.clone_from(&facts.gaps);
        }
        Self {
            script,
            invocation,
            trace,
            facts,
            assessment,
        }
    }

    pub fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.facts.gaps.iter()
    }

    /// How the run ended, if that was a failure.
    pub fn failure(&self) -> Option<String> {
        match self.trace.as_ref()?.outcome {
            Outcome::Exited { code: 0 } => None,
            Outcome::Exited { code } => Some(format!("failed in the jail with status {code}")),
            Outcome::Signaled { signal } => {
                Some(format!("was ended in the jail by signal {signal}"))
            }
            Outcome::Limit { limit } => Some(format!("was cut short by the {limit} limit")),
        }
    }

    /// `code from HOST`, where the script hands over to code that was not seen.
    pub fn unseen_code(&self) -> Option<Untrusted> {
        let hand_overs = || {
            self.gaps()
                .filter(|gap| gap.kind == GapKind::UnseenDownload)
        };
        hand_overs().next()?;
        let hosts: BTreeSet<&str> = hand_overs()
            .filter_map(|gap| Some(gap.host.as_ref()?.raw()))
            .collect();
        Some(match Vec::from_iter(hosts).join(", ").as_str() {
            "" => "code from a download".into(),
            hosts => format!("code from {hosts}").into(),
        })
    }
}
