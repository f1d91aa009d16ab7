//! All that is known about a script before anyone judges it.

use lgtmit_sandbox::Trace;
use lgtmit_sandbox::trace::Gap;

use crate::checks::Assessment;
use crate::script::{Invocation, Script};

#[derive(Clone, Debug)]
pub struct Evidence {
    pub script: Script,
    pub invocation: Invocation,
    /// `None` when nothing was traced.
    pub trace: Option<Trace>,
    pub assessment: Assessment,
}

impl Evidence {
    /// All that was not seen, in the run and in the text.
    pub fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.trace
            .iter()
            .flat_map(|trace| &trace.gaps)
            .chain(&self.assessment.gaps)
    }
}
