//! All that is known about a script before anyone judges it.

use std::collections::BTreeSet;

use lgtmit_sandbox::trace::{Gap, GapKind};
use lgtmit_sandbox::{Trace, Untrusted};

use crate::checks::Assessment;
use crate::source::script::{Invocation, Script};

#[derive(Clone, Debug)]
pub struct Evidence {
    pub script: Script,
    pub invocation: Invocation,
    /// `None` when nothing was traced.
    pub trace: Option<Trace>,
    pub assessment: Assessment,
}

impl Evidence {
    /// Where there is a trace, it takes over the assessment's gaps: a report's `trace.gaps` is
    /// all that was not seen.
    pub fn new(
        script: Script,
        invocation: Invocation,
        mut trace: Option<Trace>,
        mut assessment: Assessment,
    ) -> Self {
        if let Some(trace) = &mut trace {
            trace.gaps.append(&mut assessment.gaps);
        }
        Self {
            script,
            invocation,
            trace,
            assessment,
        }
    }

    /// All that was not seen, in the run and in the text.
    pub fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.trace
            .iter()
            .flat_map(|trace| &trace.gaps)
            .chain(&self.assessment.gaps)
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
